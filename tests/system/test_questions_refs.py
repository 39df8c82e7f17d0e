"""References from code: refs, dump refs and swizzles."""

import pytest
import relocations
import toolchain

SENDER = toolchain.SDK.parent / "Sender.m"
ANY_IMPORT = ["-undefined", "dynamic_lookup"]
RUNTIME = """
typedef struct objc_method *Method;
Method class_getInstanceMethod(Class, SEL);
void method_exchangeImplementations(Method, Method), *method_setImplementation(Method, void *), later(void (^)(void));
SEL sel_registerName(const char *);
@interface NSObject (Some) - (int)respondsToSelector:(SEL)s; - (void)prepare; - (void)addAction:(SEL)s; @end
"""


@pytest.fixture
def ask(sandbox):
    return lambda *arguments, **options: sandbox.run("objcctl", *arguments, **options)


def symbols_by_address(image):
    lines = toolchain.run("llvm-nm-19", "--defined-only", image).decode().splitlines()
    return {hex(int(line[:16], 16)): line[19:] for line in lines}


def selector_pairs(ask, image, names=None):
    rows = ask("dump", "refs", "-f", image).rows
    return {
        (names[address] if names else function, name) for kind, name, _, address, function in rows if kind == "selector"
    }


@pytest.mark.parametrize(
    "arch, cflags, ldflags",
    [
        ("arm64", "-O0", "-no_function_starts"),
        ("arm64", "-Os", "-objc_stubs_small"),
        ("arm64", "-O2", "-ignore_optimization_hints"),
        ("arm64", "-Oz", "-objc_relative_method_lists"),
        ("x86_64", "-O0", ""),
        ("x86_64", "-Os", ""),
        ("x86_64", "-O3 -mavx512f", ""),
    ],
)
def test_linked_and_stripped_code_has_the_references_of_its_relocations(tools, ask, arch, cflags, ldflags):
    unlinked = tools.object("Sender.o", SENDER.read_text(), arch=arch, cflags=cflags.split())
    truth = relocations.selector_pairs(unlinked.read_bytes())
    assert len(truth) > 15 and ("-[Sender choose:]", "stubbed") in truth
    assert selector_pairs(ask, unlinked) == truth

    flags = [*ANY_IMPORT, *ldflags.split()]
    full = tools.dylib("Full", unlinked, arch=arch, ldflags=flags, chained="relative" in ldflags)
    assert selector_pairs(ask, full) == truth
    if "function_starts" not in ldflags:
        toolchain.run("llvm-strip-19", "-x", full, "-o", tools.path("Stripped"))
        assert selector_pairs(ask, tools.path("Stripped"), symbols_by_address(full)) == truth


def test_arm64e_is_decoded_and_other_architectures_give_the_image_alone(tools, ask):
    signed = tools.object("signed.o", SENDER.read_text(), arch="arm64e", cflags=["-Os"])
    assert selector_pairs(ask, signed) == relocations.selector_pairs(signed.read_bytes())
    old = tools.object("old.o", SENDER.read_text(), arch="armv7")
    assert {("selector", "next", "old.o", "-", "-"), ("class", "UILabel", "old.o", "-", "-")} < set(
        ask("dump", "refs", "-f", old).rows
    )
    assert ask("refs", "-f", old, "next").lines == ["somewhere in old.o"]
    assert "armv7 code is not decoded" in ask("swizzles", "-f", old).err


@pytest.mark.parametrize("arch, chained", [("arm64", True), ("x86_64", False)])
def test_refs_names_a_method_else_a_symbol_else_an_address(tools, ask, arch, chained):
    kit = tools.dylib("Kit", SENDER.read_text(), arch=arch, chained=chained, ldflags=ANY_IMPORT)
    assert ask("refs", "-f", kit, "next").lines == [
        "-[Sender loop:] in Kit",
        "___15-[Sender name:]_block_invoke in Kit",
    ]
    assert ask("refs", "-f", kit, "--class", "UILabel").lines == ["-[Sender choose:] in Kit"]
    assert ask("refs", "-f", kit, "--class", "Sender").lines == ["_read_through in Kit"]
    assert ask("refs", "-f", kit, "new").lines == ["-[Sender choose:] in Kit", "_read_through in Kit"]
    assert ask("refs", "-f", kit, "@selector(_private)").lines == ["+[Sender load] in Kit"]
    for spelling in "dispatch_later", "_dispatch_later":
        assert ask("refs", "-f", kit, "--symbol", spelling).lines == ["-[Sender name:] in Kit"]
    assert "no loaded code refers to title" in ask("refs", "-f", kit, "title", status=1).err
    assert "one of a selector, a class and a symbol" in ask("refs", "-f", kit, status=2).err

    block = ask("--json", "refs", "-f", kit, "next").json[1]["address"]
    toolchain.run("llvm-strip-19", "-x", kit)
    assert ask("refs", "-f", kit, "next").lines == ["-[Sender loop:] in Kit", f"the function at {block} in Kit"]


def test_a_stored_world_has_references_only_if_they_were_asked_for(tools, daemon, objcctl, tmp_path):
    kit = tools.dylib("Kit", SENDER.read_text(), ldflags=ANY_IMPORT)
    objcctl("register", kit)
    for question in ["refs", "next"], ["dump", "refs"], ["swizzles"], ["unused"]:
        assert (
            "Kit was read without its references from code; register it again with --refs"
            in objcctl(*question, status=2).err
        )
    objcctl("register", "--refs", kit)
    daemon.restart()
    assert [row["function"] for row in daemon.call("refs", "default", selector="large")] == ["-[Sender choose:]"]
    objcctl("pack", kit, "-o", tmp_path / "kit.objcpack")
    assert objcctl("dump", "refs", "-f", tmp_path / "kit.objcpack").out == objcctl("dump", "refs").out


def swizzles(ask, path):
    rows = ask("--json", "swizzles", "-f", path).json
    return {row["function"]: (sorted(row["selectors"]), row["helper"]) for row in rows}


@pytest.mark.parametrize("arch, level", [("arm64", "-O0"), ("arm64", "-Os"), ("x86_64", "-O0"), ("x86_64", "-Os")])
def test_swizzles_are_found_through_helpers_and_only_with_their_own_selectors(tools, ask, arch, level):
    options = {"arch": arch, "cflags": [level, "-fno-inline"], "ldflags": ANY_IMPORT}
    helpers = """
        static void install(Class c, SEL s) { later(^{ method_setImplementation(class_getInstanceMethod(c, s), 0); }); }
        void hook(Class c, SEL s) { if (c) install(c, s); }
        @implementation NSObject (Hook) + (void)hook:(SEL)s { hook(self, s); } @end"""
    users = """
        void hook(Class, SEL);
        @interface NSObject (Hook) + (void)hook:(SEL)s; @end
        @interface Ads : NSObject @end @implementation Ads
        + (void)load { [self prepare]; hook([UIView class], @selector(byFunction)); [self addAction:@selector(tap)]; }
        + (void)start { [UIView hook:@selector(byMessage:)]; }
        + (void)direct {
            if ([self respondsToSelector:@selector(asked)])
                method_exchangeImplementations(class_getInstanceMethod(self, @selector(old)),
                                               class_getInstanceMethod(self, sel_registerName("_spelled")));
        }
        + (void)blind:(Method)m { method_setImplementation(m, 0); }
        + (void)addAction:(SEL)s { [self direct]; }
        @end"""
    kit = tools.framework("Shop.app/Frameworks/Hook.framework", RUNTIME + helpers, **options)
    app = tools.app("Shop.app", RUNTIME + users, links=[kit], **options).parent
    assert swizzles(ask, app) == {
        "+[Ads load]": (["byFunction"], "_hook"),
        "+[Ads start]": (["byMessage:"], "+[NSObject(Hook) hook:]"),
        "+[Ads direct]": (["_spelled", "old"], None),
        "+[Ads blind:]": ([], None),
    }
    result = ask("swizzles", "-f", app)
    assert result.lines[0] == "byFunction  by +[Ads load] in Shop, through _hook, with method_setImplementation"
    assert "evidence, not proof" in result.err


def test_selectors_in_an_array_are_a_swizzles(tools, ask):
    kit = tools.dylib("Kit", SENDER.read_text(), ldflags=ANY_IMPORT)
    assert swizzles(ask, kit) == {"+[Sender load]": (["_private", "one", "ratio", "two"], None)}
