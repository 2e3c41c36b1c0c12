"""The ready-made studies, each a function from a few settings to a design."""
