#!/usr/bin/env python3
"""usage: build.py FOLDER

Compiles the example into FOLDER/Shop.app, an arm64 iOS app with two frameworks, and writes
FOLDER/Shop.ips, the report that a device would give of its crash. Needs clang-19 and lld-19.
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def build(tools):
    """Returns the path of Shop.app."""
    kit = tools.framework("Shop.app/Frameworks/CartKit.framework", HERE / "CartKit.m")
    analytics = tools.framework("Shop.app/Frameworks/Analytics.framework", HERE / "Analytics.m", links=[kit])
    return tools.app("Shop.app", HERE / "Shop.m", links=[kit, analytics]).parent


def write_report(app):
    """The app sends -flush to the Logger that lacks it."""
    from crash_reports import Crash, offsets_of, unrecognized, uuid_of

    call = offsets_of(app / "Shop")["-[CheckoutController finish:]"] + 48
    crash = Crash(unrecognized("-[Logger flush]"), [call], uuid_of(app / "Shop"))
    app.with_suffix(".ips").write_text(crash.ips())


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sys.path.insert(0, str(HERE.parent / "fixtures"))
    from toolchain import Toolchain

    built = build(Toolchain(sys.argv[1]))
    write_report(built)
    print(built)
