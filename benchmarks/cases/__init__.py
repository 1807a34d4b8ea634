"""One module per command, each with a list named CASES."""
