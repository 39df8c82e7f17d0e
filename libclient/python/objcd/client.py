"""A connection to objcd."""

from __future__ import annotations

import os
from typing import Any, Iterable

from . import results
from ._closing import Closing
from ._connection import Connection
from ._dial import dial
from ._records import plain, read
from ._sources import AnyPath, absolute, scan, source_of, with_absolute_paths, without_paths
from .errors import DeniedError
from .world import TemporaryWorld, World


class Client(Closing):
    """Get one from connect(). Threads may share it; their calls take turns.

    If objcd has restarted since the last call, the client connects again. Its temporary worlds are then gone.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def close(self) -> None:
        self._connection.close()

    def world(self, name: str | None = None) -> World:
        """By default $OBJCD_WORLD, else "default". Any other is created by its first write."""
        return World(self._connection, (os.environ.get("OBJCD_WORLD") or "default") if name is None else name)

    def open_temporary(self) -> TemporaryWorld:
        return TemporaryWorld(self._connection, self.call("open_temporary")["world"])

    def check(
        self,
        *paths: AnyPath,
        data: bytes | None = None,
        name: str | None = None,
        pack: bytes | None = None,
        arch: str | None = None,
        platform: str | None = None,
        base: AnyPath | None = None,
        no_deps: bool = False,
        no_weak_imports: bool = False,
        search: Iterable[AnyPath] = (),
        dsym: Iterable[AnyPath] = (),
        link_map: Iterable[AnyPath] = (),
        exact_errors: bool = False,
    ) -> results.Report:
        """As `objcctl check`: covers an app and each of its extensions, and stores nothing. Inputs as in register()."""
        source = source_of(paths, data, name, pack)
        options = with_absolute_paths(
            {
                "arch": arch,
                "platform": platform,
                "base": base,
                "no_deps": no_deps,
                "no_weak_imports": no_weak_imports,
                "search": search,
                "dsym": dsym,
                "link_map": link_map,
                "exact_errors": exact_errors,
            }
        )
        try:
            return read(results.Report, self.call("check_app", source, **options))
        except DeniedError:
            if pack is not None:
                raise
        pack = scan(source, {**options, "every_process": True, "refs": True})
        return read(results.Report, self.call("check_app", {"pack": pack}, **without_paths(options)))

    check_app = check  # the RPC method's own name

    def worlds(self) -> list[results.WorldInfo]:
        """Those that this user can read."""
        return [read(results.WorldInfo, row) for row in self.call("worlds")]

    def status(self) -> results.DaemonStatus:
        return read(results.DaemonStatus, self.call("status"))

    def api_info(self) -> dict[str, Any]:
        """The protocol level, the limits, and every method with its parameters."""
        return dict(self.call("api_info"))

    def backup(self, path: AnyPath) -> results.Backup:
        """Writes a consistent copy of the store to a file."""
        return read(results.Backup, self.call("backup", absolute(path)))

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
