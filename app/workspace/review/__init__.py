"""The Review step: one trial at a time, as it happened."""
