"""The Record step: checks, starting and resuming, and who is done."""
