"""The data model: posts and queries on integer codes, and how rows become them."""
