"""Metadata that swiftc and old toolchains write and clang does not, laid out by hand in C."""

import struct

import pytest
from harness.objc import category, cls, declare
from harness.world import FATAL

LAYOUT = r"""
struct ro { unsigned flags, start, size, reserved; void *layout; const char *name; void *methods, *protocols, *ivars,
            *weak, *properties; };
struct cls { void *isa, *superclass, *cache, *vtable, *data; };
struct methods { unsigned size, count; struct { const char *name, *types; void *code; } items[2]; };
extern struct cls root __asm("_OBJC_CLASS_$_NSObject"), meta_root __asm("_OBJC_METACLASS_$_NSObject");
void first(void) {}
void second(void) {}
#define LIST(name) __attribute__((used, section("__DATA," name))) static void *
"""
ANCHOR = cls("Anchor")  # gives the image its __objc_imageinfo


def raw_class(symbol, name, lists=("classlist",), bits=0, ivars="0"):
    """A subclass of NSObject with +load, and a list that has -value twice."""
    stored = f'"{name}"' if name else "0"
    source = f"""
        static struct methods {symbol}_methods = {{24, 2, {{{{"value", "v", first}}, {{"value", "v", second}}}}}};
        static struct methods {symbol}_class_methods = {{24, 1, {{{{"load", "v", second}}}}}};
        static struct ro {symbol}_ro = {{0, 8, 16, 0, 0, {stored}, &{symbol}_methods, 0, {ivars}}};
        static struct ro {symbol}_meta_ro = {{1, 40, 40, 0, 0, {stored}, &{symbol}_class_methods}};
        struct cls {symbol}_meta __asm("_OBJC_METACLASS_$_{symbol}") =
            {{&meta_root, &meta_root, 0, 0, &{symbol}_meta_ro}};
        struct {{ struct cls cls; int swift_is_pre_stable; }} {symbol}_class __asm("_OBJC_CLASS_$_{symbol}") =
            {{{{&{symbol}_meta, &root, 0, 0, (char *)&{symbol}_ro + {bits}}}, 1}};
    """
    return source + "".join(f'LIST("__objc_{name}") {symbol}_{name} = &{symbol}_class;\n' for name in lists)


def renamed(symbol, name, methods="-value"):
    return cls(symbol, methods, attributes=f'objc_runtime_name("{name}")')


@pytest.fixture
def raw(tools):
    return lambda name, source: tools.dylib(name, LAYOUT + source, ANCHOR)


def test_the_earliest_entry_of_a_list_wins(world, raw):
    world.register(raw("Kit", raw_class("Cart", "Cart")))
    answer = world.resolve("-[Cart value]", all=True)
    assert answer["address"] < answer["shadowed"][0]["address"]
    assert "earliest" in answer["why"]


def test_a_class_with_a_null_name_has_no_table_entry_but_can_be_inherited(tools, world, raw):
    kit = raw("Kit", raw_class("Hidden", None))
    world.register(kit, tools.dylib("User", declare("Hidden") + cls("Gift", superclass="Hidden"), links=[kit]))
    assert world.names() == {"Anchor": "Kit", "Gift": "User"}
    assert world.resolve("-[Hidden value]")["missing"] == "class"
    assert (world.status("-[Gift value]"), world.resolve("-[Gift value]")["image"]) == (("found", None), "Kit")


def test_a_class_only_in_the_nonlazy_list_loads_but_has_no_name(world, raw):
    world.register(raw("Kit", raw_class("Lite", "__ARCLite__", lists=["nlclslist"])))
    assert world.names() == {"Anchor": "Kit"}
    assert world.rows("loads", "class") == [("__ARCLite__@Kit",)]
    assert world.describe("__ARCLite__@Kit")["state"] == "realized"


def test_an_ivar_with_a_null_offset_pointer_is_skipped(world, raw):
    ivars = """
        static long offset = 8;
        static struct { unsigned size, count; struct { long *offset; const char *name, *type; unsigned align, size; }
            items[2]; } ivars = {32, 2, {{0, "padding", "b", 0, 1}, {&offset, "count", "q", ~0u, 8}}};
    """
    world.register(raw("Kit", ivars + raw_class("Cart", "Cart", ivars="&ivars")))
    assert world.rows("ivars", "ivar", "offset", "size") == [("count", 8, 8)]


def test_an_image_without_image_info_does_not_count(tools, world):
    kit = tools.dylib("Plain", cls("Cart"))
    kit.write_bytes(kit.read_bytes().replace(b"__objc_imageinfo", b"__some_imageinfo"))
    world.register(kit)
    assert (world.read_order(), world.names()) == (["Plain"], {})


def test_the_second_category_list_is_read_after_the_first(tools, world):
    second = tools.object("second.o", category("NSObject", "Second", "-a"))
    second.write_bytes(second.read_bytes().replace(b"__objc_catlist\0", b"__objc_catlist2"))
    world.register(tools.dylib("Kit", second, category("NSObject", "First", "-a")))
    assert world.stack("-[NSObject a]") == ["-[NSObject(Second) a] in Kit", "-[NSObject(First) a] in Kit"]


def test_a_category_has_class_properties_only_if_the_image_info_says_so(tools, world):
    kit = tools.dylib("Kit", cls("Cart") + category("Cart", "C", interface="@property int p; @property(class) int q;"))
    data = bytearray(kit.read_bytes())
    (image_info,) = struct.unpack_from("<I", data, data.index(b"__objc_imageinfo") + 48)  # section_64.offset
    data[image_info + 4] ^= 1 << 6
    kit.write_bytes(data)
    world.register(kit)
    assert world.rows("properties", "side", "name") == [("-", "p")]


def test_the_categories_of_a_swift_stub_wait_for_ever(tools, world, raw):
    kit = raw("Kit", 'struct { long isa; void *initializer; } stub __asm("_OBJC_CLASS_$_Lazy") = {1, first};')
    world.register(kit, tools.dylib("User", declare("Lazy") + category("Lazy", "Extra", "-extra"), links=[kit]))
    assert world.rows("unattached", "side", "categories") == [("-", ["Extra@User"])]
    assert world.names() == {"Anchor": "Kit"}
    assert world.status("-[Lazy extra]") == ("not_found", None)


@pytest.mark.parametrize("bits, trait", [(1, "swift_legacy"), (2, "swift")])
def test_the_low_bits_of_the_data_pointer_are_swift_flags(world, raw, bits, trait):
    world.register(raw("Kit", raw_class("Cart", "_TtC4Shop4Cart", bits=bits)))
    assert world.describe("Shop.Cart")["traits"] == [trait]
    assert world.resolve("-[Shop.Cart value]")["class"] == "_TtC4Shop4Cart"


def test_a_load_category_is_fatal_on_a_stable_swift_class_only(tools, world, raw):
    kit = raw("Kit", raw_class("Stable", "Stable", bits=2) + raw_class("Legacy", "Legacy", bits=1))
    stable, legacy = (
        tools.dylib(f"On{name}", declare(name) + category(name, "Hook", "+load"), links=[kit])
        for name in ("Stable", "Legacy")
    )
    world.register(kit)
    world.refuses(FATAL, "Hook", "register", legacy, stable)
    world.register(legacy)
    assert world.load_order() == ["+[Legacy(Hook) load]"]


def test_a_dotted_name_is_a_duplicate_only_if_the_mangled_one_is_read_first(tools, world):
    mangled = tools.dylib("mangled", renamed("A", "_TtC4Shop4Cart"))
    dotted = tools.dylib("dotted", renamed("B", "Shop.Cart"))
    world.register_each(mangled, dotted)
    assert world.names() == {"_TtC4Shop4Cart": "mangled"}
    world.drop()
    world.register_each(dotted, mangled)
    assert world.names() == {"Shop.Cart": "dotted", "_TtC4Shop4Cart": "mangled"}
    assert world.resolve("-[Shop.Cart value]")["image"] == "dotted"


def test_old_message_references_count_as_selector_references(tools, world):
    source = 'id send(id object) { return [object init]; }\nLIST("__objc_msgrefs") reference[] = {first, "old"};'
    world.register(tools.dylib("Kit", LAYOUT + source, arch="x86_64"))
    assert [(row["selector_refs"], row["message_refs"]) for row in world.images()] == [(2, 1)]
