"""Compiles and runs a C++ graph against recording headers."""
