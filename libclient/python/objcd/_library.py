"""libobjcd through ctypes: its declarations, its errors and its values."""

from __future__ import annotations

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Mapping

from ._dial import find_program
from .errors import InvalidError, SystemFailedError, VersionError, error_for
from .results import Side

SONAME = "libobjcd.so.1"
SIDES: tuple[Side, ...] = ("-", "+")
NIL, BOOL, NUMBER, TEXT, BYTES, LIST, MAP = range(7)


class Failure(ctypes.Structure):
    _fields_ = [("code", c_int), ("message", ctypes.c_char * 2048)]


class Imp(ctypes.Structure):
    _fields_ = [("address", c_uint64), ("status", c_uint32), ("flags", c_uint32)]


RowHandler = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)

_HANDLE, _MADE, _FAILURE = c_void_p, POINTER(c_void_p), POINTER(Failure)
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the parameters
    "connect": (c_int, c_char_p, c_uint, _MADE, _FAILURE),
    "disconnect": (None, _HANDLE),
    "reader_open": (c_int, _HANDLE, c_char_p, _MADE, _FAILURE),
    "reader_close": (None, _HANDLE),
    "snapshot_take": (c_int, _HANDLE, _MADE, _FAILURE),
    "snapshot_release": (None, _HANDLE),
    "snapshot_generation": (c_uint64, _HANDLE),
    "lookup_name": (Imp, _HANDLE, c_int, c_char_p, c_char_p),
    "query": (c_int, _HANDLE, c_char_p, POINTER(c_char_p), RowHandler, c_void_p, _FAILURE),
    "value_type": (c_int, _HANDLE),
    "value_number": (c_uint64, _HANDLE),
    "value_bytes": (c_void_p, _HANDLE, POINTER(c_size_t)),
    "value_count": (c_size_t, _HANDLE),
    "value_at": (_HANDLE, _HANDLE, c_size_t),
    "value_name_at": (c_char_p, _HANDLE, c_size_t),
}

# The functions of <objcd/runtime.h>. A class is known by a 32-bit number, and any other thing by a 64-bit one.
CLASS, THING = c_uint32, c_uint64
_CLASSES, _THINGS = (POINTER(CLASS), c_size_t), (POINTER(THING), c_size_t)


def _declare(kind: str, result: Any, names: str, *parameters: Any) -> None:
    """Declares objcd_KIND_NAME(snapshot, thing, parameters...) for each of the names."""
    for name in names.split():
        _SIGNATURES[f"{kind}_{name}"] = (result, _HANDLE, CLASS if kind == "class" else THING, *parameters)


_declare("image", c_char_p, "get_name get_path get_uuid")
_declare("image", c_uint64, "get_base_address")
_declare("image", c_int, "is_loaded")
_declare("image", c_int, "get_method_at", c_uint64, POINTER(THING))
_declare("image", c_size_t, "get_class_list", *_CLASSES)
_declare("image", c_size_t, "get_category_list", *_THINGS)
_declare("class", c_char_p, "get_name")
_declare("class", CLASS, "get_metaclass get_superclass")
_declare("class", THING, "get_image")
_declare("class", c_int, "is_placeholder")
_declare("class", c_size_t, "get_instance_size")
_declare("class", c_size_t, "get_method_list get_property_list get_ivar_list", *_THINGS)
_declare("class", c_size_t, "get_protocol_list get_category_list", *_THINGS)
_declare("category", c_char_p, "get_name")
_declare("category", CLASS, "get_class")
_declare("category", THING, "get_image")
_declare("category", c_size_t, "get_method_list get_property_list", c_int, *_THINGS)
_declare("category", c_size_t, "get_protocol_list", *_THINGS)
_declare("protocol", c_char_p, "get_name")
_declare("protocol", THING, "get_image")
_declare("protocol", c_size_t, "get_protocol_list", *_THINGS)
_declare("method", c_char_p, "get_name get_type_encoding get_class_name")
_declare("method", THING, "get_category get_image")
_declare("method", c_uint64, "get_address")
_declare("method", c_size_t, "get_size")
_declare("method", c_int, "get_side")
_declare("method", Imp, "get_implementation")
_declare("ivar", c_char_p, "get_name get_type_encoding")
_declare("ivar", c_size_t, "get_offset get_size")
_declare("property", c_char_p, "get_name get_attributes")
_SIGNATURES.update(
    get_class_list=(c_size_t, _HANDLE, *_CLASSES),
    get_image_list=(c_size_t, _HANDLE, *_THINGS),
    get_protocol_list=(c_size_t, _HANDLE, *_THINGS),
    class_find=(CLASS, _HANDLE, c_int, c_char_p),
    get_image=(THING, _HANDLE, c_char_p),
    get_protocol=(THING, _HANDLE, c_char_p),
    display_name=(c_size_t, c_char_p, c_char_p, c_size_t),
)


def _location() -> str:
    """The library that was installed with objcd comes first: it is sure to know that release's memory layout."""
    program = find_program("objcd")
    prefix = Path(program).resolve().parent.parent if program else None
    for pattern in "lib*/", "lib/*-linux-*/":
        for library in sorted(prefix.glob(pattern + SONAME)) if prefix else ():
            return str(library)
    return SONAME


@functools.lru_cache(maxsize=None)
def load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_location())
    except OSError as error:
        raise SystemFailedError(f"snapshots need libobjcd, which comes with objcd: {error}") from None
    for name, (result, *parameters) in _SIGNATURES.items():
        found = getattr(library, f"objcd_{name}", None)
        if found:
            found.restype, found.argtypes = result, parameters
    return library


@functools.lru_cache(maxsize=None)
def function(name: str) -> Any:
    """One that the installed library may be too old to have."""
    try:
        return getattr(load(), f"objcd_{name}")
    except AttributeError:
        raise VersionError(f"this libobjcd has no objcd_{name}; install a newer objcd") from None


def checked(call: Any, *arguments: object) -> None:
    """Calls a function whose last parameter is an objcd_error."""
    failure = Failure()
    if call(*arguments, failure) < 0:
        raise error_for(-failure.code, failure.message)


def made_by(call: Any, *arguments: object) -> c_void_p:
    """The same, for one that gives a handle."""
    handle = c_void_p()
    checked(call, *arguments, ctypes.byref(handle))
    return handle


def c_text(text: str) -> bytes:
    if "\0" in text:
        raise InvalidError(f"{text!r} holds a NUL")
    return text.encode(errors="surrogateescape")


def c_side(side: str) -> int:
    if side not in SIDES:
        raise InvalidError(f"the side must be - or +, not {side}")
    return SIDES.index(side)


def c_arguments(arguments: Mapping[str, Any]) -> ctypes.Array[c_char_p]:
    words: list[bytes] = []
    for name, value in arguments.items():
        for item in value if isinstance(value, list) else [] if value is None else [value]:
            words += c_text(name), c_text(str(item).lower() if isinstance(item, bool) else str(item))
    return (c_char_p * (len(words) + 1))(*words)


def read_value(value: int) -> Any:
    library = load()
    kind = library.objcd_value_type(value)
    if kind in (BOOL, NUMBER):
        number = library.objcd_value_number(value)
        return bool(number) if kind == BOOL else number
    if kind in (TEXT, BYTES):
        size = c_size_t()
        data = library.objcd_value_bytes(value, size)
        return ctypes.string_at(data, size.value)
    items = [read_value(library.objcd_value_at(value, i)) for i in range(library.objcd_value_count(value))]
    if kind == MAP:
        return {library.objcd_value_name_at(value, i).decode(): item for i, item in enumerate(items)}
    return items if kind == LIST else None
