"""One module per output format. Formats know only blocks."""
