"""Order checks, on the origins that really arrive at a port."""
