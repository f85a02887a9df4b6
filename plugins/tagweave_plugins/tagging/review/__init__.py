"""The page on which the owner goes through proposals and duplicate tags."""
