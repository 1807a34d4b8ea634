"""Detectors that watch a stream of batches and say when it moved."""
