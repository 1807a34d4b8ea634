"""One reader for each format. They give cells as stored, and know nothing of their meaning."""
