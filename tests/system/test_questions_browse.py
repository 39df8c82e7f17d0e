"""objcctl impls, header and tree."""

import os
import pty
import random
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
import toolchain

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


def forge(tools, file, source, **texts):
    """Builds a library, and replaces each name with bytes that no compiler would write."""
    path = tools.dylib(file, source, cflags=["-fvisibility=hidden"])
    data = path.read_bytes()
    for name, text in texts.items():
        assert len(text) <= len(name) and name.encode() in data
        data = data.replace(name.encode(), text.ljust(len(name), b"\0"))
    path.write_bytes(data)
    return path


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("options, name", [([], r'"];x\x5cN&lt;\x0a<b>'), (["--images"], r'K"&amp;\x5c')])
def test_graphviz_shows_names_as_they_are(tools, objcctl, options, name):
    source = "@interface PlaceholderName : NSObject @end @implementation PlaceholderName @end"
    kit = forge(tools, 'K"&amp;\\', source, PlaceholderName=b'"];x\\N&lt;\n<b>')
    graph = objcctl("tree", "--dot", *options, "-f", kit).out
    picture = ElementTree.fromstring(toolchain.run("dot", "-Tsvg", stdin=graph.encode()))
    assert name in [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]


def compile_header(text):
    target = "-target", "arm64-apple-ios15.0"
    toolchain.run("clang-19", *target, "-fsyntax-only", "-nostdinc", "-x", "objective-c", "-", stdin=text.encode())


def test_header_shows_each_category_with_its_image(world):
    result = world.ctl("header", "Cart")
    assert without_addresses(result.lines[5:]) == [
        "@protocol Paying;",
        "",
        "// Cart, in Kit",
        "@interface Cart : NSObject <Paying>",
        "+ (void)load; // @",
        "- (int)total; // @, hidden by -[Cart(Debug) total] in Shop",
        "@end",
        "",
        "// Category Debug, in Shop",
        "@interface Cart (Debug)",
        "+ (void)load; // @",
        "- (int)total; // @",
        "@end",
    ]
    world.ctl("header", "Nobody", status=1)


def test_clang_accepts_the_header_of_every_class(world):
    for name, *_ in world.ctl("dump", "classes").rows:
        compile_header(world.ctl("header", name).out)


TYPES = """
template <class A, class B> struct Pair { A a; B b; };
struct Empty {};
struct Point { double x, y; };
struct Mixed { id any; NSString *text; id last; };
union Word { int i; float f; };
typedef float Vector __attribute__((ext_vector_type(4)));
@protocol Paying @end
@interface Types : NSObject {
    int bits : 3; Point point; Mixed mixed; int (*row)[4]; char *names[2]; Empty empty; Vector vector;
    id<Paying> payer; void (^done)(void); void (*callback)(int);
}
@property (nonatomic, copy, getter=theTitle) NSString *title;
@property (nonatomic) Pair<int, Pair<char *, void (*)(int, long)>> pair;
@property (class, readonly) Word word;
@end
@implementation Types
+ (Word)word { return Word(); }
- (const char *)at:(Point)point in:(const Point *)points error:(id *)error { return 0; }
- (void)scale:(Vector)vector by:(float)factor {}
- (oneway void)a:(SEL)a :(Class)b {}
@end
"""


def test_header_decodes_types_and_comments_on_those_that_it_cannot(tools, objcctl):
    result = objcctl("header", "-f", tools.dylib("Kit", TYPES, language="objective-c++"), "Types")
    compile_header(result.out)
    declarations = {line.split(" // ")[0].strip() for line in result.lines}
    assert declarations >= {
        "unsigned int bits : 3;",
        "struct /* Point */ { double x; double y; } point;",
        "struct /* Mixed */ { id any; NSString *text; id last; } mixed;",
        "int (*row)[4];",
        "char *names[2];",
        "unsigned char vector[16];",
        "id<Paying> payer;",
        "id /* block */ done;",
        "void /* function */ *callback;",
        "@property (copy, nonatomic, getter=theTitle) NSString *title;",
        "@property (class, readonly) union Word word;",
        "- (const char *)at:(struct Point)arg1 in:(const struct Point *)arg2 error:(id *)arg3;",
        "- (void)a:(SEL)arg1 :(Class)arg2;",
    }
    assert re.search(r"^@property \(nonatomic\) struct Pair_int_Pair_\w+ pair;$", result.out, re.MULTILINE)
    assert "// - scale:by:, of type v" in result.out


def test_no_name_becomes_code_in_a_header(tools, objcctl):
    source = """
    @protocol ProtocolNameHere @end
    @interface Kit : NSObject <ProtocolNameHere> { int InstanceVariableName, Keyword; } @end
    @implementation Kit - (void)SelectorNameGoesHere {} @end
    @implementation Kit (CategoryNameGoesHere) - (void)a {} @end
    """
    texts = dict.fromkeys(
        ["InstanceVariableName", "SelectorNameGoesHere", "CategoryNameGoesHere"], b"*/\n#error \x1b\xff\\"
    )
    kit = forge(tools, "Kit", source, ProtocolNameHere=b">\n#error", Keyword=b"default", **texts)
    header = objcctl("header", "-f", kit, "Kit").out
    compile_header(header)
    assert header.count(r"*/\x0a#error \x1b\xff\x5c") == 3 and "int default_;" in header


def test_clang_accepts_the_header_whatever_the_encodings(daemon):
    pieces = '@ @? @"A" @"<P>" ^ ^? ^v * { } {S= (U= ) [ [2 ] b b3 b99 i d v r j A : # " "x" < > ? = 8 /* \\ \n'.split(
        " "
    )
    chance = random.Random(5)
    encodings = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(150)]
    encodings += ["^" * 5000 + "i", "{a=" * 5000, "[99999999999999999999i]", "{S={S=i}}", "^{S=^(S=i)}", "[2v]"]
    world = daemon.call("open_temporary")["world"]
    daemon.call("allocate_class", world, "Odd")
    for i, encoding in enumerate(encodings):
        daemon.call("add_ivar", world, "Odd", f"ivar{i}", 8, types=encoding)
    daemon.call("register_class", world, "Odd")
    for i, encoding in enumerate(encodings):
        daemon.call("add_method", world, f"-[Odd method{i}:]", 1, types=f"{encoding}24@0:8{encoding}16")
    header = "".join(row["text"] for row in daemon.call("header", world, "Odd"))
    compile_header(header)
    assert all(f"ivar{i}" in header and f"method{i}:" in header for i in range(len(encodings)))


def test_impls_takes_a_class_as_the_other_commands_do(world, tools):
    swift = '__attribute__((objc_runtime_name("_TtC4Shop4Till"))) @interface Till : NSObject @end'
    kit = tools.dylib("Kit", swift + "@implementation Till - (void)open {} @end")
    assert world.ctl("impls", "-f", kit, "-[Shop.Till *]").out.startswith("-[_TtC4Shop4Till open]")
    assert len(world.ctl("impls", "+[Twin@Shop *]").lines) == 1


@pytest.mark.parametrize("command", ["tree", "header"])
def test_an_unused_system_class_is_not_called_missing(world, command):
    assert "UIButton is the system's" in world.ctl(command, "UIButton", status=1).err
