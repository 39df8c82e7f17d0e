"""What the two packages say of Apple's API, in one shape, and the table that holds it.

docs/system.md describes the lines of a table.
"""

from dataclasses import dataclass, field
from typing import Iterator, Union


@dataclass
class Method:
    sign: str  # "-" or "+"
    selector: str
    since: str = ""
    optional: bool = False
    guessed: bool = False  # the places of its colons are a guess
    variadic: bool = False  # known only on macOS
    parameters: tuple[str, ...] = ()  # their names; known only on iOS


@dataclass
class Property:
    sign: str
    name: str
    getter: str  # empty where it is either the name, or the name after "is"
    setter: str  # empty for a read-only one
    since: str = ""
    optional: bool = False


Member = Union[Method, Property]


@dataclass
class Interface:
    """A class or a protocol."""

    name: str
    framework: str
    superclass: str = ""
    since: str = ""
    protocols: list[str] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)


@dataclass
class Api:
    classes: dict[str, Interface] = field(default_factory=dict)
    protocols: dict[str, Interface] = field(default_factory=dict)
    # For each framework, the version that each thing in it came with; "" if unknown.
    versions: dict[str, set[str]] = field(default_factory=dict)

    def interfaces(self) -> list[Interface]:
        return [*self.classes.values(), *self.protocols.values()]


def capitalized(word: str) -> str:
    return word[:1].upper() + word[1:]


def joined(selector: str) -> str:
    """The name that the packages give a method: setValue:forKey: is setValueForKey."""
    first, *rest = selector.split(":")
    return first + "".join(map(capitalized, rest))


def folded(selector: str) -> tuple[str, int]:
    """All that the iOS package keeps of a selector, as selector_fold() has it in C."""
    return joined(selector), selector.count(":")


def usual_setter(name: str) -> str:
    return f"set{capitalized(name)}:"


def selectors_of(member: Member) -> list[str]:
    if isinstance(member, Method):
        return [member.selector]
    name = member.name
    getters = [member.getter] if member.getter else [name, "is" + capitalized(name)]
    return getters + ([member.setter] if member.setter else [])


def member_line(member: Member) -> str:
    words = ["optional"] if member.optional else []
    if isinstance(member, Method):
        words += ["guessed"] if member.guessed else []
        head = member.sign + member.selector
    else:
        if member.getter != member.name:
            words.append(f"getter={member.getter}" if member.getter else "unsure")
        if member.setter != usual_setter(member.name):
            words.append(f"setter={member.setter}" if member.setter else "readonly")
        head = f"{member.sign}.{member.name}"
    return " ".join(filter(None, [head, member.since, *words]))


def interface_lines(kind: str, interface: Interface) -> Iterator[str]:
    words = [kind, interface.name, interface.since]
    words += [f"super={interface.superclass}"] if interface.superclass else []
    words += [f"adopts={name}" for name in interface.protocols]
    yield " ".join(filter(None, words))
    yield from sorted(set(map(member_line, interface.members)))


def table_lines(api: Api, frameworks: dict[str, list[str]]) -> Iterator[str]:
    """`frameworks` has the words that follow the name on each framework's line."""
    for framework, words in sorted(frameworks.items()):
        yield " ".join(filter(None, ["library", framework, *words]))
        for kind, interfaces in [("protocol", api.protocols), ("class", api.classes)]:
            for _, interface in sorted(interfaces.items()):
                if interface.framework == framework:
                    yield from interface_lines(kind, interface)
