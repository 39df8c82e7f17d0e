"""Reads @nativescript/macos-node-api.

Its binary has exact selectors, in a section that starts with the magic NSMD. Its
TypeScript declarations add what that lacks: each name's framework, and which methods
of a protocol are optional. Neither has OS versions.
"""

import re
import struct
from typing import NamedTuple

from declarations import Api, Interface, Member, Method, Property, joined

MAGIC = b"NSMD\x01\x00"  # with the version of the layout
HEADER = struct.Struct("<4sH8I")  # magic, version, and where each section starts
MORE = 1 << 31  # set in an offset that a further list or item follows
NO_OFFSET = MORE - 1
IS_PROPERTY, IS_READONLY, IS_STATIC, HAS_NEXT = 1, 2, 8, 128
IS_VARIADIC = 64

DECLARATION = re.compile(r"^declare (class|interface) (\w+)(.*?)^}", re.M | re.S)
OPTIONAL = re.compile(r"^  (?:static |readonly )*(\w+)\?", re.M)


class Record(NamedTuple):
    """A class or a protocol, which still refers to others by their offsets."""

    interface: Interface
    runtime_name: str
    protocols: list[int]
    superclass: int


class Metadata:
    def __init__(self, binary: bytes) -> None:
        self.data = binary[binary.index(MAGIC) :]
        sections = HEADER.unpack_from(self.data)[2:]
        self.signatures = sections[2]
        self.protocols = self.records(sections[4], sections[5], classes=False)
        self.classes = self.records(sections[5], sections[6], classes=True)

    def word(self) -> int:
        self.at += 4
        return int.from_bytes(self.data[self.at - 4 : self.at], "little")

    def text(self, offset: int) -> str:
        start = HEADER.size + (offset & ~MORE)
        return self.data[start : self.data.index(b"\0", start)].decode()

    def method(self, sign: str) -> Method:
        selector = self.text(self.word())
        return_type = self.data[self.signatures + self.word()]
        return Method(sign, selector, variadic=bool(return_type & IS_VARIADIC))

    def members(self) -> list[Member]:
        members: list[Member] = []
        flags = HAS_NEXT
        while flags & HAS_NEXT:
            flags = self.data[self.at]
            self.at += 1
            sign = "+" if flags & IS_STATIC else "-"
            if flags & IS_PROPERTY:
                name = self.text(self.word())
                getter = self.method(sign).selector
                setter = "" if flags & IS_READONLY else self.method(sign).selector
                members.append(Property(sign, name, getter, setter))
            elif flags:
                members.append(self.method(sign))
        return members

    def record(self, is_class: bool) -> Record:
        name = self.word()
        runtime_name = self.word() if is_class else NO_OFFSET
        protocols = []
        last = name
        while last & MORE:
            last = self.word()
            protocols.append(last & ~MORE)
        superclass = self.word() if is_class else MORE | NO_OFFSET
        members = self.members() if superclass & MORE else []
        return Record(
            Interface(self.text(name), "", members=members),
            self.text(name if runtime_name == NO_OFFSET else runtime_name),
            protocols,
            superclass & ~MORE,
        )

    def records(self, start: int, end: int, classes: bool) -> dict[int, Record]:
        records = {}
        self.at: int = start
        while self.at < end:
            offset = self.at - start
            records[offset] = self.record(classes)
        return records


def read(binary: bytes, files: dict[str, str]) -> Api:
    """`files` has each framework's declarations."""
    metadata = Metadata(binary)
    api = Api()
    for records, found in [
        (metadata.protocols, api.protocols),
        (metadata.classes, api.classes),
    ]:
        for interface, _, protocols, superclass in records.values():
            adopted = [metadata.protocols[offset] for offset in protocols]
            interface.protocols = [each.interface.name for each in adopted]
            if superclass != NO_OFFSET:
                interface.superclass = metadata.classes[superclass].runtime_name
            found[interface.name] = interface

    for framework, text in files.items():
        for kind, name, body in DECLARATION.findall(text):
            declared = (api.classes if kind == "class" else api.protocols).get(name)
            if declared is None or declared.framework:
                continue
            declared.framework = framework
            optional = OPTIONAL.findall(body) if kind == "interface" else []
            for each in declared.members:
                word = joined(each.selector) if isinstance(each, Method) else each.name
                each.optional = word in optional

    for record in metadata.classes.values():
        record.interface.name = record.runtime_name
    api.classes = {cls.name: cls for cls in api.classes.values()}
    return api
