"""Runs objcctl where it takes its output for a person's screen."""

import contextlib
import os
import pty
import select
import subprocess
import termios
import time

from .programs import BIN


class Terminal:
    """objcctl with a pseudo-terminal for stdout and stderr."""

    def __init__(self, sandbox, *words, columns=100, cwd=None, **env):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        environment = sandbox.environment({"TERM": "xterm", "NO_COLOR": None, **env})
        # A background job ignores SIGINT, and its children inherit that. A user's terminal does not.
        command = ["/usr/bin/env", "--default-signal=INT", BIN / "objcctl", *words]
        self.process = subprocess.Popen(command, stdout=slave, stderr=slave, env=environment, cwd=cwd)
        self.screen = b""
        os.close(slave)

    def read_until(self, text):
        deadline = time.monotonic() + 120
        while not text or text not in self.screen:
            assert time.monotonic() < deadline, self.screen  # a progress line alone must not keep a test waiting
            assert select.select([self.master], [], [], 120)[0], self.screen
            self.screen += os.read(self.master, 1 << 16)

    def finish(self, status=0):
        with contextlib.suppress(OSError):  # EIO is how a terminal ends
            self.read_until(None)
        os.close(self.master)
        assert self.process.wait() == status, self.screen
        return self.screen
