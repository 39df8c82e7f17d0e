"""A daemon that a client starts: it keeps nothing of that client's, and makes way for a newer release."""

import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from harness import BIN, RpcClient, is_sanitized, wait_until
from service import LARGE, MIB, has_ended, register


def test_it_sheds_its_starters_limits_priority_and_environment(sandbox):
    soft = {resource.RLIMIT_FSIZE: MIB // 4, resource.RLIMIT_CPU: 100, resource.RLIMIT_STACK: MIB}
    if not is_sanitized():
        soft |= {resource.RLIMIT_AS: 1024 * MIB, resource.RLIMIT_DATA: 1024 * MIB}

    def confine():
        for kind, value in soft.items():
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    sandbox.run("objcd", "--on-demand", preexec_fn=confine, env={"JOB_TOKEN": "secret"})
    with RpcClient(sandbox.socket) as client:
        pid = client.call("status")["pid"]
        assert register(client, "default", "Cart", methods=LARGE)["changed"]
    assert all(resource.prlimit(pid, kind)[0] != value for kind, value in soft.items())
    assert os.sched_getaffinity(pid) >= os.sched_getaffinity(0) and os.sched_getscheduler(pid) == os.SCHED_OTHER
    assert b"secret" not in Path(f"/proc/{pid}/environ").read_bytes()
    os.kill(pid, signal.SIGHUP)
    wait_until(lambda: has_ended(pid), "the signal to be heeded")


def test_a_hard_limit_stays_and_is_logged(sandbox):
    sandbox.run("objcctl", "status", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (1000, 1000)))
    assert "hard limit on CPU time" in (sandbox.state / "log").read_text()


@pytest.fixture
def release(sandbox):
    """release(version) gives a copy of objcd that claims to be of that version."""
    own = sandbox.run("objcd", "--version").out.split()[1]

    def make(version):
        assert len(version) == len(own)
        program = sandbox.folder / version / "objcd"
        program.parent.mkdir()
        program.write_bytes((BIN / "objcd").read_bytes().replace(f"{own}\0".encode(), f"{version}\0".encode()))
        program.chmod(0o755)
        return program

    make.own = own
    return make


def status(sandbox, *options, **more):
    result = sandbox.run("objcctl", *options, "status", "--json", **more)
    return result.json[0]["version"], result.err


def test_an_older_one_is_named_while_it_is_busy_and_replaced_once_it_is_idle(sandbox, release):
    sandbox.run(release("0.9.9"), "--on-demand")
    with RpcClient(sandbox.socket) as other:
        register(other, "default", "Cart")
        pid = other.call("status")["pid"]
        warning = sandbox.run("objcctl", "images").err
        assert "0.9.9" in warning and release.own in warning and str(pid) in warning
        assert other.call("status")["pid"] == pid
    result = sandbox.run("objcctl", "images")
    assert "Cart" in result.out and result.err == "" and status(sandbox) == (release.own, "")
    wait_until(lambda: has_ended(pid), "the older daemon to exit")


def test_an_older_one_is_only_named_if_it_was_set_up_by_hand(sandbox, release):
    sandbox.run(release("0.9.9"), "--on-demand", "--limit", "worlds=5")
    version, warning = status(sandbox)
    assert version == "0.9.9" and "0.9.9" in warning and release.own in warning


def test_an_older_one_stays_if_no_newer_one_could_take_its_place(sandbox, release):
    older = release("0.9.9")
    sandbox.run(older, "--on-demand")
    beside_it = shutil.copy(BIN / "objcctl", older.parent)
    assert "0.9.9" in sandbox.run(beside_it, "images").err
    assert status(sandbox, "--socket", sandbox.socket)[0] == "0.9.9"
    assert status(sandbox, env={"OBJCD_STATE_DIR": sandbox.folder / "elsewhere"})[0] == "0.9.9"


def test_a_newer_one_is_left_alone(sandbox, release):
    sandbox.run(release("9.0.0"), "--on-demand")
    assert status(sandbox) == ("9.0.0", "")
