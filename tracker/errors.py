"""The error that users are meant to read."""


class FovealError(Exception):
    """A problem the user can mend. The message names the file, the cause and the way out."""


class WriteError(FovealError, OSError):
    """The system refused a write. Code that can do without the file catches it as any other `OSError`."""
