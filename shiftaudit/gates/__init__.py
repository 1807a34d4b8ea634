"""Pure functions of a result and its baseline."""
