"""Metrics, which judge the suggestions for test posts."""
