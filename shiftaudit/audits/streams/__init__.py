"""A table as batches in time order, and the streams that `drift` and `backtest` watch."""
