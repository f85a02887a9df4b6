"""Weightings, which turn posts into the edges of a graph."""
