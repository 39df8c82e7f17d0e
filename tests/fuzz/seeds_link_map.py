"""Seeds for the fuzzer of the link map reader: one that lld writes, and one in the form of Xcode 15's linker."""

from toolchain import SAMPLER, Toolchain

XCODE = b"""\xef\xbb\xbf# Path: /Build/Shop.app/Shop\r
# Arch: arm64\r
# Object files:\r
[  0] linker synthesized\r
[  1] /Pods (old)/libPay.a[arm64][2](Till.o)\r
# Sections:\r
0x100004000\t0x00000010\t__TEXT\t__text\r
# Symbols:\r
0x100004000\t0x00000010\t[  1] -[Till pay]\r
0x100004010\t0x00000008\t[  1] literal string: two\nlines\r
# Dead Stripped Symbols:\r
<<dead>> \t0x00000018\t[  1] CIE\r
"""


def seeds(scanner, scratch):
    Toolchain(scratch).dylib("Kit", SAMPLER, ldflags=["-map", scratch / "map"])
    return [(scratch / "map").read_bytes(), XCODE]
