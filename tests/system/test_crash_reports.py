"""objcctl why with whole reports and logs: their formats, their frames, dSYMs and launch failures."""

import dataclasses
import json
import shutil
import subprocess

import pytest
import toolchain
from crash_reports import BASE, FORMATS, Crash, offsets_of, unrecognized, uuid_of
from harness import BIN

SHOP = """
@interface Profile : NSObject - (id)length; @end
__attribute__((noreturn)) void fail(void) { __builtin_trap(); }
@implementation Profile
- (long)parse:(Profile *)json { return (long)[json length] + 1; }
- (void)giveUp { fail(); }
- (long)start { return [self parse:nil] + 1; }
@end
int helper(int a) { return a * a + 1; }
void swift(void) __asm__("_$s4Shop4CartC5totalSiyF");
void swift(void) { helper(1); }
"""
NULL_LENGTH = unrecognized("-[NSNull length]")
OTHER_UUID = "99999999-8888-7777-6666-555555555555"


@dataclasses.dataclass
class Build:
    app: object
    dsym: object
    offsets: dict
    crash: Crash


def build_shop(tools, folder, source=SHOP, **options):
    """A stripped app, its dSYM, and a crash in -[Profile parse:], which -[Profile start] called."""
    code = tools.object(f"{folder}/Shop.o", source + "int main(void) { return 0; }", cflags=["-g"], **options)
    tools.info_plist(f"{folder}/Shop.app", CFBundleExecutable="Shop")
    binary = tools._link(["-execute"], f"{folder}/Shop.app/Shop", [code], **options)
    dsym = binary.parent.with_name("Shop.app.dSYM")
    toolchain.run("dsymutil-19", binary, "-o", dsym)
    offsets = offsets_of(binary)
    toolchain.run("llvm-strip-19", binary)
    frames = [offsets["-[Profile parse:]"] + 24, offsets["-[Profile start]"] + 12, offsets["_helper"] + 8]
    return Build(binary.parent, dsym, offsets, Crash(NULL_LENGTH, frames, uuid_of(binary)))


@pytest.fixture(scope="module")
def shop(module_tools):
    return build_shop(module_tools, "new")


@pytest.fixture(scope="module")
def world(shop, start_module_daemon):
    daemon = start_module_daemon()
    daemon.ctl("register", "--refs", shop.app)
    return daemon


def ask(world, text, *arguments, status=0):
    return world.ctl("--json", "why", *arguments, "-", stdin=text, status=status).json


def names(row):
    return [(frame["symbol"], frame["offset"]) for frame in row["frames"]]


NAMED = [("-[Profile parse:]", 24), ("-[Profile start]", 12), (None, None)]


@pytest.mark.parametrize("write", FORMATS)
def test_every_format_gives_the_message_and_the_frames(world, shop, write):
    (row,) = ask(world, write(shop.crash))
    assert (row["reason"], row["backtrace"]) == ("-[NSNull length]: unrecognized selector", "exception")
    assert names(row)[1:] == NAMED
    assert [frame["first_own"] for frame in row["frames"]] == [False, True, False, False]
    assert row["frames"][1]["refers_to_selector"] is True
    assert ["no UUID" in note for note in row["notes"]] == [True] * ("console" in write.__name__)


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: "\ufeff" + text,
    "no-break spaces": lambda text: text.replace("  ", "\u00a0\u00a0"),
    "in a bug report": lambda text: f"It crashed {{ again }}:\n```\n{text}```\nThanks",
    "no last line break": str.rstrip,
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("write", [Crash.ips, Crash.text])
def test_a_report_gives_the_same_however_it_was_saved(world, shop, write, saving):
    assert ask(world, SAVINGS[saving](write(shop.crash))) == ask(world, write(shop.crash))


@pytest.mark.parametrize("write", [Crash.text, Crash.console, Crash.crashlytics])
def test_a_wrapped_message_is_one_crash(world, shop, write):
    text = write(shop.crash)
    assert ask(world, text.replace("unrecognized selector", "unrecognized\nselector")) == ask(world, text)


def test_a_report_is_printed_as_causes_then_senders_then_frames(world, shop, tmp_path):
    (tmp_path / "Shop 1.ips").write_text(shop.crash.ips())
    result = world.ctl("why", "-f", shop.app, "--dsym", shop.dsym, tmp_path / "Shop 1.ips")
    assert result.lines[0].startswith("-[NSString length] in Foundation") and result.lines[0].endswith("[other-class]")
    assert result.lines[1:] == [
        "The selector is sent by -[Profile parse:] in Shop.",
        "",
        "The exception's backtrace:",
        "__exceptionPreprocess (in CoreFoundation) + 164",
        "-[Profile parse:] (in Shop) + 24",
        "-[Profile start] (in Shop) + 12",
        "helper (in Shop) + 8",
        "",
        "The first frame in the app's own code is -[Profile parse:] in Shop, and it refers to the selector.",
    ]
    assert result.err == ""


def test_a_frame_that_does_not_send_the_selector_is_not_said_to(world, shop):
    crash = dataclasses.replace(shop.crash, offsets=shop.crash.offsets[1:])
    assert "does not refer to the selector" in world.ctl("why", "-", stdin=crash.ips()).out


def test_a_call_that_ends_a_method_is_not_taken_for_the_next_one(world, shop):
    size = shop.offsets["-[Profile start]"] - shop.offsets["-[Profile giveUp]"]
    (row,) = ask(world, dataclasses.replace(shop.crash, offsets=[shop.offsets["-[Profile start]"]]).ips())
    assert names(row)[1] == ("-[Profile giveUp]", size)


def forwarded(shop, *inner):
    """A report with no message. -[Profile start] reached -[Profile parse:] through a proxy, and that led to `inner`."""
    outer = ["__invoking___", "-[NSInvocation invoke]", "___forwarding___", "_CF_forwarding_prep_0"]
    parse, start = ({"imageOffset": offset, "imageIndex": 0} for offset in shop.crash.offsets[:2])
    inner, outer = ([{"imageOffset": 8, "symbol": name, "imageIndex": 1} for name in it] for it in (inner, outer))
    return shop.crash.ips(exceptionReason=None, lastExceptionBacktrace=[*inner, parse, *outer, start])


@pytest.mark.parametrize(
    "inner, is_unrecognized",
    [
        (["+[NSObject(NSObject) _copyDescription]", "___forwarding___", "_CF_forwarding_prep_0"], True),
        (["-[__NSArrayM objectAtIndex:]"], False),
    ],
)
def test_only_the_forwarding_that_threw_shows_an_unrecognized_selector(world, shop, inner, is_unrecognized):
    (row,) = ask(world, forwarded(shop, "__exceptionPreprocess", "objc_exception_throw", *inner), status=3)
    assert [frame["symbol"] for frame in row["frames"] if frame["first_own"]] == ["-[Profile parse:]"]
    assert ("is absent; the app's first frame refers to length" in row["message"]) == is_unrecognized


def test_without_an_exception_the_crashed_thread_is_named(world, shop):
    frames = [{"imageOffset": shop.offsets["-[Profile start]"], "imageIndex": 0}]
    threads = [{"frames": [{"imageOffset": 4, "imageIndex": 0}]}, {"triggered": True, "frames": frames}]
    report = shop.crash.ips(exceptionReason=None, lastExceptionBacktrace=None, threads=threads)
    (row,) = ask(world, report, status=3)
    assert (row["backtrace"], names(row), row["fix"]) == ("crashed-thread", [("-[Profile start]", 0)], "")
    assert "no exception message" in row["message"] and "EXC_CRASH (SIGABRT)" in row["message"]


@pytest.mark.parametrize("write", [Crash.ips, Crash.text, Crash.console])
@pytest.mark.parametrize("method", ["-[%s %s]", "<private>"])
def test_a_redacted_message_is_said_to_be_and_the_frames_are_still_given(world, shop, write, method):
    result = world.ctl("why", "-", stdin=write(dataclasses.replace(shop.crash, message=unrecognized(method))), status=3)
    assert "is redacted; the app's first frame refers to length" in result.lines[0] and "%s" not in result.out
    assert "-[Profile parse:] (in Shop) + 24" in result.lines


def test_the_arguments_of_a_format_stand_in_for_a_missing_message(world, shop):
    reason = {"format_string": unrecognized("+[%s %s]"), "arguments": ["Profile", "start", "0x1"]}
    assert ask(world, shop.crash.ips(exceptionReason=reason))[0]["cause"] == "other-side"


def test_another_exception_is_quoted_as_text(world, shop):
    crash = dataclasses.replace(shop.crash, message="index 3 beyond bounds \a\u202e")
    assert "index 3 beyond bounds \\x07\\xe2" in world.ctl("why", "-", stdin=crash.ips(), status=3).lines[0]


@pytest.mark.parametrize("write", [Crash.ips, Crash.text, Crash.crashlytics])
def test_no_frame_of_another_build_is_named(world, shop, write):
    result = world.ctl("why", "--dsym", shop.dsym, "-", stdin=write(dataclasses.replace(shop.crash, uuid=OTHER_UUID)))
    assert "warning: Shop is not the build that crashed" in result.err and OTHER_UUID in result.err
    assert not [line for line in result.lines if "(in Shop)" in line and not line.startswith("0x")]


def test_a_dsym_names_the_frames_of_the_build_that_it_is_of(world, shop, tools):
    old = build_shop(tools, "old", "int first(void) { return 1; }" + SHOP)
    (row,) = ask(world, old.crash.ips(), "--dsym", old.dsym)
    assert row["other_build"] and names(row)[1:] == [*NAMED[:2], ("helper", 8)]
    (row,) = ask(world, shop.crash.ips(), "--dsym", old.dsym)
    assert names(row)[1:] == NAMED and "the dSYM of Shop is of another build" in row["notes"][0]
    result = world.ctl("addr", "-o", shop.app, "--dsym", old.dsym, "-l", "0", hex(shop.offsets["_helper"]), status=1)
    assert "helper" not in result.out and "no dSYM that was given is of this build" in result.err


@pytest.mark.parametrize(
    "line, name",
    [
        ("{at:#x} {base:#x} + {offset} (-[Ad show] + 20)", ("-[Ad show]", 20)),
        ("{at:#x} -[Ad show] + 20 (Ad.m:7)", ("-[Ad show]", 20)),
        ("{at:#x} -[Ad show] + 7 (Ad.m:7)", ("-[Ad show]", None)),
        ("{at:#x} Ad.show(_:) (Ad.swift:7)", ("Ad.show(_:)", None)),
        ("-[Ad(Video) show] (Ad.m:7:25)", ("-[Ad(Video) show]", None)),
    ],
    ids=["KSCrash", "Xcode", "Crashlytics", "Sentry", "Bugsnag"],
)
def test_a_services_name_for_a_frame_is_kept(world, line, name):
    frame = line.format(at=BASE + 64, base=BASE, offset=64)
    (row,) = ask(world, f"{NULL_LENGTH}\n0 CoreFoundation 0x180000384 __exceptionPreprocess\n1 Ads {frame}\n")
    assert names(row)[1:] == [name]


def test_a_stack_without_addresses_still_shows_the_sender(world):
    stack = "0  CoreFoundation  ___exceptionPreprocess\n1  Shop  -[Profile parse:] (Profile.m:5:9)\n"
    (row,) = ask(world, f"NSInvalidArgumentException: {NULL_LENGTH}\n\n{stack}\n12 users were affected\n")
    assert (row["backtrace"], [it["refers_to_selector"] for it in row["frames"]]) == ("exception", [None, True])
    assert ask(world, f"{NULL_LENGTH}\n0 files were saved\n1 file was lost\n")[0]["frames"] == []


@pytest.mark.parametrize("message", ["index 3 beyond bounds.", ""])
def test_crashlytics_gives_any_reason_on_a_line_of_its_own(world, shop, message):
    result = world.ctl("why", "-", stdin=dataclasses.replace(shop.crash, message=message).crashlytics(), status=3)
    assert result.lines[0].endswith(f"{message or 'no exception message.'} [unknown]")
    assert "-[Profile parse:] (in Shop) + 24" in result.lines


def test_addresses_without_their_images_are_not_guessed_at(world, shop):
    log = f"{NULL_LENGTH}\n*** First throw call stack:\n({BASE + shop.crash.offsets[0]:#x} {BASE:#x})\n"
    (row,) = ask(world, log)
    assert names(row) == [(None, None)] * 2 and "where the images were loaded" in row["notes"][0]


def test_a_report_that_is_cut_short_gives_what_it_has(world, shop):
    report = shop.crash.ips()
    (row,) = ask(world, report[: report.index('"usedImages"') + 40])
    assert row["cause"] == "other-class" and "cut short" in row["notes"][0]
    assert names(row) == [("__exceptionPreprocess", 164), *[(None, None)] * 3]


def test_each_different_crash_of_a_log_is_explained_once(world, shop):
    elsewhere = dataclasses.replace(shop.crash, offsets=shop.crash.offsets[1:])
    log = [
        "boot \0 done\n<private>: unrecognized selector sent to instance <private>\n",
        "7 items freed at 0x600001 by cleaner\n",
        f"\x1b[1;31m{unrecognized('+[Profile start]').replace(' s', chr(0xA0) + ' s')}\x1b[0m\n",
        shop.crash.console() * 3,
        unrecognized("+[Profile start]") + "\n",
        elsewhere.console(),
        shop.crash.ips(),
    ]
    rows = ask(world, "".join(log))
    assert [(row["crash"], row["cause"], len(row["frames"])) for row in rows if row["crash"] > 1 or row is rows[0]] == [
        (1, "other-side", 0),
        (2, "other-class", 4),
        (3, "other-class", 3),
    ]
    assert "Crash 2: -[NSNull length]: unrecognized selector" in world.ctl("why", "-", stdin="".join(log)).lines


def test_a_live_log_is_explained_before_it_ends(world):
    command = [BIN / "objcctl", "why", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=world.environment()) as live:
        live.stdin.write(f"{unrecognized('+[Profile start]')}\n".encode())
        live.stdin.flush()
        assert live.stdout.readline().endswith(b"[other-side]\n")
        live.communicate(b"goodbye\n")
    assert live.returncode == 0


@pytest.mark.parametrize(
    "text, complaint",
    [
        (b"", "no line of the log"),
        (b'{"procName":' + b"[" * 100_000, "no line of the log"),
        (b"{\n" * 100_000, "no line of the log"),
        (b"] unrecognized selector" * 50_000, "no line of the log"),
        (NULL_LENGTH.encode("utf-16"), "save it as UTF-8"),
        (NULL_LENGTH.encode("utf-16-be"), "save it as UTF-8"),
        (unrecognized("<private>").encode(), "redacted"),
    ],
    ids=range(7),
)
def test_a_text_without_a_crash_is_refused_with_the_reason(world, text, complaint):
    assert complaint in world.ctl("why", "-", stdin=text, status=2).err


def test_a_file_that_cannot_be_read_is_not_taken_for_a_line(world, tmp_path):
    assert "No such file" in world.ctl("why", "Shop 2026.ips", status=2).err
    assert "Is a directory" in world.ctl("why", tmp_path, status=2).err


def test_only_so_many_different_crashes_are_explained(world):
    result = world.ctl(
        "why", "-", stdin="".join(unrecognized(f"-[Profile x{i}y]") + "\n" for i in range(150)), status=3
    )
    assert result.out.count("[unknown]") == 100 and "only the first 100" in result.err


def test_a_large_report_and_a_dsym_go_over_the_socket(world, shop):
    other = world.call("open_temporary")["world"]
    world.call("register", other, {"paths": [shop.app]}, dsym=[shop.dsym])
    report = shop.crash.ips(padding="x" * 100_000)
    for content in report, report.encode():
        (row,) = world.call("why_report", "default", content, other=other)
        assert names(row)[3] == ("helper", 8)
    (place,) = world.call("addr", other, "Shop", [shop.offsets["_helper"]], load_address=0)
    assert (place["method"], place["symbol"], place["image"]) == (None, "helper", "Shop")
    world.call("drop", other)


def test_the_report_chooses_the_architecture(world, shop, tools):
    intel = build_shop(tools, "intel", arch="x86_64")
    fat = tools.fat("Shop", shop.app / "Shop", intel.app / "Shop")
    (row,) = ask(world, dataclasses.replace(intel.crash, arch="x86_64").ips(), "-f", fat)
    assert names(row)[1] == NAMED[0] and not row["other_build"]
    (row,) = ask(world, dataclasses.replace(intel.crash, arch="x86_64").ips(), "-f", shop.app)
    assert row["other_build"]


# dSYMs, and addr


def test_a_dsym_is_found_in_a_folder_a_zip_or_by_itself(world, shop, tmp_path):
    shutil.copytree(shop.dsym, tmp_path / "Shop.xcarchive/dSYMs/Shop.app.dSYM")
    zipped = shutil.make_archive(tmp_path / "dSYMs", "zip", tmp_path / "Shop.xcarchive/dSYMs")
    addresses = [hex(BASE + shop.offsets[name] + 4) for name in ("_helper", "_$s4Shop4CartC5totalSiyF")]
    for dsym in tmp_path / "Shop.xcarchive", zipped, shop.dsym / "Contents/Resources/DWARF/Shop":
        assert world.ctl("addr", "-o", shop.app, "--dsym", dsym, "-l", hex(BASE), *addresses).lines == [
            "helper (in Shop) + 4",
            "$s4Shop4CartC5totalSiyF (in Shop) + 4 (Shop.Cart.total)",
        ]


def test_a_wrong_dsym_is_refused_with_the_reason(world, shop, tools, tmp_path):
    def complaint(dsym):
        return world.ctl("addr", "-o", shop.app, "--dsym", dsym, "0", status=2).err

    cut = tmp_path / "cut"
    cut.write_bytes((shop.dsym / "Contents/Resources/DWARF/Shop").read_bytes()[:4200])
    assert "holds no dSYM" in complaint(shop.app)
    assert "truncated" in complaint(cut)
    assert "has symbols for x86_64, not arm64" in complaint(build_shop(tools, "intel", arch="x86_64").dsym)
    assert "is a dSYM" in world.ctl("why", "-f", shop.dsym, NULL_LENGTH, status=2).err


def test_addresses_come_on_standard_input(world, shop):
    start, parse = BASE + shop.offsets["-[Profile start]"], BASE + shop.offsets["-[Profile parse:]"]
    lines = f"\ufeff{start:x}\r\n\nnonsense\n({parse + 4:#x} {parse + 8:#x})"
    result = world.ctl("addr", "-o", "Shop", "-l", hex(BASE), "-", stdin=lines, status=2)
    assert result.lines == [
        f"-[Profile {name}] (in Shop) + {at}" for name, at in (("start", 0), ("parse:", 4), ("parse:", 8))
    ]
    assert "line 3" in result.err and "nonsense" in result.err
    many = world.ctl("--json", "addr", "-o", "Shop", "-l", hex(BASE), "-", stdin=f"{start:#x}\n" * 20_000).lines
    assert len(many) == 20_000 and {json.loads(line)["method"] for line in set(many)} == {"-[Profile start]"}


# Launch failures


@pytest.fixture(scope="module")
def broken(module_tools):
    """An app whose Video has lost a class that Player needs, and whose extension cannot find Player."""
    tools = module_tools
    surface = "@interface Surface : NSObject @end "
    video = tools.framework("Broken.app/Frameworks/Video.framework", surface + "@implementation Surface @end")
    user = surface + "id make(void) { return [Surface new]; }"
    player = tools.framework("Broken.app/Frameworks/Player.framework", user, links=[video])
    extension = tools.app("Broken.app/PlugIns/Push.appex", SHOP, links=[player])
    app = tools.app("Broken.app", links=[player]).parent
    tools.framework("Broken.app/Frameworks/Video.framework", "int other;")
    return app, extension


PLAYER, PUSH = "/var/My Apps/Broken.app/Frameworks/Player.framework/Player", "/var/Broken.app/PlugIns/Push.appex/Push"
SYMBOL, LIBRARY = "Symbol not found: _OBJC_CLASS_$_Surface", "Library not loaded: @rpath/Player.framework/Player"


@pytest.mark.parametrize(
    "text, rule, subject",
    [
        (
            f"dyld[77]: {SYMBOL}\n  Referenced from: <{OTHER_UUID}> {PLAYER}\n  Expected in: /x/Video\n",
            "symbol",
            "Surface",
        ),
        (f"dyld: Symbol not found: (_OBJC_CLASS_$_Surface)\n  Referenced from: '{PLAYER}'\n", "symbol", "Surface"),
        (Crash().ips(exceptionReason=None, termination={"reasons": [SYMBOL]}), "symbol", "Surface"),
        (f"Termination Description: DYLD, {LIBRARY} | Referenced from: {PUSH} | Reason: none\n", "library", "Push"),
        (Crash(name="Push").ips(exceptionReason=None, termination={"reasons": [LIBRARY]}), "library", "Push"),
        (
            "Termination Description: DYLD, dependent dylib '@rpath/Player.framework/Player'\n"
            f"    not found for '{PUSH}', tried but didn't find: '/usr/lib/swift/Player.framework/Player'\n",
            "library",
            "Push",
        ),
        (
            f"DYLD, symbol '_OBJC_CLASS_$_Surface' not found, expected in '/x/Video', needed by '{PLAYER}'\n",
            "symbol",
            "Surface",
        ),
    ],
    ids=range(7),
)
def test_a_launch_failure_gets_the_finding_of_check(world, broken, text, rule, subject):
    app, _ = broken
    (row,) = ask(world, text, "-f", app)
    findings = world.ctl("--json", "check", app, status=1).json
    assert row["cause"] == f"missing-{rule}" and subject in row["message"]
    assert (row["cause"], row["message"], row["fix"]) in [(it["rule"], it["message"], it["fix"]) for it in findings]


def test_a_launch_failure_that_the_files_do_not_show_is_not_explained(world):
    (row,) = ask(world, f"{LIBRARY}\nReferenced from: {PUSH}\n", status=3)
    assert "Push, which needs @rpath/Player.framework/Player, is not loaded here" in row["message"]


def test_what_the_os_lacked_is_put_down_to_the_os(world):
    uikit = "Referenced from: /Shop.app/Shop\nExpected in: /System/Library/Frameworks/UIKit.framework/UIKit\n"
    (row,) = ask(world, f"OS Version: iPhone OS 12.4\nSymbol not found: _OBJC_CLASS_$_UIScene\n{uikit}")
    assert row["cause"] == "newer-os" and "13.0" in row["message"] and "12.4" in row["message"]
    (row,) = ask(world, f"Symbol not found: _UIFutureFunction\n{uikit}")
    assert row["cause"] == "missing-symbol" and "the system's UIKit" in row["message"]


def test_a_crash_of_an_extension_is_explained_in_its_process(world, broken):
    app, extension = broken
    offset = offsets_of(extension)["-[Profile start]"] + 4
    crash = Crash(
        unrecognized("+[Profile start]"), [offset], uuid_of(extension), "Push", "Broken.app/PlugIns/Push.appex"
    )
    row = ask(world, crash.ips(), "-f", app)[0]
    assert (row["cause"], names(row)[1]) == ("other-side", ("-[Profile start]", 4))
