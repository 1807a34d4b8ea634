"""Features, built-in models and the user's model."""
