"""Changes that may mend a design that is too slow, and the runs that show which changes mend a design."""
