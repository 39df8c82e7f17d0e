"""A batch's two orders: the one in which images are read, and the one in which +load runs."""

import pytest
from harness.objc import category, cls, declare, initializer
from harness.world import INPUT

CART = declare("Cart")


@pytest.fixture
def kit(tools):
    return tools.dylib("Kit", cls("Cart", "-total +load"))


@pytest.fixture
def rivals(tools, kit):
    """Two libraries with the same category method and the same class."""
    return [
        tools.dylib(name, CART + category("Cart", name.upper(), "-total +load") + cls("Twin"), links=[kit])
        for name in "ab"
    ]


def test_direct_libraries_are_listed_before_theirs_and_read_backwards(tools, world):
    deep, shared = tools.dylib("deep", cls("Deep", "+load")), tools.dylib("shared", cls("Shared", "+load"))
    a = tools.dylib("a", cls("A", "+load"), links=[deep, shared])
    b = tools.dylib("b", cls("B", "+load"), links=[shared])
    world.register(shared, b, deep, tools.executable("app", cls("App", "+load"), links=[a, b]), a)
    assert world.read_order() == ["shared", "deep", "b", "a", "app"]
    assert world.load_order() == [f"+[{name} load]" for name in ("Deep", "Shared", "A", "B", "App")]


def test_the_executable_wins_every_category_and_loses_every_name(tools, world, kit, rivals):
    app = tools.executable("app", CART + category("Cart", "App", "-total") + cls("Twin"), links=[*rivals, kit])
    world.register(app, *rivals, kit)
    assert world.stack("-[Cart total]") == [
        "-[Cart(App) total] in app",
        "-[Cart(A) total] in a",
        "-[Cart(B) total] in b",
        "-[Cart total] in Kit",
    ]
    assert world.names()["Twin"] == "b"


def test_in_one_batch_the_first_library_wins_although_it_loads_first(world, kit, rivals):
    world.register(*rivals, kit)
    assert world.resolve("-[Cart total]")["image"] == "a"
    assert world.load_order() == ["+[Cart load]", "+[Cart(A) load]", "+[Cart(B) load]"]


def test_one_at_a_time_the_last_library_wins(world, kit, rivals):
    world.register_each(kit, *rivals)
    assert world.resolve("-[Cart total]")["image"] == "b"
    assert world.names()["Twin"] == "a"


def test_a_category_can_be_read_before_its_class(tools, world, kit, rivals):
    world.register(tools.executable("app", links=[kit, rivals[0]]), kit, rivals[0])
    assert world.read_order() == ["a", "Kit", "app"]
    assert world.stack("-[Cart total]") == ["-[Cart(A) total] in a", "-[Cart total] in Kit"]


def test_a_file_that_the_executable_does_not_reach_is_its_last_library(tools, world, kit):
    world.register(tools.dylib("extra", cls("Extra")), tools.executable("app", links=[kit]), kit)
    assert world.read_order() == ["extra", "Kit", "app"]


def test_a_library_matches_by_install_name_and_then_by_file_name(tools, world, kit, rivals):
    by_install_name = tools.dylib("renamed", cls("Cart", "-total"), install_name="@rpath/Kit")
    by_file_name = tools.dylib("other/Kit", cls("Cart", "-total"), install_name="/opt/Other")
    world.register(rivals[0], by_file_name, by_install_name)
    assert world.describe("Cart@renamed")["method_lists"][0]["category"] == "A"
    world.unregister("renamed", cascade=True)
    world.register(rivals[0])
    assert world.stack("-[Cart total]") == ["-[Cart(A) total] in a", "-[Cart total] in Kit"]


def test_a_system_library_never_matches_by_file_name(tools, world):
    lookalike = tools.dylib("UIKit", "@implementation UIView - (void)draw {} @end", install_name="/opt/UIKit")
    world.register(tools.dylib("Views", cls("Badge", superclass="UIView")), lookalike)
    assert world.status("-[Badge draw]") == ("unknown", "UIView")


def test_two_executables_are_refused(tools, world):
    world.refuses(INPUT, "two executables", "register", tools.executable("one"), tools.executable("two"))


def test_an_image_runs_classes_then_categories_then_initializers(tools, world):
    source = initializer("start") + cls("Base", "+load") + category("Base", "Extra", "+load") + cls("Late", "+load")
    world.register(tools.dylib("Kit", source))
    assert [(row["kind"], row["name"].lstrip("_")) for row in world.loads()] == [
        ("class", "+[Base load]"),
        ("class", "+[Late load]"),
        ("category", "+[Base(Extra) load]"),
        ("initializer", "start"),
    ]
    assert world.resolve("+[Base load]")["category"] == "Extra"


def test_a_class_loads_once_ever_and_only_with_a_load_of_its_own(tools, world, kit):
    source = CART + cls("Quiet", superclass="Cart") + cls("Loud", "+load", superclass="Quiet")
    world.register_each(kit, tools.dylib("Sub", source, links=[kit]))
    assert world.load_order() == ["+[Cart load]", "+[Loud load]"]
    assert world.describe("Quiet")["state"] == "realized"


def test_an_upward_library_runs_after_the_root_but_an_ancestor_is_pulled_forward(tools, world):
    above = cls("Base", "+load") + category("Base", "Above", "+load") + cls("Other", "+load")
    top = tools.dylib("top", above)
    low = tools.dylib("low", declare("Base") + cls("Child", "+load", superclass="Base"), upward=[top])
    world.register(tools.executable("app", cls("App", "+load"), links=[low]), low, top)
    assert [(row["name"], row["during"], row["pulled_forward_by"]) for row in world.loads()] == [
        ("+[Base load]", "low", "Child"),
        ("+[Child load]", "low", None),
        ("+[App load]", "app", None),
        ("+[Other load]", "top", None),
        ("+[Base(Above) load]", "top", None),
    ]


def test_a_category_pulls_nothing_forward(tools, world, kit):
    world.register(tools.dylib("low", CART + category("Cart", "Low", "+load"), upward=[kit]), kit)
    assert world.load_order() == ["+[Cart(Low) load]", "+[Cart load]"]


def test_a_duplicate_class_still_gets_its_load(tools, world, kit):
    world.register_each(kit, tools.dylib("Copy", cls("Cart", "+load")))
    assert world.rows("loads", "class", "image") == [("Cart", "Kit"), ("Cart@Copy", "Copy")]
