"""Failures whose message is written for the user."""


class ProfileError(Exception):
    """Nothing could be read or written; the message names the file and the cause."""


class UsageError(ProfileError):
    """The request names something that does not exist; the message lists what does."""


class Cancelled(Exception):
    """The user stopped a background job."""
