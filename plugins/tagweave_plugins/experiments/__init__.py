"""Experiments: datasets × seeds × recommenders, tuned, resumable, and tested for significance."""
