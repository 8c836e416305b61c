"""The one error that users see."""


class LanewayError(Exception):
    """Bad input or set-up. The message is one line that names the cause and, if there is one, the fix."""
