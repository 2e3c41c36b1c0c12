"""Tobii trackers. The logic is written once, over a thin adapter for each SDK."""
