"""The formats of the multi-label benchmarks, whose rows have features in place of text."""
