"""Seeds for the fuzzer of saved systems, in the form that fuzz_system.c describes."""

import small_os
from shared_cache import Layout, write_cache
from toolchain import Toolchain, run

SHOP = """
@interface Cart : UIView { int _count; } @end @implementation Cart - (void)layout {} @end
@implementation NSString (Shop) - (void)width {} @end
"""


def seeds(scanner, scratch):
    tools = Toolchain(scratch)
    pack = run(scanner, "--refs", tools.executable("Shop", SHOP))
    cache = write_cache(scratch / "cache/dyld_shared_cache_arm64e", small_os.libraries(), Layout()).path
    systems = [run(scanner, "--system", path) for path in (cache, small_os.write_root(tools))]
    return [len(pack).to_bytes(4, "little") + pack + system for system in systems]
