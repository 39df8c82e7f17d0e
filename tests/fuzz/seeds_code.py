"""Seeds for the fuzzer of the code reader: objects and linked images of both architectures, with stubs."""

from toolchain import SDK, Toolchain

SENDER = SDK.parent / "Sender.m"


def seeds(scanner, scratch):
    for arch in "arm64", "x86_64":
        tools = Toolchain(scratch, arch)
        unlinked = tools.object(f"{arch}.o", SENDER, cflags=["-Os"])
        yield unlinked.read_bytes()
        yield tools.dylib(arch, unlinked, ldflags=["-undefined", "dynamic_lookup"]).read_bytes()
