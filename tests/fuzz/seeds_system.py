"""Seeds for the fuzzer of saved systems, in the form that fuzz_system.c describes."""

import struct

import small_os
from shared_cache import Layout, write_cache
from toolchain import Toolchain, run

SHOP = """
@interface Cart : UIView { int _count; } @end @implementation Cart - (void)layout {} @end
@implementation NSString (Shop) - (void)width {} @end
"""

SECTIONS_AT = 80  # in SystemHeader


def with_each_section_zeroed(system):
    """Zero means "none" in the format, so these files have a none wherever a reader may expect a record."""
    texts_at = struct.unpack_from("<I", system, SECTIONS_AT)[0]
    starts = sorted({offset for offset, _ in struct.iter_unpack("<II", system[SECTIONS_AT:texts_at])})
    for start, end in zip(starts, [*starts[1:], len(system)]):
        yield system[:start] + bytes(end - start) + system[end:]


def seeds(scanner, scratch):
    tools = Toolchain(scratch)
    pack = run(scanner, "--refs", tools.executable("Shop", SHOP))
    cache = write_cache(scratch / "cache/dyld_shared_cache_arm64e", small_os.libraries(), Layout()).path
    systems = [run(scanner, "--system", path) for path in (cache, small_os.write_root(tools))]
    systems += with_each_section_zeroed(systems[0])
    return [len(pack).to_bytes(4, "little") + pack + system for system in systems]
