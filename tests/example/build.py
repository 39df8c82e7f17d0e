#!/usr/bin/env python3
"""usage: build.py FOLDER

Compiles the example into FOLDER/Shop.app, an arm64 iOS app with two frameworks. Needs clang-19 and lld-19.
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def build(tools):
    """Returns the path of Shop.app."""
    kit = tools.framework("Shop.app/Frameworks/CartKit.framework", HERE / "CartKit.m")
    analytics = tools.framework("Shop.app/Frameworks/Analytics.framework", HERE / "Analytics.m", links=[kit])
    return tools.app("Shop.app", HERE / "Shop.m", links=[kit, analytics]).parent


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sys.path.insert(0, str(HERE.parent / "fixtures"))
    from toolchain import Toolchain

    print(build(Toolchain(sys.argv[1])))
