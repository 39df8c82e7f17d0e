"""Starting and stopping: one daemon for a state folder and a socket, however it was started."""

import concurrent.futures
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import BIN, RpcClient, RpcError, is_sanitized, wait_until
from harness.packages import needs_root
from service import NOT_FOUND, has_ended, images, map_segment, refusal, register

OWNER_DIED = 0x40  # in the last byte of the lifeline's futex


def test_fifty_racing_clients_get_one_daemon(sandbox):
    with concurrent.futures.ThreadPoolExecutor(50) as pool:
        results = list(pool.map(lambda _: sandbox.run("objcctl", "status", "--json"), range(50)))
    assert len({result.json[0]["pid"] for result in results}) == 1
    assert (sandbox.state / "log").read_text().count("listening") == 1


def test_a_daemon_started_on_demand_is_detached_and_found_through_the_lock(sandbox):
    reading, writing = os.pipe()
    assert sandbox.run("objcd", "--on-demand", pass_fds=[writing]).lines == [str(sandbox.socket)]
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert pipe.read() == b""
    with RpcClient(sandbox.socket) as client:
        pid = client.call("status")["pid"]
    assert os.getsid(pid) not in (os.getsid(0), pid) and os.readlink(f"/proc/{pid}/cwd") == "/"
    elsewhere = sandbox.folder / "elsewhere"
    assert sandbox.run("objcd", "--on-demand", "--socket", elsewhere).lines == [str(sandbox.socket)]
    assert not elsewhere.exists()


@pytest.fixture
def new_user(sandbox):
    """A uid that is nobody's, so that its folder under /tmp is this test's alone. It owns the sandbox."""
    uid = 2**30 + os.getpid()
    for name in "objcctl", "objcd":
        os.chown(shutil.copy(BIN / name, sandbox.folder), uid, uid)
    os.chown(sandbox.folder, uid, uid)
    yield uid
    shutil.rmtree(f"/tmp/objcd-{uid}", ignore_errors=True)


@needs_root
def test_cron_starts_a_daemon_under_tmp_and_a_login_shell_finds_it(sandbox, new_user):
    def run(*words, **env):
        options = {"env": {"OBJCD_SOCKET": None, **env}, "user": new_user, "cwd": "/"}
        return sandbox.run(sandbox.folder / "objcctl", "--json", *words, **options).json[0]

    started = run("status", XDG_RUNTIME_DIR=None)
    mode = Path(started["socket"]).parent.stat().st_mode & 0o777
    assert (run("stop")["pid"], started["socket"], mode) == (started["pid"], f"/tmp/objcd-{new_user}/socket", 0o700)


@needs_root
def test_a_setuid_client_starts_nothing_and_heeds_no_variable(sandbox, new_user):
    if os.statvfs(sandbox.folder).f_flag & os.ST_NOSUID or is_sanitized():
        pytest.skip("no setuid program can run here")
    (sandbox.folder / "objcctl").chmod(0o4755)
    error = sandbox.run(sandbox.folder / "objcctl", "images", status=2).err
    assert f"not running on /tmp/objcd-{new_user}/socket" in error


def test_a_temporary_worlds_name_is_not_given_again_after_a_restart(daemon):
    old = daemon.call("open_temporary")["world"]
    daemon.restart(kill=True)
    refusal(NOT_FOUND, daemon, "diff", old, daemon.call("open_temporary")["world"])


def test_a_daemon_exits_when_idle_but_not_under_a_client(sandbox):
    sandbox.run("objcd", "--on-demand", "--idle-seconds", "2")
    with RpcClient(sandbox.socket) as client:
        pid = client.call("status")["pid"]
        client.socket.settimeout(3.1)
        with pytest.raises(TimeoutError):
            client.receive()
        client.socket.settimeout(60)
        assert client.call("status")["pid"] == pid
        client.socket.shutdown(socket.SHUT_WR)
        assert client.socket.recv(1) == b""

    # A client that connects at the very moment when the time is up.
    time.sleep(0.1)
    os.kill(pid, signal.SIGSTOP)
    time.sleep(2.1)
    with RpcClient(sandbox.socket) as late:
        os.kill(pid, signal.SIGCONT)
        assert late.call("status")["pid"] == pid
        with RpcClient(sandbox.socket) as later:
            assert later.call("status")["pid"] == pid
    wait_until(lambda: has_ended(pid), "the idle daemon to exit")
    assert not sandbox.socket.exists()


def test_a_daemon_whose_socket_is_removed_listens_again(daemon):
    daemon.socket.unlink()
    assert daemon.run("objcctl", "status", "--json").json[0]["pid"] == daemon.pid == daemon.call("status")["pid"]


def test_a_daemon_that_cannot_listen_again_makes_way(sandbox):
    """As after a logout, which takes the runtime folder away for good."""
    runtime = sandbox.folder / "runtime"
    sandbox.run("objcd", "--on-demand", "--socket", runtime / "socket")
    with RpcClient(runtime / "socket") as client:
        register(client, "default", "Cart")
    shutil.rmtree(runtime)
    runtime.touch()
    assert [row["image"] for row in sandbox.run("objcctl", "images", "--json").json] == ["Cart"]


@pytest.mark.parametrize("take_away", [shutil.rmtree, lambda folder: folder.rename(folder.with_name("old"))])
def test_no_write_is_acknowledged_into_a_state_folder_that_is_gone(daemon, take_away):
    register(daemon, "default", "Cart")
    take_away(daemon.state)
    with pytest.raises((RpcError, ConnectionError)):
        register(daemon, "default", "Till")
    assert daemon.run("objcctl", "images", "--json").json == []
    assert daemon.process.wait() == 0 and "state folder was moved or removed" in daemon.log


def test_a_home_that_cannot_be_written_is_named_with_the_cure(sandbox):
    error = sandbox.run("objcctl", "status", env={"OBJCD_STATE_DIR": None, "HOME": "/proc/self"}, status=2).err
    assert "/proc/self/.local" in error and "set OBJCD_STATE_DIR" in error


def test_a_daemon_started_on_demand_does_not_speak_for_its_callers_service(sandbox):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager:
        manager.bind(str(sandbox.folder / "notify"))
        sandbox.run("objcctl", "status", env={"NOTIFY_SOCKET": sandbox.folder / "notify"})
        with pytest.raises(BlockingIOError):
            manager.recv(99)


def test_a_second_daemon_takes_neither_the_state_folder_nor_the_socket(daemon):
    error = daemon.run("objcd", "--socket", daemon.folder / "other", status=2).err
    assert str(daemon.state) in error and str(daemon.socket) in error
    assert "listening" in daemon.run("objcd", "--state-dir", daemon.folder / "other", status=2).err
    assert images(daemon.connect()) == []


def test_a_daemon_that_cannot_start_says_why(sandbox):
    sandbox.socket.write_text("mine")
    for mode in [], ["--on-demand"]:
        assert "not a socket" in sandbox.run("objcd", *mode, status=2).err
        assert "too long" in sandbox.run("objcd", *mode, "--socket", sandbox.folder / ("s" * 108), status=2).err
        assert "Not a directory" in sandbox.run("objcd", *mode, "--state-dir", sandbox.socket / "state", status=2).err
    assert sandbox.socket.read_text() == "mine"
    for words in ["--limit", "worlds=0"], ["--limit", "nothing=1"], ["--sock3t"], ["--socket"], ["status"]:
        assert words[-1] in sandbox.run("objcd", *words, status=2).err
    assert "segment_bytes" in sandbox.run("objcd", "--help").out


def test_when_stop_is_answered_the_state_folder_is_free(daemon):
    register(daemon, "default", "Cart")
    stopped = daemon.process
    assert daemon.call("stop") == {"pid": stopped.pid}
    assert not daemon.socket.exists() and list(daemon.state.glob("store.db*")) == [daemon.state / "store.db"]
    daemon.start()
    assert stopped.wait() == 0 and images(daemon) == ["Cart"]


def test_stopping_does_not_wait_for_a_scan_that_hangs(daemon, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    shutil.copy(BIN / "objcd", programs)
    (programs / "objcd-scan").write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\nexec sleep 600\n")
    (programs / "objcd-scan").chmod(0o755)
    daemon.stop()
    daemon.run(programs / "objcd", "--on-demand")
    waiting, other = daemon.connect(), daemon.connect()
    waiting.send("register", "default", {"paths": ["/anything"]})
    scanner = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), "the scanner"))
    assert register(other, "default", "Cart")["changed"]
    other.call("stop")
    assert "cancelled" in waiting.receive()[2][1] and has_ended(scanner)


def test_mapped_memory_outlives_a_crash_and_shows_it(daemon):
    register(daemon, "default", "Cart")
    segment, lifeline = map_segment(daemon.rpc, "default")
    before = segment[:65536]
    assert b"Cart" in before and not lifeline[3] & OWNER_DIED
    daemon.restart(kill=True)
    assert segment[:65536] == before and lifeline[3] & OWNER_DIED


def test_text_from_a_client_stays_on_one_line_of_the_log(daemon):
    register(daemon, "a\nobjcd: forged\x1b[2J", "Cart")
    assert "a\\x0aobjcd: forged\\x1b[2J: register" in daemon.log.splitlines()[-1]


@pytest.mark.skipif(not shutil.which("systemd-socket-activate"), reason="needs systemd-socket-activate")
def test_socket_activation_and_readiness(sandbox):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(sandbox.folder / "notify"))
        manager.settimeout(60)
        command = ["systemd-socket-activate", "-l", sandbox.socket, "-E", f"NOTIFY_SOCKET={sandbox.folder}/notify"]
        command += [BIN / "objcd", "--state-dir", sandbox.state]
        with subprocess.Popen(command, env=sandbox.env, stderr=subprocess.PIPE) as process:
            try:
                assert b"Listening" in process.stderr.readline()
                with RpcClient(sandbox.socket) as client:
                    assert client.call("status")["socket"] == str(sandbox.socket)
                    assert manager.recv(99) == b"READY=1"
                assert (sandbox.state / "lock").read_text() == f"{sandbox.socket}\n"
            finally:
                process.send_signal(signal.SIGTERM)
            assert manager.recv(99) == b"STOPPING=1" and process.wait() == 0
    assert sandbox.socket.is_socket()
