"""objcctl header: a class, a protocol, or everything; what it prints must compile."""

import random
import re

import pytest
import toolchain
from forging import forge
from harness import ROOT

DECLARATIONS = """
@protocol Named @property (readonly) NSString *name; @end
@protocol Paying <Named>
- (NSString *)pay:(UIView *)view then:(void (^)(NSString *, int))done;
+ (id<Named>)payer;
@property (class, readonly) int limit;
@optional
@property (copy) NSString *note;
- (int (^)(void (^)(void)))retry;
@end
@protocol Cart @end
@interface Cart : NSObject <Paying> { int count; } @end
@interface Twin : NSObject @end
"""
KIT = """
@implementation Cart + (void)load {} - (int)total { return 1; } @end
@interface Big : Cart <Cart> @end
@implementation Big { int count_; } - (NSString *)pay:(UIView *)view then:(void (^)(NSString *, int))done {} @end
@implementation Twin @end
"""
SHOP = """
@implementation Cart (Debug) + (void)load {} - (int)total { return 3; } @end
@implementation UIView (Shadow) - (void)cast {} @end
@implementation Twin + (int)total { return 4; } @end
@interface Price : UILabel <Named> @end @implementation Price @end
"""


@pytest.fixture(scope="module")
def world(module_tools, start_module_daemon):
    tools = module_tools
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", DECLARATIONS + KIT)
    # A compiler sees both ivars here, but a subclass in another file can repeat a private one's name.
    kit.write_bytes(kit.read_bytes().replace(b"\0count_\0", b"\0count\0\0"))
    tools.framework("Shop.app/Frameworks/Spare.framework", "@implementation UIView (Spare) - (void)totals {} @end")
    daemon = start_module_daemon()
    daemon.ctl("register", tools.app("Shop.app", DECLARATIONS + SHOP, links=[kit]).parent)
    return daemon


def without_addresses(lines):
    return [re.sub(r"0x[0-9a-f]+", "@", line) for line in lines]


def compile_header(text, *options):
    target = "-target", "arm64-apple-ios15.0", *options
    toolchain.run("clang-19", *target, "-fsyntax-only", "-nostdinc", "-x", "objective-c", "-", stdin=text.encode())


def declarations_in(result):
    return {line.split(" // ")[0].strip() for line in result.lines}


def test_header_shows_each_category_with_its_image(world):
    result = world.ctl("header", "Cart")
    assert result.lines[1] == "#import <Foundation/Foundation.h>"
    shown = [line for line in result.lines[result.lines.index("") + 1 :] if not line.startswith("@property")]
    assert without_addresses(shown) == [
        "// Cart, in Kit",
        "@interface Cart : NSObject <Paying> {",
        "    int count; // +8",
        "}",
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


def test_clang_accepts_the_header_of_every_kind_of_class(world):
    for name in "Big", "Twin@Shop", "Price", "UIView", "NSObject", "UIButton":
        compile_header(world.ctl("header", name).out)


TYPES = """
template <class A, class B> struct Pair { A a; B b; };
struct Empty {};
struct Point { double x, y; };
struct Mixed { id any; NSString *text; id last; };
union Word { int i; float f; };
typedef float Vector __attribute__((ext_vector_type(4)));
typedef struct { Vector columns[4]; } Matrix;
@protocol Paying @end
@interface Types : NSObject {
    int bits : 3; Point point; Mixed mixed; int (*row)[4]; char *names[2]; Empty empty; Vector vector;
    _Atomic(int) count; _Complex float wave; _Float16 half; Vector *vectors; Mixed **opaque;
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
- (Vector)mix:(int)a with:(Vector)b and:(Vector)c then:(Point)d last:(Vector)e { return b; }
- (void)turn:(Matrix)matrix into:(out Vector *)vector {}
- (oneway void)a:(SEL)a :(Class)b {}
@end
"""


def test_header_decodes_every_type_and_keeps_the_place_of_one_without_an_encoding(tools, objcctl):
    result = objcctl("header", "-f", tools.dylib("Kit", TYPES, language="objective-c++"), "Types")
    compile_header(result.out)
    vector = "struct unknown_type /* 16 bytes */"
    assert declarations_in(result) >= {
        "struct /* Empty */ { } empty;",
        "_Atomic(int) count;",
        "_Complex float wave;",
        "_Float16 half;",
        "void /* unknown type */ *vectors;",
        "struct Mixed **opaque;",
        "- (NSString *)theTitle;",
        "- (void)setTitle:(NSString *)arg1;",
        f"- (void)scale:({vector})arg1 by:(float)arg2;",
        f"- (struct unknown_type)mix:(int)arg1 with:({vector})arg2 and:({vector})arg3 then:(struct Point)arg4 "
        f"last:({vector})arg5;",
        "- (void)turn:(struct anonymous)arg1 into:(out void /* unknown type */ *)arg2;",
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
        "- (oneway void)a:(SEL)arg1 :(Class)arg2;",
    }
    assert re.search(r"^@property \(nonatomic\) struct Pair_int_Pair_\w+ pair;$", result.out, re.MULTILINE)
    assert "struct Point; // { double field0; double field1; }" in result.lines


HANDLERS = """
typedef float Vector __attribute__((ext_vector_type(4)));
@protocol Loading
@property (copy) void (^done)(NSString *, int);
- (void)sample:(Vector (^)(void (^)(int), int))sampler;
- (void)draw:(Vector[2])corners count:(int)count;
@end
@interface Loader : NSObject <Loading>
@property (assign) NSString *delegate;
@end
@implementation Loader
@synthesize done;
@end
"""


def test_a_block_property_has_its_signature_and_an_unowned_one_says_so(tools, objcctl):
    kit = tools.dylib("Kit", HANDLERS)
    compile_header(objcctl("header", "-f", kit, "--all").out, "-Werror")
    done = "@property (copy) void (^done)(NSString *, int);"
    assert declarations_in(objcctl("header", "-f", kit, "Loader")) >= {done, "@property (assign) NSString *delegate;"}
    assert declarations_in(objcctl("header", "-f", kit, "Loading")) >= {
        done,
        "- (void)sample:(struct unknown_type (^)(void (^)(int), int))arg1;",
        "- (void)draw:(void /* array of unknown type */ *)arg1 count:(int)arg2;",
    }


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
    pieces = '@ @? @"A" @"<P>" ^ ^? ^v * { } {S= (U= ) [ [2 ] b b3 b99 i d v r j A : # " "x" < > @?<v@? ? = 8'.split()
    pieces += ["/*", "\\", "\n"]
    chance = random.Random(5)
    encodings = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(400)]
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


def test_a_protocol_has_its_parents_properties_and_extended_types(world):
    result = world.ctl("header", "Paying")
    compile_header(result.out)
    assert result.lines[result.lines.index("") + 1 :] == [
        "// Protocol Paying, in Kit",
        "@protocol Paying <Named>",
        "@property (class, readonly) int limit;",
        "+ (id<Named>)payer;",
        "+ (int)limit;",
        "- (NSString *)pay:(UIView *)arg1 then:(void (^)(NSString *, int))arg2;",
        "@optional",
        "@property (copy) NSString *note;",
        "- (int (^)(void (^)(void)))retry;",
        "- (NSString *)note;",
        "- (void)setNote:(NSString *)arg1;",
        "@end",
    ]


@pytest.mark.parametrize("arch", ["armv7", "x86_64"])
def test_protocols_are_read_from_object_files(tools, objcctl, arch):
    result = objcctl("header", "-f", tools.object("Kit.o", DECLARATIONS + KIT, arch=arch), "Paying")
    assert declarations_in(result) >= {"- (int (^)(void (^)(void)))retry;", "@property (class, readonly) int limit;"}


def test_a_class_takes_types_from_its_superclasss_protocols(world):
    wanted = "- (NSString *)pay:(UIView *)arg1 then:(void (^)(NSString *, int))arg2;"
    assert wanted in declarations_in(world.ctl("header", "Big"))


def test_a_flag_picks_the_protocol_of_a_classs_name(world):
    assert "@interface Cart" in world.ctl("header", "Cart").out
    assert "@protocol Cart" in world.ctl("header", "--protocol", "Cart").lines
    assert "did you mean Paying?" in world.ctl("header", "--protocol", "Payng", status=1).err


def test_the_systems_classes_and_protocols_show_what_is_declared(world):
    view = world.ctl("header", "UIView")
    assert "#import <UIKit/UIKit.h>" in view.lines and "@interface UIView (Shadow)" in view.lines
    assert any(line.startswith("// - layoutSubviews") for line in view.lines)
    delegate = world.ctl("header", "UIScrollViewDelegate")
    compile_header(delegate.out)
    assert delegate.out.index("@optional") < delegate.out.index("// - scrollViewDidScroll:")


def test_a_macos_class_imports_a_real_framework(tools, objcctl):
    kit = tools.dylib("Kit", "@interface Cart : NSObject @end @implementation Cart @end", platform="macos")
    assert "#import <Foundation/Foundation.h>" in objcctl("header", "-f", kit, "Cart").lines


def headings(result):
    return [line.rstrip(" {") for line in result.lines if re.match(r"@(interface|protocol) [^;]*$", line)]


def test_all_is_one_header_with_everything_once(world):
    result = world.ctl("header", "--all")
    compile_header(result.out)
    assert headings(result) == [
        "@protocol Named",
        "@protocol Paying <Named>",
        "@protocol Cart",
        "@interface Cart : NSObject <Paying>",
        "@interface Big : Cart <Cart>",
        "@interface Twin : NSObject",
        "@interface Twin_2 : NSObject",
        "@interface Price : UILabel <Named>",
        "@interface Cart (Debug)",
        "@interface UIView (Shadow)",
    ]
    assert "int count_in_Big;" in declarations_in(result)
    assert "Spare is never loaded" in result.err


def test_all_of_one_image_compiles_without_the_others(world):
    result = world.ctl("header", "--all", "--image", "Shop")
    compile_header(result.out)
    assert "@interface Cart (Debug)" in headings(result) and "@interface Big : Cart <Cart>" not in headings(result)
    assert "never loaded" in world.ctl("header", "--all", "--image", "Spare", status=2).err


def test_the_files_compile_alone_and_together(world, tmp_path):
    world.ctl("header", "--all", "-o", tmp_path / "out")
    files = sorted(path.name for path in (tmp_path / "out").iterdir())
    classes = ["Big.h", "Cart.h", "Price.h", "Twin.h", "Twin~2.h", "Cart+Debug.h", "UIView+Shadow.h"]
    assert files == sorted([*classes, "Cart-Protocol.h", "Named-Protocol.h", "Paying-Protocol.h"])
    compile_header("".join(f'#import "{name}"\n' for name in files), "-I", tmp_path / "out")
    compile_header("", "-x", "objective-c", *(tmp_path / "out" / name for name in files))


def test_no_file_leaves_the_folder_or_replaces_another(tools, objcctl, tmp_path):
    names = ["cart", "CART", "EscapingClassName", "HiddenClassName", "Linked", "L" * 300]
    source = "".join(f"@interface {name} : NSObject @end @implementation {name} @end" for name in names)
    kit = forge(tools, "Kit", source, EscapingClassName=b"../../escaped", HiddenClassName=b"-rf \xff\n")
    folder, outside = tmp_path / "out", tmp_path / "outside"
    folder.mkdir()
    outside.write_text("kept")
    (folder / "Linked.h").symlink_to(outside)
    objcctl("header", "--all", "-f", kit, "-o", folder)
    expected = ["cart.h", "CART~2.h", "_._.._escaped.h", "_rf___.h", "Linked.h", "L" * 200 + ".h"]
    assert sorted(path.name for path in folder.iterdir()) == sorted(expected)
    assert outside.read_text() == "kept"


def test_folders_are_made_unless_a_file_is_in_the_way(world, tmp_path):
    world.ctl("header", "--all", "-o", tmp_path / "new" / "out")
    assert "cannot make the folder" in world.ctl("header", "--all", "-o", tmp_path / "new/out/Cart.h/in", status=2).err


@pytest.mark.parametrize("arguments", [[], ["--all", "Cart"], ["Cart", "-o", "out"], ["--all", "--protocol"]])
def test_options_that_do_not_go_together_are_refused(world, arguments):
    assert world.ctl("header", *arguments, status=2).out == ""


def test_a_pack_without_protocols_says_how_to_get_them(objcctl, tmp_path):
    pack = tmp_path / "Shop.pack"
    pack.write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    assert "pack it again" in objcctl("header", "--all", "-f", pack, status=2).err
    assert "pack it again" in objcctl("find", "-f", pack, "cart").err
