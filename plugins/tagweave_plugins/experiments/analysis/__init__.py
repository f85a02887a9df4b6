"""From results on the same test posts to tidy tables: intervals, tests, slices and thresholds."""
