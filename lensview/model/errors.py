"""Errors whose message is meant for the user."""


class LensviewError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class BadStamp(LensviewError):
    """One stamp cannot be read or analysed; the others are not affected."""


class Cancelled(Exception):
    """Long work was stopped on request."""
