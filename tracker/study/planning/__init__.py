"""From a design to the trials of one participant."""
