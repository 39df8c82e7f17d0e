"""Usage: seeds.py OBJCD_SCAN FOLDER. Compiles the fixtures into FOLDER/TARGET/, the first inputs of each fuzzer.

A file seeds_TARGET.py beside this one adds to them: its seeds(scanner, scratch) gives the content of each.
"""

import importlib
import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import msgpack
import rewrite
from toolchain import SAMPLER, Toolchain, run

SUBCLASS = """
@interface Cart : NSObject @end
struct Box { float sides[3]; union { char *label; void (*open)(int); }; unsigned full : 1; };
@interface Basket : Cart { int eggs; struct Box box; }
@property(nonatomic, copy) void (^done)(id<NSCopying>);
@end
@implementation Basket + (void)load {} - (int)total { return 6; } @end
@implementation Cart (Sale) - (int)total { return 7; } @end
"""
DUPLICATE = """
__attribute__((weak_import)) @interface UILabel (Weak) @end
__attribute__((objc_root_class)) @interface GiftCart @end
@implementation GiftCart - (void)wrap {} @end
@interface Price : UILabel @end @implementation Price @end
"""


def machos(tools):
    objects = [tools.object(f"{arch}.o", SAMPLER, arch=arch) for arch in ("arm64", "arm64e", "x86_64", "armv7", "i386")]
    small = tools.dylib("x86_64.dylib", SAMPLER, arch="x86_64")
    yield from (*objects, small)
    yield tools.archive("bsd.a", objects[0], tools.object("a-member-with-a-long-name.o", SUBCLASS))
    yield tools.archive("gnu.a", objects[0], tools.path("a-member-with-a-long-name.o"), flavor="gnu")
    yield tools.fat("fat.o", objects[2], objects[3])
    yield tools.fat("fat64.o", objects[2], objects[3], fat64=True)
    yield tools.dylib("arm64_32.dylib", SAMPLER, arch="arm64_32")
    yield tools.dylib("relative.dylib", SAMPLER, chained=True, ldflags=["-objc_relative_method_lists"])
    yield tools.executable("flat", SAMPLER, arch="x86_64", ldflags=["-flat_namespace"])
    yield rewrite.chain_32_bit(tools.dylib("chained32.dylib", SAMPLER, arch="arm64_32"))
    yield rewrite.relocate_externally(tools.dylib("old.dylib", SAMPLER, arch="x86_64"))
    yield rewrite.thread_binds(tools.dylib("threaded.dylib", SAMPLER, chained=True))
    yield rewrite.recode_chains(tools.dylib("arm64e.dylib", SAMPLER, chained=True), rewrite.CHAIN_ARM64E_USERLAND24)
    yield rewrite.forward_export(tools.dylib("forward.dylib", "", arch="x86_64"), "_OBJC_CLASS_$_A", 1, "_$s1BCN")


def bundles(tools):
    """On x86_64, whose small pages keep the files small."""
    kit = tools.framework("Payload/Shop.app/Frameworks/Kit.framework", SAMPLER)
    tools.framework("Payload/Shop.app/Frameworks/Unused.framework", "")
    twin = tools.dylib("Payload/Shop.app/Frameworks/libTwin.dylib", DUPLICATE, upward=[kit])
    tools.dylib("Payload/Shop.app/Frameworks/libUmbrella.dylib", "", reexport=[kit])
    tools.app("Payload/Shop.app", SUBCLASS, links=[kit], weak=[twin])
    tools.app("Payload/Shop.app/PlugIns/Widget.appex", links=[kit], rpaths=["@loader_path/../../Frameworks"])
    tools.dylib("Mac.framework/Versions/A/Mac", "")
    tools.info_plist("Mac.framework/Versions/A/Resources", binary=True, CFBundleExecutable="Mac")
    tools.path("Mac.framework/Versions/Current").symlink_to("A")
    tools.object("Kit.xcframework/ios-x86_64-simulator/libKit.a", SAMPLER)
    library = {"LibraryIdentifier": "ios-x86_64-simulator", "LibraryPath": "libKit.a", "SupportedPlatform": "ios"}
    library |= {"SupportedPlatformVariant": "simulator", "SupportedArchitectures": ["x86_64"]}
    tools.info_plist("Kit.xcframework", AvailableLibraries=[library])
    return [tools.folder / name for name in ("Payload", "Mac.framework", "Kit.xcframework")]


def containers(tools, folders):
    for folder in folders:
        with tarfile.open(tools.path(folder.name + ".tar"), "w", format=tarfile.GNU_FORMAT) as tar:
            tar.add(folder, folder.name)
        yield Path(tar.name)
        yield Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))
    yield Path(shutil.make_archive(str(folder), "gztar", folder.parent, folder.name))
    with zipfile.ZipFile(tools.path("nested.zip"), "w") as outer:
        outer.write(tools.path("Payload.zip"), "Shop.ipa")
    yield tools.path("nested.zip")


def conversations(library, app):
    def register(pack, base="none"):
        return "register", {"pack": pack}, {"base": base}

    total = "-[Cart total]"
    questions = [("resolve", total, {"all": True}), ("class", "Cart"), ("tables",), ("loads", {"limit": 2})]
    yield [register(library), register(app), *questions, ("unregister", "Kit", {"cascade": True}), ("images",)]
    yield [("future_class", "Cart"), register(library), ("realize", "GiftCart"), ("dump", "ivars"), ("drop",)]
    yield [
        register(library),
        ("allocate_class", "Bag", {"superclass": "Cart"}),
        ("add_ivar", "Bag", "size", 8, {"alignment": 3, "types": "q"}),
        ("register_class", "Bag"),
        ("add_method", "-[Bag total]", 4096, {"types": "i16@0:8"}),
        ("add_protocol", "Bag", "Taxed"),
        ("replace_method", total, 8192),
        ("exchange_methods", "-[Bag total]", "-[NSString price]"),
        ("dispose_class", "Bag"),
    ]
    yield [
        ("register", {"pack": library}, {"trace": ["OBJC_PRINT_LOAD_METHODS", "OBJC_PRINT_REPLACED_METHODS"]}),
        register(app, "builtin"),
        ("resolve", "-[NSMutableString price]"),
        ("check",),
        ("why", "-[Basket totl]: unrecognized selector sent to instance 0x1", {"other": "default"}),
        ("diff", "default"),
        ("addr", "Kit", [0x1000], {"load_address": 0}),
        ("impls", "to*"),
        ("header", "Basket"),
        ("tree", {"class": "Cart"}),
    ]
    yield [("decode_isa", 0x1A1000004001, {"arch": "arm64"}), ("decode_tagged", 1 << 63 | 0x1A, {"arch": "arm64"})]


def main(scanner, output):
    def save(target, contents, prefix="seed"):
        (output / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (output / target / f"{prefix}-{number}").write_bytes(content)

    with tempfile.TemporaryDirectory() as scratch:
        files = list(machos(Toolchain(scratch)))
        tools = Toolchain(scratch, arch="x86_64")
        folders = bundles(tools)
        library = run(scanner, tools.path("Payload/Shop.app/Frameworks/Kit.framework"))
        app = run(scanner, "--every-process", folders[0])
        save("macho", [app, *(file.read_bytes() for file in files)])
        save("containers", [file.read_bytes() for file in containers(tools, folders)])
        save("pack", [library, app, run(scanner, tools.path("bsd.a")), run(scanner, tools.path("flat"))])
        streams = [
            [msgpack.packb([0, number, method, ["default", *params]]) for number, (method, *params) in enumerate(calls)]
            for calls in conversations(library, app)
        ]
        save("wire", [b"".join(stream) for stream in streams])
    for module in sorted(Path(__file__).parent.glob("seeds_*.py")):
        with tempfile.TemporaryDirectory() as scratch:
            contents = importlib.import_module(module.stem).seeds(Path(scanner), Path(scratch))
            save(module.stem.removeprefix("seeds_"), contents, "more")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
