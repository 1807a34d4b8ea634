"""Every option, declared once for the command line, Python and the config."""
