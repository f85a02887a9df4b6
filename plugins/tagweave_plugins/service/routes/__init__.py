"""The routes, by subject. Each module has a function that adds its own to the application."""
