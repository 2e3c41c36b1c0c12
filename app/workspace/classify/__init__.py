"""The Classify step."""
