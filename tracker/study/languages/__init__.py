"""What participants read, in their own language."""
