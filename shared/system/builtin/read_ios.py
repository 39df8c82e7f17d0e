"""Reads the TypeScript declarations of @nativescript/types-ios.

They have OS versions, but were written for JavaScript. A method's name is its selector
with the colons left out, a property does not name its getter, and a class repeats what
it gets from its superclasses and protocols. Here the repeats that are marked are
dropped; spelling.py and generate.py see to the rest.
"""

import re
from typing import Iterator, Optional

from declarations import Api, Interface, Member, Method, Property, usual_setter
from spelling import Speller

BRACKETED = re.compile(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}")
GENERICS = re.compile(r"<[^<>]*>")
SINCE = re.compile(r"\s+\* @since (\d+)(\.\d+)?")
CLASS = re.compile(r"declare class (\w+)(?: extends (\w+))?(?: implements (.*))? \{")
INTERFACE = re.compile(r"interface (\w+)(?: extends (.*))? \{")
# A protocol's class methods come in a second block, which no struct has.
PROTOCOL_OBJECT = re.compile(r"declare var (\w+): \{")
METHOD = re.compile(r"\t(static )?(\w+)(\?)?(?:<.*?>)?\((.*)")
PROPERTY = re.compile(r"\t(static )?(readonly )?(\w+)(\?)?: (.*);")
READONLY_COPY = re.compile(r"^\t(?:static )?readonly (\w+): .* inherited from (\w+)$", re.M)
NOT_MEMBERS = {"constructor", "prototype"}


def dated_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line of code, with the version that the comment before it gives."""
    since = ""
    for line in text.splitlines():
        version = SINCE.match(line)
        if version:
            since = version[1] + (version[2] or ".0")
        elif line.strip() and not line.lstrip().startswith(("/*", "*")):
            yield line, since
            since = ""


def parameter_names(after_parenthesis: str) -> tuple[str, ...]:
    """Types can hold commas and parentheses of their own, so those go first."""
    text = after_parenthesis.replace("=>", "")
    while BRACKETED.search(text):
        text = BRACKETED.sub("", text)
    return tuple(re.findall(r"(?:^|, )(\w+)\??:", text.partition(")")[0]))


def read_member(line: str, since: str, speller: Speller) -> Optional[Member]:
    if "// inherited from" in line:
        return None
    match = METHOD.match(line)
    if match and match[2] not in NOT_MEMBERS:
        static, name, optional, rest = match.groups()
        parameters = parameter_names(rest)
        selector, guessed = speller.selector(name, parameters)
        sign = "+" if static else "-"
        # TypeScript needs a protocol's initializers to be optional, whatever they are.
        is_optional = bool(optional) and not re.match("init([A-Z]|$)", name)
        return Method(sign, selector, since, is_optional, guessed, False, parameters)
    match = PROPERTY.match(line)
    if match and match[3] not in NOT_MEMBERS:
        static, readonly, name, optional, kind = match.groups()
        getter = speller.boolean_getter(name) if kind == "boolean" else name
        setter = "" if readonly else usual_setter(name)
        sign = "+" if static else "-"
        return Property(sign, name, getter, setter, since, bool(optional))
    return None


def names_in(text: Optional[str]) -> list[str]:
    return text.split(", ") if text else []


def read_framework(api: Api, framework: str, text: str, speller: Speller) -> None:
    protocol_names = set(PROTOCOL_OBJECT.findall(text))
    versions = api.versions.setdefault(framework, set())
    current: Optional[Interface] = None
    class_side = False
    for line, since in dated_lines(text):
        if line.startswith("\t"):
            member = read_member(line, since, speller) if current else None
            if current and member:
                member.sign = "+" if class_side else member.sign
                current.members.append(member)
            continue
        line = GENERICS.sub("", line)
        cls = CLASS.match(line)
        protocol = INTERFACE.match(line)
        protocol_object = PROTOCOL_OBJECT.match(line)
        class_side = bool(protocol_object)
        current = None
        if cls:
            current = Interface(cls[1], framework, cls[2] or "", since)
            current.protocols = names_in(cls[3])
            current = api.classes.setdefault(cls[1], current)
        elif protocol and protocol[1] in protocol_names:
            current = Interface(protocol[1], framework, "", since)
            current.protocols = names_in(protocol[2])
            current = api.protocols.setdefault(protocol[1], current)
        elif protocol_object:
            current = api.protocols.get(protocol_object[1])
        if since or cls or line.startswith("declare function"):
            versions.add(since)


def read(files: dict[str, str], speller: Speller) -> Api:
    """`files` has each framework's declarations."""
    api = Api()
    for framework, text in files.items():
        read_framework(api, framework, text, speller)

    # A protocol does not say which of its properties are read-only, but the copies do.
    readonly = {pair for text in files.values() for pair in READONLY_COPY.findall(text)}
    for protocol in api.protocols.values():
        for member in protocol.members:
            if isinstance(member, Property) and (member.name, protocol.name) in readonly:
                member.setter = ""
    return api
