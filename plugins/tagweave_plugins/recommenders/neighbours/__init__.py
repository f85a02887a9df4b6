"""Recommenders that take the tags of similar users or resources."""
