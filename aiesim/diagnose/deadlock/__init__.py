"""Why a graph stops for good, and what lets it run."""
