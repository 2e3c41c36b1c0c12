"""The error that users are meant to read."""


class FovealError(Exception):
    """A problem the user can mend. The message names the file, the cause and the way out."""
