"""Each metric defined once, and the per-group evaluator."""
