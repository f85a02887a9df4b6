"""Recommenders that spread weight over a graph."""
