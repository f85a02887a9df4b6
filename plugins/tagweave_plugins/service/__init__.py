"""The HTTP service behind `tagweave serve`."""
