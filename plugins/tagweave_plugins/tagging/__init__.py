"""`tagweave tag` and `tagweave tags`: tagging and tidying a collection in its own files."""
