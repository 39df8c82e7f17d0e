"""The units as they are installed. None of this needs a running systemd."""

import re
import shlex
import subprocess

import pytest
from harness import BIN, RpcClient, is_sanitized, wait_until
from harness.packages import program

FOLDERS = {"system": "lib/systemd/system", "user": "share/systemd/user"}


@pytest.fixture
def prefix(sandbox):
    folder = sandbox.folder / "100% odd prefix"
    sandbox.run(program("cmake"), "--install", BIN.parent, "--prefix", folder)
    return folder


def answers(sandbox):
    return sandbox.run("objcctl", "--socket", sandbox.socket, "status", status=None).status == 0


def analyze(sandbox, *arguments):
    return sandbox.run(program("systemd-analyze"), *arguments)


@pytest.mark.parametrize("scope", FOLDERS)
def test_units_are_valid_and_name_the_installed_program(sandbox, prefix, scope):
    units = sorted((prefix / FOLDERS[scope]).iterdir())
    assert [unit.name for unit in units] == ["objcd.service", "objcd.socket"]
    assert analyze(sandbox, f"--{scope}", "verify", "--recursive-errors=no", "--man=no", *units).err == ""


def test_system_service_is_rated_at_most_2(sandbox, prefix):
    analyze(sandbox, "security", "--offline=true", "--threshold=20", prefix / FOLDERS["system"] / "objcd.service")


def test_system_service_runs_as_systemd_would_run_it(sandbox, prefix):
    """By socket activation, with no environment, and with the linked state folder that DynamicUser= makes."""
    unit = (prefix / FOLDERS["system"] / "objcd.service").read_text()
    line = re.search(r"^ExecStart=(.*)", unit, re.M)[1].replace("%S", str(sandbox.folder)).replace("%%", "%")
    sandbox.state.mkdir()
    (sandbox.folder / "objcd").symlink_to(sandbox.state)
    command = [program("systemd-socket-activate"), "--listen", sandbox.socket, *shlex.split(line)]
    with subprocess.Popen(command, env={}, umask=0o077) as service:
        try:
            wait_until(lambda: answers(sandbox), "objcd")
            sandbox.run("objcctl", "--socket", sandbox.socket, "allocate-class", "Root")
        finally:
            service.terminate()
    assert service.returncode == 0
    assert (sandbox.state / "lock").exists()
    assert sandbox.socket.is_socket()  # it is systemd's, for the next start


def allowed_calls(sandbox, unit):
    listing = re.sub(r"#.*", "", analyze(sandbox, "syscall-filter").out)
    groups = {name: members.split() for name, members in re.findall(r"^(@\S+)\n((?: .*\n)*)", listing, re.M)}

    def expand(names):
        return {call for name in names for call in (expand(groups[name]) if name in groups else [name])}

    allowed = set()
    for denied, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit.read_text(), re.M):
        allowed = allowed - expand(names.split()) if denied else allowed | expand(names.split())
    return allowed


@pytest.mark.skipif(is_sanitized(), reason="sanitizers make calls of their own")
def test_objcd_and_its_scanner_stay_within_the_units_filters(sandbox, prefix, tools):
    kit = tools.dylib("Kit", "@interface Cart : NSObject @end @implementation Cart - (void)pay {} @end")
    trace = sandbox.folder / "trace"
    with subprocess.Popen(
        [program("strace"), "-f", "-o", trace, prefix / "bin" / "objcd"], env=sandbox.environment()
    ) as traced:
        try:
            wait_until(lambda: answers(sandbox), "objcd")
            with RpcClient(sandbox.socket) as client:
                client.call("register", "default", {"paths": [kit]})
                for method, *params in ["open_segment"], ["check"], ["unregister", "Kit"]:
                    client.call(method, "default", *params)
                client.call("stop")
            assert traced.wait() == 0
        finally:
            traced.terminate()
    log = trace.read_text(errors="replace")
    calls = set(re.findall(r"^\d+ +(\w+)\(", log, re.M))
    calls.discard("fchown")  # SQLite tries it only as root, and does not mind a failure
    assert {"memfd_create", "seccomp"} <= calls
    for folder in FOLDERS.values():
        assert calls - allowed_calls(sandbox, prefix / folder / "objcd.service") == set()
    assert "PROT_WRITE|PROT_EXEC" not in log and not re.search(r"mprotect\(.*PROT_EXEC", log)  # MemoryDenyWriteExecute=
    assert set(re.findall(r"socket(?:pair)?\((\w+)", log)) == {"AF_UNIX"}  # RestrictAddressFamilies=
