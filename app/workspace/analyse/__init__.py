"""The Analyse step: every result of `foveal analyze`, live."""
