"""Rank metrics, which have no tally: exact, for any number of rows, in little memory."""
