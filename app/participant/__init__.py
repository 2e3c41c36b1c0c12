"""The participant's window, and the process that runs a session in it."""
