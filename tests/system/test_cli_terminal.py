"""objcctl's manners on a terminal and in a pipe: colour, progress, Ctrl-C, hostile names and write errors."""

import contextlib
import os
import re
import select
import signal
import subprocess

import pytest
from harness import BIN
from harness.terminal import Terminal

KIT = "@interface Cart : NSObject @end @implementation Cart - (void)total {} - (void)xxxxxxxxxxxxxxxx {} @end"
COLOUR = re.compile(rb"\x1b\[[0-9;]*m")


@contextlib.contextmanager
def paused(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


@pytest.fixture(scope="module")
def kit(module_tools):
    return module_tools.dylib("Kit", KIT)


def with_selector(kit, selector, path):
    path.write_bytes(kit.read_bytes().replace(b"x" * 16, selector.ljust(16, b"\0")))
    return path


def test_colour_is_for_terminals_and_adds_nothing_else(daemon, objcctl, kit):
    query = ["resolve", "-f", kit, "-[Cart total]"]
    piped = objcctl(*query).out.replace("\n", "\r\n").encode()
    coloured = Terminal(daemon, *query).finish()
    assert coloured != piped and COLOUR.sub(b"", coloured).endswith(piped)
    assert not COLOUR.search(Terminal(daemon, *query, NO_COLOR="1").finish())
    assert not COLOUR.search(Terminal(daemon, *query, "--json").finish())


def test_long_work_shows_progress_on_a_terminal_and_none_in_a_pipe(daemon, kit):
    with paused(daemon):
        command = [BIN / "objcctl", "-w", "piped", "register", kit]
        piped = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=daemon.environment())
        terminal = Terminal(daemon, "register", kit, NO_COLOR="1")
        terminal.read_until(b"Waiting for objcd... 2 s")
    assert b"\r\x1b[Kadded" in terminal.finish()
    assert piped.communicate() == (None, b"")


def test_ctrl_c_ends_a_wait_and_leaves_no_batch(daemon, objcctl, kit):
    with paused(daemon):
        terminal = Terminal(daemon, "register", kit)
        terminal.read_until(b"1 s")
        terminal.process.send_signal(signal.SIGINT)
        terminal.finish(-signal.SIGINT)
    assert objcctl("images").out == ""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_during_a_scan_ends_the_scanner_and_leaves_nothing(daemon, objcctl, kit, tmp_path, how):
    os.mkfifo(tmp_path / "slow")
    terminal = Terminal(daemon, "register", kit, tmp_path / "slow", TMPDIR=tmp_path)
    with open(tmp_path / "slow", "wb") as pipe:  # returns once the scanner has it open
        terminal.process.send_signal(how)
        terminal.finish(-how)
        without_reader = select.poll()
        without_reader.register(pipe, select.POLLERR)
        assert without_reader.poll(20_000)
    assert objcctl("images").out == "" and os.listdir(tmp_path) == ["slow"]


def test_names_never_act_on_the_terminal(objcctl, kit, tmp_path):
    selector = "\x1bc\x07\x9b\u202e\n"
    hostile = with_selector(kit, selector.encode(), tmp_path / "K\x1bc\t")
    outputs = [objcctl("register", hostile, env={"OBJC_PRINT_IMAGES": "YES"})]
    for form in [], ["--json"]:
        outputs += [objcctl(*query, *form) for query in (["images"], ["class", "Cart"], ["tables"], ["watch", "-n1"])]
        outputs += [objcctl("resolve", f"-[Cart {selector}]", *form), objcctl("class", selector, *form, status=1)]
    assert all(line.isprintable() for done in outputs for line in (done.out + done.err).split("\n"))
    escaped = r"\x1bc\x07\xc2\x9b\xe2\x80\xae\x0a"
    assert (escaped, r"K\x1bc\x09") in {(row[2], row[5]) for row in objcctl("dump", "methods").rows}


@pytest.mark.parametrize(
    "stored, in_json", [(b"caf\xe9", r"caf\xe9"), (rb"caf\xe9", r"caf\x5cxe9"), ("café\\\n".encode(), "café\\\n")]
)
def test_json_tells_an_invalid_byte_from_text_that_looks_like_one(objcctl, kit, tmp_path, stored, in_json):
    rows = objcctl("dump", "methods", "--json", "-f", with_selector(kit, stored, tmp_path / "Kit")).json
    assert {row["selector"] for row in rows if row["image"] == "Kit"} == {"total", in_json}


def test_a_closed_stdout_is_an_error_and_not_the_socket(objcctl):
    assert "Bad file descriptor" in objcctl("status", preexec_fn=lambda: os.close(1), status=2).err


@pytest.mark.parametrize("words", [["--help"], ["dump", "methods"], ["watch"], ["resolve", "-"], ["pack", "-o", "-"]])
def test_output_that_cannot_be_written_is_an_error(objcctl, kit, words):
    objcctl("register", kit)
    with open("/dev/full", "wb") as full:
        done = objcctl(*words, *([kit] if "pack" in words else []), stdin="-[Cart total]\n", stdout=full, status=2)
    assert done.err == "objcctl: error: cannot write to standard output: No space left on device\n"
