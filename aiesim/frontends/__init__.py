"""Other tools' programs, in and out."""
