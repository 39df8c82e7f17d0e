"""The loader's rules, written the slow and obvious way, to check objcd against.

A Process is built from nothing, out of the list of everything done so far. It knows libraries only as the descriptions
that their source was generated from, so it shares no code and no parsed byte with objcd.
"""

from collections import defaultdict
from dataclasses import dataclass, field

SYSTEM = {"NSObject": None, "UIResponder": "NSObject", "UIView": "UIResponder"}
DECLARED = {("NSObject", "+load")}  # of the messages that the model sends
DYNAMIC = "<dynamic>"


class Refused(Exception):
    pass


@dataclass
class Piece:
    """A class or, with `category`, a category. A class is referred to as (library or None, name)."""

    name: str
    above: tuple  # the superclass or None, or the category's class
    category: bool
    methods: dict  # "-selector" to address
    protocols: list
    has_property: bool
    ivar_size: int = 0


@dataclass
class Library:
    name: str
    links: list
    pieces: list


@dataclass
class Batch:
    read_order: list
    init_order: list


@dataclass
class Method:
    category: str
    address: int
    unseen: bool = False  # it stands for a placeholder's own method, which has been swizzled


DECLARATION = Method(None, None)


@dataclass(eq=False)
class Class:
    name: str
    image: str = None  # None for a placeholder
    superclass: "Class" = None
    piece: Piece = None
    realized: bool = False
    size: int = 0
    ivars: dict = field(default_factory=dict)
    protocols: set = field(default_factory=set)
    categories: list = field(default_factory=list)  # of (Piece, image), oldest first
    methods: dict = field(default_factory=lambda: defaultdict(list))  # "-selector" to Methods, the winner first

    def ancestry(self):
        return [self, *(self.superclass.ancestry() if self.superclass else [])]

    def realize(self):
        for each in self.ancestry():
            each.realized = True

    def search(self, message):
        """The definitions in search order as (class, Method), and the first placeholder side passed before them."""
        sides = [(each, message) for each in self.ancestry()]
        if message[0] == "+":
            sides.append((sides[-1][0], "-" + message[1:]))
        found, via = [], None
        for each, key in sides:
            found += [(each, method) for method in each.methods[key]]
            if not found and not via and not each.image:
                via = each, key
            is_declared = not each.image and (each.name, key) in DECLARED
            if is_declared and not any(method.unseen for method in each.methods[key]):
                found.append((each, DECLARATION))
        return found, via


def plan(libraries):
    """dyld's two orders, for the libraries of one batch in command-line order."""
    links = {library.name: library.links for library in libraries}
    links = {name: [each for each in linked if each in links] for name, linked in links.items()}
    links[None] = [name for name in links if not any(name in linked for linked in links.values())]
    listed, visited, initialized = [], set(), []

    def visit(name):
        if name not in visited:
            visited.add(name)
            listed.extend(each for each in links[name] if each not in listed)
            for each in links[name]:
                visit(each)
            initialized.append(name)

    visit(None)
    return Batch(listed[::-1], initialized[:-1])


class Process:
    def __init__(self, libraries, journal):
        """`libraries` has the registered builds. The journal has Batches, and changes as (method, *arguments)."""
        self.libraries = libraries
        self.placeholders, self.names, self.classes, self.futures = {}, {}, {}, set()
        self.images, self.loads, self.loaded, self.failed = [], [], set(), []
        for name in SYSTEM:
            self.find((None, name))
        for entry in journal:
            try:
                self.apply(entry)
            except Refused:
                self.failed.append(entry)

    def apply(self, entry):
        """Returns False for a change that was so already."""
        if isinstance(entry, Batch):
            return self.read(entry)
        return getattr(self, entry[0])(*entry[1:]) is not False

    def find(self, reference):
        """What a bind or a change reaches. A library counts wherever it stands in the journal."""
        image, name = reference
        if reference in self.classes:
            return self.classes[reference]
        if image == DYNAMIC:
            raise Refused
        if image in self.libraries:
            return self.define(image, next(p for p in self.libraries[image].pieces if p.name == name))
        if name not in self.placeholders:
            above = SYSTEM.get(name, "NSObject")
            self.placeholders[name] = Class(name, superclass=above and self.find((None, above)))
        return self.placeholders[name]

    def target(self, reference):
        if reference[0] not in (None, DYNAMIC, *self.libraries):
            raise Refused
        return self.find(reference)

    def compiled_size(self, image, reference):
        """What the compiler took a class's size to be: it sees the ivars of its own file only."""
        if not reference or reference[0] != image:
            return 8
        piece = self.find(reference).piece
        return align(self.compiled_size(image, piece.above), piece.ivar_size) + piece.ivar_size

    def define(self, image, piece):
        made = self.classes[image, piece.name] = Class(piece.name, image, piece.above and self.find(piece.above), piece)
        made.protocols.update(piece.protocols)
        for message, address in piece.methods.items():
            made.methods[message].append(Method(None, address))
        start = align(self.compiled_size(image, piece.above), piece.ivar_size)
        start += align(max(made.superclass.size - start, 0), piece.ivar_size) if made.superclass else 0
        made.ivars = {**({} if piece.above else {"isa": (0, 8)}), f"v{piece.name}": (start, piece.ivar_size)}
        made.size = start + piece.ivar_size
        return made

    def pieces(self, images, category):
        return [(p, image) for image in images for p in self.libraries[image].pieces if p.category == category]

    def read(self, batch):
        self.images += batch.read_order
        for piece, image in self.pieces(batch.read_order, category=False):
            read = self.find((image, piece.name))
            if self.names.setdefault(piece.name, read) is read and piece.name in self.futures:
                read.realize()
        for piece, image in self.pieces(batch.read_order, category=True):
            owner = self.find(piece.above)
            owner.categories.append((piece, image))
            owner.protocols.update(piece.protocols)
            for message, address in piece.methods.items():
                owner.methods[message].insert(0, Method(piece.name, address))
        for image in batch.init_order:
            for piece, _ in self.pieces([image], category=False) + self.pieces([image], category=True):
                if "+load" in piece.methods:
                    self.load(piece, image)
        return True

    def load(self, piece, image):
        owner = self.find(piece.above if piece.category else (image, piece.name))
        owner.realize()
        if piece.category:
            self.loads.append((image, piece.methods["+load"]))
            return
        for each in reversed(owner.ancestry()):
            if each.piece and each not in self.loaded and "+load" in each.piece.methods:
                self.loaded.add(each)
                self.loads.append((each.image, each.piece.methods["+load"]))

    def needing(self, image):
        """The images with a class or category bound to this one, and DYNAMIC if a run-time class is."""
        bound = {name for name, each in self.libraries.items() for p in each.pieces if p.above and p.above[0] == image}
        above = {each.superclass.image for each in self.classes.values() if each.image == DYNAMIC and each.superclass}
        return bound - {image} | ({DYNAMIC} if image in above else set())

    def realize(self, reference):
        was_realized = self.target(reference).realized
        self.target(reference).realize()
        return not was_realized

    def future_class(self, name):
        is_new = name not in self.names and name not in self.futures
        self.futures |= {name} if is_new else set()
        return is_new

    def is_unfinished(self, each):
        return each.image == DYNAMIC and self.names.get(each.name) is not each

    def allocate_class(self, name, reference):
        above = reference and self.target(reference)
        if (DYNAMIC, name) in self.classes or (above and self.is_unfinished(above)):
            raise Refused
        made = self.classes[DYNAMIC, name] = Class(name, DYNAMIC, above, size=above and above.size or 8)
        made.realize()

    def register_class(self, reference):
        if not self.is_unfinished(self.target(reference)):
            raise Refused
        self.names[reference[1]] = self.target(reference)

    def dispose_class(self, reference):
        doomed = self.target(reference)
        if doomed.image != DYNAMIC or any(each.superclass is doomed for each in self.classes.values()):
            raise Refused
        del self.classes[reference]
        self.names.pop(doomed.name, None)

    def add_ivar(self, reference, name, size):
        owner = self.target(reference)
        if not self.is_unfinished(owner) or name in owner.ivars:
            raise Refused
        owner.ivars[name] = align(owner.size, size), size
        owner.size = sum(owner.ivars[name])

    def add_protocol(self, reference, protocol):
        owner = self.target(reference)
        if protocol in owner.protocols:
            raise Refused
        owner.protocols.add(protocol)
        owner.realize()

    def add_method(self, site, value):
        if self.target(site[0]).methods[site[1]]:
            raise Refused
        self.replace_method(site, value, unseen=False)

    def replace_method(self, site, value, unseen=True):
        owner = self.target(site[0])
        owner.methods[site[1]] = owner.methods[site[1]] or [Method(None, None, unseen)]
        owner.methods[site[1]][0].address = value
        owner.realize()

    def answered(self, sites):
        winners = {site: self.target(site[0]).search(site[1])[0][:1] for site in sites}
        return frozenset(site for site, found in winners.items() if found and found[0][1] is not DECLARATION)

    def exchange_methods(self, first, second, seen=frozenset()):
        """`seen` has the sites that a known method answered when the exchange was first made."""
        sites = first, second
        if any(self.target(reference).search(message) == ([], None) for reference, message in sites):
            raise Refused
        if seen != self.answered(seen):
            raise Refused
        entries = []
        for reference, message in sites:
            found, via = self.target(reference).search(message)
            if not found:
                via[0].methods[via[1]].append(Method(None, None, unseen=True))
            elif found[0][1] is DECLARATION:
                found[0][0].methods[message].append(Method(None, None, unseen=True))
            entries.append(self.target(reference).search(message)[0][0][1])
            self.target(reference).realize()
        entries[0].address, entries[1].address = entries[1].address, entries[0].address

    def label(self, each):
        """Placeholders are told apart by having no image, so theirs is left short."""
        return each and (
            each.name if not each.image or self.names.get(each.name) is each else f"{each.name}@{each.image}"
        )

    def resolve(self, receiver, message):
        """(status, via, [(category, address) of the winner and all that it shadows])"""
        found, via = receiver.search(message) if receiver else ([], None)
        status = ("provisional" if via else "found") if found else ("unknown" if via else "not_found")
        return status, via and via[0].name, [(method.category, method.address) for _, method in found]

    def tables(self):
        """The tables of `dump` as sets, without placeholders."""
        tables = defaultdict(set)
        for each in self.classes.values():
            label = self.label(each)
            tables["classes"].add((label, self.label(each.superclass), "realized" if each.realized else "unrealized"))
            tables["ivars"] |= {(label, name, *place) for name, place in each.ivars.items()}
            tables["conforms"] |= {(label, protocol) for protocol in each.protocols}
            stack = [(each.piece, each.image)] * bool(each.piece) + each.categories
            tables["properties"] |= set([(label, image) for piece, image in stack if piece.has_property][-1:])
            for side in "-+":
                waiting = tuple(f"{piece.name}@{image}" for piece, image in each.categories if waits(piece, side))
                if waiting and not each.realized:
                    tables["unattached"].add((label, side, waiting))
        return tables


def align(offset, size):
    return -(-offset // size) * size


def waits(piece, side):
    return piece.protocols or (side == "-" and piece.has_property) or any(key[0] == side for key in piece.methods)
