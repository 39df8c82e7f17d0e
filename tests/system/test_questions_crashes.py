"""The causes that objcctl why gives, and objcctl addr. test_crash_reports.py has whole reports, logs and dSYMs."""

import pytest
import toolchain
from crash_reports import Crash
from crash_reports import unrecognized as crash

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
    daemon.ctl("register", "--refs", shop)
    return daemon


@pytest.mark.parametrize(
    "method, cause, culprit",
    [
        ("-[Price shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer] in libSkeleton.a(Skeleton.o)"),
        ("-[UIButton shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[NSKVONotifying_Price shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[Price_Aspects_ shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[NSKVONotifying_GUL_Price-1B9E-77 shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[RLM:Managed 1 Price shimmer]", "needs-objc-flag", "-[UIView(Skeleton) shimmer]"),
        ("-[__NSCFConstantString md5]", "needs-objc-flag", "-[NSString(Hash) md5]"),
        ("-[Price spare]", "never-loaded", "-[UIView(Spare) spare] in Spare"),
        ("+[Cart extra]", "not-linked", "-[NSObject(Extra) extra] in libExtra.dylib"),
        ("-[_UIPrivateThing extra]", "not-linked", "-[NSObject(Extra) extra]"),
        ("-[_UIPrivateThing spare]", "never-loaded", "-[UIView(Spare) spare] in Spare would answer if _UIPrivateThing"),
        ("-[Cart refund]", "other-version", "-[Cart refund] in libKit2.dylib"),
        ("-[Twin young]", "duplicate-class", "-[Twin young] in Shop"),
        ("-[Twin old]", "duplicate-class", "-[Twin old] in Kit"),
        ("-[Twin neither]", "duplicate-class", "Twin is defined in Kit and in Shop"),
        ("+[Price setNeedsLayout]", "other-side", "-[UIView setNeedsLayout] in UIKit"),
        ("-[Cart shared]", "other-side", "+[Cart shared] in Kit"),
        ("+[Cart checkOut:]", "other-side", "-[Cart checkOut:] in Kit"),
        ("-[Cart checkout:]", "spelling", "-[Cart checkOut:] in Kit"),
        ("-[Cart checkOut]", "spelling", "-[Cart checkOut:] in Kit"),
        ("-[UIView setText:]", "other-class", "-[UILabel setText:] in UIKit"),
        ("-[__NSCFConstantString appendString:]", "other-class", "-[NSMutableString appendString:] in Foundation"),
        ("-[Cart checkOut:later:]", "spelling", "-[Cart checkOut:] in Kit may have taken the place"),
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
        "[Price spare]: unrecognized\nselector sent to instance 0x1",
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


ATLAS = """
#define SWIFT(name) __attribute__((objc_runtime_name(name)))
typedef struct Method *Method;
Method class_getInstanceMethod(Class, SEL);
void method_exchangeImplementations(Method, Method);

@protocol Source - (id)rows; @optional + (id)title; @end
@protocol Feed <Source> @end
@interface List : NSObject <Feed> @property (getter=isOpen) int open; @property (readonly) int size; @end
@implementation List @dynamic open, size; @end
@interface LongList : List @end @implementation LongList @end
@interface UIView (Tint) @property int shade; @end
@implementation UIView (Tint) - (void)unused {} @end

SWIFT("_TtC5Atlas3Map") @interface Map : UIViewController @end
@implementation Map - (void)zoomWithSender:(id)sender {} @end
SWIFT("_TtCs12_SwiftObject") __attribute__((objc_root_class)) @interface SwiftObject @end
SWIFT("_TtC5Atlas5Route") @interface Route : SwiftObject @end @implementation Route @end

@interface Tracked : UIViewController @end
@implementation Tracked
+ (void)load {
    method_exchangeImplementations(class_getInstanceMethod(self, @selector(viewDidLoad)),
                                   class_getInstanceMethod(self, @selector(my_viewDidLoad)));
    method_exchangeImplementations(class_getInstanceMethod(self, @selector(own)),
                                   class_getInstanceMethod(self, @selector(my_own)));
}
- (void)my_viewDidLoad {}
@end

@interface Bus : NSObject @end @implementation Bus - (void)depart {} - (void)length {} @end
@interface Ferry : NSObject @end @implementation Ferry - (void)depart {} - (void)dock {} @end
@interface Trip : NSObject @end @implementation Trip - (void)go:(id)it { [it depart]; [it dock]; } @end
"""
FIELD = "@interface Field : UIView @end @implementation Field - (void)inner {} @end"


@pytest.fixture(scope="module")
def atlas(module_tools, world):
    app = module_tools.app("Atlas.app", ATLAS, ldflags=["-undefined", "dynamic_lookup"]).parent
    module_tools.archive("Forms/libForms.a", module_tools.object("Field.o", FIELD))
    world.ctl("-w", "atlas", "register", "--refs", app)
    return lambda text, *arguments, status=0: world.ctl(
        "--json", "-w", "atlas", "why", *arguments, "-", stdin=text, status=status
    ).json


@pytest.mark.parametrize(
    "method, cause, words",
    [
        ("-[LongList rows]", "not-implemented", "LongList adopts Source, and does not implement its required"),
        ("+[List title]", "not-implemented", "optional method +title"),
        ("-[LongList isOpen]", "not-implemented", "List declares the @dynamic property open"),
        ("-[List setOpen:]", "not-implemented", "property open"),
        ("-[UIButton setShade:]", "not-implemented", "UIView(Tint) declares the property shade"),
        ("-[Atlas.Map didTap:]", "swift", "does not expose -didTap:"),
        ("-[NSKVONotifying_Atlas.Map didTap:]", "swift", "does not expose -didTap:"),
        ("-[_TtGC5Atlas3BoxSi_ didTap:]", "swift", "does not expose -didTap:"),
        ("-[Atlas.Route copyWithZone:]", "swift", "does not descend from NSObject"),
        ("-[__SwiftValue length]", "swift", "boxed Swift value"),
        ("-[Atlas.Map zoom:]", "spelling", "zoomWithSender:"),
        ("-[UIView setAnchorPoint:]", "newer-os", "version 16.0 of the OS, but the app's minimum OS is 15.0"),
        ("-[UITableViewController my_viewDidLoad]", "swizzle", "swizzled with viewDidLoad by +[Tracked load]"),
        ("-[Atlas.Map my_viewDidLoad]", "swizzle", "changed UIViewController"),
        ("-[List my_viewDidLoad]", "other-class", "-[Tracked my_viewDidLoad]"),
        ("-[NSNull length]", "other-class", "-[NSString length] in Foundation is likely what was meant"),
        ("-[__NSCFNumber isEqualToString:]", "other-class", "-[NSString isEqualToString:]"),
        ("-[__NSArrayI addObject:]", "other-class", "-[NSMutableArray addObject:] in Foundation needs a mutable"),
        ("-[__NSFrozenDictionaryM setObject:forKey:]", "other-class", "-[NSMutableDictionary setObject:forKey:]"),
        ("-[List depart]", "other-class", "-[Ferry depart] in Atlas is on a class that List does not inherit from; "),
    ],
)
def test_the_surest_cause_comes_first(atlas, method, cause, words):
    rows = atlas(crash(method))
    assert rows[0]["cause"] == cause and words in rows[0]["message"]
    assert "other-class" not in [row["cause"] for row in rows[:-1]]


@pytest.mark.parametrize("method", ["-[List setSize:]", "-[List open]", "-[List title]", "-[Atlas.Map viewDidLoad]"])
def test_what_is_not_declared_is_not_said_to_be(atlas, method):
    assert {row["cause"] for row in atlas(crash(method), status=None)} <= {"other-class", "unknown"}


@pytest.mark.parametrize(
    "os, method, cause",
    [
        ("iPhone OS 12.4", "+[UIColor systemBackgroundColor]", "newer-os"),
        ("iPhone OS 17.5", "-[UIView setAnchorPoint:]", "unknown"),
        ("macOS 12.6", "+[UIColor systemBackgroundColor]", "unknown"),
        ("macOS 26.0", "-[UIView setAnchorPoint:]", "newer-os"),
    ],
)
def test_the_reports_os_counts_unless_it_is_a_simulators_mac(atlas, os, method, cause):
    (row,) = atlas(Crash(crash(method), os=os).text(), status=None)
    assert row["cause"] == cause


def test_the_senders_are_named(atlas, world, shop):
    row = atlas(crash("-[List depart]"))[0]
    assert [sender["function"] for sender in row["senders"]] == ["-[Trip go:]"] and row["sender_count"] == 1
    world.ctl("-w", "unread", "register", shop)
    assert "--refs" in world.ctl("-w", "unread", "why", crash("-[Cart show]")).err


def test_a_nibs_unknown_class_leads_to_the_class_that_was_dropped(atlas, module_tools):
    log = f"Atlas[9:70b] Unknown class Field in Interface Builder file.\n{crash('-[UIView inner]')}\n"
    rows = atlas(log, "--search", module_tools.folder / "Forms")
    assert [(row["crash"], row["cause"]) for row in rows] == [(1, "needs-objc-flag"), (2, "needs-objc-flag")]
    assert "Field in libForms.a(Field.o)" in rows[0]["message"] and "in place of a Field" in rows[1]["message"]
    assert "--search" in atlas(log, status=3)[0]["fix"]


@pytest.mark.parametrize(
    "name, cause", [("Map", "swift"), ("_TtC3Old3Map", "swift"), ("Trackde", "spelling"), ("Tracked", "unknown")]
)
def test_a_nib_may_have_the_wrong_name(atlas, name, cause):
    (row,) = atlas(
        f"Unknown class '{name}', using 'NSView' instead. Encountered in Interface Builder file", status=None
    )
    assert row["cause"] == cause


def test_a_nib_may_name_a_class_of_a_system_framework_that_is_not_linked(atlas):
    thrown = Crash("Could not instantiate class named WKWebView because no class named WKWebView was found")
    (row,) = atlas(thrown.terminating())
    assert (row["cause"], row["fix"]) == ("not-linked", "link WebKit")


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
