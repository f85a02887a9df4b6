"""Evaluation: protocols, metrics, and the trials that join them to a recommender."""
