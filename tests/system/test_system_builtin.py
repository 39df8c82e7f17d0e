"""The built-in system: what Apple declares, in resolutions, in `class` and `header`, and in the rules of `check`."""

import pytest
import rewrite
from harness.objc import category, cls, declare
from launching import check, only, summary

SHOP = cls("Screen", "-viewDidLoad", "UIViewController") + cls("Cart", "-total")


@pytest.fixture(scope="module")
def shop(module_tools):
    return module_tools.executable("Shop", SHOP)


def resolve(sandbox, path, query, *options):
    (row,) = sandbox.run("objcctl", "--json", "resolve", "-f", path, *options, query, status=None).json
    return row


def framework_stub(tools, name, *classes):
    """A text stub of one of the system's frameworks, to link against."""
    path = tools.path(f"{name}.tbd")
    path.write_text(
        "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-ios ]\n"
        f"install-name: '/System/Library/Frameworks/{name}.framework/{name}'\n"
        f"exports:\n  - targets: [ arm64-ios ]\n    objc-classes: [ {', '.join(classes)} ]\n...\n"
    )
    return path


@pytest.mark.parametrize(
    "query, owner, framework, since",
    [
        ("+[Cart alloc]", "NSObject", "ObjectiveC", "2.0"),
        ("-[Cart isEqual:]", "NSObject", "ObjectiveC", "2.0"),
        ("+[Cart respondsToSelector:]", "NSObject", "ObjectiveC", "2.0"),  # the root's instance method
        ("-[Screen becomeFirstResponder]", "UIResponder", "UIKit", "2.0"),
        ("-[Screen presentViewController:animated:completion:]", "UIViewController", "UIKit", "5.0"),
        ("-[Screen setOverrideUserInterfaceStyle:]", "UIViewController", "UIKit", "13.0"),
        ("-[UILabel isHidden]", "UIView", "UIKit", "2.0"),  # a class that no image binds
        ("-[NSArray countByEnumeratingWithState:objects:count:]", "NSArray", "Foundation", None),
        ("-[CAMetalLayer nextDrawable]", "CAMetalLayer", "QuartzCore", "8.0"),  # the simulator had it only from 13
        ("-[UIPressesEvent allTouches]", "UIEvent", "UIKit", "2.0"),  # the source has it under another name
        ("-[MPSImage width]", "MPSImage", "MetalPerformanceShaders", None),
        ("+[NSString stringWithFormat:]", "NSString", "Foundation", None),
        ("+[NSString supportsSecureCoding]", "NSString", "Foundation", None),
    ],
)
def test_a_declared_method_is_provisional_with_its_class_framework_and_version(
    sandbox, shop, query, owner, framework, since
):
    row = resolve(sandbox, shop, query)
    assert (row["status"], row["declared"], row["address"]) == ("provisional", True, None)
    assert (row["class"], row["image"], row["since"]) == (owner, framework, since)


def test_an_override_wins_and_shadows_the_declaration(sandbox, shop):
    row = resolve(sandbox, shop, "-[Screen viewDidLoad]", "--all")
    assert (row["status"], [loser["class"] for loser in row["shadowed"]]) == ("found", ["UIViewController"])


def test_a_miss_is_unknown_and_offers_the_nearest_public_spelling(sandbox, shop):
    printed = sandbox.run("objcctl", "resolve", "-f", shop, "-[Screen viewWillApear:]", status=3).out
    assert "no public method has that name" in printed and "viewWillAppear:]?" in printed


def test_why_offers_a_public_spelling_where_it_has_no_other_cause(sandbox, shop):
    line = "-[Screen viewWillApear:]: unrecognized selector sent to instance 0x1"
    printed = sandbox.run("objcctl", "why", "-f", shop, line).out
    assert "viewWillAppear:] has nearly that spelling" in printed and "[spelling]" in printed


def test_an_optional_method_of_a_protocol_is_not_the_classs_own(sandbox, shop):
    row = resolve(sandbox, shop, "-[UITableViewController tableView:didSelectRowAtIndexPath:]")
    assert (row["status"], row["optional_in"]) == ("unknown", "UITableViewDelegate")


def test_with_no_base_nothing_is_declared(sandbox, shop):
    assert resolve(sandbox, shop, "+[Cart alloc]", "--base", "none")["status"] == "unknown"


@pytest.mark.parametrize("platform, view", [("tvos", "UIView"), ("maccatalyst", "UIView"), ("macos", "NSView")])
def test_another_platform_has_the_nearest_table_and_claims_no_version(sandbox, tools, platform, view):
    kit = rewrite.set_build_version(tools.dylib("Kit", cls("Cart")), platform=platform)
    row = resolve(sandbox, kit, f"-[{view} addSubview:]")
    assert (row["status"], row["class"], row["since"]) == ("provisional", view, None)


def test_the_socket_gives_the_same_answers(daemon, sandbox, shop):
    daemon.ctl("register", shop)
    queries = ["+[Cart alloc]", "-[Screen setOverrideUserInterfaceStyle:]", "-[Screen viewWillApear:]"]
    for query, answer in zip(queries, daemon.call("resolve_many", "default", queries), strict=True):
        assert answer.items() <= resolve(sandbox, shop, query).items()
        assert daemon.call("resolve", "default", query) == answer


def test_listings_keep_to_the_worlds_own_code(sandbox, shop):
    selectors = {row[2] for row in sandbox.run("objcctl", "dump", "methods", "-f", shop).rows}
    assert selectors == {"viewDidLoad", "total"}


def test_class_shows_what_is_declared(sandbox, shop):
    lines = [" ".join(line.split()) for line in sandbox.run("objcctl", "class", "-f", shop, "UIView").lines]
    assert {"library UIKit", "- safeAreaInsets since 11.0"} <= set(lines)


def test_a_header_imports_the_real_framework(sandbox, tools):
    kit = tools.dylib("Kit", cls("Cart"), platform="macos")
    assert "#import <Foundation/Foundation.h>" in sandbox.run("objcctl", "header", "-f", kit, "Cart").out


def test_only_a_category_on_the_declaring_class_overrides_the_system(sandbox, tools):
    source = SHOP + category("UIView", "Mine", "-layoutSubviews -my_layout -becomeFirstResponder")
    assert summary(check(sandbox, tools.executable("Shop", source))) == [
        ("system-override", "note", "-[UIView layoutSubviews]")
    ]


def test_a_polyfill_added_at_run_time_is_no_finding(daemon, shop):
    daemon.ctl("register", "--refs", shop)
    daemon.call("add_method", "default", "-[UIView safeAreaInsets]", 0x1000)
    assert daemon.call("check", "default") == []


@pytest.mark.parametrize("name, level", [("UIStackView", "error"), ("MKMapView", "note")])
def test_a_system_classs_name_is_an_error_only_if_its_library_is_loaded(sandbox, tools, name, level):
    rows = check(sandbox, tools.executable("Shop", SHOP + cls(name)))
    assert summary(rows) == [("duplicate-class", level, name)]


@pytest.mark.parametrize("minimum, weak, fails", [("12.0", False, True), ("12.0", True, False), ("13.0", False, False)])
def test_a_class_newer_than_the_minimum_os_must_be_linked_weakly(sandbox, tools, minimum, weak, fails):
    stub = framework_stub(tools, "CoreLocation", "CLBeaconIdentityConstraint")
    source = "__attribute__((weak_import)) " * weak + declare("CLBeaconIdentityConstraint")
    source += "id make(void) { return [CLBeaconIdentityConstraint alloc]; }"
    rows = check(sandbox, rewrite.set_build_version(tools.executable("Shop", source, links=[stub]), minimum=minimum))
    if fails:
        assert "came with iOS 13.0, so dyld would stop the launch on 12.0" in only(rows, "newer-os")
    else:
        assert rows == []


def test_a_framework_newer_than_the_minimum_os_is_one_finding(sandbox, tools):
    stub = framework_stub(tools, "PencilKit", "PKCanvasView")
    source = declare("PKCanvasView") + "id make(void) { return [PKCanvasView alloc]; }"
    strong, weak = tools.executable("Strong", source, links=[stub]), tools.executable("Weak", source, weak=[stub])
    text = only(check(sandbox, rewrite.set_build_version(strong, minimum="12.0")), "newer-os")
    assert "the framework PencilKit" in text and "-weak_framework" in text
    assert check(sandbox, rewrite.set_build_version(weak, minimum="12.0")) == []


@pytest.mark.parametrize("query", ["+[NSString atob:]", "+[NSFileHandle fileHandleWith:data:completion:]"])
def test_the_sources_own_categories_are_not_taken_for_apples(sandbox, shop, query):
    assert resolve(sandbox, shop, query)["status"] == "unknown"


@pytest.mark.parametrize(
    "folder, name, rules",
    [
        ("Frameworks", "SwiftUI", ["newer-os"]),
        ("Frameworks", "LinkPresentation", ["newer-os"]),
        ("PrivateFrameworks", "LinkPresentation", []),
    ],
)
def test_a_framework_is_dated_if_it_is_public_even_with_only_a_swift_api(sandbox, tools, folder, name, rules):
    stub = tools.dylib("sdk/stub", "", install_name=f"/System/Library/{folder}/{name}.framework/{name}")
    shop = rewrite.set_build_version(tools.executable("Shop", links=[stub]), minimum="12.0")
    assert [row["rule"] for row in check(sandbox, shop)] == rules
