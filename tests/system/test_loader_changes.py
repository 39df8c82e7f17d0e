"""Classes made and changed at run time. The `world` fixture checks that each outcome also survives a restart."""

import pytest
from harness.objc import category, cls, declare
from harness.world import INVALID, NOT_FOUND, REFUSED

CART = declare("Cart")


@pytest.fixture(scope="module")
def kit(module_tools):
    source = "@protocol Top @end @protocol Priced <Top> @end\n" + cls("Root", superclass=None)
    source += cls("Cart", "-total -count +shared", superclass="Root", adopts="<Priced>", ivars="char flag;")
    source += cls("Gift", "-wrap", superclass="Cart") + category("Gift", "Extra", "-extra")
    return module_tools.dylib("Kit", source + cls("Screen", "-tracked", superclass="UIViewController"))


@pytest.fixture(autouse=True)
def with_kit(world, kit):
    world.register(kit)


def make_class(world, name, **options):
    world.allocate_class(name, **options)
    world.register_class(name)


def history(world, query):
    return [(row["how"], row["implementation"]) for row in world.resolve(query, all=True)["swizzled"]]


def test_an_allocated_class_has_no_name_until_it_is_registered(world):
    world.allocate_class("Made", superclass="Cart")
    world.add_method("-[Made made]", 1)
    assert "Made" not in world.names() and world.status("-[Made made]") == ("not_found", None)
    assert world.tables(summary=True)[1]["dynamic"] == 2
    assert world.describe("Cart")["state"] == "realized"
    world.register_class("Made")
    assert world.names()["Made"] == "<dynamic>"
    assert (world.address("-[Made made]"), world.stack("+[Made shared]")) == (1, ["+[Cart shared] in Kit"])


def test_a_class_without_a_superclass_is_a_root(world):
    make_class(world, "Made")
    world.add_method("-[Made both]", 1)
    assert world.address("+[Made both]") == 1
    assert world.status("-[Made absent]") == ("not_found", None)
    assert world.describe("Made")["instance_size"] == 8


def test_a_class_can_inherit_from_a_system_class_that_no_image_binds(world):
    make_class(world, "Made", superclass="UIButton")
    assert world.describe("Made")["superclasses"][:3] == ["UIButton", "UIControl", "UIView"]
    assert world.status("-[Made absent]") == ("unknown", "UIButton")


def test_allocating_and_registering_refuse_what_objc4_does(world):
    world.allocate_class("Unfinished")
    for taken in ("Cart", "Unfinished", "NSObject", "UIButton"):
        world.refuses(REFUSED, "already", "allocate_class", taken)
    world.refuses(INVALID, "name", "allocate_class", "")
    world.refuses(NOT_FOUND, "Absent", "allocate_class", "Made", superclass="Absent")
    world.refuses(REFUSED, "not registered", "allocate_class", "Made", superclass="Unfinished")
    world.refuses(REFUSED, "not allocated", "register_class", "Cart")
    world.register_class("Unfinished")
    world.refuses(REFUSED, "already registered", "register_class", "Unfinished")


def test_a_name_goes_to_whichever_of_an_image_and_a_run_time_class_takes_it_first(tools, world):
    make_class(world, "Early")
    world.allocate_class("Slow")
    world.register(tools.dylib("Rival", cls("Early") + cls("Slow")))
    assert (world.names()["Early"], world.names()["Slow"]) == ("<dynamic>", "Rival")
    assert world.describe("Early")["duplicates"] == ["Early@Rival"]
    world.refuses(REFUSED, "taken", "register_class", "Slow@<dynamic>")


def test_a_disposed_name_can_be_used_again_with_nothing_left_over(tools, world):
    for _ in range(2):
        make_class(world, "Made", superclass="Cart")
        assert world.status("-[Made old]") == ("not_found", None)
        world.add_method("-[Made old]", 1)
        world.dispose_class("Made")
        assert "Made" not in world.names() and world.tables(summary=True)[1]["dynamic"] == 0
    assert world.describe("Cart")["state"] == "realized"
    world.register(tools.dylib("Real", cls("Made")))
    assert world.names()["Made"] == "Real"


def test_a_superclass_stays_realized_after_its_subclass_is_disposed_of(tools, world, kit):
    world.register(tools.dylib("Eager", CART + category("Cart", "Eager", "+load"), links=[kit]))
    make_class(world, "Made", superclass="Cart")
    world.dispose_class("Made")
    world.unregister("Eager")
    assert world.describe("Cart")["state"] == "realized"


def test_only_a_run_time_class_without_subclasses_can_be_disposed_of(world):
    make_class(world, "Made")
    world.allocate_class("Below", superclass="Made")
    world.refuses(REFUSED, "not allocated", "dispose_class", "Cart")
    world.refuses(NOT_FOUND, "Absent", "dispose_class", "Absent")
    world.refuses(REFUSED, "Below", "dispose_class", "Made")
    world.dispose_class("Below")
    world.dispose_class("Made")
    world.refuses(NOT_FOUND, "Made", "dispose_class", "Made")


def test_an_exchange_outlives_the_class_that_it_was_made_with(world):
    make_class(world, "Made")
    world.add_method("-[Made hook]", 7)
    world.exchange_methods("-[Made hook]", "-[Cart total]")
    world.dispose_class("Made")
    make_class(world, "Made")
    assert world.address("-[Cart total]") == 7
    assert world.status("-[Made hook]") == ("not_found", None)


def test_making_and_disposing_of_classes_does_not_grow_the_world(world):
    def size_after(cycles):
        for _ in range(cycles):
            make_class(world, "Observer", superclass="Cart")
            world.add_method("-[Observer total]", 1)
            world.dispose_class("Observer")
        return world.info()["bytes"]

    assert size_after(1) == size_after(10)


def test_ivars_are_added_after_the_superclass_and_only_before_registration(world):
    world.allocate_class("Made", superclass="Cart")
    added = [
        world.add_ivar("Made", "a", 1),
        world.add_ivar("Made", "b", 8),
        world.add_ivar("Made", "c", 1, alignment=5),
    ]
    assert [row["offset"] for row in added] == [9, 16, 32]
    world.refuses(REFUSED, "already has", "add_ivar", "Made", "a", 1)
    world.refuses(REFUSED, "4 GiB", "add_ivar", "Made", "huge", 2**32 - 1)
    world.refuses(REFUSED, "not allocated", "add_ivar", "Cart", "d", 1)
    world.register_class("Made")
    world.refuses(REFUSED, "fixed", "add_ivar", "Made", "d", 1)
    assert [row[1:] for row in world.rows("ivars", "class", "ivar", "size") if row[0] == "Made"] == [
        ("a", 1),
        ("b", 8),
        ("c", 1),
    ]


def test_an_offset_beneath_a_system_class_is_provisional(world):
    world.allocate_class("Sure", superclass="NSObject")
    world.allocate_class("Unsure", superclass="Screen")
    assert [world.add_ivar(name, "a", 8)["provisional"] for name in ("Sure", "Unsure")] == [False, True]


def test_adding_a_method_overrides_a_superclass_but_never_the_class_itself(world):
    world.add_method("-[Gift total]", 2**64 - 1, types="q16@0:8")
    answer = world.resolve("-[Gift total]")
    assert (answer["address"], answer["types"], answer["image"]) == (2**64 - 1, "q16@0:8", "<dynamic>")
    assert world.resolve("-[Cart total]")["image"] == "Kit"
    for own in ("-[Gift total]", "-[Gift wrap]", "-[Gift extra]"):
        world.refuses(REFUSED, "already", "add_method", own, 1)
    world.refuses(NOT_FOUND, "Absent", "add_method", "-[Absent total]", 1)
    world.refuses(INVALID, "not a method", "add_method", "total", 1)


def test_a_change_realizes_and_extends_only_what_it_touches(world):
    world.add_method("+[Cart added]", 1)
    cart = world.describe("Cart")
    assert (cart["state"], cart["extended"], cart["metaclass_extended"]) == ("realized", False, True)
    assert world.describe("Gift")["state"] == "unrealized"


def test_a_protocol_is_added_unless_the_class_itself_conforms(world):
    world.refuses(REFUSED, "already conforms", "add_protocol", "Cart", "Top")
    world.add_protocol("Gift", "Priced")
    assert sorted(world.describe("Gift")["protocols"]) == ["Priced", "Top"]
    world.refuses(REFUSED, "already conforms", "add_protocol", "Gift", "Priced")


def test_replacing_gives_back_what_was_there_and_keeps_the_history(world):
    original = world.address("-[Cart total]")
    assert world.replace_method("-[Cart total]", 1)["previous"]["address"] == original
    assert world.replace_method("-[Cart total]", 2)["previous"]["address"] == 1
    assert world.address("-[Gift total]") == 2
    assert [row["address"] for row in world.resolve("-[Cart total]", all=True)["swizzled"]] == [2, 1, original]


def test_replacing_an_inherited_method_adds_one(world):
    original = world.address("-[Cart total]")
    assert world.replace_method("-[Gift total]", 1)["previous"] is None
    assert (world.address("-[Gift total]"), world.address("-[Cart total]")) == (1, original)


def test_a_later_category_shadows_added_and_replaced_methods(tools, world, kit):
    world.replace_method("-[Cart total]", 1)
    world.add_method("-[Cart added]", 2)
    world.register(tools.dylib("Late", CART + category("Cart", "Late", "-total -added"), links=[kit]))
    for query, address in ("-[Cart total]", 1), ("-[Cart added]", 2):
        answer = world.resolve(query, all=True)
        assert (answer["category"], answer["shadowed"][0]["address"]) == ("Late", address)


def test_an_exchange_can_reach_a_superclass_and_a_second_one_undoes_it(world):
    wrap, total = world.address("-[Gift wrap]"), world.address("-[Cart total]")
    assert world.exchange_methods("-[Gift wrap]", "-[Gift total]")["second"] == "-[Cart total]"
    assert (world.address("-[Gift wrap]"), world.address("-[Cart total]")) == (total, wrap)
    assert history(world, "-[Cart total]")[0] == ("exchanged", "original of -[Gift wrap]")
    world.exchange_methods("-[Gift wrap]", "-[Gift total]")
    assert (world.address("-[Gift wrap]"), world.address("-[Cart total]")) == (wrap, total)


def test_an_exchange_needs_both_methods(world):
    world.refuses(NOT_FOUND, "-[Cart absent]", "exchange_methods", "-[Cart total]", "-[Cart absent]")
    world.refuses(NOT_FOUND, "+[Cart count]", "exchange_methods", "+[Cart count]", "-[UIButton title]")


def test_swizzling_a_system_method_gives_a_symbolic_original(world):
    tracked = world.address("-[Screen tracked]")
    world.exchange_methods("-[UIViewController viewDidLoad]", "-[Screen tracked]")
    assert (world.address("-[Screen viewDidLoad]"), world.address("-[Screen tracked]")) == (tracked, None)
    assert history(world, "-[Screen tracked]")[0] == ("exchanged", "original of -[UIViewController viewDidLoad]")
    previous = world.replace_method("-[UIButton title]", 1)["previous"]
    assert previous == {"address": None, "implementation": "original of -[UIButton title]"}


def test_a_change_stays_with_its_images_class_and_never_passes_to_a_namesake(tools, world, kit):
    world.register(tools.dylib("Copy", cls("Cart", "-total -count")))
    original = world.address("-[Cart@Copy total]")
    world.replace_method("-[Cart total]", 1)
    world.replace_method("-[Cart@Copy count]", 2)
    world.unregister("Kit")
    assert (world.address("-[Cart total]"), world.address("-[Cart count]")) == (original, 2)
    world.register(kit)
    assert "swizzled" not in world.resolve("-[Cart@Kit total]")


def test_a_run_time_subclass_holds_its_superclasses_image(world):
    make_class(world, "Made", superclass="Cart")
    world.refuses(REFUSED, "Made", "unregister", "Kit")
    world.unregister("Kit", cascade=True)
    assert world.names() == {}
    assert world.daemon.call("status")["skipped"] == []


def test_a_change_follows_a_rebuilt_image_and_is_shown_as_skipped_while_it_cannot(tools, world):
    world.register(tools.dylib("App", cls("Till", "-open")))
    world.replace_method("-[Till open]", 1)
    world.register(tools.dylib("App", cls("Other")))
    assert ["Till" in row["reason"] for row in world.daemon.call("status")["skipped"]] == [True]
    world.register(tools.dylib("App", cls("Till", "-close -open")))
    assert world.address("-[Till open]") == 1


def test_unregistering_an_image_takes_its_skipped_changes_with_it(tools, world):
    world.register(tools.dylib("App", cls("Till", "-open")))
    world.replace_method("-[Till open]", 1)
    world.register(tools.dylib("App", cls("Other")))
    world.unregister("App")
    assert world.daemon.call("status")["skipped"] == []


def test_an_acknowledged_change_reaches_other_processes_and_survives_a_kill(world, daemon, objcctl):
    world.replace_method("-[Cart total]", 0xFEED)
    assert "0xfeed" in objcctl("resolve", "-[Gift total]").out
    daemon.restart(kill=True)
    assert "0xfeed" in objcctl("resolve", "-[Gift total]").out


def test_a_rebuild_warns_once_of_a_change_that_it_leaves_without_a_class(tools, world, objcctl):
    objcctl("register", tools.dylib("Extra", cls("Till")))
    objcctl("add-method", "-[Till open]", "1")
    assert "is skipped: no class Till" in objcctl("register", tools.dylib("Extra", cls("Drawer"))).err
    assert objcctl("register", tools.dylib("Extra", cls("Shelf"))).err == ""


def test_an_exchange_is_skipped_while_a_rebuild_lacks_one_of_its_methods(tools, world, objcctl):
    def rebuild(methods):
        return objcctl("register", tools.dylib("Extra", cls("Till", methods, superclass="UIView"))).err

    rebuild("-open -close")
    world.exchange_methods("-[Till open]", "-[Till close]")
    assert "is skipped: no method answers -[Till close]" in rebuild("-open")
    assert "swizzled" not in world.resolve("-[Till open]")
    assert rebuild("-open -close -count") == ""
    assert history(world, "-[Till open]")[0] == ("exchanged", "original of -[Till close]")


def test_a_skipped_exchange_outlives_its_class_too(tools, world):
    def rebuild(methods):
        world.register(tools.dylib("Extra", cls("Till", methods)))

    rebuild("-open")
    make_class(world, "Made")
    world.add_method("-[Made hook]", 7)
    world.exchange_methods("-[Till open]", "-[Made hook]")
    rebuild("-close")
    world.dispose_class("Made")
    rebuild("-open")
    assert world.address("-[Till open]") == 7


def test_an_exchange_through_an_unfinished_class_is_skipped_without_its_method(tools, world):
    def rebuild(methods):
        world.register(tools.dylib("Extra", cls("Till", methods, superclass="UIView")))

    rebuild("-open -close")
    world.allocate_class("Made", superclass="Till")
    world.exchange_methods("-[Till open]", "-[Made close]")
    rebuild("-open")
    assert "swizzled" not in world.resolve("-[Till open]")
