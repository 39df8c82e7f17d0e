"""Runs the built programs where they can reach no daemon, socket or state folder but the test's own."""

import functools
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .rpc import PATIENCE, RpcClient

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("OBJCD_BIN", ROOT / "build" / "bin")).resolve()
SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|:\d+: runtime error: ")


@functools.cache
def is_sanitized():
    return re.search(rb"__[at]san_init", (BIN / "objcctl").read_bytes()) is not None


def wait_until(condition, what):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def _decode(data):
    return data.decode(errors="surrogateescape")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.removesuffix("\n").split("\n") if self.out else []

    @property
    def rows(self):
        """The output of `dump`."""
        return [tuple(line.split("\t")) for line in self.lines]

    @property
    def json(self):
        """The output of `--json`: a record a line."""
        return [json.loads(line) for line in self.lines]


class Sandbox:
    """A folder with a path short enough for sockets, and an environment whose every default points into it."""

    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="objcd-test-")
        self.folder = Path(self._temporary.name).resolve()
        self.socket, self.state = self.folder / "socket", self.folder / "state"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("OBJC", "XDG_"))}
        self.env.pop("NOTIFY_SOCKET", None)
        self.env.update(HOME=str(self.folder), XDG_RUNTIME_DIR=str(self.folder))
        self.env.update(OBJCD_SOCKET=str(self.socket), OBJCD_STATE_DIR=str(self.state))

    def environment(self, changes=None):
        """A value of None removes the variable."""
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def run(self, program, *arguments, status=0, stdin=b"", env=None, **options):
        """Runs a program of the build, or one named by its full path, and checks its exit status unless that is None.

        Other options are subprocess.run's."""
        command = [BIN / program, *(word if isinstance(word, bytes) else str(word) for word in arguments)]
        data = stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else stdin
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": PATIENCE, **options}
        done = subprocess.run(command, input=data, env=self.environment(env), **options)
        result = Result(done.returncode, _decode(done.stdout or b""), _decode(done.stderr or b""))
        story = f"{program} {command[1:]} exited {result.status}\n{result.out[-2000:]}{result.err[-8000:]}"
        assert not SANITIZER_REPORT.search(result.err), story
        assert result.status >= 0 if status is None else result.status == status, story
        return result

    def close(self):
        try:
            if self.socket.is_socket():  # a client may have started a daemon by itself
                with RpcClient(self.socket) as client:
                    client.call("stop")
                    client.socket.recv(1)
        except (ConnectionError, FileNotFoundError):
            pass
        self._temporary.cleanup()


class Daemon(Sandbox):
    """objcd in a sandbox of its own. `arguments` and `env` are for objcd; other options are subprocess.Popen's."""

    def __init__(self, *arguments, env=None, **options):
        super().__init__()
        self.arguments, self._own_env, self._options = arguments, env, options
        self.process, self._clients = None, []

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        """What objcd has printed, over all its starts."""
        return _decode((self.folder / "log").read_bytes())

    def start(self):
        """Returns once objcd answers. `rpc` is then a fresh connection."""
        command = [BIN / "objcd", "--socket", self.socket, "--state-dir", self.state, *map(str, self.arguments)]
        with open(self.folder / "log", "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(command, env=self.environment(self._own_env), **streams, **self._options)
        self.rpc = wait_until(self._try_to_connect, "objcd to listen")
        self.call("api_info")
        return self

    def _try_to_connect(self):
        assert self.process.poll() is None, f"objcd exited {self.process.returncode}:\n{self.log}"
        try:
            return self.connect()
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def stop(self, how=signal.SIGTERM):
        """Checks for a clean exit, also of a daemon that was told to stop in some other way."""
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        assert not SANITIZER_REPORT.search(self.log), self.log
        assert status == (-how if how == signal.SIGKILL else 0), f"objcd exited {status}:\n{self.log}"

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, kill=False):
        self.stop(signal.SIGKILL if kill else signal.SIGTERM)
        self.start()

    def close(self):
        try:
            if self.process:
                self.stop()
        finally:
            for client in self._clients:
                client.close()
            super().close()

    def connect(self):
        self._clients.append(RpcClient(self.socket))
        return self._clients[-1]

    def call(self, method, /, *params, **options):
        return self.rpc.call(method, *params, **options)

    def ctl(self, *arguments, **options):
        """objcctl, with --socket so that it never starts another daemon in place of a dead one."""
        return self.run("objcctl", "--socket", self.socket, *arguments, **options)
