"""Keeps compiled objects between tests, workers and runs, since starting clang is most of a test's time."""

import hashlib
import os
import shutil
from pathlib import Path

import toolchain

from .programs import ROOT

CACHE = ROOT / "build" / "fixture-cache"


def _fingerprint():
    """Everything outside a call that decides what it compiles to."""
    files = [Path(toolchain.__file__), *sorted(toolchain.SDK.glob("*.h"))]
    return [path.read_bytes() for path in files], os.stat(shutil.which("clang-19")).st_mtime_ns


class CachingToolchain(toolchain.Toolchain):
    def object(self, name, source, **options):
        if isinstance(source, Path) or "#include" in source or "#import" in source:
            return super().object(name, source, **options)
        key = repr((_fingerprint(), self.arch, self.platform, source, sorted(options.items())))
        cached = CACHE / hashlib.sha256(key.encode()).hexdigest()
        if cached.exists():
            return shutil.copyfile(cached, self.path(name))
        built = super().object(name, source, **options)
        CACHE.mkdir(parents=True, exist_ok=True)
        # Another worker must see all of the file or none.
        shutil.copyfile(built, cached.with_suffix(f".{os.getpid()}")).replace(cached)
        return built
