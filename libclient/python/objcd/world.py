"""One simulated process: registering its images and changing it at run time. Its questions are in questions.py."""

from __future__ import annotations

import contextlib
from typing import Any, Iterable

from . import results
from ._closing import Closing
from ._connection import Connection
from ._records import Record, given_options, plain, read
from ._sources import AnyPath, scan, source_of, with_absolute_paths, without_paths
from .errors import ConnectionFailedError, DeniedError, InvalidError, NotFoundError
from .events import Subscription
from .questions import Questions, listed
from .snapshots import Reader

__all__ = ["AnyPath", "TemporaryWorld", "World"]


def _name_of(world: World | None) -> str | None:
    return world.name if world else None


class World(Questions):
    """Get one from Client.world(). A write is stored before it returns; one that raises changed nothing."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self.name = connection, name

    def __repr__(self) -> str:
        return f"<objcd.{type(self).__name__} {self.name!r}>"

    def _rows(self, method: str, params: dict[str, Any], options: dict[str, Any]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self._connection.call(
            method, [self.name, *params.values(), given_options(options)]
        )
        return rows

    def _write(self, kind: type[Record], method: str, *params: Any, **options: Any) -> Record:
        return read(kind, self._connection.call(method, [self.name, *params, given_options(options)]))

    def register(
        self,
        *paths: AnyPath,
        data: bytes | None = None,
        name: str | None = None,
        pack: bytes | None = None,
        arch: str | None = None,
        platform: str | None = None,
        base: AnyPath | None = None,
        system: bytes | None = None,
        no_deps: bool = False,
        no_weak_imports: bool = False,
        keep_going: bool = False,
        search: Iterable[AnyPath] = (),
        every_process: bool = False,
        process: int | None = None,
        trace: Iterable[str] = (),
        refs: bool = False,
        dsym: Iterable[AnyPath] = (),
        link_map: Iterable[AnyPath] = (),
        exact_errors: bool = False,
    ) -> results.Registration:
        """Registers binaries, bundles, archives or image packs as one atomic batch.

        In place of paths, give a file's content as `data` with a `name`, or an image pack's as `pack`. The other
        arguments are the options of the RPC method: `base` is "builtin", "none" or the path of an OS. Another user's
        objcd opens no path, so give it a saved system's content as `system`. `refs` reads what the code refers to,
        which refs(), swizzles() and unused() need.
        """
        source = source_of(paths, data, name, pack)
        options = with_absolute_paths(
            {
                "arch": arch,
                "platform": platform,
                "base": base,
                "system": system,
                "no_deps": no_deps,
                "no_weak_imports": no_weak_imports,
                "keep_going": keep_going,
                "search": search,
                "every_process": every_process,
                "process": process,
                "trace": listed(trace),
                "refs": refs,
                "dsym": dsym,
                "link_map": link_map,
                "exact_errors": exact_errors,
            }
        )
        try:
            return self._write(results.Registration, "register", source, **options)
        except DeniedError:
            if pack is not None:
                raise
        held = plain(self._connection.call("worlds", [{"world": self.name}]))
        pack = scan(source, {**options, "world_arch": held[0]["arch"] if held else None})
        return self._write(results.Registration, "register", {"pack": pack}, **without_paths(options))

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
        return self._ask(results.Cause, "why", {"line": line}, other=_name_of(other))

    def why_report(
        self, report: str | bytes, other: World | None = None, *, crashes: Iterable[int] = ()
    ) -> list[results.Cause]:
        """Explains each crash in a report or a log. `other` has more images to look in, and dSYMs."""
        params = {"report": report}
        return self._ask(results.Cause, "why_report", params, other=_name_of(other), crashes=list(crashes))

    def addr(
        self, image: str, addresses: Iterable[int], *, load_address: int | None = None, other: World | None = None
    ) -> list[results.Location]:
        """The functions that addresses lie in. `other` has dSYMs."""
        params = {"image": image, "addresses": list(addresses)}
        return self._ask(results.Location, "addr", params, load_address=load_address, other=_name_of(other))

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
