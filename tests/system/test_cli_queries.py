"""What objcctl prints of a world: resolve, class, images, loads, tables, dump and decode."""

import subprocess

import pytest
from harness import BIN

KIT = """
@protocol Priced @end
@interface Cart : NSObject <Priced> @property long subtotal; @end
@implementation Cart + (void)load {} - (void)total {} @end
@interface Logger : NSObject @end @implementation Logger - (void)flush {} @end
@interface Screen : UIViewController @end @implementation Screen @end
@implementation NSObject (Kit) - (void)track {} @end
__attribute__((objc_root_class)) @interface Root @end
@implementation Root + (int)resolveInstanceMethod:(SEL)s { return 0; } - (void)forwardInvocation:(id)i {} @end
__attribute__((constructor)) static void start_kit(void) {}
"""
SHOP = """
@interface Cart : NSObject @end
@implementation Cart (Debug) - (void)total {} @end
@interface Screen : UIViewController @end @implementation Screen (Debug) - (void)outline {} @end
@interface GiftCart : Cart @end @implementation GiftCart + (void)load {} @end
@interface Logger : NSObject @end @implementation Logger @end
"""


@pytest.fixture(scope="module")
def shop(module_tools):
    return module_tools.executable("Shop", SHOP, links=[module_tools.dylib("Kit", KIT)], rpaths=["@executable_path"])


@pytest.fixture(scope="module")
def at(shop):
    """Each symbol's address, as llvm-nm has it."""
    listing = subprocess.check_output(["llvm-nm-19", "--defined-only", "-A", shop, shop.with_name("Kit")], text=True)
    return {name: hex(int(address, 16)) for _, address, _, name in (row.split(" ", 3) for row in listing.splitlines())}


@pytest.fixture(scope="module")
def daemon(start_module_daemon, shop):
    started = start_module_daemon()
    started.ctl("register", shop)
    return started


def test_resolve_prints_method_image_and_address(objcctl, at):
    done = objcctl("resolve", "-[GiftCart total]")
    assert (done.out, done.err) == (f"-[Cart(Debug) total]  Shop  {at['-[Cart(Debug) total]']}\n", "")


def test_resolve_all_tells_what_is_shadowed_and_why(objcctl, at):
    assert objcctl("resolve", "-[Cart total]", "--all").lines[1:] == [
        f"  shadows -[Cart total]  Kit  {at['-[Cart total]']}",
        "  because a category is searched before the class's own methods",
    ]


def test_resolve_json_is_compact_with_addresses_in_hex(objcctl, at):
    done = objcctl("resolve", "--json", "-[Cart total]")
    assert '"status":"found"' in done.out
    assert done.json == [
        {
            "query": "-[Cart total]",
            "method": "-[Cart(Debug) total]",
            "status": "found",
            "class": "Cart",
            "display_name": "Cart",
            "category": "Debug",
            "image": "Shop",
            "address": at["-[Cart(Debug) total]"],
            "types": "v16@0:8",
            "side": "-",
            "via": None,
        }
    ]


@pytest.mark.parametrize(
    "query, status, words",
    [
        ("-[Screen track]", 0, "provisional: UIViewController (UIKit) may answer first"),
        ("-[Screen loadView]", 0, "-[UIViewController loadView]  UIKit  declared since 2.0  provisional"),
        ("-[Screen _hidden]", 3, "no public method has that name, but UIViewController (UIKit) may have a private one"),
        ("-[Cart setSubtotal]", 3, "; did you mean -[Cart setSubtotal:]?"),
        ("+[GiftCart total]", 3, "; did you mean -[Cart(Debug) total]?"),
        ("-[Till total]", 1, "-[Till total]  not found: no class Till"),
        ("-[Root total]", 1, "+[Root resolveInstanceMethod:] or -[Root forwardInvocation:] may still handle it"),
    ],
)
def test_an_uncertain_or_missing_answer_says_why(objcctl, query, status, words):
    [line] = objcctl("resolve", query, status=status).lines
    assert words in line


@pytest.mark.parametrize(
    "queries, status",
    [
        (["-[Screen _hidden]", "-[Cart total]"], 3),
        (["-[Till total]", "-[Screen _hidden]"], 1),
        (["-[Cart", "-[Till total]"], 2),
    ],
)
def test_the_gravest_of_several_answers_is_the_exit_status(objcctl, queries, status):
    objcctl("resolve", *queries, status=status)
    objcctl("resolve", *reversed(queries), status=status)


@pytest.mark.parametrize(
    "saved",
    [
        b"-[Cart total]\n+[Cart load]",
        b"\xef\xbb\xbf-[Cart total]\r\n+[Cart load]\r\n",
        b"-[Cart total]\r+[Cart load]\r",
        b"\n  -[Cart total]\t\n \r\n\n+[Cart load]\n\n",
    ],
)
def test_a_list_of_queries_is_read_however_it_was_saved(objcctl, saved):
    assert objcctl("resolve", "-", stdin=saved).out == objcctl("resolve", "-[Cart total]", "+[Cart load]").out


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_list_in_utf16_is_refused_by_name(objcctl, encoding):
    done = objcctl("resolve", "-", stdin="-[Cart total]\r\n".encode(encoding), status=2)
    assert done.out == "" and "UTF-16" in done.err


def test_an_empty_list_is_noted(objcctl):
    assert "standard input is empty" in objcctl("resolve", "-", stdin="\n").err


def test_a_bad_line_is_named_and_the_rest_answered(objcctl):
    done = objcctl("resolve", "-", stdin="-[Cart total]\n\nCart.total\n+[Cart load]\n", status=2)
    assert len(done.lines) == 2
    assert "line 3: 'Cart.total' is not a method" in done.err


def test_each_answer_arrives_before_the_next_query_is_read(daemon):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BIN / "objcctl", "resolve", "-"], env=daemon.environment(), bufsize=0, **pipes) as process:
        for query, answer in (b"-[Cart total]\n", b"-[Cart(Debug) total]"), (b"+[Cart load]\n", b"+[Cart load]"):
            process.stdin.write(query)
            assert process.stdout.readline().startswith(answer)
    assert process.returncode == 0


def test_class_shows_its_stack_of_method_lists(objcctl, at):
    assert objcctl("class", "Cart").lines == [
        "Cart",
        "  image           Kit",
        f"  address         {at['_OBJC_CLASS_$_Cart']}",
        "  state           realized",
        "  traits          nonlazy",
        "  superclasses    NSObject",
        "  protocols       Priced",
        "  instance size   16 bytes",
        "  class_rw_ext_t  needed by the class",
        "  method lists, in search order",
        "    - category Debug    1 method   Shop",
        "    - the class         3 methods  Kit",
        "    + the class         1 method   Kit",
    ]


def test_class_shows_duplicates_and_placeholders(objcctl):
    assert [line for line in objcctl("class", "Logger").lines if line[:1].isalpha()] == ["Logger", "Logger@Shop"]
    assert "placeholder: the system's class" in objcctl("class", "UIViewController").out


def test_a_missing_class_is_an_answer_but_a_missing_world_is_an_error(objcctl):
    assert "no class Till" in objcctl("class", "Till", status=1).err
    assert "typo" in objcctl("-w", "typo", "class", "Till", status=2).err


def test_a_class_in_another_case_or_a_swift_module_is_suggested(objcctl, tools):
    assert "did you mean GiftCart?" in objcctl("class", "giftcart", status=1).err
    source = '__attribute__((objc_runtime_name("_TtC4Shop4Till"))) @interface T : NSObject @end @implementation T @end'
    done = objcctl("resolve", "-f", tools.dylib("Swift", source), "-[Till open]", status=1)
    assert "did you mean the class Shop.Till?" in done.err


def test_a_method_of_a_static_library_names_its_member(objcctl, tools):
    archive = tools.archive("libKit.a", tools.object("Cart.o", KIT))
    assert objcctl("resolve", "-f", archive, "-[Cart total]").out.split("  ")[1] == "libKit.a(Cart.o)"


def test_loads_say_when_a_superclass_is_pulled_forward(objcctl, tools):
    early = "@interface Cart : NSObject @end @interface Gift : Cart @end @implementation Gift + (void)load {} @end"
    library = tools.dylib("Early", early, ldflags=["-undefined", "dynamic_lookup"])
    late = tools.executable("Late", KIT, links=[library], rpaths=["@executable_path"])
    assert objcctl("loads", "-f", late).lines[1].endswith("load]  pulled forward from Late, as a superclass of Gift")


def test_images_are_listed_in_read_order(objcctl, shop):
    assert [line.split() for line in objcctl("images").lines] == [
        ["IMAGE", "KIND", "ARCH", "BATCH", "CLASSES", "CATEGORIES", "METHODS", "PATH"],
        ["Kit", "dylib", "arm64", "1", "4", "1", "8", str(shop.with_name("Kit"))],
        ["Shop", "executable", "arm64", "1", "2", "2", "3", str(shop)],
    ]


def test_loads_are_grouped_by_image_and_counted(objcctl, at):
    assert [" ".join(line.split()) for line in objcctl("loads").lines] == [
        "Kit: 1 +load, 1 initializer",
        f"{at['+[Cart load]']} +[Cart load]",
        f"{at['_start_kit']} initializer _start_kit",
        "Shop: 1 +load, 0 initializers",
        f"{at['+[GiftCart load]']} +[GiftCart load]",
        "Before main: 2 +loads, 1 initializer",
    ]


def test_tables_show_sizes_and_entries(objcctl):
    summary = objcctl("tables", "--summary").lines
    assert [line.split(",")[0] for line in summary[:2]] == [
        "gdb_objc_realized_classes: 5 entries",
        "allocatedClasses: 12 entries",
    ]
    lines = objcctl("tables").lines
    assert [line for line in lines if not line.startswith(" ")] == summary
    assert {"  Cart  Kit  realized", "  Logger@Shop (metaclass)  Shop", "  Screen  Debug@Shop"} <= set(lines)


def test_dump_has_tabs_and_dashes(objcctl, at):
    winner, loser = at["-[Cart(Debug) total]"], at["-[Cart total]"]
    assert ("Cart", "-", "total", "Cart", "Debug", "Shop", winner, "-", f"Kit:{loser}") in objcctl(
        "dump", "methods"
    ).rows
    ivar = {"class": "Cart", "display_name": "Cart", "ivar": "_subtotal", "offset": 8, "size": 8}
    assert objcctl("dump", "ivars", "--json").json == [ivar]


@pytest.mark.parametrize(
    "query",
    [["resolve", "--all", "-[Cart total]"], ["class", "Cart"], ["images"], ["loads"], ["tables"], ["dump", "methods"]],
)
def test_a_file_answers_as_its_world_would_and_stores_nothing(objcctl, shop, query):
    worlds = objcctl("worlds").out
    assert objcctl("-w", "elsewhere", *query, "-f", shop.name, cwd=shop.parent).out == objcctl(*query).out
    assert objcctl("worlds").out == worlds


def test_decode_names_the_class_of_an_isa_in_a_running_process(objcctl, at):
    isa = 0x1A000000001 | 0x104000000 + int(at["_OBJC_CLASS_$_Cart"], 16) | 3 << 45
    fields = [" ".join(line.split()) for line in objcctl("decode", hex(isa), "-o", "Kit", "-l", "104000000").lines]
    assert fields[0].endswith("non-pointer isa on arm64 ios")
    assert {"class Cart Kit", "extra_rc 3"} <= set(fields)


@pytest.mark.parametrize("word, kind", [("0x011d8001000083d1", "nonpointer"), ("0x00000001000083d0", "raw")])
def test_decode_tells_a_raw_isa_from_a_packed_one(objcctl, word, kind):
    [row] = objcctl("decode", "--json", "--arch", "x86_64", word).json
    assert (row["kind"], row["address"]) == (kind, "0x1000083d0")


def test_decode_takes_nothing_from_a_world_of_another_architecture(objcctl, at):
    [row] = objcctl("decode", "--json", "--arch", "x86_64", at["_OBJC_CLASS_$_Cart"]).json
    assert (row["platform"], row["classes"]) == ("macos", [])


def test_decode_undoes_an_obfuscator_and_says_when_it_has_none(objcctl):
    mac = ["decode", "--arch", "x86_64", "--platform", "macos"]
    done = objcctl(*mac, "--obfuscator", "0xff00", hex(0x2A27 ^ 0xFF00))
    assert [line.split() for line in done.lines[1:]] == [["tag", "3"], ["class", "NSNumber"], ["payload", "0x2a2"]]
    assert done.err == ""
    assert "no obfuscator" in objcctl(*mac, "0x2a27").err
    assert "nor is it a tagged pointer" in objcctl(*mac, "0x2a26", status=1).err
    assert "is no isa" in objcctl(*mac, "0", status=1).err
    assert "bit 0 is clear" in objcctl(*mac, "--tagged", "0x1000083d0", status=1).err


def test_decode_on_arm64e_knows_the_bits_that_no_signature_reaches(objcctl):
    def kind(word):
        return objcctl("decode", "--json", "--arch", "arm64e", word).json[0]["kind"]

    assert (kind("0x0023450104abc3d0"), kind("0xb000000104abc3d0")) == ("raw", "tagged")
    assert "the isa of arm64e" in objcctl("decode", "--arch", "arm64", "0x0100000104abc3d1", status=1).err
