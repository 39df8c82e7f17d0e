"""A connection to objcd."""

from __future__ import annotations

import os
from typing import Any

from . import results
from ._closing import Closing
from ._connection import Connection
from ._dial import dial
from ._records import plain, read
from .world import AnyPath, TemporaryWorld, World


class Client(Closing):
    """Get one from connect(). Threads may share it; their calls take turns. Once objcd has ended, connect again."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def close(self) -> None:
        self._connection.close()

    def world(self, name: str | None = None) -> World:
        """By default $OBJCD_WORLD, else "default". Any other is created by its first write."""
        return World(self._connection, (os.environ.get("OBJCD_WORLD") or "default") if name is None else name)

    def open_temporary(self) -> TemporaryWorld:
        return TemporaryWorld(self._connection, self.call("open_temporary")["world"])

    def worlds(self) -> list[results.WorldInfo]:
        """Those that this user can read."""
        return [read(results.WorldInfo, row) for row in self.call("worlds")]

    def status(self) -> results.DaemonStatus:
        return read(results.DaemonStatus, self.call("status"))

    def api_info(self) -> dict[str, Any]:
        """The protocol level, the limits, and every method with its parameters."""
        return dict(self.call("api_info"))

    def stop(self) -> None:
        """Stops the daemon."""
        self.call("stop")

    def call(self, method: str, /, *params: Any, **options: Any) -> Any:
        """Any RPC method, such as one newer than this package. The result is plain lists and dicts."""
        return plain(self._connection.call(method, [*params, options]))


def connect(socket: AnyPath | None = None, *, start: bool = True, timeout: float | None = None) -> Client:
    """Connects to `socket`, else $OBJCD_SOCKET, else the user's default socket.

    If nothing listens, it starts an objcd that exits when idle: but not with start=False, for a `socket` that is
    given, or for the system service. A call that hears nothing for `timeout` seconds raises TimeoutError; a write may
    then still be applied.
    """
    return Client(dial(None if socket is None else os.fspath(socket), start, timeout))
