"""Plugins by name: entry points, hooks and specs, and the functions that choose a plugin."""
