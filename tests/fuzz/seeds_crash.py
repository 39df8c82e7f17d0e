"""Seeds for the fuzzer of the crash report reader: each format, and each kind of message."""

from crash_reports import FORMATS, Crash, unrecognized

LOG = (
    "\x1b[31mShop[9:70b] Unknown class _TtC4Shop5Field in Interface Builder file.\x1b[0m\r\n"
    "<private>: unrecognized\u00a0selector sent to instance <private>\n"
    "Unrecognized selector -[NSKVONotifying_Cart_Aspects_ total]\n"
    "dyld[77]: Symbol not found: _OBJC_CLASS_$_Cart\n  Referenced from: <00> /Shop.app/Shop\n"
    "  Expected in: /usr/lib/a\n"
    "Termination Description: DYLD, Library not loaded: '@rpath/Kit' | Referenced from: /Shop.app/Shop | Reason: none\n"
)


def seeds(scanner, scratch):
    crash = Crash(unrecognized("-[Cart \U0001f6d2]"), [16412, 16552])
    return [text.encode() for text in [LOG, *(write(crash) for write in FORMATS)]]
