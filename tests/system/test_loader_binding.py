"""Links are by address, never by name: binds, duplicates, weak imports, placeholders and libraries that come late."""

import pytest
from harness import World
from harness.objc import category, cls, declare
from harness.world import FATAL, INPUT, REFUSED

CART = declare("Cart")
GIFT = CART + cls("Gift", superclass="Cart")
UNDEFINED = ["-undefined", "dynamic_lookup"]


@pytest.fixture
def kit(tools):
    return tools.dylib("Kit", cls("Cart", "-total", ivars="long a, b;"))


@pytest.fixture
def copy(tools):
    return tools.dylib("Copy", cls("Cart", "-total -onlyInCopy"))


def test_a_duplicate_keeps_what_is_bound_to_it_and_nothing_is_merged(tools, world, kit, copy):
    world.register_each(kit, copy, tools.dylib("User", GIFT + category("Cart", "Extra", "-extra"), links=[copy]))
    assert world.describe("Cart")["duplicates"] == ["Cart@Copy"]
    assert world.stack("-[Gift total]") == ["-[Cart@Copy total] in Copy"]
    assert world.stack("-[Cart@Copy extra]") == ["-[Cart@Copy(Extra) extra] in User"]
    assert world.stack("-[Cart extra]") == world.stack("-[Cart onlyInCopy]") == []


def test_a_bind_follows_reexports(tools, world, kit):
    copy = tools.dylib("Copy", cls("Cart"), install_name="@loader_path/Copy")  # so that lld can follow it too
    umbrella = tools.dylib("Umbrella", "", reexport=[copy])
    user = tools.dylib("User", GIFT, links=[umbrella])
    world.register_each(kit, copy, umbrella, user)
    assert world.describe("Gift")["superclasses"][0] == "Cart@Copy"


def test_a_flat_bind_takes_the_first_exporter_in_load_order_not_the_holder_of_the_name(tools, world, kit, copy):
    world.register(tools.dylib("User", GIFT, ldflags=UNDEFINED), kit, copy)
    assert world.names()["Cart"] == "Copy"
    assert world.describe("Gift")["superclasses"][0] == "Cart@Kit"


@pytest.mark.parametrize("chained", [False, True], ids=["opcodes", "chains"])
def test_weak_definitions_coalesce_to_the_first_loaded(tools, world, chained):
    weak = cls("Cart", "-total") + r'__asm(".weak_definition \"_OBJC_CLASS_$_Cart\"");' + "\n"
    first = tools.dylib("first", weak, chained=chained)
    second = tools.dylib("second", weak + cls("Gift", superclass="Cart"), chained=chained)
    world.register(first, second)
    assert world.resolve("-[Gift total]")["image"] == "first"


def test_a_plug_in_binds_to_the_executable(tools, world, kit):
    app = tools.executable("app", cls("Cart", "-total"))
    world.register_each(kit, app, tools.bundle("Plugin", GIFT, loader=app))
    assert world.resolve("-[Gift total]")["image"] == "app"


def test_a_cycle_of_superclasses_is_fatal_and_leaves_the_world_unchanged(tools, world, kit):
    world.register(kit)
    hen = tools.dylib("Hen", declare("Egg") + cls("Hen", superclass="Egg"), ldflags=UNDEFINED)
    egg = tools.dylib("Egg", declare("Hen") + cls("Egg", superclass="Hen"), ldflags=UNDEFINED)
    world.refuses(FATAL, "cycle", "register", hen, egg)
    world.register(hen)
    world.refuses(FATAL, "cycle", "register", egg)


def test_a_world_holds_one_architecture_and_one_base(tools, world, kit, copy):
    world.register(kit)
    world.refuses(INPUT, "x86_64", "register", tools.dylib("Intel", cls("Till"), arch="x86_64"))
    world.refuses(REFUSED, "builtin", "register", copy, base="none")


@pytest.fixture
def weak_user(tools, kit):
    source = declare("Cart", weak=True) + cls("Gift", "+load", superclass="Cart") + cls("Box", superclass="Gift")
    source += category("Cart", "OnNull", "+load") + category("Box", "OnDropped", "+load") + cls("Sound", "+load")
    return tools.dylib("User", source, weak=[kit])


def test_an_absent_weak_import_is_a_placeholder(world, weak_user):
    assert world.register(weak_user)["warnings"] == []
    assert world.status("-[Box total]") == ("unknown", "Cart")
    assert len(world.load_order()) == 4


def test_a_null_superclass_drops_the_class_its_descendants_their_categories_and_loads(world, weak_user):
    world.register(weak_user, no_weak_imports=True)
    dropped = [row for row in world.rows("classes", "class", "superclass", "state") if row[2] == "ignored"]
    assert dropped == [("Gift", None, "ignored"), ("Box", None, "ignored")]
    assert world.load_order() == ["+[Sound load]"]
    assert world.names() == {"Sound": "User"}
    assert world.resolve("+[Gift load]")["missing"] == "class"
    world.refuses(REFUSED, "dropped", "realize", "Gift")


def test_a_dropped_class_leaves_its_name_free(tools, world, weak_user):
    world.register(weak_user, no_weak_imports=True)
    world.register(tools.dylib("Gifts", cls("Gift", "-wrap")))
    world.allocate_class("Box")
    world.register_class("Box")
    assert world.names() == {"Sound": "User", "Gift": "Gifts", "Box": "<dynamic>"}
    assert world.describe("Gift")["duplicates"] == []


def test_a_weak_import_that_is_there_is_bound(world, kit, weak_user):
    world.register(weak_user, kit, no_weak_imports=True)
    assert world.stack("-[Box total]") == ["-[Cart total] in Kit"]


def test_the_four_statuses(tools, world):
    source = cls("Root", "-known", superclass=None) + cls("Badge", "-draw", superclass="UIView")
    world.register(tools.dylib("Kit", source + category("NSObject", "All", "-everywhere")))
    assert world.status("-[Badge draw]") == ("found", None)
    assert world.status("-[Badge everywhere]") == ("provisional", "UIView")
    assert world.status("-[Badge absent]") == ("unknown", "UIView")
    assert world.status("-[Root absent]") == world.status("-[Absent draw]") == ("not_found", None)
    assert "UIKit" in world.resolve("-[Badge absent]")["library"]


def test_only_the_builtin_base_knows_system_superclasses(tools, daemon, world):
    kit = tools.dylib("Kit", cls("Badge", superclass="UIView") + cls("Stand", superclass="NSProxy"))
    bare = World(daemon, "bare")
    world.register(kit)
    bare.register(kit, base="none")
    assert world.describe("Badge")["superclasses"] == ["UIView", "UIResponder", "NSObject"]
    assert bare.describe("Badge")["superclasses"] == ["UIView", "NSObject"]
    assert bare.describe("Stand")["superclasses"] == ["NSProxy"]
    assert world.status("-[UIButton absent]") == ("unknown", "UIButton")
    assert bare.status("-[UIButton absent]") == ("not_found", None)


@pytest.mark.parametrize("flat", [False, True], ids=["two-level", "flat"])
def test_a_late_library_fills_the_placeholder_and_categories_keep_their_order(tools, world, flat):
    kit = tools.dylib("Kit", cls("Cart", "-total", ivars="long a, b;") + category("Cart", "Own", "-total"))
    source = CART + cls("Gift", superclass="Cart", ivars="long ribbon;") + category("Cart", "Early", "-total")
    world.register(tools.dylib("User", source, **({"ldflags": UNDEFINED} if flat else {"links": [kit]})))
    assert world.describe("Cart")["state"] == "placeholder"
    assert ("ribbon", 8) in world.rows("ivars", "ivar", "offset")

    world.register(kit)
    assert world.stack("-[Gift total]") == [
        "-[Cart(Own) total] in Kit",
        "-[Cart(Early) total] in User",
        "-[Cart total] in Kit",
    ]
    assert [row for row in world.rows("classes", "class", "image") if "Cart" in row[0]] == [("Cart", "Kit")]
    assert ("ribbon", 24) in world.rows("ivars", "ivar", "offset")


def test_a_class_of_the_same_name_in_another_library_fills_nothing(tools, world, kit, copy):
    warnings = world.register(tools.dylib("User", GIFT, links=[kit]))["warnings"]
    world.register(copy)
    assert len(warnings) == 1 and "@rpath/Kit" in warnings[0]
    assert world.status("-[Gift total]") == ("unknown", "Cart")


def test_a_change_to_a_placeholder_moves_to_the_class_that_fills_it(tools, world, kit):
    world.register(tools.dylib("User", GIFT, links=[kit]))
    world.replace_method("-[Cart total]", 0x1234)
    world.register(kit)
    answer = world.resolve("-[Gift total]")
    assert (answer["image"], answer["address"], answer["status"]) == ("Kit", 0x1234, "found")
