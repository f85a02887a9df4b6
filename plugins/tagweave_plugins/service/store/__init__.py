"""The record that all workers share, in SQLite or PostgreSQL."""
