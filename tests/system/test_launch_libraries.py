"""Libraries are found as dyld finds them, and missing-library names the real cause."""

import shutil

import pytest
import rewrite
from harness.objc import category, cls, declare
from launching import CART, PAD, check, images, only, summary

KIT = "@rpath/Kit.framework/Kit"
EMBEDDED_KIT = "Shop.app/Frameworks/Kit.framework"
SWIFT_FIRST = ["/usr/lib/swift", "@executable_path/Frameworks"]


def shop_with_kit(tools, **options):
    """Shop.app, linked against a sound Kit that lies outside it."""
    return tools.app("Shop.app", links=[tools.framework("built/Kit.framework", CART)], **options)


def test_a_simulator_build_is_named_and_nothing_behind_it_is_reported(tools, sandbox):
    app = shop_with_kit(tools).parent
    core = tools.framework("Shop.app/Frameworks/Core.framework", "", platform="ios-simulator")
    tools.framework(EMBEDDED_KIT, CART, platform="ios-simulator", links=[core])
    text = only(check(sandbox, app), "missing-library")
    assert "Frameworks/Kit.framework/Kit is built for the iOS simulator and not for iOS devices" in text


def test_the_search_goes_on_past_another_platform_and_architecture(tools, sandbox):
    tools.dylib("simulator/libKit.dylib", CART, platform="ios-simulator")
    tools.dylib("intel/libKit.dylib", CART, arch="x86_64")
    kit = tools.dylib("device/libKit.dylib", CART)
    tool = tools.executable("tool", links=[kit], rpaths=[f"@loader_path/{p}" for p in ("simulator", "intel", "device")])
    assert images(sandbox, tool)["libKit.dylib"]["key"] == str(kit)


@pytest.mark.parametrize(
    "process, library, second, loads",
    [
        ("maccatalyst", "macos", None, True),
        ("macos", "maccatalyst", None, False),
        ("macos", "maccatalyst", "macos", True),
    ],
)
def test_catalyst_takes_macos_libraries_but_not_the_reverse(tools, sandbox, process, library, second, loads):
    kit = tools.dylib("libKit.dylib", CART, ldflags=PAD)
    tool = rewrite.set_build_version(tools.executable("tool", links=[kit], rpaths=["@loader_path"]), process)
    rewrite.set_build_version(kit, library)
    if second:
        rewrite.add_platform(kit, second)
    assert (check(sandbox, tool) == []) == loads


def test_a_library_of_another_architecture_or_kind_is_named(tools, sandbox):
    app = shop_with_kit(tools).parent
    kit = tools.framework(EMBEDDED_KIT, CART, arch="x86_64")
    assert "has no arm64 code, only x86_64" in only(check(sandbox, app), "missing-library")
    tools.archive(kit, tools.object("Cart.o", CART))
    assert "Kit is a static library" in only(check(sandbox, app), "missing-library")
    tools.bundle(kit, CART)
    assert "Kit is a plug-in" in only(check(sandbox, app), "missing-library")


def test_an_arm64e_executable_takes_only_arm64e(tools, sandbox):
    app = rewrite.mark_arm64e(shop_with_kit(tools)).parent
    kit = tools.framework(EMBEDDED_KIT, CART)
    assert "has no arm64e code" in only(check(sandbox, app), "missing-library")
    tools.fat(kit, rewrite.mark_arm64e(shutil.copy(kit, tools.path("e"))), shutil.copy(kit, tools.path("plain")))
    assert check(sandbox, app) == []


def test_an_extension_is_told_which_run_path_it_lacks(tools, sandbox):
    kit = tools.framework(EMBEDDED_KIT, CART)
    app = tools.app("Shop.app").parent
    tools.app("Shop.app/PlugIns/Push.appex", links=[kit])
    text = only(check(sandbox, app), "missing-library")
    assert "Push lacks the run path @executable_path/../../Frameworks" in text
    tools.app("Shop.app/PlugIns/Push.appex", links=[kit], rpaths=["@executable_path/../../Frameworks"])
    assert check(sandbox, app) == []


def test_an_absolute_install_name_is_the_cause(tools, sandbox):
    kit = tools.framework(EMBEDDED_KIT, CART, install_name="/Library/Frameworks/Kit.framework/Kit")
    text = only(check(sandbox, tools.app("Shop.app", links=[kit]).parent), "missing-library")
    assert "install name is absolute" in text and "begins with @rpath" in text


def test_a_file_name_alone_is_no_match_unless_the_file_was_given(tools, sandbox, objcctl):
    old = tools.framework("built/Kit.framework", CART, install_name="/Users/ci/Kit.framework/Kit")
    ads = tools.framework("Shop.app/Frameworks/Ads.framework", declare("Cart") + category("Cart", "Ads"), links=[old])
    kit = tools.framework(EMBEDDED_KIT, CART)
    app = tools.app("Shop.app", links=[kit, ads]).parent
    shutil.rmtree(old.parent)
    text = only(check(sandbox, app), "missing-library")
    assert f"install_name_tool -change /Users/ci/Kit.framework/Kit {KIT}" in text
    assert "/Users/ci/Kit.framework/Kit" in objcctl("register", app).err
    assert check(sandbox, app, kit) == []


@pytest.mark.parametrize("finder_first", [True, False])
def test_an_install_name_counts_only_once_its_library_is_loaded(tools, sandbox, finder_first):
    inner = tools.dylib("Shop.app/Frameworks/Finder.framework/inner/libC.dylib", "")
    finder = tools.framework("Shop.app/Frameworks/Finder.framework", "", links=[inner], rpaths=["@loader_path/inner"])
    other = tools.framework("Shop.app/Frameworks/Other.framework", "", links=[inner])
    app = tools.app("Shop.app", links=[finder, other] if finder_first else [other, finder]).parent
    expected = [] if finder_first else [("missing-library", "error", "@rpath/libC.dylib")]
    assert summary(check(sandbox, app)) == expected


def test_a_stored_world_and_a_pack_keep_what_the_search_found(tools, sandbox, daemon, objcctl):
    app = shop_with_kit(tools).parent
    tools.framework(EMBEDDED_KIT, CART, platform="ios-simulator")
    expected = only(check(sandbox, app), "missing-library")
    objcctl("register", app)
    objcctl("pack", app, "-o", tools.path("Shop.pack"))
    shutil.rmtree(app)
    daemon.restart()
    assert only(daemon.call("check", "default"), "missing-library") == expected
    assert only(check(sandbox, tools.path("Shop.pack")), "missing-library") == expected


def test_case_is_ignored_on_a_mac_in_folders_too_and_is_the_cause_on_a_device(tools, sandbox):
    executable = shop_with_kit(tools)
    kit = tools.framework("Shop.app/frameworks/KIT.framework", CART, install_name=KIT)
    assert "differs in case" in only(check(sandbox, executable.parent), "missing-library")
    for image in executable, kit:
        rewrite.set_build_version(image, "macos")
    assert check(sandbox, executable.parent) == []


@pytest.mark.parametrize(
    "variable, winner", [("DYLD_LIBRARY_PATH", "environment"), ("DYLD_FALLBACK_LIBRARY_PATH", "run_path")]
)
def test_the_executables_environment_comes_before_or_after_the_run_paths(tools, sandbox, variable, winner):
    kits = {folder: tools.dylib(f"{folder}/libKit.dylib", CART) for folder in ("environment", "run_path")}
    setting = ["-dyld_env", f"{variable}=/nowhere:@executable_path/environment"]
    tool = tools.executable("tool", links=[kits["run_path"]], rpaths=["@loader_path/run_path"], ldflags=setting)
    assert images(sandbox, tool)["libKit.dylib"]["key"] == str(kits[winner])
    kits["run_path"].unlink()
    assert images(sandbox, tool)["libKit.dylib"]["key"] == str(kits["environment"])


def test_the_framework_path_finds_a_framework_with_an_absolute_name(tools, sandbox):
    kit = tools.framework(EMBEDDED_KIT, CART, install_name="/Library/Frameworks/Kit.framework/Kit")
    setting = ["-dyld_env", "DYLD_FRAMEWORK_PATH=@executable_path/Frameworks"]
    assert check(sandbox, tools.app("Shop.app", links=[kit], ldflags=setting).parent) == []


def test_an_inserted_library_is_read_last_runs_first_and_must_be_there(tools, sandbox):
    def hook(name):
        return declare("Cart") + category("Cart", name, "-total +load")

    kit = tools.dylib("libKit.dylib", CART)
    inserted = tools.dylib("libHook.dylib", hook("Hook"), links=[kit])
    setting = ["-dyld_env", "DYLD_INSERT_LIBRARIES=@executable_path/libHook.dylib"]
    tool = tools.executable("tool", hook("Tool"), links=[kit], rpaths=["@loader_path"], ldflags=setting)
    assert "libHook" in sandbox.run("objcctl", "resolve", "-f", tool, "-[Cart total]").lines[0]
    order = sandbox.run("objcctl", "loads", "-f", tool).out
    assert order.index("(Hook)") < order.index("(Tool)")
    inserted.unlink()
    assert ("missing-library", "error", "@executable_path/libHook.dylib") in summary(check(sandbox, tool))


@pytest.mark.parametrize(
    "name, run_path, sdk, found",
    [
        ("libc++.1.dylib", "/usr/lib/", "14.0", True),
        ("libc++.1.dylib", "/usr/lib/swift", "14.0", False),
        ("libc++.1.dylib", "/nowhere", "13.3", True),
        ("libKit.dylib", "/nowhere", "13.3", False),
        ("libKit.dylib", "/usr/lib", "14.0", False),
        ("libKit.dylib", "/System/Library/Private", "14.0", True),
        ("libKit.dylib", "/Library/Apple/usr/lib", "14.0", True),
        ("libKit.dylib", "/Library/AppleSauce", "14.0", False),
    ],
)
def test_the_system_excuses_only_what_it_may_have(tools, sandbox, name, run_path, sdk, found):
    library = tools.dylib(f"elsewhere/{name}", "", platform="macos")
    tool = tools.executable("tool", links=[library], rpaths=[run_path], platform="macos")
    assert (check(sandbox, rewrite.set_build_version(tool, sdk=sdk)) == []) == found


@pytest.mark.parametrize(
    "name, minimum, run_paths, cause",
    [
        ("libswiftCore", "12.2", SWIFT_FIRST, None),
        ("libswiftCore", "12.1", SWIFT_FIRST, "only from iOS 12.2 while the minimum OS is 12.1"),
        ("libswift_Concurrency", "15.0", SWIFT_FIRST, None),
        ("libswift_Concurrency", "14.0", SWIFT_FIRST, "only from iOS 15.0"),
        ("libswiftCore", "15.0", SWIFT_FIRST[1:], "no run path leads to the system's copy"),
        ("libswiftlint", "15.0", SWIFT_FIRST, "is not there"),
    ],
)
def test_swifts_runtime_is_the_systems_by_the_run_paths_and_minimum_os(tools, sandbox, name, minimum, run_paths, cause):
    executable = tools.app("Shop.app", links=[tools.dylib(f"toolchain/{name}.dylib", "")], rpaths=run_paths)
    rows = check(sandbox, rewrite.set_build_version(executable, minimum=minimum).parent)
    assert cause in only(rows, "missing-library") if cause else rows == []


@pytest.mark.parametrize("minimum, loaded", [("13.0", True), ("15.0", False)])
def test_an_embedded_swift_library_loads_only_where_the_system_lacks_it(tools, sandbox, minimum, loaded):
    library = tools.dylib("Shop.app/Frameworks/libswift_Concurrency.dylib", "")
    app = rewrite.set_build_version(tools.app("Shop.app", links=[library], rpaths=SWIFT_FIRST), minimum=minimum).parent
    rewrite.set_build_version(library, minimum="13.0")
    assert images(sandbox, app)[library.name]["linked"] == loaded
    rows = check(sandbox, app)
    assert rows == [] if loaded else "takes the system's copy" in only(rows, "never-loaded", "note")


def test_a_delay_init_library_is_bound_but_does_not_run(tools, sandbox, objcctl):
    inner = tools.dylib("Shop.app/Frameworks/libInner.dylib", cls("Inner", "+load") + "void work(void) {}")
    source = cls("Late", "+load") + "void work(void); void late(void) { work(); }"
    late = tools.dylib("Shop.app/Frameworks/libLate.dylib", source, links=[inner])
    executable = tools.app("Shop.app", links=[late], ldflags=PAD)
    app = rewrite.set_link_flags(executable, "@rpath/libLate.dylib", rewrite.LINK_DELAY_INIT).parent
    assert check(sandbox, app) == []
    assert [name for name, row in images(sandbox, app).items() if row["delayed"]] == [late.name, inner.name]

    assert "libLate" not in objcctl("register", app).err and "+[" not in objcctl("loads").out
    objcctl("register", late)
    assert "+[Late load]" in objcctl("loads").out

    tools.dylib(inner, "")
    assert "(work)" in only(check(sandbox, app), "missing-symbol")
    inner.unlink()
    assert "libInner" in only(check(sandbox, app), "missing-library")


@pytest.mark.parametrize("sdk, found", [("12.3", True), ("13.0", False)])
def test_an_old_mac_framework_may_count_from_its_top_folder(tools, sandbox, sdk, found):
    def framework(name, folder, **options):
        path = f"{name}.framework/Versions/A/{name}"
        return tools.dylib(f"lib/{path}", "", install_name=f"{folder}/{path}", platform="macos", **options)

    kit = framework("Kit", "@rpath", links=[framework("Core", "@loader_path/..")])
    tool = tools.executable("tool", links=[kit], rpaths=["@loader_path/lib"], platform="macos")
    rewrite.set_build_version(kit, sdk=sdk)
    assert (check(sandbox, tool) == []) == found


def test_a_lazy_link_is_skipped(tools, sandbox):
    tool = tools.executable("tool", ldflags=PAD)
    assert check(sandbox, rewrite.add_text_command(tool, rewrite.LC_LAZY_LOAD_DYLIB, "@rpath/libGone.dylib")) == []


def test_a_reexport_is_never_weak(tools, sandbox):
    kit = tools.framework(EMBEDDED_KIT, CART, links=[tools.dylib("elsewhere/libGone.dylib", "")], ldflags=PAD)
    app = tools.app("Shop.app", links=[kit]).parent
    rewrite.set_link_flags(kit, "@rpath/libGone.dylib", rewrite.LINK_WEAK | rewrite.LINK_REEXPORT)
    assert "is re-exported by Kit" in only(check(sandbox, app), "missing-library")


def test_an_unused_library_is_told_why(tools, sandbox):
    app = tools.app("Shop.app", weak=[tools.framework("built/Kit.framework", CART)]).parent
    tools.dylib("Shop.app/__preview.dylib", "")
    kit = tools.framework(EMBEDDED_KIT, CART, platform="ios-simulator")
    assert "is linked weakly but" in only(check(sandbox, app), "never-loaded", "note")
    tools.app("Shop.app")
    tools.archive(kit, tools.object("Cart.o", CART))
    assert "is a static library" in only(check(sandbox, app), "never-loaded", "note")


def test_a_later_batchs_own_copy_of_swift_is_not_what_the_launch_linked(tools, daemon, objcctl):
    swift = tools.dylib("plug/libswift_Concurrency.dylib", CART)
    objcctl("register", tools.app("Shop.app", "", weak=[swift], rpaths=["/usr/lib/swift"]).parent)
    host = tools.path("Shop.app/Shop")
    objcctl("register", tools.bundle("plug/Tests", "", links=[swift], rpaths=["@loader_path"], loader=host))
    for _ in "live", "replayed":
        links = {row["image"]: row["libraries"][0]["image"] for row in objcctl("images", "--json").json}
        assert (links["Shop"], links["Tests"]) == (None, "libswift_Concurrency.dylib")
        daemon.restart()
