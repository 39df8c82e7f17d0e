"""What a class is made of: the three tables, realization, method lists, protocols, properties and ivars."""

import pytest
from harness.objc import category, cls, declare
from harness.world import NOT_FOUND

CART = declare("Cart")


def waiting(world):
    return {(name, side): names for name, side, names in world.rows("unattached", "class", "side", "categories")}


def realized(world):
    return {name for name, state in world.rows("classes", "class", "state") if state == "realized"}


def test_a_category_waits_on_each_side_that_it_adds_to(tools, world):
    source = "@protocol P @end\n" + cls("Cart") + category("Cart", "Instance", "-a") + category("Cart", "Class", "+b")
    source += category("Cart", "Protocol", adopts="<P>") + category("Cart", "Empty")
    source += category("Cart", "Property", interface="@property int p;")
    source += category("Cart", "ClassProperty", interface="@property(class) int q;")
    world.register(tools.dylib("Kit", source))
    assert waiting(world) == {
        ("Cart", "-"): ["Instance@Kit", "Protocol@Kit", "Property@Kit"],
        ("Cart", "+"): ["Class@Kit", "Protocol@Kit", "ClassProperty@Kit"],
    }


@pytest.fixture
def family(tools):
    source = cls("Base", "-a") + cls("Cart", superclass="Base") + cls("Gift", superclass="Cart")
    return tools.dylib("Kit", source + category("Base", "B", "-a") + category("Gift", "G", "-a"))


def test_realizing_reaches_superclasses_and_attaches_their_categories(world, family):
    world.register(family)
    methods = world.dump("methods")
    assert not world.describe("Base")["extended"]
    assert world.realize("Cart")["changed"]
    assert realized(world) == {"Base", "Cart"}
    assert waiting(world) == {("Gift", "-"): ["G@Kit"]}
    assert [world.describe(name)["extended"] for name in ("Base", "Cart")] == [True, False]
    assert not world.describe("Base")["metaclass_extended"]
    assert world.dump("methods") == methods
    assert not world.realize("Base")["changed"]
    world.refuses(NOT_FOUND, "Till", "realize", "Till")


def test_a_category_of_a_realized_class_attaches_at_once(tools, world, family):
    world.register(family)
    world.realize("Cart")
    world.register(tools.dylib("Extra", CART + category("Cart", "Late", "+b"), links=[family]))
    assert list(waiting(world)) == [("Gift", "-")]
    assert world.describe("Cart")["metaclass_extended"]


def test_a_category_with_load_realizes_its_class(tools, world, family):
    world.register(family, tools.dylib("Extra", CART + category("Cart", "Eager", "+load"), links=[family]))
    assert realized(world) == {"Base", "Cart"}


def test_looking_changes_nothing(world, family):
    generation = world.register(family)["generation"]
    world.resolve("-[Gift a]", all=True)
    world.describe("Gift")
    world.answers()
    assert (realized(world), world.info()["generation"]) == (set(), generation)


def test_the_name_table_has_no_duplicates_and_allocated_classes_has_both_sides_of_all(tools, world):
    source = "".join(cls(f"C{i}") for i in range(30))
    world.register_each(tools.dylib("Kit", source), tools.dylib("Copy", cls("C0")))
    names, allocated, unattached = world.tables(summary=True)
    assert (names["count"], allocated["count"], unattached["count"]) == (30, 62, 0)
    assert names["capacity"] >= 30 * 4 / 3
    assert names["load_percent"] == 100 * 30 // names["capacity"]


def test_more_categories_than_objc4_attaches_at_once_keep_their_order(tools, world):
    world.register(tools.dylib("Kit", cls("Cart") + "".join(category("Cart", f"C{i}", "-a") for i in range(70))))
    assert world.stack("-[Cart a]") == [f"-[Cart(C{i}) a] in Kit" for i in reversed(range(70))]


def test_every_method_of_a_long_list_is_found(tools, world):
    world.register(tools.dylib("Kit", cls("Cart", " ".join(f"-m{i}" for i in range(300)), superclass=None)))
    *found, missed = world.resolve_many([f"-[Cart m{i}]" for i in range(301)])
    addresses = [answer["address"] for answer in found]
    assert addresses == sorted(set(addresses))
    assert missed["status"] == "not_found"


def test_a_subclass_beats_a_category_of_its_superclass(tools, world):
    source = cls("Cart", "-a") + cls("Gift", "-a", superclass="Cart") + category("Cart", "Late", "-a")
    world.register(tools.dylib("Kit", source))
    assert world.stack("-[Gift a]") == ["-[Gift a] in Kit", "-[Cart(Late) a] in Kit", "-[Cart a] in Kit"]


def test_a_class_message_falls_through_to_instance_methods_of_the_root_only(tools, world):
    source = cls("Root", "-a +a", superclass=None) + cls("Cart", "-b", superclass="Root") + category("Root", "C", "-a")
    world.register(tools.dylib("Kit", source))
    assert world.stack("+[Cart a]") == ["+[Root a] in Kit", "-[Root(C) a] in Kit", "-[Root a] in Kit"]
    assert world.status("+[Cart b]") == ("not_found", None)


def test_a_root_without_initialize_gets_the_runtimes_below_its_categories(tools, world):
    source = cls("Bare", superclass=None) + category("Bare", "C", "+initialize")
    world.register(tools.dylib("Kit", source + cls("Own", "+initialize", superclass=None)))
    assert world.stack("+[Bare initialize]") == ["+[Bare(C) initialize] in Kit", "+[Bare initialize] in <runtime>"]
    assert world.stack("+[Own initialize]") == ["+[Own initialize] in Kit"]


def test_a_miss_names_the_code_that_could_still_answer(tools, world):
    hooks = "+resolveInstanceMethod:(SEL)s +resolveClassMethod:(SEL)s -forwardInvocation:(id)i"
    source = cls("Root", hooks, superclass=None) + cls("Cart", "-a", superclass="Root") + cls("Plain", superclass=None)
    world.register(tools.dylib("Kit", source + category("Cart", "C", "-forwardingTargetForSelector:(SEL)s")))
    assert world.resolve("-[Cart absent]")["hooks"] == [
        "+[Root resolveInstanceMethod:]",
        "-[Cart(C) forwardingTargetForSelector:]",
        "-[Root forwardInvocation:]",
    ]
    assert world.resolve("+[Cart absent]")["hooks"] == ["+[Root resolveClassMethod:]", "-[Root forwardInvocation:]"]
    assert "hooks" not in world.resolve("-[Plain absent]") and "hooks" not in world.resolve("-[Cart a]")


def test_a_class_conforms_through_categories_and_parents_but_not_superclasses(tools, world):
    source = "@protocol Top @end @protocol Mid <Top> @end @protocol Low <Mid> @end @protocol Side @end\n"
    source += cls("Cart", adopts="<Low>") + cls("Gift", superclass="Cart") + category("Gift", "C", adopts="<Side>")
    world.register(tools.dylib("Kit", source))
    conforms = {("Cart", "Low"), ("Cart", "Mid"), ("Cart", "Top"), ("Gift", "Side")}
    assert set(world.rows("conforms", "class", "protocol")) == conforms


def test_the_first_protocol_of_a_name_replaces_later_ones_parents_included(tools, world):
    first = tools.dylib("first", "@protocol Old @end @protocol P <Old> @end\n" + cls("A", adopts="<P>"))
    second = tools.dylib("second", "@protocol New @end @protocol P <New> @end\n" + cls("B", adopts="<P>"))
    world.register_each(first, second)
    assert sorted(world.describe("B")["protocols"]) == ["Old", "P"]
    world.unregister("first")
    assert sorted(world.describe("B")["protocols"]) == ["New", "P"]


def test_properties_stack_as_methods_do(tools, world):
    kit = tools.dylib("Kit", cls("Cart", interface="@property int p, q; @property(class) int p;"))
    extra = tools.dylib("Extra", CART + category("Cart", "C", interface="@property(readonly) long p;"), links=[kit])
    world.register(kit, extra)
    assert sorted(world.rows("properties", "side", "name", "attributes", "image")) == [
        ("+", "p", "Ti", "Kit"),
        ("-", "p", "Tq,R", "Extra"),
        ("-", "q", "Ti,V_q", "Kit"),
    ]


@pytest.mark.parametrize(
    "above, below, offsets, size",
    [
        ("", "long a;", [8], 16),
        ("char x;", "char a;", [9], 10),
        ("char x;", "char a; long b;", [16, 24], 32),
        ("char x[5];", "short a; int b;", [16, 20], 24),
        ("long x, y;", "", [], 24),
    ],
)
def test_ivars_slide_past_the_superclass_by_their_largest_alignment(tools, world, above, below, offsets, size):
    kit = tools.dylib("Kit", cls("Cart", ivars=above))
    world.register(tools.dylib("User", CART + cls("Gift", superclass="Cart", ivars=below), links=[kit]), kit)
    assert [offset for name, offset in world.rows("ivars", "class", "offset") if name == "Gift"] == offsets
    assert world.describe("Gift")["instance_size"] == size


def test_a_slide_carries_down_and_ivars_never_slide_back(tools, world):
    kit = tools.dylib("Kit", cls("Cart", ivars="long x, y;"))
    family = CART + cls("Gift", superclass="Cart", ivars="int a;") + cls("Box", superclass="Gift", ivars="int b;")
    was_larger = "@interface Cart : NSObject { long old[9]; } @end\n" + cls("Old", superclass="Cart", ivars="int c;")
    world.register(tools.dylib("User", family, was_larger, links=[kit]), kit)
    assert dict(world.rows("ivars", "ivar", "offset")) == {"x": 8, "y": 16, "a": 24, "b": 28, "c": 80}
