"""The PLIO data files of AMD's simulators."""
