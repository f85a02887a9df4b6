"""The commands that are a thin layer over the library."""
