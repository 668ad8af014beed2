"""Scripts that make the bundled data."""
