"""Turns a map from the wire into the dataclass that describes it."""

from __future__ import annotations

import dataclasses
import functools
import typing
from typing import Any, Callable, TypeVar

Record = TypeVar("Record")
Converter = Callable[[Any], Any]


def wire_name(field: str) -> str:
    """`class` is a keyword."""
    return "class" if field == "class_name" else field


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """Leaves out those at their defaults, which an older objcd may not know."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


def plain(value: Any) -> Any:
    """A name that is not UTF-8 keeps its bytes, as a file name does in Python, so it can be passed back."""
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def _converter(hint: Any) -> Converter:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        present = _converter(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = _converter(arguments[0])
        return lambda values: [item(value) for value in values or ()]
    if dataclasses.is_dataclass(hint):
        return lambda value: read(hint, value)
    return plain


@functools.lru_cache(maxsize=None)
def _fields(kind: Any) -> list[tuple[str, Converter]]:
    return [(wire_name(name), _converter(hint)) for name, hint in typing.get_type_hints(kind).items()]


def read(kind: type[Record], row: dict[str, Any]) -> Record:
    """A field that objcd left out is None or an empty list. One that a newer objcd added is passed over."""
    return kind(*[convert(row.get(name)) for name, convert in _fields(typing.cast(Any, kind))])
