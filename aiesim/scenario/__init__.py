"""The model of a design, and how files, overlays and short forms become one."""
