"""The HTTP service behind `tagweave serve`.

The store is the record: it holds every post and the newest fitted model. Each worker keeps a
replica of that model, and applies the store's newer changes to it before it answers. Any worker
may refit, one at a time. docs/service.md describes what this promises.
"""
