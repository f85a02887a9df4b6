"""The readers, one for each family of files."""
