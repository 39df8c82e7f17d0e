"""However a world came to be, it equals its own replay, and a fresh world that was given only what is left in it.

The `world` fixture checks the replay after every test. To search further, set MODEL_SEEDS to the number of runs.
"""

import os
import random
import shutil

import pytest
from harness import RpcError, World
from harness.objc import category, cls, declare
from harness.world import FATAL, INPUT, NOT_FOUND, REFUSED

SEEDS, STEPS = int(os.environ.get("MODEL_SEEDS", 6)), 45
PROBES = ["-[UIView a]", "-[NSView a]", "-[NSObject a]"]


def everything(world):
    info = world.info()
    return world.answers(), info["arch"], info["platform"], info["base"], world.resolve_many(PROBES)


def shop_with_two_frameworks(tools):
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", cls("Cart"))
    tools.framework("Shop.app/Frameworks/Spare.framework", cls("Spare"))
    tools.app("Shop.app", declare("Cart") + cls("Basket", superclass="Cart"), links=[kit])
    return tools.path("Shop.app")


@pytest.mark.parametrize("deleted", ["Kit", "Spare"])
def test_an_app_that_has_lost_a_framework_is_registered_as_it_is_now(tools, daemon, world, deleted):
    shop = shop_with_two_frameworks(tools)
    world.register(shop, no_deps=False)
    shutil.rmtree(shop / "Frameworks" / f"{deleted}.framework")
    result = world.register(shop, no_deps=False)
    assert result["changed"] and [os.path.basename(key) for key in result["removed"]] == [deleted]

    fresh = World(daemon, "fresh")
    fresh.register(shop, no_deps=False)
    assert everything(world) == everything(fresh)
    assert not world.register(shop, no_deps=False)["changed"]


def test_a_library_that_is_missing_for_a_new_reason_is_reported_as_it_is_now(tools, daemon, world):
    shop = shop_with_two_frameworks(tools)
    tools.framework("Shop.app/Frameworks/Kit.framework", cls("Cart"), arch="x86_64")
    world.register(shop, no_deps=False)
    before = daemon.call("check", "default")
    shutil.rmtree(shop / "Frameworks/Kit.framework")
    world.register(shop, no_deps=False)
    World(daemon, "fresh").register(shop, no_deps=False)
    assert before != daemon.call("check", "default") == daemon.call("check", "fresh")


def test_objcctl_names_what_a_second_register_removed(tools, objcctl):
    shop = shop_with_two_frameworks(tools)
    objcctl("register", shop)
    shutil.rmtree(shop / "Frameworks/Kit.framework")
    assert "removed   Kit" in objcctl("register", shop).lines


def test_an_ivar_stays_where_it_was_put_when_a_32_bit_image_arrives(tools, world):
    world.allocate_class("Root")
    assert world.add_ivar("Root", "count", 4)["offset"] == 8
    world.register_class("Root")
    world.register(tools.dylib("Watch", cls("Dial"), arch="arm64_32"))
    world.daemon.restart()
    assert ("Root", "count", 8) in world.rows("ivars", "class", "ivar", "offset")


@pytest.mark.parametrize("together", [False, True])
def test_the_system_follows_the_images_that_are_left(tools, daemon, world, together):
    phone, mac = tools.dylib("Phone", cls("Dial")), tools.dylib("Mac", cls("Menu"), platform="macos")
    world.register(phone, mac) if together else world.register_each(phone, mac)
    world.unregister("Phone")
    assert world.info()["platform"] == "macos"
    assert [row.get("missing") for row in world.resolve_many(PROBES[:2])] == ["class", "selector"]


@pytest.mark.parametrize("exchanged", [False, True])
def test_a_duplicate_takes_the_name_of_a_class_that_is_disposed_of(tools, world, exchanged):
    world.register(tools.dylib("Kit", cls("Cart", "-total")))
    world.allocate_class("Made", superclass="Cart")
    world.register_class("Made")
    world.add_method("-[Made hook]", 7)
    if exchanged:
        world.exchange_methods("-[Made hook]", "-[Cart total]")
    world.register_each(tools.dylib("First", cls("Made", "-real")), tools.dylib("Second", cls("Made")))
    world.dispose_class("Made")
    assert world.names()["Made"] == "First"
    assert [row["image"] for row in world.daemon.call("class", world.name, "Made")] == ["First", "Second"]


def test_a_refused_register_leaves_the_world_in_its_segment(tools, daemon, world):
    """A replay would go to a new segment."""

    def segments():
        return {os.stat(link).st_ino for link in os.scandir(f"/proc/{daemon.pid}/fd") if "world" in os.readlink(link)}

    world.register(tools.executable("Shop", cls("Cart") + category("NSObject", "Extra", "-a")))
    before = segments()
    other = tools.executable("Other", cls("Till"))
    world.refuses(REFUSED, "has one", "register", other)
    world.add_method("-[Cart total]", 1)
    assert segments() == before != set()


# Each name is built for every architecture and platform. The classes differ, so that no change is ever ambiguous.
TARGETS = [("arm64", "ios"), ("arm64", "macos"), ("arm64_32", "watchos")]
LIBRARIES, MADE = ["Ant", "Bee", "Cat"], ["Made1", "Made2"]


@pytest.fixture(scope="module")
def builds(module_tools):
    def build(name, arch, platform):
        source = cls(name, "-a +load", ivars="char c;") + category("NSObject", name, "-a")
        return module_tools.dylib(f"{platform}/lib{name}", source, arch=arch, platform=platform)

    return {name: [build(name, *target) for target in TARGETS] for name in LIBRARIES}


def attempt(world, method, *params, **options):
    """Whether it changed the world."""
    try:
        return getattr(world, method)(*params, **options)["changed"]
    except RpcError as error:
        assert error.code in (NOT_FOUND, INPUT, FATAL, REFUSED), error
        return False


class MixedRun:
    """Keeps the requests that made the world what it is, as a fresh world would need them."""

    def __init__(self, rng, world, builds, folder):
        self.rng, self.world, self.builds, self.folder = rng, world, builds, folder
        self.history, self.checks = [], 0

    def request(self, method, *params, **options):
        print(method, params, options)
        if attempt(self.world, method, *params, **options):
            self.history.append((method, params, options))

    def register(self):
        """A library that the world has is rebuilt, perhaps for another platform, and keeps its place."""
        name = self.rng.choice(LIBRARIES)
        path = self.folder / f"lib{name}"
        before = path.read_bytes() if ("register", (path,), {}) in self.history else None
        shutil.copyfile(self.rng.choice(self.builds[name]), path)
        print("build", path.name, len(path.read_bytes()))
        if not before:
            self.request("register", path)
        elif not attempt(self.world, "register", path):
            path.write_bytes(before)

    def unregister(self):
        name = f"lib{self.rng.choice(LIBRARIES)}"
        print("unregister", name)
        if attempt(self.world, "unregister", name, cascade=True):
            self.history.remove(("register", (self.folder / name,), {}))

    def change(self):
        rng = self.rng
        made, anything = rng.choice(MADE), rng.choice([*MADE, *LIBRARIES, "NSObject"])
        method, params, options = rng.choice(
            [
                ("allocate_class", [made], {}),
                ("allocate_class", [made], {"superclass": anything}),
                ("add_ivar", [made, rng.choice("xyz"), rng.choice([1, 4, 8])], {}),
                ("add_ivar", [made, rng.choice("xyz"), rng.choice([1, 4, 8])], {}),
                ("register_class", [made], {}),
                ("dispose_class", [made], {}),
                ("add_method", [f"-[{anything} b]", rng.getrandbits(32)], {}),
                ("replace_method", [f"-[{made} a]", rng.getrandbits(32)], {}),
                ("realize", [anything], {}),
            ]
        )
        self.request(method, *params, **options)

    def check(self):
        live = everything(self.world)
        self.checks += 1
        fresh = World(self.world.daemon, self.world.daemon.call("open_temporary")["world"])
        # What an unregistered image took with it is refused here, and is gone for good.
        self.history = [each for each in self.history if attempt(fresh, each[0], *each[1], **each[2])]
        assert live == everything(fresh), "the live world differs from a fresh one"
        fresh.drop()
        if self.checks % 5 == 0:
            self.world.daemon.restart()
            assert live == everything(self.world), "the live world differs from its replay"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_live_world_equals_its_replay_and_a_fresh_one(world, builds, tmp_path, seed):
    rng = random.Random(seed)
    run = MixedRun(rng, world, builds, tmp_path)
    for step in rng.choices([run.register, run.unregister, run.change], [3, 2, 6], k=STEPS):
        step()
        run.check()
