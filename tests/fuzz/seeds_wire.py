"""More seeds for the fuzzer of requests: runs of plain look-ups, and the questions about references and crashes."""

import msgpack
from crash_reports import FORMATS, Crash, unrecognized
from toolchain import SAMPLER, SDK, Toolchain, run

IDS = [0, 127, 128, 256, 65536, 2**32]
LOOKUPS = ["-[Cart total]", "+[Cart load]", "-[NSString price]", "-[Nobody home]", f"-[Cart {'long' * 10}]"]


def stream(calls):
    return b"".join(msgpack.packb([0, IDS[n % len(IDS)], name, params]) for n, (name, *params) in enumerate(calls))


def seeds(scanner, scratch):
    tools = Toolchain(scratch, "x86_64")
    sender = tools.dylib("Sender", SDK.parent / "Sender.m", ldflags=["-undefined", "dynamic_lookup"])
    kit = {"pack": run(scanner, "--refs", tools.dylib("Kit", SAMPLER))}
    app = {"pack": run(scanner, "--refs", "--every-process", sender)}
    lookups = [("resolve", "default", query) for query in LOOKUPS]
    others = [("resolve", "user/default", LOOKUPS[0]), ("resolve_many", "default", LOOKUPS)]
    yield stream(lookups + others + lookups * 4)
    yield stream([("register", "default", kit), *lookups * 4, *others])

    crash = Crash(unrecognized("-[Cart totl]"), [0x1010])
    questions = [
        *(("why_report", write(crash).encode(), {"other": "default", "crashes": [0]}) for write in FORMATS[:2]),
        ("header", "Priced", {"protocol": True}),
        ("headers", {"image": "Kit", "files": True}),
        ("find", ["car", "TOT"], {"kind": ["class", "method"]}),
        ("refs", {"selector": "total"}),
        ("refs", {"class": "Cart"}),
        ("refs", {"symbol": "_objc_msgSend"}),
        ("dump", "refs"),
        ("swizzles",),
        ("unused", {"offset": 1, "limit": 5}),
        ("check",),
    ]
    registers = [("register", "default", kit), ("register", "default", app)]
    yield stream(registers + [(name, "default", *params) for name, *params in questions])
    yield stream([("check_app", app, {"base": "builtin"})])
