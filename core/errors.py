"""Exceptions with user-facing messages."""


class LandwrightError(Exception):
    """A failure whose message can be displayed to the user unchanged."""


class InputError(LandwrightError):
    """An invalid setting, file or directory that the user can correct. The message names it."""
