"""Splitters, which divide posts into training and test posts."""
