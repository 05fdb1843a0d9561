"""Models to explain: opened from a file, or trained in the application."""
