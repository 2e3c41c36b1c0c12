"""Each part of the results, written once for the report and the window."""
