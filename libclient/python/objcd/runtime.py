"""A snapshot's images, classes and protocols as objects, read straight from the shared memory.

    for cls in snapshot.classes():
        for method in cls.methods():
            print(cls.name, method.selector, hex(method.address))

This is <objcd/runtime.h>. An object is only a number in its snapshot, and each attribute is read when it is asked for,
so it raises InvalidError once the snapshot is closed. Names are as they are stored, so Swift's are mangled.
"""

from __future__ import annotations

import abc
import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from . import _library
from ._library import SIDES, c_side, c_text
from ._records import plain
from .results import Side, Status

_STATUSES: tuple[Status, ...] = ("found", "provisional", "not_found", "unknown")
_HAS_ADDRESS = 1
_USUAL_LIST = 64

Kind = TypeVar("Kind", bound="Thing")


class Imp(NamedTuple):
    status: Status
    address: int | None

    @staticmethod
    def of(imp: _library.Imp) -> Imp:
        return Imp(_STATUSES[imp.status], imp.address if imp.flags & _HAS_ADDRESS else None)


def display_name(name: str) -> str:
    """Kit.Widget for _TtC3Kit6Widget. Any name that is not Swift's stays as it is."""
    write = _library.function("display_name")
    buffer = ctypes.create_string_buffer(write(c_text(name), None, 0) + 1)
    write(c_text(name), buffer, len(buffer))
    return str(plain(buffer.value))


class Introspection(abc.ABC):
    """The part of a Snapshot that gives these objects."""

    @abc.abstractmethod
    def _call(self, function: str, *arguments: object) -> Any:
        """Calls a function of libobjcd, with the snapshot before the arguments."""

    def _one(self, kind: type[Kind], function: str, *arguments: object) -> Kind | None:
        handle = self._call(function, *arguments)
        return kind(self, handle) if handle else None

    def _list(self, kind: type[Kind], function: str, *arguments: object) -> list[Kind]:
        handle_type: Any = _library.CLASS if kind is Class else _library.THING
        handles = (handle_type * _USUAL_LIST)()
        count = self._call(function, *arguments, handles, len(handles))
        if count > len(handles):
            handles = (handle_type * count)()
            self._call(function, *arguments, handles, count)
        return [kind(self, handle) for handle in handles[:count]]

    def classes(self) -> list[Class]:
        """In read order: those of the loaded images, duplicates too, and those made at run time."""
        return self._list(Class, "get_class_list")

    def protocols(self) -> list[Protocol]:
        """Each name once, in no particular order."""
        return self._list(Protocol, "get_protocol_list")

    def image_list(self) -> list[Image]:
        """In read order. images() gives the same as rows, with more about each."""
        return self._list(Image, "get_image_list")

    def get_class(self, name: str) -> Class | None:
        """objc_getClass"""
        return self._one(Class, "class_find", c_side("-"), c_text(name))

    def get_protocol(self, name: str) -> Protocol | None:
        """objc_getProtocol"""
        return self._one(Protocol, "get_protocol", c_text(name))

    def get_image(self, name: str) -> Image | None:
        """By the name that objcctl prints, or by its path."""
        return self._one(Image, "get_image", c_text(name))


@dataclass(frozen=True, repr=False)
class Thing:
    """Two are equal if they are the same thing of the same snapshot."""

    _snapshot: Introspection
    _handle: int

    def _get(self, getter: str) -> Any:
        """Each C function is named after the kind of thing, as the Python class is: class_get_name."""
        return plain(self._snapshot._call(f"{type(self).__name__.lower()}_{getter}", self._handle))

    def _text(self, getter: str) -> str | None:
        text: str | None = self._get(getter)
        return text

    def _one(self, kind: type[Kind], getter: str) -> Kind | None:
        handle = self._get(getter)
        return kind(self._snapshot, handle) if handle else None

    def _list(self, kind: type[Kind], getter: str, *arguments: object) -> list[Kind]:
        return self._snapshot._list(kind, f"{type(self).__name__.lower()}_{getter}", self._handle, *arguments)

    @property
    def name(self) -> str:
        return self._text("get_name") or ""

    def __repr__(self) -> str:
        return f"<objcd.runtime.{type(self).__name__} {self.name!r}>"


class Image(Thing):
    @property
    def path(self) -> str:
        return self._text("get_path") or ""

    @property
    def uuid(self) -> str | None:
        return self._text("get_uuid")

    @property
    def base_address(self) -> int:
        """Where its Mach header is, unslid."""
        return int(self._get("get_base_address"))

    @property
    def is_loaded(self) -> bool:
        """False for one that is embedded and never loaded, whose lists are empty."""
        return bool(self._get("is_loaded"))

    def classes(self) -> list[Class]:
        return self._list(Class, "get_class_list")

    def categories(self) -> list[Category]:
        return self._list(Category, "get_category_list")

    def method_at(self, address: int) -> Method | None:
        """The method that is known to hold an unslid address."""
        handle = _library.THING()
        status = self._snapshot._call("image_get_method_at", self._handle, address, handle)
        return Method(self._snapshot, handle.value) if _STATUSES[status] == "found" else None


class Class(Thing):
    """Its lists have what it, its categories and run-time changes add, in search order, and nothing inherited."""

    @property
    def display_name(self) -> str:
        return display_name(self.name)

    @property
    def superclass(self) -> Class | None:
        return self._one(Class, "get_superclass")

    @property
    def image(self) -> Image | None:
        """None for a placeholder, and for a class that was made at run time."""
        return self._one(Image, "get_image")

    @property
    def instance_size(self) -> int:
        return int(self._get("get_instance_size"))

    @property
    def is_placeholder(self) -> bool:
        """Whether it stands for a class that no image defines, such as UIView."""
        return bool(self._get("is_placeholder"))

    def _side(self, side: Side) -> Class:
        """Class methods and class properties are the metaclass's."""
        return Class(self._snapshot, self._get("get_metaclass")) if c_side(side) else self

    def methods(self, side: Side = "-") -> list[Method]:
        return self._side(side)._list(Method, "get_method_list")

    def properties(self, side: Side = "-") -> list[Property]:
        return self._side(side)._list(Property, "get_property_list")

    def ivars(self) -> list[Ivar]:
        return self._list(Ivar, "get_ivar_list")

    def protocols(self) -> list[Protocol]:
        return self._list(Protocol, "get_protocol_list")

    def categories(self) -> list[Category]:
        return self._list(Category, "get_category_list")


class Category(Thing):
    @property
    def class_(self) -> Class | None:
        """None if the class is weakly linked and missing."""
        return self._one(Class, "get_class")

    @property
    def image(self) -> Image | None:
        return self._one(Image, "get_image")

    def methods(self, side: Side = "-") -> list[Method]:
        return self._list(Method, "get_method_list", c_side(side))

    def properties(self, side: Side = "-") -> list[Property]:
        return self._list(Property, "get_property_list", c_side(side))

    def protocols(self) -> list[Protocol]:
        return self._list(Protocol, "get_protocol_list")


class Protocol(Thing):
    """Snapshot.header() has its methods."""

    @property
    def display_name(self) -> str:
        return display_name(self.name)

    @property
    def image(self) -> Image | None:
        """The one whose copy the runtime keeps."""
        return self._one(Image, "get_image")

    def protocols(self) -> list[Protocol]:
        """Its parents."""
        return self._list(Protocol, "get_protocol_list")


class Method(Thing):
    @property
    def selector(self) -> str:
        return self.name

    @property
    def side(self) -> Side:
        return SIDES[int(self._get("get_side"))]

    @property
    def types(self) -> str | None:
        return self._text("get_type_encoding")

    @property
    def address(self) -> int:
        """Of its own code, unslid."""
        return int(self._get("get_address"))

    @property
    def size(self) -> int | None:
        """Of that code, if the file tells."""
        return int(self._get("get_size")) or None

    @property
    def implementation(self) -> Imp:
        """What it runs now, which differs from its address once it has been replaced or exchanged."""
        return Imp.of(self._get("get_implementation"))

    @property
    def class_name(self) -> str | None:
        return self._text("get_class_name")

    @property
    def category(self) -> Category | None:
        return self._one(Category, "get_category")

    @property
    def image(self) -> Image | None:
        """None for one that was added at run time."""
        return self._one(Image, "get_image")


class Ivar(Thing):
    @property
    def types(self) -> str | None:
        return self._text("get_type_encoding")

    @property
    def offset(self) -> int:
        """After sliding."""
        return int(self._get("get_offset"))

    @property
    def size(self) -> int:
        return int(self._get("get_size"))


class Property(Thing):
    @property
    def attributes(self) -> str | None:
        return self._text("get_attributes")
