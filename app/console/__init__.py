"""The experimenter's live view of a session."""
