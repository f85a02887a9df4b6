"""An example of a third-party package of tagweave plugins."""
