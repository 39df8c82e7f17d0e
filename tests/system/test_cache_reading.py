"""Reading an OS: every layout of a shared cache, root folders, what is refused, and `objcctl system`."""

import os
import struct
import uuid
from dataclasses import replace

import pytest
import small_os
import toolchain
from crash_reports import Crash, unrecognized
from harness import BIN
from shared_cache import (
    DIRECT_NAMES,
    DIRECT_TYPES,
    IOS_15,
    IOS_16,
    MACOS_11,
    METHOD_SIZE,
    METHOD_TYPES,
    RELATIVE,
    Class,
    Layout,
    Library,
    write_cache,
)

NAME = "dyld_shared_cache_arm64e"
SHOP = "@interface Cart : UIView { int _count; } @end @implementation Cart @end"

LAYOUTS = {
    "slide 5": Layout(),
    "slide 3, split": Layout(slide=3, header_size=IOS_16, split=True),
    "slide 2": Layout("arm64", slide=2),
    "no slide": Layout(slide=None),
    "direct types": Layout(method_flags=RELATIVE | DIRECT_NAMES | DIRECT_TYPES),
    "lists of pointers": Layout(method_flags=0),
    "gaps of gigabytes": Layout(split=True, padding=0x100),
    "a longer header": Layout(header_size=0x240),
    "iOS 15": Layout(slide=3, header_size=IOS_15, split=True),
    "macOS 11": Layout(slide=3, header_size=MACOS_11),
}


@pytest.fixture(scope="module")
def shop(module_tools):
    return module_tools.executable("Shop", SHOP)


@pytest.fixture
def cache(tmp_path):
    return write_cache(tmp_path / NAME, small_os.libraries(), Layout(split=True))


def resolve(sandbox, app, base, *queries):
    return sandbox.run("objcctl", "resolve", "--json", "-f", app, "--base", base, *queries, status=None).json


def winners(sandbox, app, base, *queries):
    """The library that answers each query, or else the status."""
    return [row["image"] or row["status"] for row in resolve(sandbox, app, base, *queries)]


def refusal(sandbox, base, *options):
    return sandbox.run("objcctl", "system", base, "-o", sandbox.folder / "saved", *options, status=2).err


def patch(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


# Shared caches


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_methods(sandbox, tmp_path, shop, layout):
    cache = write_cache(tmp_path / NAME, small_os.libraries(), layout)
    expected = {
        "-[Cart layout]": ("UIKitCore", "-[UIView layout]"),
        "+[Cart alloc]": ("libobjc.A.dylib", "+[NSObject alloc]"),
        "-[Cart describe]": ("Foundation", "-[NSObject describe]"),
        "-[NSString second]": ("UIKitCore", "-[NSString second]"),
        "-[_TtC5UIKit6Canvas paint]": ("UIKitCore", "-[_TtC5UIKit6Canvas paint]"),
    }
    rows = resolve(sandbox, shop, cache.path, *expected)
    assert [(row["status"], row["image"], row["address"], row["types"]) for row in rows] == [
        ("found", method[0], hex(cache.addresses[method]), METHOD_TYPES) for method in expected.values()
    ]


def test_each_side_has_the_order_of_its_own_list_of_lists(sandbox, shop, cache):
    assert winners(sandbox, shop, cache.path, "-[NSString width]", "+[NSString blank]") == [
        "UIKitCore",
        "libFonts.1.dylib",
    ]


def test_second_category_list_is_attached_at_launch_and_so_wins(sandbox, shop, cache):
    [row] = resolve(sandbox, shop, cache.path, "-[NSString trim]")
    assert (row["image"], row["category"]) == ("UIKitCore", "Second")


def test_library_without_the_flag_beats_those_that_were_pre_attached(sandbox, tmp_path, shop):
    libraries = [replace(each, pre_attached=each.path != small_os.FONTS) for each in small_os.libraries()]
    cache = write_cache(tmp_path / NAME, libraries)
    assert winners(sandbox, shop, cache.path, "-[NSString width]") == ["libFonts.1.dylib"]


def test_only_loaded_libraries_answer(sandbox, tools, shop, cache):
    queries = "-[NSString place]", "-[NSString late]", "-[NSString width]"
    assert winners(sandbox, shop, cache.path, *queries) == ["not_found", "not_found", "UIKitCore"]
    maps = tools.dylib("libMaps.dylib", "", install_name=small_os.MAPS_ALIAS)
    atlas = tools.executable("sub/Atlas", links=[maps])
    assert winners(sandbox, atlas, cache.path, *queries) == ["libMaps.1.dylib", "not_found", "libMaps.1.dylib"]


def test_of_two_classes_with_one_name_the_loaded_one_counts(sandbox, tmp_path, shop):
    libraries = small_os.libraries()
    maps_first = sorted(libraries, key=lambda each: each.path not in (small_os.LIBOBJC, small_os.MAPS))
    cache = write_cache(tmp_path / NAME, maps_first)
    assert winners(sandbox, shop, cache.path, "-[Session fonts]", "-[Session maps]") == [
        "libFonts.1.dylib",
        "not_found",
    ]


def test_class_whose_superclass_is_missing_has_no_name(sandbox, shop, cache):
    for name in "Orphan", "OrphanChild":
        result = sandbox.run("objcctl", "class", name, "-f", shop, "--base", cache.path, status=1)
        assert f"no class {name}" in result.err


def test_class_shows_properties_and_protocols_from_lists_of_lists(sandbox, shop, cache):
    view = sandbox.run("objcctl", "header", "UIView", "-f", shop, "--base", cache.path).out
    assert all(word in view for word in ("UIResponder", "Drawing", "_layer", " layer;", "_private"))
    string = sandbox.run("objcctl", "header", "NSString", "-f", shop, "--base", cache.path).out
    assert all(word in string for word in ("(UIKit) <Drawing>", "@property width", "length"))
    protocol = sandbox.run("objcctl", "header", "Drawing", "-f", shop, "--base", cache.path).out
    assert "draw;" in protocol and "canDraw;" in protocol


def test_ivars_slide_beneath_the_real_sizes(sandbox, shop, cache):
    rows = sandbox.run("objcctl", "dump", "ivars", "-f", shop, "--base", cache.path).rows
    assert rows == [("Cart", "_count", "32", "4")]


def test_address_is_named_only_inside_its_method(sandbox, shop, cache):
    last = max(address for (library, _), address in cache.addresses.items() if library == "Foundation")
    words = "objcctl", "addr", "-f", shop, "--base", cache.path, "-o", "Foundation"
    assert "describe" in sandbox.run(*words, hex(last + METHOD_SIZE - 4)).out
    assert "describe" not in sandbox.run(*words, hex(last + METHOD_SIZE + 4), status=None).out


def test_impls_lists_the_loaded_methods_of_a_system_class(sandbox, shop, cache):
    rows = sandbox.run("objcctl", "impls", "--json", "-[NSString width]", "-f", shop, "--base", cache.path).json
    assert [row["image"] for row in rows] == ["UIKitCore", "libFonts.1.dylib"]


def test_why_names_a_system_frame_only_if_its_uuid_matches(sandbox, tmp_path, shop, cache):
    offset = cache.addresses["UIKitCore", "-[UIView layout]"] - cache.headers["UIKitCore"] + 8
    for library, is_named in (small_os.UIKIT_CORE, True), ("another build", False):
        crash = Crash(unrecognized("-[Cart nope]"), [offset], str(uuid.UUID(bytes=Library(library).uuid)), "UIKitCore")
        (tmp_path / "crash.ips").write_text(crash.ips())
        result = sandbox.run("objcctl", "why", tmp_path / "crash.ips", "-f", shop, "--base", cache.path, status=None)
        assert ("-[UIView layout]" in result.out) == is_named, result


def test_subclass_finds_a_swift_class_by_its_symbol_and_a_stub_stays_unknown(sandbox, tools, cache):
    """No Objective-C source can import a Swift symbol, so it takes the place of one that is as long."""
    names = "Dumb", "Resilient"
    interfaces = "".join(f"@interface {name} : NSObject @end " for name in names)
    classes = "".join(f"@implementation {name} @end " for name in names)
    subclasses = "".join(f"@interface My{name} : {name} @end @implementation My{name} @end " for name in names)
    sdk = tools.dylib("sdk/UIKit", interfaces + classes, install_name=small_os.UIKIT)
    app = tools.executable("Shop", interfaces + subclasses, links=[sdk])
    app.write_bytes(app.read_bytes().replace(b"_OBJC_CLASS_$_Dumb", b"_$s5UIKit6CanvasCN"))
    assert winners(sandbox, app, cache.path, "-[MyDumb paint]", "-[MyResilient paint]") == ["UIKitCore", "unknown"]


def test_library_that_the_os_lacks_is_missing_unless_weak(sandbox, tools, cache):
    newer = tools.dylib("sdk/libNewer.dylib", "", install_name="/usr/lib/libNewer.dylib")
    strong = tools.executable("strong/Shop", links=[newer])
    [line] = sandbox.run("objcctl", "check", strong, "--base", cache.path, status=1).lines
    assert ": error: " in line and "libNewer" in line and line.endswith("[missing-library]")
    assert sandbox.run("objcctl", "check", tools.executable("weak/Shop", weak=[newer]), "--base", cache.path).out == ""


@pytest.mark.parametrize("name, judged", [("libswift_Concurrency.dylib", False), ("libswiftOther.dylib", True)])
def test_embedded_swift_library_is_not_judged_where_the_os_has_its_own(sandbox, tools, tmp_path, name, judged):
    own = Library("/usr/lib/swift/libswift_Concurrency.dylib", [small_os.LIBOBJC], [Class("Actor")])
    base = write_cache(tmp_path / NAME, [*small_os.libraries(), own], Layout()).path
    gone = tools.dylib("sdk/libGone.dylib", "", install_name="/usr/lib/libGone.dylib")
    maps = tools.dylib("sdk/libMaps.dylib", "int MapOld;", install_name=small_os.MAPS)
    source = """@interface Actor : NSObject @end @implementation Actor @end
        @implementation NSString (Swift) - (void)trim {} @end
        extern int MapOld; int *used = &MapOld;"""
    embedded = tools.dylib(f"Shop.app/Frameworks/{name}", source, links=[gone, maps])
    app = tools.app("Shop.app", links=[embedded]).parent
    rows = sandbox.run("objcctl", "--json", "check", app, "--base", base, status=None).json
    expected = {"duplicate-class", "missing-library", "missing-symbol", "system-override"}
    assert {row["rule"] for row in rows} == (expected if judged else set())


def test_library_that_the_fallback_finds_is_not_missing_from_the_os(sandbox, tools, cache):
    libz = tools.dylib("sdk/libz.dylib", "", install_name="/opt/local/lib/libz.1.dylib")
    assert sandbox.run("objcctl", "check", tools.executable("Shop", links=[libz]), "--base", cache.path).out == ""


def test_exports_count_through_umbrellas_and_forwards(sandbox, tools, cache):
    symbols = "UIApplicationMain", "UIFontCount", "UINewThing"
    sdk = tools.dylib("sdk/UIKit", f"int {', '.join(symbols)};", install_name=small_os.UIKIT)
    uses = f"extern int {', '.join(symbols)}; int *used[] = {{&{', &'.join(symbols)}}};"
    app = tools.executable("Shop", uses, links=[sdk])
    [line] = [
        line for line in sandbox.run("objcctl", "check", app, "--base", cache.path, status=1).lines if "error" in line
    ]
    assert line.endswith("[missing-symbol]")
    assert [symbol for symbol in symbols if symbol in line] == ["UINewThing"]


def test_development_cache_finds_its_sub_caches(sandbox, tmp_path, shop):
    cache = write_cache(tmp_path / f"{NAME}.development", small_os.libraries(), Layout(split=True))
    assert winners(sandbox, shop, cache.path, "-[Cart layout]") == ["UIKitCore"]


# Refusals


@pytest.mark.parametrize(
    "layout, cause",
    [
        (Layout(slide=4), "slide info of version 4"),
        (Layout(slide=6), "slide info of version 6"),
        (Layout(objc_version=3), "Objective-C tables of version 3"),
        (Layout(header_size=IOS_15, objc_version=17), "Objective-C tables of version 17"),
        (Layout(method_flags=RELATIVE | DIRECT_NAMES | 0x10000000), "method list with the flags 0xd000000f"),
    ],
)
def test_unknown_layout_is_refused(sandbox, tmp_path, layout, cause):
    error = refusal(sandbox, write_cache(tmp_path / NAME, small_os.libraries(), layout).path)
    assert NAME in error and cause in error
    assert not (sandbox.folder / "saved").exists()


@pytest.mark.parametrize(
    "offset, data, cause",
    [
        (0, b"dyld_v1arm64_32\0", "is a shared cache for arm64_32"),
        (0x10, struct.pack("<I", 0x118), "from before iOS 14"),
        (0xD8, struct.pack("<I", 99), "for platform 99"),
        (0x1C4, struct.pack("<I", 1), "leads to library"),
    ],
)
def test_header_that_cannot_be_used_is_refused(sandbox, cache, offset, data, cause):
    patch(cache.path, offset, data)
    assert cause in refusal(sandbox, cache.path)


def test_sub_cache_that_is_wrong_is_named(sandbox, cache):
    part = cache.path.with_name(f"{NAME}.03.dylddata")
    assert f"{part} is only one part of a shared cache; give the main file" in refusal(sandbox, part)
    os.truncate(part, part.stat().st_size - 1)
    assert f"{part} is truncated" in refusal(sandbox, cache.path)
    patch(part, 0x58, b"other")
    assert f"{part} belongs to another cache" in refusal(sandbox, cache.path)
    part.unlink()
    assert f"lacks its sub-cache {part.name}" in refusal(sandbox, cache.path)


def test_system_for_another_platform_or_architecture_is_refused(sandbox, tmp_path, shop):
    for layout, words in (Layout(platform="macos"), ("macos", "ios")), (Layout("x86_64"), ("x86_64", "arm64")):
        cache = write_cache(tmp_path / NAME, small_os.libraries(), layout)
        error = sandbox.run("objcctl", "check", shop, "--base", cache.path, status=2).err
        assert all(word in error.replace(str(cache.path), "") for word in words)


def test_watch_app_inside_the_app_gets_the_built_in_system(sandbox, tools, cache):
    app = tools.app("Shop.app", SHOP).parent
    tools.app("Shop.app/Watch/Wrist.app", SHOP, arch="arm64_32")
    assert "Wrist.app is for another OS" in sandbox.run("objcctl", "check", app, "--base", cache.path).err
    sandbox.run("objcctl", "report", app, "--base", cache.path, "-o", tools.path("report.html"))


def test_what_is_no_system_is_refused(sandbox, tmp_path, shop):
    assert "is not a dyld shared cache, a root folder or a saved system" in refusal(sandbox, shop)
    assert "is not the root of an OS" in refusal(sandbox, tmp_path)
    error = sandbox.run("objcctl", "check", shop, "--base", "biultin", status=2).err
    assert "builtin or none" in error and "there is no biultin" in error


# Root folders


@pytest.mark.parametrize("chained", [False, True])
def test_root_folder_answers_as_a_cache_would(sandbox, tools, shop, chained):
    root = small_os.write_root(tools, chained=chained)
    queries = "-[Cart layout]", "-[Cart init]", "-[NSString width]", "-[NSString place]"
    assert winners(sandbox, shop, root, *queries) == ["UIKitCore", "libobjc.A.dylib", "UIKitCore", "not_found"]


def test_ivars_slide_across_a_root_folders_libraries(sandbox, tools):
    app = tools.executable("Shop", "@interface Text : NSMutableString { char _kind; } @end @implementation Text @end")
    rows = sandbox.run("objcctl", "dump", "ivars", "-f", app, "--base", small_os.write_root(tools)).rows
    assert rows == [("Text", "_kind", "17", "1")]  # after isa, NSString's _length and NSMutableString's _dirty


def test_class_list_that_binds_to_its_own_library_is_read(sandbox, tools, shop):
    root = small_os.write_root(tools)
    source = "@interface Patched : NSObject @end @implementation Patched - (void)run {} @end"
    kit = tools.dylib("root" + small_os.UIKIT, source, install_name=small_os.UIKIT, ldflags=["-flat_namespace"])
    assert b"__objc_classlist" in toolchain.run("llvm-objdump-19", "--macho", "--bind", kit)
    assert winners(sandbox, shop, root, "-[Patched run]") == ["UIKit"]


def test_links_in_a_root_are_aliases_and_never_leave_it(sandbox, tools):
    root = small_os.write_root(tools)
    (root / "usr/lib/current").symlink_to("../../../../../usr/lib")
    for number, name in enumerate([small_os.MAPS_ALIAS, "/usr/lib/current/libMaps.1.dylib"]):
        app = tools.executable(f"app{number}/Atlas", links=[tools.dylib("sdk/libMaps.dylib", "", install_name=name)])
        assert winners(sandbox, app, root, "-[NSString place]") == ["libMaps.1.dylib"]


def test_root_with_a_cache_adds_the_libraries_left_on_disk(sandbox, tools):
    root = small_os.write_root(tools)
    write_cache(root / "System/Library/Caches/com.apple.dyld" / NAME, small_os.libraries())
    source = "@interface Extra : UIView @end @implementation Extra - (void)extra {} @end"
    extra = tools.dylib(
        "root/System/Cryptexes/OS/usr/lib/libExtra.dylib", source, install_name="/usr/lib/libExtra.dylib"
    )
    app = tools.executable("app/Shop", links=[extra])
    queries = "-[Extra extra]", "-[Extra _private]"  # only the cache's UIView has the second
    assert winners(sandbox, app, root, *queries) == ["libExtra.dylib", "UIKitCore"]


def test_root_is_read_for_the_apps_architecture(sandbox, tools):
    roots = [small_os.write_root(tools, arch, arch=arch, platform="ios-simulator") for arch in ("arm64", "x86_64")]
    for path in small_os.LIBOBJC, small_os.FOUNDATION:
        tools.fat("both" + path, *(f"{root}{path}" for root in roots))
    app = tools.executable("Shop", arch="x86_64")
    assert winners(sandbox, app, tools.folder / "both", "-[NSString length]") == ["Foundation"]
    assert "has no system for x86_64" in refusal(sandbox, roots[0], "--arch", "x86_64")


def test_root_says_what_it_lacks_and_refuses_what_is_damaged(sandbox, tools):
    root = small_os.write_root(tools)
    (root / small_os.FOUNDATION[1:]).unlink()
    result = sandbox.run("objcctl", "system", root, "-o", sandbox.folder / "saved")
    assert "left out" in result.err and "_OBJC_CLASS_$_NSString" in result.err
    os.truncate(root / small_os.MAPS[1:], 2000)
    assert "libMaps.1.dylib is truncated" in refusal(sandbox, root)


# objcctl system


def test_saved_system_answers_as_its_cache_does(sandbox, tmp_path, shop, cache):
    saved = tmp_path / "saved"
    [report] = sandbox.run("objcctl", "system", cache.path, "-o", saved, "--json").json
    assert report == {
        **{"path": str(saved), "platform": "ios", "os_version": "17.0", "arch": "arm64e"},
        **{"libraries": 7, "classes": 9, "methods": 22, "bytes": saved.stat().st_size},
    }
    queries = "-[Cart layout]", "-[NSString width]", "-[NSString place]"
    assert resolve(sandbox, shop, saved, *queries) == resolve(sandbox, shop, cache.path, *queries)

    # The folder that holds the cache will do, and the same OS gives the same bytes.
    sandbox.run("objcctl", "system", tmp_path, "-o", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_saved_system_can_come_through_a_pipe(sandbox, shop, cache):
    script = '"$0" system "$1" -o - | "$0" resolve -f "$2" --base /dev/stdin "-[Cart layout]"'
    assert "UIKitCore" in sandbox.run("/bin/sh", "-c", script, BIN / "objcctl", cache.path, shop).out


def test_damaged_or_newer_saved_system_is_refused(sandbox, tmp_path, shop, cache):
    saved = tmp_path / "saved"
    sandbox.run("objcctl", "system", cache.path, "-o", saved)
    patch(saved, saved.read_bytes().index(b"layout"), b"L")
    assert "does not match its digest" in refusal(sandbox, saved)
    os.truncate(saved, saved.stat().st_size - 8)
    assert (
        f"{saved}: the saved system is truncated"
        in sandbox.run("objcctl", "check", shop, "--base", saved, status=2).err
    )
    patch(saved, 8, struct.pack("<I", 2))
    assert "of format 2" in sandbox.run("objcctl", "check", shop, "--base", saved, status=2).err


def test_saving_replaces_no_other_kind_of_file(sandbox, tmp_path):
    cache = write_cache(tmp_path / NAME, [Library(small_os.LIBOBJC)])
    before = cache.path.read_bytes()
    assert "is not a saved system" in sandbox.run("objcctl", "system", cache.path, "-o", cache.path, status=2).err
    assert cache.path.read_bytes() == before


def test_scanner_counts_the_libraries_for_progress(sandbox, cache):
    lines = sandbox.run("objcd-scan", "--system", "--progress", cache.path).err.split("\n")
    assert lines == [*(f"\rlibrary {number} of 7" for number in range(1, 8)), "\rindexing", ""]
