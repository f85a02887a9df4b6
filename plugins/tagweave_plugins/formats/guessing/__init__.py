"""Guesses about a table that no format settles: its columns, separators, dates and privacy."""
