"""One exception for each of objcd's error codes. The text of each is objcd's own message."""

from __future__ import annotations


class Error(Exception):
    """The base of them all, and the type of a code that is newer than this package."""

    code = 0


class InvalidError(Error):
    """A malformed request, option or operand."""

    code = 1


class UnknownMethodError(Error):
    """No such RPC method."""

    code = 2


class NotFoundError(Error):
    """No such world, image, class or method. A message that nothing answers is a Resolution, not this."""

    code = 3


class InputError(Error):
    """A file or pack that cannot be used."""

    code = 4


class FatalError(Error):
    """What would abort Apple's runtime."""

    code = 5


class RefusedError(Error):
    """The world's state does not allow it."""

    code = 6


class DeniedError(Error):
    """Not this user's to do."""

    code = 7


class LimitError(Error):
    """Past a stated limit."""

    code = 8


class StoreError(Error):
    """The state folder failed."""

    code = 9


class SystemFailedError(Error):
    """A system call failed, or memory ran out."""

    code = 10


class ConnectionFailedError(Error, ConnectionError):
    """objcd cannot be reached. A write that was under way may or may not have been applied."""

    code = 11


class VersionError(Error):
    """Made by a newer release."""

    code = 12


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def error_for(code: int, message: str | bytes) -> Error:
    error = _BY_CODE.get(code, Error)(message.decode(errors="replace") if isinstance(message, bytes) else message)
    error.code = code
    return error
