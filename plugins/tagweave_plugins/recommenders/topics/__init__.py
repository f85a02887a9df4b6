"""Recommenders that rest on the topics of latent Dirichlet allocation."""
