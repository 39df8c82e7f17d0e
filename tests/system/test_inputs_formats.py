"""Every encoding of Mach-O gives the same answers for the same source."""

import itertools
import struct

import pytest
import rewrite
from packs import refusal, scan
from toolchain import SAMPLER, run

SOURCE = SAMPLER.read_text()
RELATIVE = ["-objc_relative_method_lists"]
WORLDS = itertools.count()

# receiver, side, selector, owner, category
METHODS = {
    *((cls, "+", "load", "Cart", "Tax") for cls in ("Cart", "GiftCart")),
    *((cls, "+", "rate", "Cart", "Tax") for cls in ("Cart", "GiftCart")),
    *((cls, "+", "shared", "Cart", "-") for cls in ("Cart", "GiftCart")),
    *((cls, "-", selector, "Cart", "-") for cls in ("Cart", "GiftCart") for selector in ("add:", "count")),
    ("Cart", "-", "total", "Cart", "Tax"),
    ("GiftCart", "-", "total", "GiftCart", "-"),
    ("NSString", "-", "price", "NSString", "Price"),
}


@pytest.fixture(scope="module")
def shared_daemon(start_module_daemon):
    return start_module_daemon()


@pytest.fixture
def objcctl(shared_daemon):
    """In a world of this test's own."""
    world = f"world-{next(WORLDS)}"
    return lambda *arguments, **options: shared_daemon.ctl("-w", world, *arguments, **options)


def symbols_of(path):
    lines = run("llvm-nm-19", "--defined-only", path).decode().splitlines()
    return {name: int(address, 16) for address, _, name in (line.split(" ", 2) for line in lines)}


def assert_is_sampler(objcctl, word_size):
    """Returns the rows of `dump methods`."""
    methods = [row for row in objcctl("dump", "methods").rows if row[5] != "<runtime>"]
    assert {row[:5] for row in methods} == METHODS
    assert [row[:2] for row in objcctl("dump", "loads").rows] == [("Cart", "-"), ("Cart", "Tax")]
    assert set(objcctl("dump", "conforms").rows) == {("Cart", name) for name in ("Priced", "Taxed", "NSCopying")}
    assert {row[:3] for row in objcctl("dump", "properties").rows} == {("Cart", "-", "count"), ("Cart", "+", "rate")}
    ivars = {(name, int(offset) - word_size, int(size)) for _, name, offset, size in objcctl("dump", "ivars").rows}
    assert ivars == {("flag", 0, 1), ("count", 4, 4), ("ribbons", 8, 2)}
    return methods


LINKED = {
    "opcodes": ({}, None),
    "x86_64": ({"arch": "x86_64"}, None),
    "arm64_32": ({"arch": "arm64_32"}, None),
    "flat": ({"ldflags": ["-flat_namespace"]}, None),
    "relative": ({"ldflags": RELATIVE}, None),
    "chained": ({"chained": True}, None),
    "chained relative": ({"chained": True, "ldflags": RELATIVE}, None),
    "chained flat": ({"chained": True, "ldflags": ["-flat_namespace"]}, None),
    "chained 32-bit": ({"arch": "arm64_32"}, rewrite.chain_32_bit),
    "external relocations": ({"arch": "x86_64"}, rewrite.relocate_externally),
    "threaded": ({"chained": True}, rewrite.thread_binds),
    **{
        f"pointer format {number}": ({"chained": True}, lambda path, number=number: rewrite.recode_chains(path, number))
        for number in (1, 6, 9, 12)
    },
}


@pytest.mark.parametrize("encoding", LINKED)
def test_linked_image_gives_the_addresses_of_its_symbols(tools, objcctl, encoding):
    """An executable, since its base address is not 0: an offset that is taken for an address shows."""
    options, change = LINKED[encoding]
    image = tools.executable("image.bin", SOURCE, **options)
    symbols = symbols_of(image)
    objcctl("register", "--base", "none", change(image) if change else image)
    for _, side, selector, owner, category, _, address, *_ in assert_is_sampler(objcctl, 4 if "32" in encoding else 8):
        where = owner if category == "-" else f"{owner}({category})"
        assert int(address, 16) == symbols[f"{side}[{where} {selector}]"]


@pytest.mark.parametrize("arch, word_size", [("arm64", 8), ("arm64e", 8), ("x86_64", 8), ("armv7", 4), ("i386", 4)])
def test_object_file_reads_as_its_linked_image(tools, objcctl, arch, word_size):
    objcctl("register", "--base", "none", tools.object("Sampler.o", SOURCE, arch=arch))
    assert_is_sampler(objcctl, word_size)


def renamed(data, old, new):
    """Each name is a segment's and a section's."""
    headers = [b"".join(part.encode().ljust(16, b"\0") for part in reversed(name.split(","))) for name in (old, new)]
    assert headers[0] in data
    return data.replace(*headers)


def test_simulator_object_may_give_its_image_info_the_legacy_name(tools, objcctl):
    path = tools.object("Sampler.o", SOURCE, arch="i386")
    path.write_bytes(renamed(path.read_bytes(), "__DATA,__objc_imageinfo", "__OBJC,__image_info"))
    objcctl("register", "--base", "none", path)
    assert_is_sampler(objcctl, 4)


def test_image_info_is_needed_once_for_each_image_not_each_object(tools, sandbox):
    sale = tools.object("Sale.o", category("Sale"))
    sale.write_bytes(renamed(sale.read_bytes(), "__DATA,__objc_imageinfo", "__DATA,__other"))
    assert scan(sandbox, sale).table("categories") == []
    assert scan(sandbox, sale, tools.object("Tax.o", category("Tax"))).column("categories", "name") == ["Sale", "Tax"]


@pytest.mark.parametrize("fat64", [False, True])
def test_fat_file_gives_the_slice_itself(tools, sandbox, fat64):
    slices = {arch: tools.dylib(f"{arch}/Kit", SOURCE, arch=arch) for arch in ("x86_64", "arm64", "arm64_32")}
    fat = tools.fat("Kit", *slices.values(), fat64=fat64)
    for arch, thin in slices.items():
        assert scan(sandbox, "--arch", arch, fat).images == scan(sandbox, thin).images
    assert scan(sandbox, fat).images[0]["arch"] == "arm64"
    assert scan(sandbox, "--world-arch", "x86_64", fat).images[0]["arch"] == "x86_64"


def test_no_default_is_guessed_among_32_bit_slices(tools, sandbox):
    fat = tools.fat("old.o", *(tools.object(f"{arch}.o", SOURCE, arch=arch) for arch in ("armv7", "i386")))
    assert all(word in refusal(sandbox, fat) for word in ("armv7", "i386", "--arch"))


def category(name):
    return f"@interface Cart : NSObject @end @implementation Cart ({name}) - (int)total {{ return 0; }} @end"


@pytest.mark.parametrize("flavor", ["darwin", "gnu"])
def test_objects_and_archives_form_one_image_and_keep_their_members(tools, objcctl, flavor):
    members = [tools.object(f"Cart+{name}.o", category(name)) for name in ("Sale", "WithAVeryLongName")]
    inputs = tools.object("Sampler.o", SOURCE), tools.archive("libSale.a", *members, flavor=flavor)
    objcctl("register", *inputs)
    assert len(objcctl("images", "--json").json) == 1
    [answer] = objcctl("resolve", "--all", "--json", "-[Cart total]").json
    assert [(row["category"], row["member"]) for row in (answer, *answer["shadowed"])] == [
        ("WithAVeryLongName", "libSale.a(Cart+WithAVeryLongName.o)"),
        ("Sale", "libSale.a(Cart+Sale.o)"),
        ("Tax", "Sampler.o"),
        (None, "Sampler.o"),
    ]


def test_fat_static_framework_tells_which_members_only_hold_categories(tools, sandbox):
    def archive(arch):
        sources = {"Sampler.o": SOURCE, "Sale.o": category("Sale")}
        return tools.archive(f"{arch}.a", *(tools.object(*source, arch=arch) for source in sources.items()))

    binary = tools.fat("Kit.framework/Kit", archive("arm64"), archive("x86_64"))
    assert scan(sandbox, "--arch", "x86_64", binary.parent).table("members") == [
        {"name": "Kit(Sampler.o)", "flags": 1},
        {"name": "Kit(Sale.o)", "flags": 3},
    ]


def test_image_does_not_depend_on_where_or_how_it_was_read(tools, sandbox):
    kit = tools.dylib("Kit", SOURCE)
    tools.path("elsewhere/image.bin").write_bytes(kit.read_bytes())
    first = scan(sandbox, kit)
    piped = scan(sandbox, "--stdin", "piped", stdin=kit.read_bytes())
    assert scan(sandbox, "../Kit", cwd=tools.folder / "elsewhere").data == first.data
    assert (
        scan(sandbox, tools.folder / "elsewhere").fields["images"] == piped.fields["images"] == first.fields["images"]
    )
    assert piped.placements()[0]["key"] == "piped"


@pytest.mark.parametrize("chained", [False, True])
def test_initializers_and_method_sizes_come_from_the_link_edit_data(tools, sandbox, chained):
    kit = tools.dylib("Kit", SOURCE, chained=chained)
    symbols, pack = symbols_of(kit), scan(sandbox, kit)
    assert pack.table("initializers") == [{"address": symbols["_open_shop"], "symbol": "_open_shop", "member": 0}]
    for method in pack.table("methods"):
        assert method["address"] + method["size"] == min(at for at in symbols.values() if at > method["address"])


def test_stripped_image_says_which_facts_it_lacks(tools, sandbox):
    optional = {"method_sizes", "symbols"}
    assert optional <= set(scan(sandbox, tools.dylib("Full", SOURCE)).images[0]["facts"])
    stripped = scan(sandbox, tools.dylib("Bare", SOURCE, ldflags=["-x", "-no_function_starts"]))
    assert not optional & set(stripped.images[0]["facts"])
    assert set(stripped.column("methods", "size")) == {0}


def test_merged_category_keeps_its_name_from_the_symbol_table(tools, sandbox):
    pack = scan(
        sandbox,
        tools.dylib(
            "Kit", category("Sale"), category("Tax"), ldflags=["-objc_category_merging", "-undefined", "dynamic_lookup"]
        ),
    )
    assert len(pack.table("categories")) == 1
    assert sorted(pack.column("methods", "origin")) == ["Sale", "Tax"]


@pytest.mark.parametrize("bits", [1, 2])
def test_swift_bits_are_not_part_of_the_data_pointer(tools, sandbox, objcctl, bits):
    kit = rewrite.tag_classes(tools.dylib("Kit", SOURCE.replace("+ (void)load {}", "")), bits)
    assert scan(sandbox, kit).column("classes", "flags") == [2, 2]
    objcctl("register", kit)
    assert objcctl("resolve", "-[GiftCart add:]").out.startswith("-[Cart add:]")


def test_category_of_a_swift_stub_is_read_from_catlist2(tools, sandbox):
    source = """
    __attribute__((objc_class_stub, objc_subclassing_restricted)) @interface Generic : NSObject @end
    @implementation Generic (Extra) - (void)extra {} @end
    """
    stub = 'long stub[2] __asm__("_OBJC_CLASS_$_Generic") = {1, 0};'
    pack = scan(sandbox, tools.dylib("Kit", source, stub))
    assert [(cls["name"], cls["flags"]) for cls in pack.table("classes")] == [("Generic", 8)]
    assert pack.column("categories", "name") == ["Extra"]


def test_message_references_count_as_selector_references(tools, sandbox):
    source = """
    @implementation NSString (Any) @end
    __attribute__((used, section("__DATA,__objc_msgrefs"))) static const char *message[2] = {0, "retain"};
    """
    pack = scan(sandbox, tools.dylib("Kit", source, arch="x86_64"))
    assert (pack.column("selector_refs", "selector"), pack.images[0]["message_refs"]) == (["retain"], 1)


def test_export_can_forward_under_another_name(tools, objcctl):
    kit = tools.dylib("Kit", SOURCE)
    facade = tools.dylib("Facade", "@interface Trolley : NSObject @end @implementation Trolley @end", links=[kit])
    source = "@interface Trolley : NSObject @end @interface Pram : Trolley @end @implementation Pram @end"
    app = tools.executable("App", source, links=[facade], rpaths=["@executable_path"])
    rewrite.forward_export(facade, "_OBJC_CLASS_$_Trolley", 1, "_OBJC_CLASS_$_GiftCart")
    objcctl("register", app)
    assert objcctl("resolve", "-[Pram total]").out.startswith("-[GiftCart total]")


@pytest.mark.parametrize("chained", [False, True])
def test_weak_definition_yields_to_a_strong_one(tools, objcctl, chained):
    def base(name):
        return f"@interface Base : NSObject @end @implementation Base - (void){name} {{}} @end"

    weak = ' __asm__(".weak_definition _OBJC_CLASS_$_Base");'
    other_weak_symbol = " __attribute__((weak)) int anything;"
    subclass = "@interface Base : NSObject @end @interface Sub : Base @end @implementation Sub @end"
    first = tools.dylib("Weak", base("weak") + weak, subclass, chained=chained)
    objcctl("register", first, tools.dylib("Strong", base("strong") + other_weak_symbol, chained=chained))
    assert objcctl("resolve", "--json", "-[Sub strong]").json[0]["image"] == "Strong"


def _make_cycle(image):
    cart = image.listed("__objc_classlist")[0]
    image.put("Q", image.offset(cart + 8), image.listed("__objc_classlist")[1])
    image.put("I", image.commands(rewrite.LC_DYLD_INFO_ONLY)[0] + 20, 0)  # no bind covers the pointer


def _claim_many_methods(image):
    data = image.pointer(image.listed("__objc_classlist")[0] + 32)
    image.put("I", image.offset(image.pointer(data + 32) + 4), 0xFFFFFFFF)


def _loop_export_trie(image):
    image.put("II", image.commands(rewrite.LC_DYLD_INFO_ONLY)[0] + 40, *image.append(b"\0\1_\0\0"))


def _bind_for_ever(image):
    opcodes = b"\x11\x40_x\0\x72\0\xc0" + rewrite.uleb(1 << 62) + rewrite.uleb((1 << 64) - 8)
    image.put("II", image.commands(rewrite.LC_DYLD_INFO_ONLY)[0] + 16, *image.append(opcodes))


def _point_nowhere(image):
    struct.pack_into("<Q", image.data, image.get("I", image.section("__objc_catlist") + 48), 1 << 40)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (_make_cycle, "is its own superclass"),
        (_claim_many_methods, "a method list at 0x"),
        (_loop_export_trie, "export trie has a cycle"),
        (_bind_for_ever, "far more than a file of its size"),
        (_point_nowhere, "outside its segments"),
        (lambda image: image.put("I", 36, 0), "a load command ends too soon"),
    ],
)
def test_damage_ends_in_an_error_that_names_it(tools, sandbox, damage, cause):
    with rewrite.Image(tools.dylib("Kit", SOURCE)) as image:
        damage(image)
    message = refusal(sandbox, "Kit", cwd=tools.folder)
    assert message.startswith("Kit is damaged: ") and cause in message
