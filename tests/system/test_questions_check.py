"""objcctl check: each rule, what must not be a finding, baselines and SARIF."""

import json
import shutil

import pytest

CART = "@interface Cart : NSObject @end\n"
KIT = CART + "@implementation Cart + (void)load {} - (int)total { return 1; } @end\n"
LOGGER = "@interface Logger : NSObject @end @implementation Logger - (void)flush {} @end\n"


def category(cls, name, *selectors):
    methods = "".join(f'- (char *){selector} {{ return "{name}"; }} ' for selector in selectors)
    return f"@implementation {cls} ({name}) {methods}@end\n"


def build_shop(tools, folder="Shop.app", extra=""):
    kit = tools.framework(f"{folder}/Frameworks/Kit.framework", KIT + LOGGER + category("NSString", "Kit", "md5"))
    ads = tools.framework(f"{folder}/Frameworks/Ads.framework", extra + category("NSString", "Ads", "md5"))
    tools.framework(f"{folder}/Frameworks/Spare.framework", category("NSString", "Spare", "md5"))
    return tools.app(folder, CART + LOGGER + category("Cart", "Debug", "total"), links=[kit, ads]).parent


@pytest.fixture(scope="module")
def shop(module_tools):
    return build_shop(module_tools)


def findings(objcctl, *arguments, status):
    return [
        (row["rule"], row["level"], row["subject"])
        for row in objcctl("--json", "check", *arguments, status=status).json
    ]


def test_each_finding_names_the_images_the_winner_the_reason_and_the_fix(shop, objcctl):
    assert objcctl("check", shop, status=1).lines == [
        "Shop: error: class Logger is defined in Kit and Shop; the one in Kit wins: the first class read keeps the "
        "name, and the executable Shop is read last. Fix: link the code into one image only, or rename one of the "
        "classes [duplicate-class]",
        "Kit: warning: -[NSString md5] is defined by NSString(Kit) in Kit and NSString(Ads) in Ads; NSString(Kit) in "
        "Kit wins: the last category read wins, and Kit is read after Ads, because it is linked before it. Fix: give "
        "each selector a prefix, or remove one of the methods [category-conflict]",
        "Shop: warning: Cart(Debug) in Shop hides the class's own -[Cart total] in Kit; the category wins: a category "
        "is searched before the class's own methods. Fix: rename the category's method, or override it in a subclass "
        "[category-override]",
        "Spare: note: Spare is embedded but nothing links it, so only dlopen or NSBundle can load its code. Fix: link "
        "it, or stop embedding it [never-loaded]",
    ]


def test_check_stores_nothing(shop, daemon, objcctl):
    objcctl("check", shop, status=1)
    assert [(world["world"], world["images"]) for world in daemon.call("worlds")] == [("default", 0)]


def test_the_socket_gives_the_same_findings(shop, daemon, objcctl):
    objcctl("register", shop)
    rows = daemon.call("check", "default")
    assert {(row["rule"], row["level"], row["subject"]) for row in rows} == set(findings(objcctl, shop, status=1))


def test_loads_subclasses_and_the_other_side_are_no_findings(tools, objcctl):
    kit = tools.dylib("Kit", KIT)
    source = CART + "@interface Big : Cart @end @implementation Big - (int)total { return 2; } @end"
    source += " @implementation Cart (A) + (void)load {} + (int)total { return 3; } @end"
    source += " @implementation Cart (B) + (void)load {} @end"
    source += " __attribute__((objc_root_class)) @interface Root @end @implementation Root @end"
    other = tools.dylib(
        "Other", source, "@interface Root @end @implementation Root (A) + (void)initialize {} @end", links=[kit]
    )
    assert findings(objcctl, other, status=0) == []


def test_three_copies_of_a_class_are_one_finding(tools, objcctl):
    (row,) = objcctl("--json", "check", *(tools.dylib(name, LOGGER) for name in "ABC"), status=1).json
    assert (row["files"], row["winner"]) == (["A", "B", "C"], "the one in C")


def test_an_extension_is_a_process_of_its_own(tools, objcctl):
    both = category("NSString", "A", "md5") + category("NSString", "B", "md5")
    shared = tools.framework("Shop.app/Frameworks/Shared.framework", both)
    only = tools.framework("Shop.app/Frameworks/Only.framework", KIT)
    rpaths = ["@executable_path/../../Frameworks"]
    tools.app("Shop.app/PlugIns/Widget.appex", LOGGER + KIT, links=[shared, only], rpaths=rpaths)
    app = tools.app("Shop.app", LOGGER, links=[shared]).parent
    rows = objcctl("--json", "check", app, status=1).json
    assert [(row["subject"], row["processes"]) for row in rows] == [
        ("Cart", ["Widget.appex"]),
        ("-[NSString md5]", ["Shop.app", "Widget.appex"]),
    ]
    assert objcctl("check", app, status=1).lines[0].endswith("(in Widget.appex) [duplicate-class]")


@pytest.mark.parametrize("stripped", [False, True])
def test_a_conflict_is_found_inside_a_merged_list(tools, objcctl, stripped):
    sources = [KIT, *(CART + category("Cart", name, "total") + category("NSString", name, "md5") for name in "AB")]
    merged = tools.dylib("Merged", *sources, ldflags=["-objc_category_merging", *["-x"] * stripped])
    assert [rule for rule, _, _ in findings(objcctl, merged, status=1)] == [
        "category-conflict",
        "category-conflict",
        # Without symbols, the last entry may be one more category's.
        *["category-override"] * (not stripped),
    ]


def test_a_missing_library_is_an_error_only_where_nothing_else_can_supply_it(tools, objcctl):
    gone = tools.dylib("elsewhere/libGone.dylib", KIT)
    weak = tools.dylib("elsewhere/libWeak.dylib", "")
    app = tools.app("Shop.app", "", links=[gone], weak=[weak]).parent
    assert findings(objcctl, app, status=1) == [("missing-library", "error", "@rpath/libGone.dylib")]
    assert findings(objcctl, "--no-deps", app, status=0) == []
    alone = tools.dylib("alone/Kit", "", links=[gone])
    assert findings(objcctl, alone, status=0) == [("missing-library", "note", "@rpath/libGone.dylib")]


def test_a_test_bundle_has_its_hosts_run_paths_and_xcodes_frameworks(tools, objcctl):
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", KIT)
    xctest = tools.framework("Xcode/XCTest.framework", "")
    app = tools.app("Shop.app", "")
    tools.info_plist("Shop.app/PlugIns/Tests.xctest", CFBundleExecutable="Tests")
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", LOGGER, loader=app, links=[kit, xctest])
    assert findings(objcctl, app.parent, status=0) == [("missing-library", "note", "@rpath/XCTest.framework/XCTest")]


def test_what_aborts_the_launch_is_one_finding_among_others(tools, objcctl):
    cycle = "@interface {1} : NSObject @end @interface {0} : {1} @end @implementation {0} @end"
    flags = ["-undefined", "dynamic_lookup"]
    a = tools.dylib("A", cycle.format("Hen", "Egg") + LOGGER, ldflags=flags)
    b = tools.dylib("B", cycle.format("Egg", "Hen") + LOGGER, ldflags=flags)
    assert [rule for rule, _, _ in findings(objcctl, a, b, status=1)] == ["duplicate-class", "fatal-load"]


def test_a_class_that_its_library_no_longer_exports_aborts_the_launch(tools, objcctl):
    def check(source, status, **options):
        return findings(objcctl, user, tools.dylib("Kit", source, **options), status=status)

    source = CART + "@interface Sub : Cart @end @implementation Sub @end\n" + category("Cart", "Debug", "dump")
    user = tools.dylib("User", source, links=[tools.dylib("Kit", KIT)])
    weak_user = tools.dylib("WeakUser", source, weak=[tools.path("Kit")])
    assert check(KIT, 0) == []
    assert check(KIT, 1, cflags=["-fvisibility=hidden"]) == [("missing-symbol", "error", "Kit")]
    assert check(LOGGER, 1) == [("missing-symbol", "error", "Kit")]
    assert "that Kit does not export (class Cart)" in objcctl("check", user, tools.path("Kit"), status=1).out
    assert findings(objcctl, weak_user, tools.path("Kit"), status=0) == []
    assert "2 images" in objcctl("register", user, tools.path("Kit")).out

    moved_to = tools.dylib("elsewhere/Core", KIT)
    assert check("", 0, reexport=[moved_to]) == [("missing-library", "note", "@rpath/Core")]
    assert findings(objcctl, user, tools.path("Kit"), moved_to, status=0) == []


def test_only_a_member_with_nothing_but_categories_needs_the_flag(tools, objcctl):
    members = [
        tools.object("Alone.o", category("NSString", "Alone", "md5") + 'char bitcode __asm__("_llvm.cmdline") = 1;'),
        tools.object("Mixed.o", LOGGER + category("NSString", "Mixed", "sha1")),
    ]
    archive = tools.archive("libKit.a", *members)
    assert findings(objcctl, archive, status=0) == [("needs-objc-flag", "note", "libKit.a(Alone.o)")]


FORMAT_1 = """objcd-baseline 1
# What objcctl check accepts: a rule, a subject and files, between tabs.
category-conflict\t-[NSString md5]\tAds\tKit
category-override\t-[Cart total]\tKit\tShop
duplicate-class\tLogger\tKit\tShop
never-loaded\tSpare\tSpare
"""


def test_a_baseline_is_written_in_format_1(shop, objcctl, tmp_path):
    objcctl("check", "--write-baseline", tmp_path / "baseline", shop)
    assert (tmp_path / "baseline").read_text() == FORMAT_1


@pytest.mark.parametrize(
    "text",
    [FORMAT_1, "\ufeff" + FORMAT_1, FORMAT_1.replace("\n", " \r\n\r\n"), FORMAT_1.replace("\t", " \t\t").rstrip()],
    ids=["clean", "bom", "crlf", "aligned"],
)
def test_a_format_1_baseline_accepts_its_findings(shop, objcctl, tmp_path, text):
    (tmp_path / "baseline").write_bytes(text.encode())
    result = objcctl("check", "--baseline", tmp_path / "baseline", shop)
    assert result.out == "" and "accepts 4 more" in result.err and "no finding now" not in result.err


def test_a_baseline_survives_a_rebuild_elsewhere_and_lets_only_new_findings_through(tools, objcctl, tmp_path):
    (tmp_path / "baseline").write_text(FORMAT_1)
    padding = category("NSString", "Padding", "one", "two")
    moved = build_shop(tools, "other folder/Shop.app", padding)
    assert findings(objcctl, "--baseline", tmp_path / "baseline", moved, status=0) == []
    worse = build_shop(tools, "worse/Shop.app", LOGGER)
    assert findings(objcctl, "--baseline", tmp_path / "baseline", worse, status=1) == [
        ("duplicate-class", "error", "Logger")
    ]


def test_a_finding_that_shrank_stays_accepted_and_a_cured_one_is_mentioned(shop, objcctl, tmp_path):
    (tmp_path / "baseline").write_text(FORMAT_1.replace("Logger\t", "Logger\tAds\t") + "later-rule\tCart\tKit\n")
    assert (
        "1 line of the baseline matches no finding" in objcctl("check", "--baseline", tmp_path / "baseline", shop).err
    )


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"", "is not a baseline"),
        (b'{"findings": []}', "is not a baseline"),
        (b"objcd-baseline 2\n", "newer release"),
        (FORMAT_1.replace("\t", "    ").encode(), "line 3: expected a rule"),
        ((FORMAT_1 + "<<<<<<< HEAD\n").encode(), "line 7"),
        (FORMAT_1.encode("utf-16"), "UTF-16"),
    ],
    ids=["empty", "json", "newer", "spaces", "merge", "utf-16"],
)
def test_a_bad_baseline_is_an_error(shop, objcctl, tmp_path, content, complaint):
    (tmp_path / "baseline").write_bytes(content)
    assert complaint in objcctl("check", "--baseline", tmp_path / "baseline", shop, status=2).err


def test_writing_a_baseline_replaces_no_other_file(shop, objcctl, tmp_path):
    binary = shutil.copy(shop / "Shop", tmp_path / "Shop")
    assert "is not a baseline" in objcctl("check", "--write-baseline", binary, shop, status=2).err
    assert binary.read_bytes() == (shop / "Shop").read_bytes()


def test_sarif_has_each_finding_under_a_declared_rule(shop, objcctl):
    log = json.loads(objcctl("check", "--sarif", shop, cwd=shop.parent, status=1).out)
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert [
        (result["ruleId"], result["level"], result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for result in run["results"]
    ] == [
        ("duplicate-class", "error", "Shop.app/Shop"),
        ("category-conflict", "warning", "Shop.app/Frameworks/Kit.framework/Kit"),
        ("category-override", "warning", "Shop.app/Shop"),
        ("never-loaded", "note", "Shop.app/Frameworks/Spare.framework/Spare"),
    ]
    assert {result["ruleId"] for result in run["results"]} < {rule["id"] for rule in run["tool"]["driver"]["rules"]}


def test_names_stay_text_in_the_terminal_the_baseline_and_sarif(tools, objcctl, tmp_path):
    name = b"\x1b[2J\n\t[a](b){0}\xff"
    paths = [tools.dylib(file, LOGGER.replace("Logger", "X" * len(name))) for file in ("a b#", "ü%")]
    for path in paths:
        path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    (line,) = objcctl("check", "--write-baseline", tmp_path / "baseline", *paths).lines
    assert r"class \x1b[2J\x0a\x09[a](b){0}\xff is" in line
    assert objcctl("check", "--baseline", tmp_path / "baseline", *paths).out == ""
    (result,) = json.loads(objcctl("check", "--sarif", *paths, cwd=tmp_path, status=1).out)["runs"][0]["results"]
    assert "[a] (b){{0}}" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b%23"


def test_a_framework_of_a_test_bundle_gets_xctest_from_xcode_but_the_app_does_not(tools, objcctl):
    xctest = tools.framework("Xcode/XCTest.framework", "")
    quick = tools.framework("Shop.app/PlugIns/Tests.xctest/Frameworks/Quick.framework", "", links=[xctest])
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", "", links=[quick], rpaths=["@loader_path/Frameworks"])
    app = tools.app("Shop.app", "").parent
    assert findings(objcctl, app, status=0) == [("missing-library", "note", "@rpath/XCTest.framework/XCTest")]
    tools.app("Shop.app", "", links=[xctest])
    assert findings(objcctl, app, status=1)[:1] == [("missing-library", "error", "@rpath/XCTest.framework/XCTest")]


def test_a_plug_in_loads_after_its_host(tools, objcctl):
    tools.framework("Shop.app/Frameworks/Spare.framework", "")
    app = tools.app("Shop.app", KIT + LOGGER + category("NSString", "App", "md5"))
    source = CART + LOGGER + category("NSString", "Tests", "md5") + category("Cart", "Tests", "total")
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", source, loader=app)
    rows = objcctl("--json", "check", app.parent, status=1).json
    assert [(row["subject"], row["winner"], row["processes"]) for row in rows] == [
        ("Logger", "the one in Shop", ["Tests.xctest"]),
        ("-[NSString md5]", "NSString(Tests) in Tests", ["Tests.xctest"]),
        ("-[Cart total]", "the category", ["Tests.xctest"]),
        ("Spare", None, ["Shop.app"]),
    ]


def test_a_plug_in_for_the_system_shares_no_process_with_its_app(tools, objcctl):
    tools.executable("Shop.app/Contents/MacOS/Shop", LOGGER, platform="macos")
    for folder in "Library/QuickLook/Look.qlgenerator", "PlugIns/Tile.docktileplugin":
        tools.bundle(f"Shop.app/Contents/{folder}/Contents/MacOS/Code", LOGGER, platform="macos")
    done = objcctl("check", tools.folder / "Shop.app")
    assert done.out == "" and "3 processes" in done.err


@pytest.mark.parametrize(
    "linked, stored, platform, found",
    [
        ("B\u00e4r", "Ba\u0308r", "ios", True),
        ("Ba\u0308r", "B\u00e4r", "ios", True),
        ("Kit", "kit", "macos", True),
        ("Kit", "kit", "ios", False),
    ],
)
def test_a_library_is_found_as_its_platform_compares_names(tools, objcctl, linked, stored, platform, found):
    tools.framework("Shop.app/Frameworks/Ant\u00e9.framework", "", platform=platform)
    name = f"@rpath/{linked}.framework/{linked}"
    kit = tools.framework(f"Shop.app/Frameworks/{stored}.framework", LOGGER, install_name=name, platform=platform)
    app = tools.app("Shop.app", LOGGER, links=[kit], platform=platform).parent
    assert findings(objcctl, app, status=1)[0][0] == ("duplicate-class" if found else "missing-library")


def test_files_of_two_platforms_are_pointed_out(tools, objcctl):
    for platform in "ios", "macos":
        tools.framework(f"Build/{platform}/Kit.framework", LOGGER, platform=platform)
    assert "no process loads both" in objcctl("check", tools.folder / "Build", status=1).err
    assert "no process loads both" not in objcctl("check", tools.folder / "Build" / "ios").err


def test_a_baseline_of_static_libraries_survives_a_renamed_folder_and_another_order(tools, objcctl, tmp_path):
    for name in "AB":
        only = tools.object("Only.o", category("NSString", name, "md5"))
        tools.archive(f"build-1/lib{name}.a", only, tools.object("Logger.o", LOGGER))
    objcctl("check", "--write-baseline", tmp_path / "baseline", tmp_path / "build-1")
    assert "duplicate-class\tLogger\tlibA.a\tlibB.a\n" in (tmp_path / "baseline").read_text()
    moved = (tmp_path / "build-1").rename(tmp_path / "build-2")
    for paths in [moved], [moved / "libB.a", moved / "libA.a"]:
        assert findings(objcctl, "--baseline", tmp_path / "baseline", *paths, status=0) == []


def test_an_app_beside_its_own_libraries_is_pointed_out(shop, objcctl, tmp_path):
    app = shutil.copytree(shop, tmp_path / "Products" / "Shop.app")
    shutil.copytree(app / "Frameworks" / "Kit.framework", app.parent / "Kit.framework")
    assert "give the app alone" in objcctl("check", app.parent, status=1).err
    assert "give the app alone" not in objcctl("check", app, status=1).err
