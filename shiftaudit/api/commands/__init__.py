"""One module per command, tying its options, work, gates and view together."""
