"""A world's shared memory, through libobjcd: many answers from one generation, with no word to the daemon."""

from __future__ import annotations

import ctypes
import threading
import weakref
from typing import Any, Literal

from . import _library
from ._closing import Closing
from ._library import c_arguments, c_side, c_text, checked, made_by
from .errors import InvalidError
from .questions import Questions
from .runtime import Imp, Introspection

__all__ = ["Imp", "Reader", "Snapshot"]


class Reader(Closing):
    """Keeps one world mapped. It has a connection of its own, so it may outlive its client."""

    def __init__(self, socket: str, world: str) -> None:
        self._library = _library.load()
        self._lock = threading.RLock()  # libobjcd lets one thread at a time use a reader and its snapshots
        client = made_by(self._library.objcd_connect, c_text(socket), 0)
        try:
            self._handle = made_by(self._library.objcd_reader_open, client, c_text(world))
        finally:
            self._library.objcd_disconnect(client)
        self._close = weakref.finalize(self, self._library.objcd_reader_close, self._handle)

    def snapshot(self) -> Snapshot:
        """The world as it is now, with every write that has been acknowledged to anyone."""
        with self._lock:
            if not self._close.alive:
                raise InvalidError("this reader is closed")
            return Snapshot(self, made_by(self._library.objcd_snapshot_take, self._handle))

    def close(self) -> None:
        """Also closes its snapshots."""
        with self._lock:
            self._close()

    def _release(self, snapshot: ctypes.c_void_p) -> None:
        with self._lock:
            if self._close.alive:
                self._library.objcd_snapshot_release(snapshot)


class Snapshot(Questions, Introspection, Closing):
    """Never changes until it is closed, whatever happens to the world or to objcd."""

    def __init__(self, reader: Reader, handle: ctypes.c_void_p) -> None:
        self._reader, self._library, self._handle = reader, reader._library, handle
        self._close = weakref.finalize(self, reader._release, handle)
        self.generation: int = self._library.objcd_snapshot_generation(handle)

    def close(self) -> None:
        self._close()

    def lookup(self, class_name: str, selector: str, side: Literal["-", "+"] = "-") -> Imp:
        """The quickest answer: only a status and an address. resolve() says where the method comes from."""
        return Imp.of(self._call("lookup_name", c_side(side), c_text(class_name), c_text(selector)))

    def _call(self, function: str, *arguments: object) -> Any:
        with self._reader._lock:
            return _library.function(function)(self._open(), *arguments)

    def _open(self) -> ctypes.c_void_p:
        if not (self._close.alive and self._reader._close.alive):
            raise InvalidError("this snapshot is closed")
        return self._handle

    def _rows(self, method: str, params: dict[str, Any], options: dict[str, Any]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        raised: list[BaseException] = []

        def keep(_: int, row: int) -> int:
            try:
                rows.append(_library.read_value(row))
            except BaseException as error:  # ctypes would swallow it, and the row with it
                raised.append(error)
            return len(raised)

        arguments, handler = c_arguments({**params, **options}), _library.RowHandler(keep)
        with self._reader._lock:
            checked(self._library.objcd_query, self._open(), c_text(method), arguments, handler, None)
        if raised:
            raise raised[0]
        return rows
