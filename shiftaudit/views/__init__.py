"""One module per audit: its result as a few kinds of block."""
