"""What a run that never ends comes to, where the timing does not repeat within the search for a steady state."""

from aiesim.checks.endless.worst import run_for_ever as run_for_ever
