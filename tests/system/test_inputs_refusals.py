"""What cannot be read is refused with what it is and what to use instead, and the scanner stays within its bounds."""

import gzip
import io
import signal
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
import rewrite
from harness import BIN, is_sanitized, wait_until
from packs import refusal, scan
from toolchain import SAMPLER, SDK

SOURCE = SAMPLER.read_text()


@pytest.fixture(scope="module")
def kit(module_tools):
    return module_tools.dylib("Kit", SOURCE).read_bytes()


def patched(data, offset, layout, value):
    return data[:offset] + struct.pack(layout, value) + data[offset + struct.calcsize(layout) :]


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def claiming(size, head=b""):
    """A compressed tar file that is cut off after the start of one huge entry."""
    entry = tarfile.TarInfo("huge")
    entry.size = size
    return gzip.compress(entry.tobuf() + head.ljust(1 << 20, b"\0"))


def with_password(archive):
    return patched(patched(archive, 6, "<H", 1), archive.index(b"PK\1\2") + 8, "<H", 1)


REFUSED = {
    "is empty": lambda kit: b"",
    "is truncated: it ends after 20 bytes": lambda kit: kit[:20],
    "is truncated: it ends after 20000 bytes": lambda kit: kit[:20000],
    "is a dSYM": lambda kit: patched(kit, 12, "<I", 10),
    "is a core dump": lambda kit: patched(kit, 12, "<I", 4),
    "is a dyld shared cache": lambda kit: b"dyld_v1   arm64e" + bytes(100),
    "was cut out of a dyld shared cache": lambda kit: patched(kit, 27, "B", 0x80),
    "is a PowerPC": lambda kit: b"\xfe\xed\xfa\xce" + bytes(100),
    "is an ELF file": lambda kit: Path("/bin/sh").read_bytes(),
    "is a Java class": lambda kit: b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(100),
    "is a Git LFS pointer": lambda kit: b"version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n",
    "is a .tbd text stub": lambda kit: (SDK / "UIKit.tbd").read_bytes(),
    "is a .tbd": lambda kit: b'{\n  "tapi_tbd_version": 5\n}',
    "is a GNU thin archive": lambda kit: b"!<thin>\n",
    "is a static archive that is empty": lambda kit: b"!<arch>\n",
    "is an installer package": lambda kit: b"xar!" + bytes(100),
    "is a 7z or RAR archive": lambda kit: b"7z\xbc\xaf\x27\x1c",
    "is a script": lambda kit: b"#!/bin/sh\n",
    "is not a Mach-O file": lambda kit: b"<html>404</html>",
    "holds no Mach-O files": lambda kit: zipped({"README": "hello"}),
    "holds no Mach-O files, but 2 archives (a, b)": lambda kit: zipped(dict.fromkeys("ab", zipped({"Kit": kit}))),
    "holds no Mach-O file that can be used: input/a.jar holds": lambda kit: zipped({"a.jar": zipped({"b": "c"})}),
    "is truncated or damaged": lambda kit: zipped({"Kit": kit})[:-40],
    "is truncated or damaged, or": lambda kit: zipped({"Kit": kit}, zipfile.ZIP_STORED).replace(b"Cart", b"Card"),
    "is encrypted with a password": lambda kit: with_password(zipped({"Kit": kit})),
    "is over the limit of 1024 MiB unpacked": lambda kit: claiming(5 << 30),
    "is over the limit of 256 MiB of unpacked code": lambda kit: claiming(300 << 20, kit),
    "is over the limit of 128 folders deep": lambda kit: zipped({"a/" * 200 + "Kit": kit}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusal_names_the_file_the_cause_and_a_way_out(sandbox, kit, tmp_path, cause):
    (tmp_path / "input").write_bytes(REFUSED[cause](kit))
    what, _, advice = refusal(sandbox, "input", cwd=tmp_path).partition("; ")
    assert what.startswith(f"input {cause}") and advice


def test_archives_nest_three_deep_and_no_deeper(sandbox, kit):
    three = zipped({"b": zipped({"c": zipped({"Kit": kit})})})
    assert scan(sandbox, "--stdin", "a", stdin=three).placements()[0]["key"] == "a/b/c/Kit"
    assert "limit of 3 nested archives" in refusal(sandbox, "--stdin", "top", stdin=zipped({"a": three}))


def test_encrypted_library_is_named_inside_its_ipa(tools, sandbox):
    library = tools.framework("Shop.app/Frameworks/Kit.framework", SOURCE)
    app = tools.app("Shop.app", links=[library])
    files = {f"Payload/{path.relative_to(tools.folder)}": path.read_bytes() for path in (app, rewrite.encrypt(library))}
    message = refusal(sandbox, "--stdin", "Shop.ipa", stdin=zipped(files))
    assert message.startswith("Shop.ipa/Payload/Shop.app/Frameworks/Kit.framework/Kit is encrypted")


def test_bitcode_is_refused_alone_and_as_a_member(tools, sandbox):
    bitcode = tools.object("lto.o", SOURCE, cflags=["-flto"])
    assert "lto.o is LLVM bitcode" in refusal(sandbox, bitcode)
    assert "member, lto.o, that is LLVM bitcode" in refusal(
        sandbox, tools.archive("a", tools.object("a.o", ""), bitcode)
    )


def test_legacy_runtime_is_refused(tools, sandbox):
    old = tools.object("old.o", "@implementation NSString (Old) @end", arch="i386", platform="macos")
    assert "legacy Objective-C runtime" in refusal(sandbox, old)


def test_missing_architecture_lists_those_present(tools, sandbox):
    fat = tools.fat("fat.o", *(tools.object(f"{arch}.o", "", arch=arch) for arch in ("x86_64", "armv7")))
    assert all(part in refusal(sandbox, "--arch", "arm64", fat) for part in ("no arm64 code", "x86_64", "armv7"))
    assert "the world holds" in refusal(sandbox, "--world-arch", "arm64", fat)


def test_paths_that_hold_no_code_are_refused(sandbox, tmp_path):
    for folder in "empty", "Shop.app.dSYM":
        (tmp_path / folder).mkdir()
    assert refusal(sandbox, "absent", cwd=tmp_path) == "absent: no such file or folder\n"
    assert refusal(sandbox, "empty", cwd=tmp_path).startswith("empty holds no Mach-O files")
    assert refusal(sandbox, "Shop.app.dSYM", cwd=tmp_path).startswith("Shop.app.dSYM is a dSYM")
    assert refusal(sandbox, "/dev/zero").startswith("/dev/zero is a device")


def test_damaged_and_newer_packs_are_refused(sandbox, kit):
    pack = scan(sandbox, "--stdin", "Kit", stdin=kit).data
    changes = {
        "digest": (b"Cart", b"Card"),
        "newer objcd": (b"version\x02", b"version\x7f"),
        "truncated": (pack, pack[:-9]),
    }
    for cause, change in changes.items():
        assert cause in refusal(sandbox, "--stdin", "kept", stdin=pack.replace(*change))


def test_refusal_leaves_the_world_as_it_was(tools, objcctl):
    objcctl("register", tools.dylib("Kit", SOURCE))
    before = objcctl("images").out
    tools.path("bad").touch()
    assert "bad is empty" in objcctl("register", tools.dylib("Good", ""), tools.path("bad"), status=2).err
    assert objcctl("images").out == before


@pytest.fixture
def waiting_scanner():
    """A scanner that has entered its sandbox, and is waiting for its input."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([BIN / "objcd-scan", "--stdin", "Kit"], **pipes) as process:
        folder = Path(f"/proc/{process.pid}")
        wait_until(lambda: filters(folder) > filters(Path("/proc/self")) and is_asleep(folder), "the sandbox")
        yield process, folder


def status_of(folder):
    return dict(line.partition(":\t")[::2] for line in (folder / "status").read_text().splitlines())


def filters(folder):
    return int(status_of(folder)["Seccomp_filters"])


def is_asleep(folder):
    return status_of(folder)["State"].startswith("S")


def test_scanner_gives_up_privileges_before_it_reads(waiting_scanner):
    _, folder = waiting_scanner
    limits = {line[:26].strip(): line[26:].split()[0] for line in (folder / "limits").read_text().splitlines()}
    assert status_of(folder)["NoNewPrivs"] == "1"
    assert (limits["Max cpu time"], limits["Max core file size"]) == ("120", "0")
    assert is_sanitized() or limits["Max data size"] == str(8 << 30)


@pytest.mark.parametrize(
    "fatal, cause",
    [(signal.SIGSEGV, "crashed the scanner"), (signal.SIGBUS, "was truncated"), (signal.SIGALRM, "took longer")],
)
def test_fatal_signal_is_the_files_error(waiting_scanner, fatal, cause):
    process, _ = waiting_scanner
    process.send_signal(fatal)
    assert process.wait() == 2
    assert process.stderr.read().decode().startswith(f"Kit {cause}")
