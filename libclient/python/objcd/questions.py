"""What can be asked of a world, and in the same words of a snapshot."""

from __future__ import annotations

import abc
from typing import Any, Iterable, Literal, TypeVar

from . import results
from ._records import Record, plain, read
from .errors import InvalidError

Item = TypeVar("Item")
Table = Literal["classes", "methods", "loads", "unattached", "ivars", "conforms", "properties", "refs"]


def listed(given: Iterable[Item]) -> list[Item]:
    """A text is iterable too, but its characters are never what was meant."""
    if isinstance(given, (str, bytes)):
        raise InvalidError(f"give a list, not the one text {given!r}")
    return list(given)


class Questions(abc.ABC):
    """`offset` and `limit` take part of a list, for one too long for a single reply."""

    @abc.abstractmethod
    def _rows(self, method: str, params: dict[str, Any], options: dict[str, Any]) -> list[dict[str, Any]]:
        """`params` are the method's own, in order, without the world."""

    def _ask(self, kind: type[Record], method: str, params: dict[str, Any], /, **options: Any) -> list[Record]:
        return [read(kind, row) for row in self._rows(method, params, options)]

    def resolve(self, query: str, *, all: bool = False) -> results.Resolution:
        """Which method "-[Cart total]" reaches. With `all`, also what it shadows and why it won."""
        return self.resolve_many([query], all=all)[0]

    def resolve_many(self, queries: Iterable[str], *, all: bool = False) -> list[results.Resolution]:
        """The answers are in the order of the queries, and all from one generation. A socket takes about 260,000."""
        return self._ask(results.Resolution, "resolve_many", {"queries": listed(queries)}, all=all)

    def images(self, *, offset: int = 0, limit: int | None = None) -> list[results.Image]:
        """In read order."""
        return self._ask(results.Image, "images", {}, offset=offset, limit=limit)

    def class_(self, class_name: str) -> list[results.Class]:
        """The class that holds the name, then each of its duplicates."""
        return self._ask(results.Class, "class", {"class": class_name})

    def loads(self, *, offset: int = 0, limit: int | None = None) -> list[results.Load]:
        """Each +load and static initializer, in call order."""
        return self._ask(results.Load, "loads", {}, offset=offset, limit=limit)

    def tables(self, *, summary: bool = False, offset: int = 0, limit: int | None = None) -> list[dict[str, Any]]:
        """The runtime's three tables: for each a row with `count`, then unless `summary` a row for each entry."""
        return [plain(row) for row in self._rows("tables", {}, {"summary": summary, "offset": offset, "limit": limit})]

    def dump(self, table: Table, *, offset: int = 0, limit: int | None = None) -> list[dict[str, Any]]:
        """The rows of `objcctl dump`, by column."""
        rows = self._rows("dump", {"table": table}, {"offset": offset, "limit": limit})
        for row in rows:
            row.pop("display_name", None)  # it is no column, and programs compare these rows whole
        return [plain(row) for row in rows]

    def check(self, *, offset: int = 0, limit: int | None = None) -> list[results.Finding]:
        """What is wrong with this one process. Client.check() covers an app's extensions and fatal loads too."""
        return self._ask(results.Finding, "check", {}, offset=offset, limit=limit)

    def why(self, line: str) -> list[results.Cause]:
        """Explains an "unrecognized selector" line from a log, with the surest cause first."""
        return self._ask(results.Cause, "why", {"line": line})

    def why_report(self, report: str | bytes, *, crashes: Iterable[int] = ()) -> list[results.Cause]:
        """Explains each crash in the content of a report or a log. `crashes` picks some, by their numbers from 1."""
        text = plain(report).replace("\0", "")  # a C string holds none, and the reader passes over them
        return self._ask(results.Cause, "why_report", {"report": text}, crashes=list(crashes))

    def addr(self, image: str, addresses: Iterable[int], *, load_address: int | None = None) -> list[results.Location]:
        """The functions that addresses lie in. They are unslid, unless `load_address` says where the image was."""
        params = {"image": image, "addresses": list(addresses)}
        return self._ask(results.Location, "addr", params, load_address=load_address)

    def impls(self, pattern: str, *, offset: int = 0, limit: int | None = None) -> list[results.Implementor]:
        """Who implements a selector or glob."""
        return self._ask(results.Implementor, "impls", {"pattern": pattern}, offset=offset, limit=limit)

    def find(
        self, *words: str, kind: Iterable[str] = (), offset: int = 0, limit: int | None = None
    ) -> list[results.Match]:
        """The classes, protocols, selectors, properties and ivars whose names hold all the words, the best first."""
        return self._ask(results.Match, "find", {"words": list(words)}, kind=listed(kind), offset=offset, limit=limit)

    def refs(
        self,
        selector: str | None = None,
        *,
        class_name: str | None = None,
        symbol: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[results.Reference]:
        """The functions that refer to a selector, a class or a symbol. The world must be registered with `refs`."""
        wanted = {"selector": selector, "class": class_name, "symbol": symbol}
        return self._ask(results.Reference, "refs", {}, offset=offset, limit=limit, **wanted)

    def swizzles(self, *, offset: int = 0, limit: int | None = None) -> list[results.Swizzle]:
        """The functions that appear to swizzle methods. The world must be registered with `refs`."""
        return self._ask(results.Swizzle, "swizzles", {}, offset=offset, limit=limit)

    def unused(self, *, offset: int = 0, limit: int | None = None) -> list[results.Unused]:
        """What nothing appears to use, the largest first. The world must be registered with `refs`."""
        return self._ask(results.Unused, "unused", {}, offset=offset, limit=limit)

    def header(self, class_name: str, *, protocol: bool = False) -> list[results.HeaderPart]:
        """A class and its categories, or a protocol, as Objective-C. `protocol` decides if both have the name."""
        return self._ask(results.HeaderPart, "header", {"class": class_name}, protocol=protocol)

    def headers(
        self, image: str | None = None, *, files: bool = False, offset: int = 0, limit: int | None = None
    ) -> list[results.HeaderPart]:
        """All that one image or every image defines: as one header, or with `files` as a file for each part."""
        return self._ask(results.HeaderPart, "headers", {}, image=image, files=files, offset=offset, limit=limit)

    def tree(self, class_name: str | None = None, *, offset: int = 0, limit: int | None = None) -> list[results.Branch]:
        """Each class before its subclasses; with a name, only that class's ancestors and descendants."""
        return self._ask(results.Branch, "tree", {}, offset=offset, limit=limit, **{"class": class_name})

    def decode_isa(
        self,
        word: int,
        *,
        arch: str | None = None,
        platform: str | None = None,
        image: str | None = None,
        load_address: int | None = None,
    ) -> results.Isa:
        options = {"arch": arch, "platform": platform, "image": image, "load_address": load_address}
        return self._ask(results.Isa, "decode_isa", {"word": word}, **options)[0]

    def decode_tagged(
        self,
        word: int,
        *,
        arch: str | None = None,
        platform: str | None = None,
        obfuscator: int | None = None,
        permutation: Iterable[int] = (),
    ) -> results.TaggedPointer:
        options = {"arch": arch, "platform": platform, "obfuscator": obfuscator, "permutation": list(permutation)}
        return self._ask(results.TaggedPointer, "decode_tagged", {"word": word}, **options)[0]
