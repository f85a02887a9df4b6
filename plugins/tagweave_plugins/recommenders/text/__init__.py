"""Recommenders that read the text of a query."""
