"""missing-symbol, newer-os for what an app embeds, the load commands that dyld refuses, and expected duplicates."""

import pytest
import rewrite
from harness import ROOT
from harness.objc import category, cls, declare
from launching import CART, PAD, check, images, only, summary

OPEN_CART = "@interface Cart : NSObject { @public int count; } @end\n"
SWIFT_GETTER = "_$s3Kit6WidgetC7qualitySivg"
OLD_KIT = f"""{OPEN_CART} @implementation Cart @end
    int kit_limit; _Thread_local int kit_depth; void kit_open(void) {{}} void kit_close(void) {{}}
    int quality(void) __asm__("{SWIFT_GETTER}"); int quality(void) {{ return 1; }}"""
NEW_KIT = "void kit_open(void) {} _Thread_local int kit_depth;"
USER = f"""{OPEN_CART} extern int kit_limit; extern _Thread_local int kit_depth; void kit_open(void), kit_close(void);
    int quality(void) __asm__("{SWIFT_GETTER}");
    int use(void) {{ kit_open(); kit_close();
        return ((Cart *)[Cart alloc])->count + kit_limit + kit_depth + quality(); }}"""
GONE = [SWIFT_GETTER, "_OBJC_CLASS_$_Cart", "_OBJC_IVAR_$_Cart.count", "_kit_close", "_kit_limit"]
CALLER = "void kit_close(void); void use(void) { kit_close(); }"
CLOSE = "void kit_close(void) {}"
ANY_SYMBOL = ["-undefined", "dynamic_lookup"]


@pytest.mark.parametrize("chained", [False, True])
def test_every_kind_of_import_is_judged_in_one_finding(tools, sandbox, chained):
    user = tools.dylib("User", USER, links=[tools.dylib("Kit", OLD_KIT, ldflags=ANY_SYMBOL)], chained=chained)
    assert check(sandbox, user) == []
    tools.dylib("Kit", NEW_KIT, ldflags=ANY_SYMBOL, chained=chained)
    rows = check(sandbox, user)
    text = only(rows, "missing-symbol")
    assert "User imports 5 symbols that Kit does not export (Kit.Widget.quality, class Cart, ivar Cart.count" in text
    assert (rows[0]["symbols"], rows[0]["library"], rows[0]["files"]) == (GONE, "@rpath/Kit", ["User"])


@pytest.mark.parametrize("chained, result", [(False, "the first call would crash"), (True, "stop the launch")])
def test_a_lazy_import_fails_at_its_first_call(tools, sandbox, chained, result):
    user = tools.dylib("User", CALLER, links=[tools.dylib("Kit", CLOSE)], chained=chained)
    tools.dylib("Kit", "void kit_close_all(void) {} void kit_cl(void) {}")
    assert result in only(check(sandbox, user), "missing-symbol")


def test_weak_and_flat_imports_and_absent_libraries_are_not_judged(tools, sandbox):
    kit = tools.dylib("Kit", CLOSE)
    weak = tools.dylib("Weak", "__attribute__((weak_import)) " + CALLER, links=[kit])
    flat = tools.dylib("Flat", CALLER, ldflags=ANY_SYMBOL)
    strong = tools.dylib("Strong", CALLER, links=[kit])
    tools.dylib("Kit", "")
    assert check(sandbox, weak, flat) == []
    kit.unlink()
    assert summary(check(sandbox, strong)) == [("missing-library", "note", "@rpath/Kit")]


def test_reexports_and_forwards_are_followed(tools, sandbox):
    user = tools.dylib("User", CALLER, links=[tools.dylib("Kit", CLOSE)])
    core = tools.dylib("Core", CLOSE + "void core_close(void) {}", install_name="@loader_path/Core")
    tools.dylib("Kit", "", reexport=[tools.dylib("Middle", "", reexport=[core])])
    assert check(sandbox, user) == []
    tools.dylib("Core", "void core_close(void) {}")
    assert "(kit_close)" in only(check(sandbox, user), "missing-symbol")

    rewrite.forward_export(tools.dylib("Kit", "", links=[core]), "_kit_close", 1, "_core_close")
    assert check(sandbox, user) == []
    tools.dylib("Core", "")
    assert "(kit_close)" in only(check(sandbox, user), "missing-symbol")


def test_a_library_that_reexports_the_systems_may_have_anything(tools, sandbox):
    user = tools.dylib("User", CALLER, links=[tools.dylib("Kit", CLOSE)])
    tools.dylib("Kit", "", reexport=[tools.dylib("sdk/libz.dylib", "", install_name="/usr/lib/libz.1.dylib")])
    assert check(sandbox, user) == []


def test_a_file_without_a_trie_exports_its_symbol_table(tools, sandbox):
    user = tools.dylib("User", CALLER, links=[tools.dylib("Kit", CLOSE)])
    for source, expected in ("int a, z;" + CLOSE, []), ("int a, z;", [("missing-symbol", "error", "Kit")]):
        rewrite.remove_command(tools.dylib("Kit", source), rewrite.LC_DYLD_INFO_ONLY)
        assert summary(check(sandbox, user)) == expected


def test_a_plug_in_imports_from_its_host(tools, sandbox):
    host = tools.app("Shop.app", CLOSE)
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", CALLER, loader=host)
    assert check(sandbox, host.parent) == []
    tools.app("Shop.app")
    assert "Tests imports a symbol that Shop does not export" in only(check(sandbox, host.parent), "missing-symbol")


def test_a_baseline_that_called_it_fatal_load_still_accepts_it(tools, sandbox):
    user = tools.dylib("User", declare("Cart") + cls("Gift", superclass="Cart"), links=[tools.dylib("Kit", CART)])
    tools.dylib("Kit", "")
    tools.path("baseline").write_text("objcd-baseline 1\nfatal-load\tCart\tUser\n")
    sandbox.run("objcctl", "check", user, status=1)
    sandbox.run("objcctl", "check", user, "--baseline", tools.path("baseline"))


def test_a_pack_of_format_1_says_what_was_not_checked(tools, sandbox):
    pack = tools.path("Shop.pack")
    pack.write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    assert "without symbols and OS versions" in sandbox.run("objcctl", "check", pack, status=None).err


def test_a_library_for_a_newer_os_is_a_note(tools, sandbox):
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", CART)
    app = tools.app("Shop.app", links=[kit]).parent
    assert check(sandbox, app) == []
    rewrite.set_build_version(kit, minimum="16.4")
    assert "Kit is built for iOS 16.4 but Shop runs on 15.0" in only(check(sandbox, app), "newer-os", "note")
    assert [images(sandbox, app)["Kit"][field] for field in ("minimum_os", "sdk")] == ["16.4", "15.0"]
    assert check(sandbox, kit) == []


@pytest.mark.parametrize(
    "name, since",
    [("libswift_Concurrency", "15.0"), ("libswift_StringProcessing", "16.0"), ("libswiftObservation", "17.0")],
)
def test_swifts_library_by_its_system_path_needs_the_os_that_has_it(tools, sandbox, name, since):
    library = tools.dylib("sdk/Swift", "", install_name=f"/usr/lib/swift/{name}.dylib")
    strong, weak = tools.executable("strong", links=[library]), tools.executable("weak", weak=[library])
    assert check(sandbox, rewrite.set_build_version(strong, minimum=since)) == []
    assert check(sandbox, rewrite.set_build_version(weak, minimum="14.0")) == []
    text = only(check(sandbox, rewrite.set_build_version(strong, minimum="14.0")), "newer-os")
    assert f"iOS {since}" in text and "14.0" in text


def clear_segment_field(name, field):
    def edit(path):
        with rewrite.Image(path) as image:
            segments = image.commands(rewrite.LC_SEGMENT_64)
            image.put("I", next(at for at in segments if image.data.startswith(name + b"\0", at + 8)) + field, 0)

    return edit


def require_unknown_command(path):
    with rewrite.Image(path) as image:
        image.add_command("II", 0x80000077, 8)


REFUSED_COMMANDS = [
    ("has the run path /lib", "18.0", "26.0", lambda kit: rewrite.add_text_command(kit, rewrite.LC_RPATH, "/lib")),
    (
        "links /usr/lib/libobjc.A.dylib twice",
        "18.0",
        "26.0",
        lambda kit: rewrite.add_text_command(kit, rewrite.LC_LOAD_DYLIB, "/usr/lib/libobjc.A.dylib"),
    ),
    ("has no LC_UUID", "14.0", "15.0", lambda kit: rewrite.remove_command(kit, rewrite.LC_UUID)),
    ("segment __TEXT permissions", "12.0", "13.0", clear_segment_field(b"__TEXT", 60)),
    ("__DATA_CONST as read-only", "18.0", "26.0", clear_segment_field(b"__DATA_CONST", 68)),
    ("unknown load command 0x80000077", "27.0", "15.0", require_unknown_command),
]


@pytest.mark.parametrize("cause, excused_sdk, held_sdk, edit", REFUSED_COMMANDS, ids=lambda value: str(value)[:24])
def test_dyld_refuses_load_commands_by_the_files_sdk(tools, sandbox, cause, excused_sdk, held_sdk, edit):
    kit = tools.dylib("Kit", CART, rpaths=["/lib"], ldflags=PAD)
    assert check(sandbox, rewrite.set_build_version(kit, sdk="26.0")) == []
    edit(kit)
    assert check(sandbox, rewrite.set_build_version(kit, sdk=excused_sdk)) == []
    assert cause in only(check(sandbox, rewrite.set_build_version(kit, sdk=held_sdk)), "fatal-load")


@pytest.mark.parametrize("swift_flags, rules", [(0, ["fatal-load"]), (1, [])])
def test_a_back_deployed_swift_class_takes_no_load_category(tools, sandbox, swift_flags, rules):
    kit = rewrite.tag_classes(tools.dylib("Kit", CART), 1, swift_flags)
    user = tools.dylib("User", declare("Cart") + category("Cart", "Hook", "+load"), links=[kit])
    assert [row["rule"] for row in check(sandbox, user)] == rules


def test_only_the_duplicates_that_the_executable_expects_are_excused(tools, sandbox):
    expected = """static struct { int version, flags; char name[64]; } cart = {0, 0, "Cart"};
        __attribute__((used, section("__DATA,__objc_dupclass"))) static void *entry = &cart;"""
    kit = tools.dylib("Kit", CART + cls("Till"))
    tool = tools.executable("tool", CART + cls("Till") + expected, links=[kit], rpaths=["@loader_path"])
    assert summary(check(sandbox, tool)) == [("duplicate-class", "error", "Till")]


@pytest.mark.parametrize("minimum, rules", [("15.0", []), ("14.0", ["missing-library", "newer-os"])])
def test_a_plug_in_for_a_newer_os_than_its_host_is_held_to_its_own(tools, sandbox, minimum, rules):
    by_path = tools.dylib("sdk/Concurrency", "", install_name="/usr/lib/swift/libswift_Concurrency.dylib")
    by_run_path = tools.dylib("sdk/libswift_Concurrency.dylib", "")
    bundle = "Runner.app/PlugIns/Tests.xctest"
    kit = tools.framework(f"{bundle}/Frameworks/Kit.framework", CART, links=[by_run_path])
    tests = tools.bundle(f"{bundle}/Tests", "", links=[kit, by_path], rpaths=["@loader_path/Frameworks"])
    runner = tools.app("Runner.app", rpaths=["/usr/lib/swift"])
    for image, version in (runner, "13.0"), (tests, minimum), (kit, "14.0"):
        rewrite.set_build_version(image, minimum=version)
    rows = check(sandbox, runner.parent)
    assert sorted(row["rule"] for row in rows) == rules
    assert all("14.0" in row["message"] for row in rows)
