"""Random registers, unregisters, rebuilds, run-time changes and restarts, with every answer checked after each.

To search further, set MODEL_SEEDS to the number of runs. A failure prints the steps that led to it.
"""

import os
import random
import re
import shutil

import pytest
import toolchain
from harness import RpcError, World
from harness.model import DYNAMIC, SYSTEM, Batch, Library, Piece, Process, Refused, plan
from harness.objc import category, cls, declare
from harness.world import NOT_FOUND, REFUSED

SEEDS, STEPS, RUNS_A_PROGRAM = int(os.environ.get("MODEL_SEEDS", 8)), 80, 4
NAMES, MADE = ["Ant", "Bee", "Cat", "Dog", "Eel", "Fox"], ["Made1", "Made2", "Made3"]
MESSAGES, PROTOCOLS = ["-a", "-b", "-c", "+a", "+b", "+load"], ["P", "Q"]
IVAR_TYPES = {1: "char", 4: "int", 8: "long"}
COLUMNS = {
    "classes": ["class", "superclass", "state"],
    "ivars": ["class", "ivar", "offset", "size"],
    "conforms": ["class", "protocol"],
    "properties": ["class", "image"],
    "unattached": ["class", "side", "categories"],
}


def random_piece(rng, name, above, is_category):
    methods = dict.fromkeys(message for message in MESSAGES if rng.random() < 0.3)
    protocols = rng.sample(PROTOCOLS, rng.random() < 0.2)
    return Piece(name, above, is_category, methods, protocols, rng.random() < 0.3, rng.choice(list(IVAR_TYPES)))


def random_library(rng, name, own, links):
    """A name means the library's own class if it has one, else that of the first library that it links."""
    visible = {each: (None, each) for each in ("NSObject", "UIView")}
    for linked in links:
        for piece in linked.pieces:
            if not piece.category and piece.name not in own:
                visible.setdefault(piece.name, (linked.name, piece.name))
    pieces = []
    for each in own:
        pieces.append(random_piece(rng, each, rng.choice([None, *visible.values()]), False))
        visible[each] = name, each
    for i in range(rng.randint(0, 3)):
        pieces.append(random_piece(rng, f"{name}_{i}", rng.choice(list(visible.values())), True))
    emitted = [p for p in pieces if not p.category or p.methods or p.protocols or p.has_property]  # as clang does
    return Library(name, [linked.name for linked in links], emitted)


def source_of(library):
    foreign = {p.above[1] for p in library.pieces if p.above and p.above[0] not in (None, library.name)}
    source = "".join([f"@protocol {name} @end\n" for name in PROTOCOLS] + [declare(name) for name in sorted(foreign)])
    for piece in library.pieces:
        methods, above = " ".join(piece.methods), piece.above and piece.above[1]
        options = {"adopts": "".join(f"<{name}>" for name in piece.protocols)}
        options["interface"] = "@property(readonly) int p;" * piece.has_property
        if piece.category:
            source += category(above, piece.name, methods, **options)
        else:
            source += cls(piece.name, methods, above, ivars=f"{IVAR_TYPES[piece.ivar_size]} v{piece.name};", **options)
    return source


def compile_library(tools, library, build):
    """Fills in the addresses from the symbol table, which objcd does not use for them."""
    links = [tools.path(f"0/{name}") for name in library.links]
    cflags = ["-Xclang", "-disable-objc-default-synthesize-properties"]
    path = tools.dylib(f"{build}/{library.name}", source_of(library), links=links, cflags=cflags)
    symbols = dict(re.findall(r"^0*(\w+) t (.*)$", toolchain.run("llvm-nm-19", path).decode(), re.M)[::-1])
    addresses = {symbol: int(address, 16) for address, symbol in symbols.items()}
    for piece in library.pieces:
        owner = f"{piece.above[1]}({piece.name})" if piece.category else piece.name
        piece.methods = {message: addresses[f"{message[0]}[{owner} {message[1:]}]"] for message in piece.methods}


@pytest.fixture(scope="module")
def programs(module_tools):
    """programs(n) gives a folder, and two builds each of six libraries, which differ in all but their class names."""
    made = {}

    def program(number):
        if number not in made:
            rng, tools, builds = random.Random(number), type(module_tools)(module_tools.path(str(number))), {}
            for name in (f"lib{i}" for i in range(6)):
                links = [first for first, _ in rng.sample(list(builds.values()), min(len(builds), rng.randint(0, 3)))]
                own = rng.sample(NAMES, rng.randint(1, 3))
                builds[name] = [random_library(rng, name, own, links) for _ in range(2)]
                for build, library in enumerate(builds[name]):
                    compile_library(tools, library, build)
            made[number] = tools.folder, builds
        return made[number]

    return program


def mentions(entry, images):
    return (
        entry in images
        if isinstance(entry, str)
        else isinstance(entry, tuple) and any(mentions(e, images) for e in entry)
    )


class Run:
    """Does each step to both objcd and the model."""

    def __init__(self, rng, world, built, builds, folder):
        self.rng, self.world, self.built, self.builds, self.folder = rng, world, built, builds, folder
        self.libraries, self.journal = {}, []
        self.register()

    def process(self):
        return Process(self.libraries, self.journal)

    def install(self, name):
        build = self.rng.randrange(2)
        self.libraries[name] = self.builds[name][build]
        print("install", name, "build", build)
        return shutil.copyfile(self.built / str(build) / name, self.folder / name)

    def register(self):
        absent = [name for name in self.builds if name not in self.libraries]
        if names := self.rng.sample(absent, min(len(absent), self.rng.randint(1, 3))):
            self.world.register(*map(self.install, names))
            self.journal.append(plan([self.libraries[name] for name in names]))

    def rebuild(self):
        self.world.register(self.install(self.rng.choice(list(self.libraries))))

    def restart(self):
        self.world.daemon.restart(kill=self.rng.random() < 0.5)

    def unregister(self):
        before, image, cascade = self.process(), self.rng.choice(list(self.libraries)), self.rng.random() < 0.5
        doomed = [image]
        for each in doomed:
            doomed += before.needing(each) - {DYNAMIC, *doomed}
        print("unregister", image, cascade)
        if before.needing(image) and not cascade:
            return self.world.refuses(REFUSED, image, "unregister", image)
        if len(doomed) == len(self.libraries):
            return None  # the table of system classes would go with the last image, and the model always has it
        assert {row["image"] for row in self.world.unregister(image, cascade=cascade)["images"]} == set(doomed)
        self.libraries = {name: each for name, each in self.libraries.items() if name not in doomed}
        for batch in (entry for entry in self.journal if isinstance(entry, Batch)):
            batch.read_order, batch.init_order = ([n for n in o if n not in doomed] for o in vars(batch).values())
        gone = {id(each) for each in self.process().failed} - {id(each) for each in before.failed}
        self.journal = [entry for entry in self.journal if id(entry) not in gone and not mentions(entry, doomed)]

    def change(self):
        rng, process = self.rng, self.process()
        operands = {reference: process.label(each) for reference, each in process.classes.items()}
        made = [(DYNAMIC, name) for name in MADE]
        operands = {**{(None, name): name for name in SYSTEM}, **{each: each[1] for each in made}, **operands}

        def site():
            reference, message = rng.choice(list(operands)), rng.choice(MESSAGES)
            operands_of_sites[reference, message] = f"{message[0]}[{operands[reference]} {message[1:]}]"
            return reference, message

        operands_of_sites, any_class = {}, rng.choice(list(operands))
        entry = rng.choice(
            [
                ("realize", rng.choice(list(process.classes))),
                ("future_class", rng.choice(NAMES)),
                *[("allocate_class", rng.choice(MADE), rng.choice([None, any_class, any_class, rng.choice(made)]))] * 3,
                *[("register_class", rng.choice(made))] * 2,
                ("dispose_class", rng.choice(made)),
                ("add_ivar", rng.choice(made), rng.choice("xy"), rng.choice(list(IVAR_TYPES))),
                ("add_protocol", any_class, rng.choice(PROTOCOLS)),
                ("add_method", site(), rng.getrandbits(64)),
                ("replace_method", site(), rng.getrandbits(64)),
                *[("exchange_methods", site(), site())] * 2,
            ]
        )
        method, *params = [{**operands, **operands_of_sites}.get(each, each) for each in entry]
        print(method, params)
        options = {"superclass": params.pop()} if method == "allocate_class" else {}
        try:
            if method == "exchange_methods":
                entry += (process.answered(entry[1:]),)
            expected = process.apply(entry)
        except Refused:
            expected = "refused"
        try:
            outcome = getattr(self.world, method)(*params, **options)["changed"]
        except RpcError as error:
            outcome = "refused" if error.code in (REFUSED, NOT_FOUND) else error
        assert outcome == expected
        if outcome is True:
            self.journal.append(entry)

    def check_resolutions(self, process):
        receivers = {
            name: process.names.get(name) or process.placeholders.get(name) for name in [*NAMES, *MADE, *SYSTEM]
        }
        receivers |= {process.label(each): each for each in process.classes.values() if each.image != DYNAMIC}
        expected = {
            f"{message[0]}[{name} {message[1:]}]": process.resolve(receiver, message)
            for name, receiver in receivers.items()
            for message in MESSAGES
        }
        for (query, wanted), answer in zip(
            expected.items(), self.world.resolve_many(list(expected), all=True), strict=True
        ):
            stack = [(row["category"], row["address"]) for row in [answer, *answer["shadowed"]] if answer["method"]]
            assert (answer["status"], answer["via"], stack) == wanted, query

    def check(self):
        process = self.process()
        assert self.world.read_order() == process.images
        assert self.world.names() == {name: each.image for name, each in process.names.items()}
        assert self.world.rows("loads", "image", "address") == process.loads
        self.check_resolutions(process)
        placeholders = {name for name, state in self.world.rows("classes", "class", "state") if state == "placeholder"}
        short = {label: label.partition("@")[0] for label in placeholders}
        for table, columns in COLUMNS.items():
            rows = [row for row in self.world.rows(table, *columns) if row[0] not in placeholders]
            rows = [tuple(tuple(v) if isinstance(v, list) else short.get(v, v) for v in row) for row in rows]
            assert (set(rows), len(rows)) == (process.tables()[table], len(set(rows))), table


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_answer_matches_a_naive_model(daemon, programs, tmp_path, seed):
    rng = random.Random(seed)
    run = Run(rng, World(daemon), *programs(seed // RUNS_A_PROGRAM), tmp_path)
    for step in rng.choices(
        [run.register, run.unregister, run.rebuild, run.restart, run.change], [3, 3, 2, 1, 14], k=STEPS
    ):
        print("--", step.__name__)
        step()
        run.check()
