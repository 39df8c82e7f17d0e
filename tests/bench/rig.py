"""The benchmark's private servers and files, each made when a row first needs it."""

import collections
import contextlib
import functools
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

Word = str | Path


class Failure(Exception):
    """A wrong answer, or a program that failed."""


class Skipped(Exception):
    """The row cannot be measured here."""


@dataclass
class Samples:
    """Series of measurements, in nanoseconds if they are times. Round n of "objcd" ran beside round n of "peer"."""

    series: dict[str, list[float]] = field(default_factory=lambda: collections.defaultdict(list))
    checked: int = 0


def run(*command: Word, stdin: str = "", statuses: tuple[int, ...] = (0,), keep_output: bool = True) -> str:
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    done = subprocess.run(command, input=stdin, stdout=output, stderr=subprocess.PIPE, text=True)
    if done.returncode not in statuses:
        raise Failure(f"{Path(command[0]).name} exited with {done.returncode}: {done.stderr.strip() or done.stdout}")
    return done.stdout or ""


class Server:
    def __init__(self, path: Path, *command: Word) -> None:
        self.path, self.command = path, command
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once the socket takes connections."""
        log = self.path.with_suffix(".log")
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=output, cwd=self.path.parent)
        while self.process.poll() is None:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(self.path)) == 0:
                    return
            time.sleep(0.001)
        raise Failure(f"{self.command[0]} did not start: {log.read_text()}")

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()


class Rig(contextlib.ExitStack):
    def __init__(self, programs: Path, folder: Path, images: int, spoil: bool) -> None:
        super().__init__()
        self.programs, self.folder, self.images, self.spoil = programs, folder, images, spoil
        self.prepared: set[str] = set()

    def _serve(self, path: Path, *command: Word) -> Server:
        server = Server(path, *command)
        self.callback(server.stop)
        server.start()
        return server

    @functools.cached_property
    def objcd(self) -> Server:
        path = self.folder / "objcd.socket"
        return self._serve(path, self.programs / "objcd", "--socket", path, "--state-dir", self.folder / "state")

    @functools.cached_property
    def redis(self) -> Server:
        path = self.folder / "redis.socket"
        return self._serve(path, "redis-server", "--port", "0", "--unixsocket", path, "--save", "")

    def objcctl(self, world: str, *words: Word, stdin: str = "", statuses: tuple[int, ...] = (0,)) -> str:
        options: list[Word] = ["--socket", self.objcd.path, "-w", world]
        return run(self.programs / "objcctl", *options, *words, stdin=stdin, statuses=statuses)

    def job(self, name: str, spoil: bool = False) -> Samples:
        """Runs a job of objcd-bench."""
        driver = self.programs.parent / "tests/bin/objcd-bench"
        output = run(driver, name, self.objcd.path.parent, str(self.images), *["--spoil"] * spoil)
        samples = Samples()
        for line in output.splitlines():
            series, value = line.split()
            samples.series[series].append(float(value))
        samples.checked = int(samples.series.pop("checked")[0])
        return samples

    def prepare(self, *jobs: str) -> None:
        """Runs the jobs that have not run yet."""
        for name in jobs:
            if name == "fill_redis":
                assert self.redis.process
            if name not in self.prepared:
                self.job(name)
                self.prepared.add(name)
