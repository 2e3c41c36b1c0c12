"""A made-up observer in front of a made-up tracker, with known ground truth."""
