"""The public functions, the config, and the Report that users hold."""
