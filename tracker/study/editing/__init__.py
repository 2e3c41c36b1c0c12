"""Changing a design, and checking the result."""
