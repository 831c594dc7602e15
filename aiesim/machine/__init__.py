"""The machine program: what the hardware would be loaded with. It is frozen, and its parts name each other.

Sizes and addresses count 32-bit words, and times count array cycles.
"""
