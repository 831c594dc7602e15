"""Gives buffers their tiles and addresses, and ports their channels."""
