"""Many runs: planning, margins, sweeps and regression baselines."""
