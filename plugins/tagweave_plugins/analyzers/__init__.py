"""Analyzers, which turn a text into its words."""
