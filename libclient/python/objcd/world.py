"""One simulated process: registering its images and changing it at run time. Its questions are in questions.py."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any, Iterable, Literal, Union

from . import results
from ._closing import Closing
from ._connection import Connection
from ._records import Record, plain, read
from ._scanner import scan
from .errors import ConnectionFailedError, DeniedError, InvalidError, NotFoundError
from .events import Subscription
from .questions import Questions, listed
from .snapshots import Reader

AnyPath = Union[str, "os.PathLike[str]"]


def _absolute(path: AnyPath) -> str:
    """Unlike abspath(), this leaves `..` for the kernel to follow, which differs after a symbolic link."""
    if not os.fspath(path):
        raise InvalidError("a path is empty")
    return str(Path(path).absolute())


class World(Questions):
    """Get one from Client.world(). A write is stored before it returns; one that raises changed nothing."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self.name = connection, name

    def __repr__(self) -> str:
        return f"<objcd.{type(self).__name__} {self.name!r}>"

    def _rows(self, method: str, params: dict[str, Any], options: dict[str, Any]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self._connection.call(method, [self.name, *params.values(), options])
        return rows

    def _write(self, kind: type[Record], method: str, *params: Any, **options: Any) -> Record:
        return read(kind, self._connection.call(method, [self.name, *params, options]))

    def register(
        self,
        *paths: AnyPath,
        data: bytes | None = None,
        name: str | None = None,
        pack: bytes | None = None,
        arch: str | None = None,
        platform: str | None = None,
        base: Literal["builtin", "none"] | None = None,
        no_deps: bool = False,
        no_weak_imports: bool = False,
        keep_going: bool = False,
        search: Iterable[AnyPath] = (),
        every_process: bool = False,
        process: int | None = None,
        trace: Iterable[str] = (),
    ) -> results.Registration:
        """Registers binaries, bundles, archives or image packs as one atomic batch.

        In place of paths, give a file's content as `data` with a `name`, or an image pack's as `pack`. The other
        arguments are the options of the RPC method.
        """
        given = {"paths": [_absolute(path) for path in paths] or None, "data": data, "name": name, "pack": pack}
        source = {field: value for field, value in given.items() if value is not None}
        if list(source) not in (["paths"], ["data", "name"], ["pack"]):
            raise InvalidError("register takes paths, or data with a name, or a pack")
        options: dict[str, Any] = {
            "arch": arch,
            "platform": platform,
            "base": base,
            "no_deps": no_deps,
            "no_weak_imports": no_weak_imports,
            "keep_going": keep_going,
            "search": [_absolute(folder) for folder in listed(search)] or None,
            "every_process": every_process,
            "process": process,
            "trace": listed(trace),
        }
        try:
            return self._write(results.Registration, "register", source, **options)
        except DeniedError:
            if pack is not None:
                raise
        held = plain(self._connection.call("worlds", [{"world": self.name}]))
        pack = scan(source, options, held[0]["arch"] if held else None)
        return self._write(results.Registration, "register", {"pack": pack}, **{**options, "search": None})

    def unregister(self, image: str, *, cascade: bool = False) -> results.Removal:
        """Removes an image as if it had never been read; with `cascade`, also the images that need it."""
        return self._write(results.Removal, "unregister", image, cascade=cascade)

    def drop(self) -> results.Write:
        """Deletes the world."""
        return self._write(results.Write, "drop")

    def share(self, shared: bool = True) -> results.Sharing:
        """Lets other users read the world, as USER/NAME, or stops them."""
        return self._write(results.Sharing, "share", shared)

    def realize(self, class_name: str) -> results.Write:
        """realizeClass: attaches the categories that wait for it."""
        return self._write(results.Write, "realize", class_name)

    def future_class(self, class_name: str) -> results.Write:
        """objc_getFutureClass"""
        return self._write(results.Write, "future_class", class_name)

    def allocate_class(self, class_name: str, superclass: str | None = None) -> results.Write:
        """objc_allocateClassPair. With no superclass it makes a root class."""
        return self._write(results.Write, "allocate_class", class_name, superclass=superclass)

    def register_class(self, class_name: str) -> results.Write:
        """objc_registerClassPair"""
        return self._write(results.Write, "register_class", class_name)

    def dispose_class(self, class_name: str) -> results.Write:
        """objc_disposeClassPair"""
        return self._write(results.Write, "dispose_class", class_name)

    def add_ivar(
        self, class_name: str, name: str, size: int, *, alignment: int | None = None, types: str | None = None
    ) -> results.AddedIvar:
        """class_addIvar: the ivar is aligned to 1 << alignment, by default as a compiler would."""
        return self._write(results.AddedIvar, "add_ivar", class_name, name, size, alignment=alignment, types=types)

    def add_protocol(self, class_name: str, protocol: str) -> results.Write:
        """class_addProtocol"""
        return self._write(results.Write, "add_protocol", class_name, protocol)

    def add_method(self, method: str, implementation: int, *, types: str | None = None) -> results.Write:
        """class_addMethod, of "-[Class selector]". An implementation is any 64-bit value: objcd never calls it."""
        return self._write(results.Write, "add_method", method, implementation, types=types)

    def replace_method(self, method: str, implementation: int, *, types: str | None = None) -> results.Replacement:
        """class_replaceMethod"""
        return self._write(results.Replacement, "replace_method", method, implementation, types=types)

    def exchange_methods(self, first: str, second: str) -> results.Exchange:
        """method_exchangeImplementations, of the methods that the two messages reach."""
        return self._write(results.Exchange, "exchange_methods", first, second)

    def why(self, line: str, other: World | None = None) -> list[results.Cause]:
        """Explains an "unrecognized selector" line. `other` has more images to look in, such as static libraries."""
        return self._ask(results.Cause, "why", {"line": line}, other=other.name if other else None)

    def diff(self, other: World, *, offset: int = 0, limit: int | None = None) -> list[results.Difference]:
        """How the behaviour of `other`, a newer build, differs."""
        return self._ask(results.Difference, "diff", {"other": other.name}, offset=offset, limit=limit)

    def subscribe(self, *, timeout: float | None = None) -> Subscription:
        """The world's events. After `timeout` seconds with none it raises TimeoutError, and can be read again."""
        return Subscription(self._connection.path, self._lasting_name("events"), timeout)

    def reader(self) -> Reader:
        """Maps the world's shared memory, for snapshots. This alone needs libobjcd."""
        return Reader(self._connection.path, self._lasting_name("snapshots"))

    def _lasting_name(self, wanted: str) -> str:
        return self.name


class TemporaryWorld(World, Closing):
    """A world that is never stored. Only its client can use it, and it ends when either is closed."""

    def close(self) -> None:
        with contextlib.suppress(ConnectionFailedError, NotFoundError):
            self.drop()

    def _lasting_name(self, wanted: str) -> str:
        raise InvalidError(f"a temporary world has no {wanted}, since only its own connection can reach it")
