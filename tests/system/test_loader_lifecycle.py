"""Any order, and back: future classes, unregistering, rebuilt files, dropped worlds and growth."""

import shutil

import pytest
from harness import World
from harness.objc import category, cls, declare
from harness.world import FATAL, NOT_FOUND, REFUSED

CART = declare("Cart")


@pytest.fixture
def kit(tools):
    return tools.dylib("Kit", cls("Base") + cls("Cart", "-total", superclass="Base") + cls("Till"))


@pytest.fixture
def extra(tools, kit):
    return tools.dylib("Extra", CART + category("Cart", "Extra", "-total +load"), links=[kit])


def test_a_future_class_is_filled_and_realized_by_the_image_that_defines_it(world, kit):
    world.future_class("Cart")
    assert (world.describe("Cart")["state"], world.names()) == ("future", {})
    assert world.status("-[Cart total]") == ("not_found", None)
    world.register(kit)
    assert [world.describe(name)["state"] for name in ("Base", "Cart", "Till")] == [
        "realized",
        "realized",
        "unrealized",
    ]
    assert world.describe("Cart")["traits"] == ["was_future"]
    world.unregister("Kit")
    assert world.describe("Cart")["state"] == "future"


def test_a_future_class_goes_to_the_first_class_read(tools, world, kit):
    world.future_class("Cart")
    world.register(tools.dylib("Copy", cls("Cart")), kit)
    assert (world.describe("Cart@Kit")["state"], world.describe("Cart@Copy")["state"]) == ("realized", "unrealized")


def test_asking_for_a_future_class_again_or_for_one_that_exists_changes_nothing(world, kit):
    world.register(kit)
    assert [world.future_class(name)["changed"] for name in ("Later", "Later", "Cart")] == [True, False, False]
    assert world.describe("Cart")["state"] == "unrealized"


def test_unregistering_leaves_the_world_as_if_the_image_had_never_been_read(world, kit, extra):
    world.register(kit)
    before = world.answers()
    world.register(extra)
    assert world.describe("Cart")["state"] == "realized"
    world.unregister("Extra")
    assert world.answers() == before
    world.refuses(NOT_FOUND, "Extra", "unregister", "Extra")


def test_a_duplicate_inherits_the_name(tools, world, kit):
    world.register_each(kit, tools.dylib("Second", cls("Cart")), tools.dylib("Third", cls("Cart")))
    world.unregister("Kit")
    assert world.names() == {"Cart": "Second"}
    assert world.describe("Cart")["duplicates"] == ["Cart@Third"]


def test_the_other_images_keep_their_recorded_order(tools, world):
    a, b = (tools.dylib(name, category("NSObject", name, "-m")) for name in "ab")
    world.register(a, b, tools.executable("app", links=[b, a]))
    world.unregister("app")
    assert world.read_order() == ["a", "b"]  # a and b alone would be read the other way round


def test_an_image_that_others_are_bound_to_goes_only_with_them(tools, world, kit, extra):
    gift = tools.dylib("Gift", CART + cls("Gift", superclass="Cart"), links=[kit])
    box = tools.dylib("Box", declare("Gift") + cls("Box", superclass="Gift"), links=[gift])
    world.register_each(kit, extra, gift, box, tools.dylib("OnlyLinks", cls("Bystander"), links=[kit]))
    world.refuses(REFUSED, "Extra, Gift", "unregister", "Kit")
    removed = world.unregister("Kit", cascade=True)["images"]
    assert [row["image"] for row in removed] == ["Kit", "Extra", "Gift", "Box"]
    assert world.names() == {"Bystander": "OnlyLinks"}


def test_registering_the_same_file_again_changes_nothing(tools, world, kit):
    generation = world.register(kit)["generation"]
    tools.path("link").symlink_to(kit)
    again = world.register(tools.path("link"))
    assert (again["generation"], again["changed"], again["images"][0]["action"]) == (generation, False, "unchanged")


@pytest.mark.parametrize("together", [False, True], ids=["own batch", "shared batch"])
def test_a_rebuilt_image_takes_its_predecessors_place(tools, world, kit, extra, together):
    later = tools.dylib("Later", CART + category("Cart", "Later", "-total"), links=[kit])
    if together:
        world.register(later, extra, kit)
    else:
        world.register_each(kit, extra, later)
    tools.dylib("Extra", CART + category("Cart", "Rebuilt", "-total"), links=[kit])
    assert world.register(extra)["images"][0]["action"] == "replaced"
    assert world.stack("-[Cart total]") == [
        "-[Cart(Later) total] in Later",
        "-[Cart(Rebuilt) total] in Extra",
        "-[Cart total] in Kit",
    ]
    assert world.load_order() == []


def test_dependents_bind_to_the_rebuilt_library_or_to_a_placeholder_for_what_it_lost(tools, world, kit):
    world.register_each(kit, tools.dylib("Gift", CART + cls("Gift", superclass="Cart", ivars="int a;"), links=[kit]))
    world.register(tools.dylib("Kit", cls("Cart", "-added", ivars="long x;")))
    assert world.stack("-[Gift added]") == ["-[Cart added] in Kit"]
    assert ("a", 16) in world.rows("ivars", "ivar", "offset")
    world.register(tools.dylib("Kit", cls("Till")))
    assert world.status("-[Gift added]") == ("unknown", "Cart")


def test_a_rebuilt_app_is_read_in_its_new_link_order(tools, daemon, world):
    a, b, c = (tools.dylib(name, category("NSObject", name, "-m")) for name in "abc")
    world.register(tools.executable("app", links=[a, b], rpaths=["@executable_path"]), no_deps=False)
    app, fresh = tools.executable("app", links=[c, a], rpaths=["@executable_path"]), World(daemon, "fresh")
    world.register(app, no_deps=False)
    fresh.register(app, no_deps=False)
    assert world.read_order() == ["a", "c", "app"]
    assert world.answers() == fresh.answers()


def test_a_rebuild_that_is_fatal_keeps_the_old_image(tools, world, kit):
    gift = tools.dylib("Gift", CART + cls("Gift", superclass="Cart"), links=[kit])
    world.register_each(kit, gift)
    tools.dylib("Kit", declare("Gift") + cls("Cart", superclass="Gift"), links=[gift])
    world.refuses(FATAL, "cycle", "register", kit)


def stored_bytes(daemon):
    """A clean stop empties the write-ahead log."""
    daemon.stop()
    size = sum(path.stat().st_size for path in daemon.state.iterdir())
    daemon.start()
    return size


def test_an_edit_build_register_loop_does_not_grow(tools, daemon, world):
    kit = tools.dylib("Kit", cls("Cart", "-edit0000 " + " ".join(f"-m{i}" for i in range(400))))
    original = kit.read_bytes()

    def sizes_after(edits):
        for edit in edits:
            kit.write_bytes(original.replace(b"edit0000", b"edit%04d" % edit))
            world.register(kit)
            assert world.status(f"-[Cart edit{edit:04}]") == ("found", None)
        return world.info()["bytes"], stored_bytes(daemon)

    segment, stored = sizes_after(range(5))
    later_segment, later_stored = sizes_after(range(5, 40))
    assert later_segment == segment and later_stored <= stored


def test_a_world_outlives_its_files(world, daemon, kit, extra):
    world.register(kit, extra)
    shutil.rmtree(kit.parent)
    daemon.restart(kill=True)
    world.unregister("Extra")
    assert world.stack("-[Cart total]") == ["-[Cart total] in Kit"]


def test_a_dropped_world_starts_afresh_and_its_generation_never_goes_back(tools, daemon, world, kit):
    generation = world.register(kit, base="none")["generation"]
    world.allocate_class("Made")
    world.drop()
    daemon.restart()
    assert world.register(tools.dylib("Kit", cls("Made"), arch="x86_64"))["generation"] > generation + 1
    assert world.names() == {"Made": "Kit"}


def test_worlds_do_not_see_each_other(daemon, world, kit, extra):
    other = World(daemon, "other")
    world.register(kit)
    other.register(kit, extra)
    assert [each.resolve("-[Cart total]")["image"] for each in (world, other)] == ["Kit", "Extra"]
    other.drop()
    assert world.read_order() == ["Kit"]


def test_a_world_outgrows_its_segment_without_losing_an_answer(tools, daemon):
    """Long selectors fill segments quickly. Each copy of the library gets ones of its own."""
    world, tail = World(daemon), "x" * 8000
    methods = " ".join(f"-copy00m{i}{tail}" for i in range(60))
    original = tools.dylib("Kit", cls("copy00", methods), ldflags=["-x"]).read_bytes()
    for copy in range(24):
        name = f"copy{copy:02}"
        daemon.call("register", "default", {"data": original.replace(b"copy00", name.encode()), "name": name})
    assert world.info()["bytes"] > 10 << 20
    queries = [f"-[copy{copy:02} copy{copy:02}m59{tail}]" for copy in range(24)]
    assert [answer["image"] for answer in world.resolve_many(queries)] == world.read_order()
