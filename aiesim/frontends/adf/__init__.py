"""ADF C++ graphs in and out."""
