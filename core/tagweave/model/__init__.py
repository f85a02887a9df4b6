"""The trained model: suggestions, ranking, private and newer posts, and model files."""
