"""Runs objcctl where it takes its output for a person's screen."""

import contextlib
import os
import pty
import select
import subprocess
import termios

from .programs import BIN


class Terminal:
    """objcctl with a pseudo-terminal for stdout and stderr."""

    def __init__(self, sandbox, *words, columns=100, cwd=None, **env):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        environment = sandbox.environment({"TERM": "xterm", "NO_COLOR": None, **env})
        self.process = subprocess.Popen([BIN / "objcctl", *words], stdout=slave, stderr=slave, env=environment, cwd=cwd)
        self.screen = b""
        os.close(slave)

    def read_until(self, text):
        while not text or text not in self.screen:
            assert select.select([self.master], [], [], 120)[0], self.screen
            self.screen += os.read(self.master, 1 << 16)

    def finish(self, status=0):
        with contextlib.suppress(OSError):  # EIO is how a terminal ends
            self.read_until(None)
        os.close(self.master)
        assert self.process.wait() == status, self.screen
        return self.screen
