"""How the default detector's weights are made: from simulated gaze alone."""
