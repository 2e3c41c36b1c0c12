"""Trial order and timeline, over a clock that is passed in."""
