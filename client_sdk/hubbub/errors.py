"""Errors whose message is written for the user."""


class HubbubError(Exception):
    """Bad input or a bad setting. The message names the cause and holds no recorded value."""


class PlanError(HubbubError):
    """The plan cannot be used. The message names the key and how to mend it."""


class FileError(HubbubError):
    """A data file cannot be read. The message names the file, the line and the cause."""
