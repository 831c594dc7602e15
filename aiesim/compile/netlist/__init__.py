"""A scenario as ports, buffers and streams, before anything has a rate or a place."""
