"""Errors, seeds, parallel work, progress and atomic writes."""
