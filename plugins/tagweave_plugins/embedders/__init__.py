"""Embedders: from texts to vectors that stand for their meaning."""
