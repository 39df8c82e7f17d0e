"""Seeds for the fuzzer of shared caches and root folders, in the form that fuzz_cache.c describes."""

import os

import small_os
from shared_cache import DIRECT_NAMES, DIRECT_TYPES, IOS_15, MACOS_11, RELATIVE, Layout, write_cache
from toolchain import Toolchain

LAYOUTS = [
    Layout(split=True, method_flags=RELATIVE | DIRECT_NAMES | DIRECT_TYPES),
    Layout(slide=3, header_size=IOS_15, split=True),
    Layout(slide=2, header_size=MACOS_11),
    Layout(slide=None, method_flags=0),
]


def flatten(root):
    parts = []
    for path in sorted(root.rglob("*")):
        if path.is_symlink() or path.is_file():
            content = b"->" + os.readlink(bytes(path)) if path.is_symlink() else path.read_bytes()
            parts.append(bytes(path.relative_to(root)) + b"\0" + content)
    return b"\n--file--".join(parts)


def seeds(scanner, scratch):
    roots = [small_os.write_root(Toolchain(scratch, arch="x86_64"))]
    for number, layout in enumerate(LAYOUTS):
        roots.append(scratch / str(number))
        write_cache(roots[-1] / "dyld_shared_cache_arm64e", small_os.libraries(), layout)
    return [flatten(root) for root in roots]
