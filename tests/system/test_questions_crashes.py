"""objcctl why and addr."""

import pytest
import toolchain

DECLARATIONS = "@interface Cart : NSObject @end @interface Price : UILabel @end @interface Twin : NSObject @end\n"
SHIMMER = (
    "@implementation UIView (Skeleton) - (void)shimmer {} @end @implementation NSString (Hash) - (void)md5 {} @end"
)
KIT = "@implementation Cart - (void)checkOut:(id)a {} + (void)shared {} @end @implementation Twin - (void)old {} @end"
SHOP = """
@implementation Price - (void)show {} @end
@implementation Twin - (void)young {} @end
__attribute__((objc_root_class)) @interface Root @end @implementation Root @end
"""


@pytest.fixture(scope="module")
def shop(module_tools):
    tools = module_tools
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", DECLARATIONS + KIT)
    tools.framework("Shop.app/Frameworks/Spare.framework", "@implementation UIView (Spare) - (void)spare {} @end")
    tools.archive("Pods/libSkeleton.a", tools.object("Skeleton.o", SHIMMER))
    tools.dylib("Pods/libExtra.dylib", "@implementation NSObject (Extra) - (void)extra {} @end")
    tools.dylib("Pods/libKit2.dylib", DECLARATIONS + "@implementation Cart - (void)refund {} @end")
    return tools.app("Shop.app", DECLARATIONS + SHOP, links=[kit]).parent


@pytest.fixture(scope="module")
def world(shop, start_module_daemon):
    daemon = start_module_daemon()
    daemon.ctl("register", shop)
    return daemon


def crash(method):
    return f"{method}: unrecognized selector sent to instance 0x106a06d10"


@pytest.mark.parametrize(
    "method, cause, culprit",
    [
        ("-[Price shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer] in libSkeleton.a(Skeleton.o)"),
        ("-[UIButton shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[NSKVONotifying_Price shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[__NSCFConstantString md5]", "needs-objc-flag", "-[NSString(Hash) md5]"),
        ("-[Price spare]", "never-loaded", "-[UIView(Spare) spare] in Spare"),
        ("+[Cart extra]", "not-linked", "-[NSObject(Extra) extra] in libExtra.dylib"),
        ("-[_UIPrivateThing extra]", "not-linked", "-[NSObject(Extra) extra]"),
        ("-[_UIPrivateThing spare]", "never-loaded", "-[UIView(Spare) spare] in Spare would answer if _UIPrivateThing"),
        ("-[Cart refund]", "other-version", "-[Cart refund] in libKit2.dylib"),
        ("-[Twin young]", "duplicate-class", "-[Twin young] in Shop"),
        ("-[Twin old]", "duplicate-class", "-[Twin old] in Kit"),
        ("-[Cart shared]", "other-side", "+[Cart shared] in Kit"),
        ("+[Cart checkOut:]", "other-side", "-[Cart checkOut:] in Kit"),
        ("-[Cart checkout:]", "spelling", "-[Cart checkOut:] in Kit"),
        ("-[Cart checkOut]", "spelling", "-[Cart checkOut:] in Kit"),
        ("-[Price shwo]", "spelling", "-[Price show] in Shop"),
        ("-[Cart show]", "other-class", "-[Price show] in Shop"),
    ],
)
def test_each_cause_is_told_apart(world, shop, method, cause, culprit):
    (row,) = world.ctl("--json", "why", "--search", shop.parent / "Pods", crash(method)).json
    assert row["cause"] == cause and row["message"].startswith(culprit)


@pytest.mark.parametrize(
    "method, status", [("-[Price nothing]", 3), ("-[Root nothing]", 1), ("-[Nobody nothing]", 3), ("-[Price show]", 3)]
)
def test_no_cause_is_invented(world, method, status):
    (line,) = world.ctl("why", crash(method), status=status).lines
    assert line.startswith("the files cannot tell")


def test_a_category_of_an_unrelated_class_is_not_blamed(world, shop):
    world.ctl("why", "--search", shop.parent / "Pods", crash("-[Cart shimmer]"), status=3)


@pytest.mark.parametrize(
    "line",
    [
        "-[Price spare]",
        "2026-01-05 10:00:01.123+0100 Shop[812:4411] " + crash("-[Price spare]"),
        "*** Terminating app due to uncaught exception 'NSInvalidArgumentException', reason: '%s'"
        % crash("-[Price spare]"),
        "E -[Reporter report:] [Line 12] caught " + crash("-[Price spare]") + " in -[Cart checkOut:]\r\n",
        "-[Reporter report:] Unrecognized selector -[Price spare]",
        "-[Reporter report:] \u2018" + crash("\u2013[Price\u00a0spare]") + "\u2019",
        "Fix the unrecognized selector in -[Cart show]: " + crash("-[Price spare]"),
        "- " + crash("-\\[Price\r\n    spare\\]"),
        '\ufeff{"value":"%s"}' % crash("-[Price spare]"),
    ],
)
def test_the_line_is_taken_as_pasted(world, line):
    assert world.ctl("why", line).out.startswith("-[UIView(Spare) spare] in Spare is never loaded")


def test_a_whole_log_comes_on_standard_input(world):
    log = f"\ufeffstarting -[Cart show]\r\n{crash('-[Price spare]')}\r\n0 CoreFoundation -[NSObject forward:]\r\n"
    assert len(world.ctl("why", "-", stdin=log).lines) == 1
    assert "never loaded" in world.ctl("why", "-", stdin="Unrecognized selector -[Price spare]\n").out
    assert "names no method" in world.ctl("why", "-[Log write:] " + crash("<redacted>"), status=2).err
    assert "no line of the log" in world.ctl("why", "-", stdin="all is well\n", status=2).err
    assert "names no method" in world.ctl("why", "Segmentation fault", status=2).err


def test_searching_changes_no_stored_world_and_agrees_with_a_file(world, shop):
    before = world.call("worlds")
    arguments = "why", "--search", shop.parent / "Pods", crash("-[Price shimmer]")
    assert world.ctl(*arguments).out == world.ctl(*arguments, "-f", shop).out
    assert world.call("worlds", world="default") == before


def test_why_is_on_the_socket(world, shop):
    other = world.call("open_temporary")["world"]
    world.call("register", other, {"paths": [shop.parent / "Pods" / "libSkeleton.a"]})
    (row,) = world.call("why", "default", crash("-[Price shimmer]"), other=other)
    assert (row["cause"], row["definition"]["category"]) == ("needs-objc-flag", "Skeleton")
    world.call("drop", other)


CODE = """
@interface Cart : NSObject @end
@implementation Cart (Tax) - (int)total { return 1; } @end
@implementation Cart + (int)count { return 2; } @end
"""


def build_code(tools, **options):
    """Returns a stripped library, and the addresses of its symbols before stripping."""
    path = tools.dylib("Kit", CODE, "int plain(int a) { return a * a; }", **options)
    listing = toolchain.run("llvm-nm-19", "--defined-only", path).decode().splitlines()
    toolchain.run("llvm-strip-19", path)
    return path, {name: int(address, 16) for address, _, name in (line.split(" ", 2) for line in listing)}


def test_addresses_become_methods_without_symbols(tools, objcctl):
    kit, symbols = build_code(tools, ldflags=["-no_objc_category_merging"])
    load = 0x104A00000
    addresses = hex(load + symbols["-[Cart(Tax) total]"] + 4), f"{load + symbols['+[Cart count]']:016x}"
    expected = ["-[Cart(Tax) total] (in Kit) + 4", "+[Cart count] (in Kit) + 0"]
    assert objcctl("addr", "-o", kit, "-l", hex(load), *addresses).lines == expected
    objcctl("register", kit)
    tools.path("source/Kit/Cart.m")
    assert objcctl("addr", "-o", "Kit", "-l", hex(load), *addresses, cwd=tools.folder / "source").lines == expected


def test_a_c_function_is_never_blamed_on_the_method_before_it(tools, objcctl):
    kit, symbols = build_code(tools)
    assert max(address for name, address in symbols.items() if name[0] in "+-") < symbols["_plain"]
    lines = objcctl(
        "addr", "-o", kit, hex(symbols["_plain"] - 1), hex(symbols["_plain"]), "0x7f0000000", status=1
    ).lines
    assert "[Cart" in lines[0] and lines[1:] == [f"{symbols['_plain']:#x} (in Kit)", "0x7f0000000"]


def test_without_function_starts_only_a_methods_first_byte_is_certain(tools, objcctl):
    kit, symbols = build_code(tools, ldflags=["-no_function_starts"])
    assert objcctl("addr", "-o", kit, hex(symbols["+[Cart count]"])).lines == ["+[Cart count] (in Kit) + 0"]
    result = objcctl("addr", "-o", kit, hex(symbols["_plain"]), status=3)
    assert "Cart" not in result.out and "LC_FUNCTION_STARTS" in result.err


def test_an_executable_slides_from_where_it_was_linked(shop, world):
    address = world.call("resolve", "default", "-[Price show]")["address"]
    assert address > 1 << 32
    (row,) = world.call("addr", "default", "Shop", [address + 0x4000 + 8], load_address=(1 << 32) + 0x4000)
    assert (row["method"], row["offset"]) == ("-[Price show]", 8)
    assert world.ctl("addr", "-o", shop, hex(address)).lines == ["-[Price show] (in Shop) + 0"]


def test_a_registered_image_does_not_answer_for_another_architecture(world):
    assert "holds arm64" in world.ctl("addr", "-o", "Kit", "--arch", "x86_64", "0x4000", status=2).err


def test_a_pack_can_be_searched_and_a_search_in_vain_is_pointed_out(world, shop, tools, tmp_path):
    world.ctl("pack", shop.parent / "Pods" / "libSkeleton.a", "-o", tmp_path / "pods.objcpack")
    for files in [], ["-f", shop]:
        found = world.ctl("why", *files, "--search", tmp_path / "pods.objcpack", crash("-[Price shimmer]"))
        assert "[needs-objc-flag]" in found.out and found.err == ""
    assert "is an image pack" in world.ctl("check", tmp_path, status=2).err
    intel = tools.archive("Intel/libSkeleton.a", tools.object("Skeleton.o", SHIMMER, arch="x86_64")).parent
    missed = world.ctl("why", "-f", shop, "--search", intel, crash("-[Price shimmer]"), status=3)
    assert "holds no arm64 code" in missed.err
