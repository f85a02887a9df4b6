"""The learned hybrid, and `auto`, which chooses its members."""
