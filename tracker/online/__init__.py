"""Raters in a browser: their places, what they are shown, and their sessions. Nothing here knows of HTTP."""
