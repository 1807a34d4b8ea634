"""Intervals, tests, multiplicity and sequential detectors, on arrays alone."""
