"""All that makes a session file: devices, calibration, the protocol and the recorder."""

VERSION = "0.1.0"
