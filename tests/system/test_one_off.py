"""Commands that are given files need only objcctl and objcd-scan. `./dev posix` runs these on the POSIX back end."""

import fcntl
import os
import shutil
import subprocess
import termios

import pytest
from harness import BIN, wait_until
from harness.objc import category, cls, declare


@pytest.fixture(scope="module")
def shop(module_tools):
    tools = module_tools
    kit = tools.framework("Payload/Shop.app/Frameworks/Kit.framework", cls("Cart", "-total") + cls("Twin"))
    tools.app("Payload/Shop.app", declare("Cart") + category("Cart", "Sale", "-total") + cls("Twin"), links=[kit])
    archive = shutil.make_archive(tools.path("Shop"), "zip", tools.folder, "Payload")
    return shutil.move(archive, tools.path("Shop.ipa"))


@pytest.fixture
def alone(sandbox):
    """Runs a copy of objcctl that has only the scanner beside it, with no home. Afterwards no file may have come."""
    for program in "objcctl", "objcd-scan":
        shutil.copy(BIN / program, sandbox.folder)
    before = sorted(sandbox.folder.rglob("*"))
    env = {"HOME": "/nonexistent", "PATH": "/nonexistent", "TMPDIR": sandbox.folder}

    def run(*arguments, **options):
        return sandbox.run(sandbox.folder / "objcctl", *arguments, env=env, cwd=sandbox.folder, **options)

    yield run
    assert sorted(sandbox.folder.rglob("*")) == before


def test_check_needs_no_daemon(alone, shop):
    result = alone("--json", "check", shop, status=1)
    assert [(row["rule"], row["subject"]) for row in result.json] == [
        ("duplicate-class", "Twin"),
        ("category-override", "-[Cart total]"),
    ]
    assert "warning:" not in result.err


def test_diff_needs_no_daemon(alone, tools, shop):
    assert alone("diff", shop, shop).out == ""
    old, new = tools.dylib("1/Kit", cls("Cart", "-total")), tools.dylib("2/Kit", cls("Cart"))
    assert "-[Cart total]" in alone("diff", old, new, status=1).out


def test_questions_about_a_file_need_no_daemon(alone, tools, shop):
    assert alone("--json", "resolve", "-f", shop, "-[Cart total]").json[0]["category"] == "Sale"
    assert "Cart" in alone("tree", "-f", shop).out
    tools.archive("libs/libExtra.a", tools.object("Extra.o", declare("Cart") + category("Cart", "Extra", "-pay")))
    line = "-[Cart pay]: unrecognized selector sent to instance 0x1"
    assert "libExtra.a" in alone("why", "-f", shop, "--search", tools.path("libs"), line, status=None).out


def test_a_pack_is_made_and_read_with_no_daemon(alone, tools, shop):
    alone("pack", shop, "-o", tools.path("Shop.objcpack"))
    assert alone("check", tools.path("Shop.objcpack"), status=1).out == alone("check", shop, status=1).out


def test_output_waits_for_a_pipe_that_does_not_block(sandbox, tools):
    kit = tools.dylib("Kit", cls("Cart", " ".join(f"-method{i}" for i in range(4000))))
    command = [BIN / "objcctl", "dump", "methods", "-f", kit]
    whole = sandbox.run(*command).out
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    room = fcntl.fcntl(ours, fcntl.F_GETPIPE_SZ)
    assert len(whole) > 2 * room

    def is_nearly_full():
        return int.from_bytes(fcntl.ioctl(ours, termios.FIONREAD, bytes(4)), "little") > room - 4096

    with subprocess.Popen(command, stdout=theirs, env=sandbox.environment()) as child, open(ours) as pipe:
        os.close(theirs)
        wait_until(is_nearly_full, "the pipe to fill")
        assert pipe.read() == whole
    assert child.returncode == 0


def host_with_plug_ins(tools, **sources):
    host = tools.app("Host.app", cls("Host", "-run") + cls("Twin"))
    for name, source in sources.items():
        tools.info_plist(f"Host.app/PlugIns/{name}.bundle", CFBundleExecutable=name)
        tools.bundle(f"Host.app/PlugIns/{name}.bundle/{name}", declare("Host") + source, loader=host)
    return host.parent


def test_plug_ins_are_checked_with_their_host_and_never_with_each_other(alone, tools):
    own = cls("Helper") + category("Host", "Extra", "-extra")
    host = host_with_plug_ins(tools, A=own, B=own + cls("Twin"), C=own + category("Host", "Hook", "-run"))
    rows = alone("--json", "check", host, status=1).json
    assert [(row["rule"], row["subject"], row["image"], row["processes"]) for row in rows] == [
        ("duplicate-class", "Twin", "B", ["B.bundle"]),
        ("category-override", "-[Host run]", "C", ["C.bundle"]),
    ]
