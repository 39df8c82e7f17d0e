"""objcctl impls, find and tree."""

import os
import pty
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
import toolchain
from forging import forge

DECLARATIONS = "@protocol Paying @end @interface Cart : NSObject <Paying> @end @interface Twin : NSObject @end\n"
KIT = """
@implementation Cart + (void)load {} - (int)total { return 1; } @end
@interface Big : Cart @end @implementation Big - (int)total { return 2; } @end
@implementation Twin @end
"""
SHOP = """
@implementation Cart (Debug) + (void)load {} - (int)total { return 3; } @end
@implementation Twin + (int)total { return 4; } @end
@interface Price : UILabel @end @implementation Price @end
"""


@pytest.fixture(scope="module")
def world(module_tools, start_module_daemon):
    tools = module_tools
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", DECLARATIONS + KIT)
    gone = tools.dylib("libGone.dylib", "")
    ads = tools.framework("Shop.app/Frameworks/Ads.framework", "", links=[kit], weak=[gone])
    tools.framework("Shop.app/Frameworks/Spare.framework", "@implementation UIView (Spare) - (void)totals {} @end")
    daemon = start_module_daemon()
    daemon.ctl("register", tools.app("Shop.app", DECLARATIONS + SHOP, links=[ads, kit]).parent)
    return daemon


def without_addresses(lines):
    return [re.sub(r"0x[0-9a-f]+", "@", line) for line in lines]


def test_impls_marks_winners_and_losers(world):
    assert without_addresses(world.ctl("impls", "tot*").lines) == [
        "-[Big total]  Kit  @  wins",
        "-[Cart(Debug) total]  Shop  @  wins",
        "-[Cart total]  Kit  @  loses to -[Cart(Debug) total] in Shop",
        "+[Twin@Shop total]  Shop  @  wins, on a duplicate that lost its name",
        "-[UIView(Spare) totals]  Spare  @  not loaded",
    ]


def test_impls_picks_by_side_and_class(world):
    assert [row["method"] for row in world.call("impls", "default", "-[B* *]")] == ["-[Big total]"]
    assert [row["state"] for row in world.call("impls", "default", "+load")] == ["called", "called"]
    assert world.ctl("impls", "tot", status=1).out == ""


def test_tree_draws_the_classes(world):
    assert world.ctl("tree").lines == [
        "NSObject  (ObjectiveC)",
        "├── Cart  Kit, 1 category",
        "│   └── Big  Kit",
        "├── Twin  Kit",
        "├── Twin@Shop  Shop",
        "└── UIResponder  (UIKit)",
        "    └── UIView  (UIKit)",
        "        └── UILabel  (UIKit)",
        "            └── Price  Shop",
    ]


def test_tree_of_a_class_has_its_ancestors_and_subclasses(world):
    rows = world.call("tree", "default", **{"class": "Cart"})
    assert [(row["class"], row["depth"]) for row in rows] == [("NSObject", 0), ("Cart", 1), ("Big", 2)]
    world.ctl("tree", "Nobody", status=1)


def test_tree_draws_the_images_with_both_orders(world):
    assert world.ctl("tree", "--images").lines == [
        "Shop  read 3, initialized 3",
        "├── Ads  read 2, initialized 2",
        "│   ├── Kit  read 1, initialized 1",
        "│   └── @rpath/libGone.dylib  missing, weak",
        "└── Kit  see above",
        "Spare  not loaded",
    ]


@pytest.mark.parametrize("no_color, coloured", [(None, True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(world, no_color, coloured):
    main, terminal = pty.openpty()
    world.ctl("impls", "load", stdout=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    shown = os.read(main, 4096)
    os.close(main)
    os.close(terminal)
    assert (b"\x1b[" in shown) == coloured


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("options, name", [([], r'"];x\x5cN&lt;\x0a<b>'), (["--images"], r'K"&amp;\x5c')])
def test_graphviz_shows_names_as_they_are(tools, objcctl, options, name):
    source = "@interface PlaceholderName : NSObject @end @implementation PlaceholderName @end"
    kit = forge(tools, 'K"&amp;\\', source, PlaceholderName=b'"];x\\N&lt;\n<b>')
    graph = objcctl("tree", "--dot", *options, "-f", kit).out
    picture = ElementTree.fromstring(toolchain.run("dot", "-Tsvg", stdin=graph.encode()))
    assert name in [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]


def test_impls_takes_a_class_as_the_other_commands_do(world, tools):
    swift = '__attribute__((objc_runtime_name("_TtC4Shop4Till"))) @interface Till : NSObject @end'
    kit = tools.dylib("Kit", swift + "@implementation Till - (void)open {} @end")
    assert world.ctl("impls", "-f", kit, "-[Shop.Till *]").out.startswith("-[Shop.Till open]")
    assert len(world.ctl("impls", "+[Twin@Shop *]").lines) == 1


def test_an_unused_system_class_is_not_called_missing(world):
    assert "UIButton is the system's" in world.ctl("tree", "UIButton", status=1).err


def methods_of(world, pattern):
    return [row["method"] for row in world.call("impls", "default", pattern)]


def test_a_category_in_a_pattern_narrows_it(world):
    assert methods_of(world, "-[*(Debug) *]") == ["-[Cart(Debug) total]"]
    assert methods_of(world, "-[*(S*) *]") == ["-[UIView(Spare) totals]"]
    assert methods_of(world, "-[Cart() *]") == ["-[Cart total]"]
    assert methods_of(world, "-[Cart(Spare) *]") == []


def test_impls_lists_the_systems_methods_only_for_a_class_named_in_full(world):
    (row,) = world.call("impls", "default", "-[UIView layoutSubviews]")
    assert (row["class"], row["image"], row["address"], row["state"]) == ("UIView", "UIKit", None, "declared")
    assert methods_of(world, "-[UIVie* layoutSubviews]") == methods_of(world, "layoutSubviews") == []


@pytest.mark.parametrize(
    "typed, meant", [("cart", "Cart"), ("Crat", "Cart"), ("Prices", "Price"), ("UITableVeiw", "UITableView")]
)
def test_a_mistyped_class_gets_a_suggestion(world, typed, meant):
    for command in "class", "header", "tree":
        assert f"did you mean {meant}?" in world.ctl(command, typed, status=1).err
    assert f"did you mean {meant}?" in world.ctl("impls", f"-[{typed} *]", status=1).err


def test_a_name_like_no_other_gets_no_suggestion(world):
    assert "did you mean" not in world.ctl("class", "Zebra", status=1).err
    assert "it is a protocol" in world.ctl("class", "Paying", status=1).err


SEARCHED = """
@protocol PayViewDelegate - (void)payViewDidClose; @end
@interface PayView : NSObject <PayViewDelegate> { int _viewsPaid; } @property (readonly) int payView; @end
@implementation PayView - (int)payView { SEL sent = @selector(viewToPayFor:); return !sent; } @end
@interface Repayreview : NSObject @end @implementation Repayreview - (int)payView { return 1; } @end
@interface ViewForPayment : NSObject @end @implementation ViewForPayment @end
"""


def test_find_lists_every_kind_of_name_best_first(tools, objcctl):
    kit = tools.dylib("Kit", SEARCHED)
    assert objcctl("find", "-f", kit, "VIEW", "pay").lines == [
        "class     PayView  Kit",
        "selector  payView  of PayView and 1 more",
        "property  payView  of PayView  Kit",
        "protocol  PayViewDelegate  Kit",
        "selector  viewToPayFor:  sent, but no image implements it",
        "selector  payViewDidClose  declared by PayViewDelegate  Kit",
        "class     ViewForPayment  Kit",
        "class     Repayreview  Kit",
    ]
    (ivar,) = objcctl("find", "-f", kit, "--json", "--kind", "ivar", "paid views").json
    assert (ivar["name"], ivar["class"], ivar["image"]) == ("_viewsPaid", "PayView", "Kit")
    assert len(objcctl("find", "-f", kit, "--limit", "2", "pay").lines) == 2
    assert "at least 1" in objcctl("find", "-f", kit, "--limit", "0", "pay", status=2).err
    assert "no name holds pay and zebra" in objcctl("find", "-f", kit, "pay", "zebra", status=1).err
    assert "needs a word" in objcctl("find", "-f", kit, " ", status=2).err


def test_find_reaches_images_that_are_never_loaded(world):
    (row,) = world.call("find", "default", ["totals"])
    assert (row["method"], row["image"], row["implementations"]) == ("-[UIView(Spare) totals]", "Spare", 1)
