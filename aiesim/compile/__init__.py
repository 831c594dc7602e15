"""A scenario to a machine program. Each pass takes a value and gives one."""
