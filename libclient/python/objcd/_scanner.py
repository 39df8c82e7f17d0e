"""Runs objcd-scan here, for a daemon of another user, which reads no file on a client's behalf."""

from __future__ import annotations

import os
import subprocess
from typing import Any, Mapping

from ._dial import find_program
from .errors import InputError, SystemFailedError


def scan(source: Mapping[str, Any], options: Mapping[str, Any], world_arch: str | None) -> bytes:
    """Takes the source and options of the method `register`, and returns an image pack."""
    program = find_program("objcd-scan")
    if not program:
        raise SystemFailedError("another user's objcd takes only image packs, and objcd-scan is not installed on PATH")
    values = [("arch", options["arch"]), ("world-arch", world_arch), ("platform", options["platform"])]
    values += [("stdin", source.get("name")), *(("search", folder) for folder in options["search"] or ())]
    command = [
        program,
        f"--parent={os.getpid()}",
        *(f"--{name}={value}" for name, value in values if value is not None),
    ]
    command += [f"--{flag.replace('_', '-')}" for flag in ("no_deps", "every_process") if options[flag]]
    done = subprocess.run(
        [*command, "--", *source.get("paths", ())], input=source.get("data", b""), capture_output=True
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise InputError(cause or f"objcd-scan ended with status {done.returncode}")
    return bytes(done.stdout)
