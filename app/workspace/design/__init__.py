"""The Design step: pictures, norms, protocol, screen and text."""
