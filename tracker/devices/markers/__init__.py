"""Markers for an EEG or skin-conductance amplifier, by a serial trigger box or Lab Streaming Layer."""
