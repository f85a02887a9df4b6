"""What several plugins share: compiled kernels, row operations and embeddings."""
