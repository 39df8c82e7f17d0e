"""objcctl diff."""

import pytest
from harness.objc import initializer

CART = "@interface Cart : NSObject @end\n"
PAY = "@implementation NSString (Pay) + (void)load {} - (int)md5 { return 1; } @end\n"
ADS = "@implementation NSString (Ads) + (void)load {} - (int)md5 { return 2; } @end\n"


def define(name, methods="", superclass="NSObject"):
    return f"@interface {name} : {superclass} @end @implementation {name} {methods} @end\n"


def app(tools, folder, source="", **frameworks):
    links = [tools.framework(f"{folder}/Frameworks/{name}.framework", text) for name, text in frameworks.items()]
    return tools.app(folder, source, links=links).parent


def test_moved_addresses_folders_and_a_renamed_app_are_no_difference(tools, objcctl):
    old = app(tools, "old/Shop.app", ADS, Pay=PAY)
    new = app(tools, "new/Store.app", "int pad(void) { return 1; }" + ADS, Pay="int pay(void) { return 2; }" + PAY)
    assert objcctl("diff", old, new).out == ""


def test_link_order_changes_the_winner_and_the_order_of_loads(tools, objcctl, daemon, tmp_path):
    old, new = app(tools, "old/Shop.app", Pay=PAY, Ads=ADS), app(tools, "new/Shop.app", Ads=ADS, Pay=PAY)
    expected = [
        "+load reordered: +[NSString(Ads) load]: call 2, in Ads -> call 1, in Ads",
        "winner changed: -[NSString md5]: -[NSString(Pay) md5] in Pay -> -[NSString(Ads) md5] in Ads",
    ]
    assert objcctl("diff", old, new, status=1).lines == expected
    objcctl("pack", old, "-o", tmp_path / "old.objcpack")
    assert objcctl("diff", tmp_path / "old.objcpack", new, status=1).lines == expected
    objcctl("-w", "old", "register", old)
    objcctl("-w", "new", "register", new)
    assert daemon.call("diff", "old", "new") == objcctl("--json", "diff", old, new, status=1).json


def test_classes_duplicates_and_methods(tools, objcctl):
    old_kit = define("Gone", "- (void)a {}") + define("Base", "- (void)kept {} - (void)lost {}") + define("Twin")
    new_kit = define("Fresh", "+ (void)load {}") + define("Base", "- (void)kept {} + (void)won {}") + define("Twin")
    old = app(tools, "old/Shop.app", define("Mover") + define("View"), Kit=old_kit)
    new = app(tools, "new/Shop.app", define("Twin") + define("View", "", "UIView"), Kit=new_kit + define("Mover"))
    assert objcctl("diff", old, new, status=1).lines == [
        "+load added: +[Fresh load]: call 1, in Kit",
        "method removed: -[Base lost] in Kit",
        "method added: +[Base won] in Kit",
        "class added: Fresh: Kit",
        "class removed: Gone: Kit",
        "class moved: Mover: Shop -> Kit",
        "duplicate added: Twin: Kit -> Kit over Shop",
        "superclass changed: View: NSObject -> UIView",
    ]


def test_a_change_is_reported_at_its_class_and_not_at_each_subclass(tools, objcctl):
    base = define("Cart", "- (void)pay {}") + define("Small", "", "Cart")
    old = tools.dylib("old/Kit", base + define("Big", "", "Cart"))
    new = tools.dylib(
        "new/Kit", base + define("Big", "- (void)pay {}", "Cart"), CART + "@implementation Cart (X) - (void)pay {} @end"
    )
    assert objcctl("diff", old, new, status=1).lines == [
        "winner changed: -[Big pay]: -[Cart pay] in Kit -> -[Big pay] in Kit",
        "winner changed: -[Cart pay]: -[Cart pay] in Kit -> -[Cart(X) pay] in Kit",
    ]


@pytest.mark.parametrize("ldflags", [["-objc_category_merging"], ["-objc_category_merging", "-x"]])
def test_merging_and_stripping_are_no_difference(tools, objcctl, ldflags):
    sources = define("Cart", "- (void)pay {}"), CART + "@implementation Cart (X) - (void)tax {} @end"
    old = tools.dylib("Kit-1.0", *sources, ldflags=["-no_objc_category_merging"])
    assert objcctl("diff", old, tools.dylib("Kit-2.0", *sources, ldflags=ldflags)).out == ""


def test_the_compilers_destructor_has_no_winner(tools, objcctl):
    source = "struct S { ~S() {} }; @interface Cart : NSObject { %s } @end @implementation Cart @end"
    old, new = (tools.dylib(f"{name}/Kit", source % f"{name} a;", language="objective-c++") for name in ("int", "S"))
    assert objcctl("impls", "-f", new, ".cxx_destruct").out and objcctl("diff", old, new).out == ""


def test_one_load_that_moves_is_one_difference(tools, objcctl):
    old, new = (
        tools.dylib(f"{order}/Kit", "".join(define(name, "+ (void)load {}") for name in order))
        for order in ("ABCDE", "BCDEA")
    )
    assert objcctl("diff", old, new, status=1).lines == ["+load reordered: +[A load]: call 1, in Kit -> call 5, in Kit"]


def test_initializers_are_compared_by_symbol_or_else_by_number(tools, objcctl):
    def kit(folder, names, *ldflags):
        sources = (initializer(name).replace(")) void", ")) static void") for name in names.split())
        return tools.dylib(f"{folder}/Kit", *sources, ldflags=ldflags)

    old, new = kit("old", "kept gone"), kit("new", "fresh kept")
    assert objcctl("diff", old, new, status=1).lines == [
        "initializer removed: _gone: in Kit",
        "initializer added: _fresh: in Kit",
    ]
    assert objcctl("diff", old, kit("stripped", "kept gone", "-x")).out == ""
    more = kit("more", "kept gone fresh", "-x")
    assert objcctl("diff", old, more, status=1).lines == ["initializer added: Kit: 2 in all -> 3 in all"]


def test_the_initializers_of_a_new_library_are_added(tools, objcctl):
    old, new = app(tools, "old/Shop.app"), app(tools, "new/Shop.app", Ads=initializer("track"))
    assert objcctl("diff", old, new, status=1).lines == ["initializer added: _track: in Ads"]
