"""What objcd answers. The fields are those of docs/protocol.md, with `class_name` for `class`."""

from dataclasses import dataclass
from typing import Any, Literal, Optional

Status = Literal["found", "provisional", "not_found", "unknown"]
Side = Literal["-", "+"]
Level = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Implementation:
    """Code that a method runs, or once ran."""

    address: Optional[int]
    implementation: Optional[str]
    how: Optional[str]


@dataclass(frozen=True)
class Definition:
    """One method of one class or category."""

    method: str
    class_name: str
    category: Optional[str]
    image: Optional[str]
    address: Optional[int]
    types: Optional[str]
    side: Side
    member: Optional[str]
    origin: Optional[str]
    swizzled: list[Implementation]
    display_name: Optional[str]
    declared: Optional[bool]
    since: Optional[str]
    swizzled_earlier: Optional[bool]


@dataclass(frozen=True)
class Resolution:
    """What a message reaches. `class_name` is the owner, which can be a superclass. A miss is false."""

    status: Status
    class_name: Optional[str]
    category: Optional[str]
    image: Optional[str]
    address: Optional[int]
    types: Optional[str]
    side: Optional[Side]
    member: Optional[str]
    origin: Optional[str]
    swizzled: list[Implementation]
    via: Optional[str]
    library: Optional[str]
    missing: Optional[str]
    hooks: list[str]
    # Only with all=True.
    method: Optional[str]
    shadowed: list[Definition]
    why: Optional[str]
    # Where they apply.
    display_name: Optional[str]
    declared: Optional[bool]
    since: Optional[str]
    ambiguous: list[str]
    optional_in: Optional[str]
    nearest: Optional[str]
    swizzled_earlier: Optional[bool]

    def __bool__(self) -> bool:
        return self.status in ("found", "provisional")


@dataclass(frozen=True)
class Library:
    """A library that an image links. `image` is None if the world lacks it."""

    name: str
    image: Optional[str]
    weak: bool
    reexport: bool
    upward: bool
    system: bool
    delay_init: bool
    lazy: bool


@dataclass(frozen=True)
class Image:
    image: str
    key: str
    kind: str
    arch: str
    platform: Optional[str]
    uuid: Optional[str]
    install_name: Optional[str]
    linked: bool
    batch: int
    load_position: Optional[int]
    init_position: Optional[int]
    classes: int
    categories: int
    methods: int
    protocols: int
    selector_refs: int
    message_refs: int
    libraries: list[Library]
    delayed: bool
    minimum_os: Optional[str]
    sdk: Optional[str]


@dataclass(frozen=True)
class MethodList:
    side: Side
    kind: str
    category: Optional[str]
    image: Optional[str]
    member: Optional[str]
    methods: int
    attached: bool


@dataclass(frozen=True)
class DeclaredMethod:
    """A method that the built-in system declares. If `guessed`, its spelling is not certain."""

    side: Side
    selector: str
    since: Optional[str]
    guessed: bool


@dataclass(frozen=True)
class Class:
    class_name: str
    image: Optional[str]
    member: Optional[str]
    library: Optional[str]
    address: Optional[int]
    state: str
    traits: list[str]
    superclasses: list[str]
    instance_size: Optional[int]
    ivar_slide: Optional[int]
    extended: Optional[bool]
    metaclass_extended: Optional[bool]
    protocols: list[str]
    method_lists: list[MethodList]
    duplicates: list[str]
    display_name: str
    since: Optional[str]
    declared: list[DeclaredMethod]


@dataclass(frozen=True)
class Load:
    """A +load or a static initializer."""

    kind: str
    during: str
    name: Optional[str]
    class_name: Optional[str]
    category: Optional[str]
    image: str
    member: Optional[str]
    address: int
    pulled_forward_by: Optional[str]
    display_name: Optional[str]


@dataclass(frozen=True)
class Finding:
    rule: str
    level: Level
    image: Optional[str]
    key: Optional[str]
    subject: str
    images: list[str]
    files: list[str]
    message: str
    winner: Optional[str]
    why: Optional[str]
    fix: Optional[str]
    cause: Optional[str]
    places: list[str]
    # Only for some rules.
    library: Optional[str]
    symbols: list[str]
    senders: list[str]
    defined_in: Optional[str]


@dataclass(frozen=True)
class ProcessFinding(Finding):
    """A finding, and the processes that have it: the app's, its extensions', or both."""

    processes: list[str]
    in_main_process: bool


@dataclass(frozen=True)
class Report:
    """The findings of every process, the gravest first. The warnings name files passed over and missing libraries."""

    findings: list[ProcessFinding]
    processes: list[str]
    warnings: list[str]
    images: int


@dataclass(frozen=True)
class Site:
    """A function of an image. Without `address`, only the image is known."""

    function: Optional[str]
    address: Optional[int]
    image: str
    member: Optional[str]
    place: str


@dataclass(frozen=True)
class Reference(Site):
    """A function that refers to a selector, a class or a symbol."""

    kind: str
    name: str
    folded: list[str]


@dataclass(frozen=True)
class Swizzle(Site):
    """A function that appears to swizzle these selectors."""

    selectors: list[str]
    classes: list[str]
    call: str
    helper: Optional[str]


@dataclass(frozen=True)
class Unused:
    """A class or a method that nothing appears to use."""

    kind: str
    name: str
    class_name: str
    display_name: str
    bytes: int
    image: str
    key: str
    member: Optional[str]
    place: str
    library: Optional[str]


@dataclass(frozen=True)
class Frame:
    """A frame of a crash's backtrace. `first_own` marks the first one in the app's own code."""

    address: Optional[int]
    status: Status
    image: Optional[str]
    image_offset: Optional[int]
    method: Optional[str]
    symbol: Optional[str]
    offset: Optional[int]
    folded: list[str]
    first_own: bool
    refers_to_selector: Optional[bool]


@dataclass(frozen=True)
class Cause:
    """A cause of a crash; or, unless the status is found, why the files cannot tell."""

    status: Status
    cause: str
    message: str
    fix: Optional[str]
    definition: Optional[Definition]
    crash: int
    reason: Optional[str]
    backtrace: Optional[str]
    other_build: bool
    sender_count: Optional[int]
    # Only in each crash's first row.
    senders: list[Site]
    frames: list[Frame]
    notes: list[str]


@dataclass(frozen=True)
class Difference:
    kind: str
    change: str
    subject: str
    old: Optional[str]
    new: Optional[str]
    still_sent_by: list[str]


@dataclass(frozen=True)
class Location:
    """The function that an address lies in. `symbol` is the method, or else the dSYM's name for it."""

    address: int
    status: Status
    image: Optional[str]
    image_offset: Optional[int]
    method: Optional[str]
    offset: Optional[int]
    folded: list[str]
    symbol: Optional[str]


@dataclass(frozen=True)
class Implementor(Definition):
    selector: str
    state: str
    hidden_by: Optional[str]
    duplicate: bool


@dataclass(frozen=True)
class Match:
    """A name that holds the words that were sought."""

    kind: str
    name: str
    class_name: Optional[str]
    display_name: Optional[str]
    protocol: Optional[str]
    image: Optional[str]
    method: Optional[str]
    implementations: Optional[int]


@dataclass(frozen=True)
class HeaderPart:
    """The parts' texts, in order, are one header."""

    kind: str
    class_name: Optional[str]
    category: Optional[str]
    image: Optional[str]
    text: str
    display_name: Optional[str]
    protocol: Optional[str]
    file: Optional[str]


@dataclass(frozen=True)
class Branch:
    """A class in the hierarchy."""

    class_name: str
    superclass: Optional[str]
    image: Optional[str]
    library: Optional[str]
    state: str
    duplicate: bool
    categories: int
    depth: int
    last: bool
    display_name: str


@dataclass(frozen=True)
class IsaClass:
    class_name: str
    metaclass: bool
    image: str
    display_name: str


@dataclass(frozen=True)
class Isa:
    word: int
    kind: str
    arch: str
    platform: str
    address: int
    classes: list[IsaClass]
    fields: Optional[dict[str, int]]


@dataclass(frozen=True)
class TaggedPointer:
    word: int
    kind: str
    arch: str
    platform: str
    tag: int
    class_name: Optional[str]
    extended: bool
    payload: int
    assumed: list[str]
    display_name: Optional[str]


@dataclass(frozen=True)
class Write:
    """A write that is stored. `changed` is false if the world was so already."""

    world: str
    generation: int
    changed: bool


@dataclass(frozen=True)
class ImageName:
    image: str
    key: str


@dataclass(frozen=True)
class RegisteredImage(ImageName):
    linked: bool
    action: str


@dataclass(frozen=True)
class Counts:
    images: int
    classes: int
    categories: int
    methods: int
    duplicates: int


@dataclass(frozen=True)
class Registration(Write):
    images: list[RegisteredImage]
    counts: Counts
    warnings: list[str]
    traces: list[str]
    processes: list[str]
    hosts: list[int]
    removed: list[str]


@dataclass(frozen=True)
class Removal(Write):
    images: list[ImageName]


@dataclass(frozen=True)
class Sharing(Write):
    shared: bool


@dataclass(frozen=True)
class AddedIvar(Write):
    offset: int
    provisional: bool


@dataclass(frozen=True)
class Replacement(Write):
    """`previous` is None if the method was added."""

    previous: Optional[Implementation]


@dataclass(frozen=True)
class Exchange(Write):
    """Names the two entries, which can be a superclass's."""

    first: str
    second: str


@dataclass(frozen=True)
class Event:
    """`kind` is map, load, unmap, change or dropped."""

    kind: str
    world: str
    generation: int
    image: Optional[str]
    key: Optional[str]
    uuid: Optional[str]
    operation: Optional[str]
    arguments: Optional[dict[str, Any]]
    reason: Optional[str]


@dataclass(frozen=True)
class WorldInfo:
    world: str
    owner: str
    generation: int
    arch: Optional[str]
    platform: Optional[str]
    base: Optional[str]
    images: Optional[int]
    classes: Optional[int]
    categories: Optional[int]
    methods: Optional[int]
    bytes: Optional[int]
    shared: bool
    temporary: bool
    # Why it was not loaded, if it is damaged. Then its counts are not known.
    set_aside: Optional[str]


@dataclass(frozen=True)
class SetAside:
    """A stored world that is damaged, and so was not loaded."""

    world: str
    reason: str


@dataclass(frozen=True)
class Backup:
    """A copy of the store."""

    path: str
    bytes: int


@dataclass(frozen=True)
class Quota:
    name: str
    used: int
    limit: int


@dataclass(frozen=True)
class Skipped:
    """A stored operation that no longer applies."""

    world: str
    operation: str
    reason: str


@dataclass(frozen=True)
class DaemonStatus:
    version: str
    pid: int
    uid: int
    socket: str
    state_dir: Optional[str]
    uptime_seconds: int
    resident_bytes: int
    connections: int
    worlds: int
    quotas: list[Quota]
    skipped: list[Skipped]
    protocol: int
    set_aside: list[SetAside]
    lost_writes: Optional[str]
