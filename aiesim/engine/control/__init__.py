"""The control plane: a SimPy process for each actor of the machine program, and one for the banks."""
