"""One module per audit: its result as tidy rows, for CSV and `to_frame`."""
