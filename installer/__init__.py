"""Builds the Windows installer. None of this is part of the program."""
