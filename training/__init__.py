"""Tools for developers, which make the detector's weights and the PHOW vocabulary. They are not in the wheel."""
