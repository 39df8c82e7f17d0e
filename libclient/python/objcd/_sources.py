"""Gives files to the methods `register` and `check_app`.

objcd scans them itself for its own user. Another user's objcd reads no file on a client's behalf, so then objcd-scan
runs here, and objcd gets the image pack that it makes.
"""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import Any, Iterable, Mapping, Union

from ._dial import find_program
from .errors import InputError, InvalidError, SystemFailedError, error_for
from .questions import listed

AnyPath = Union[str, "os.PathLike[str]"]

PATH_OPTIONS = ("search", "dsym", "link_map")
SCANNER_OPTIONS = ("arch", "world_arch", "platform", "no_deps", "every_process", "refs", "stdin", *PATH_OPTIONS)
EXACT_STATUS_BASE = 16  # with --exact-status, objcd-scan exits with this plus the error's code


def absolute(path: AnyPath) -> str:
    """Unlike abspath(), this leaves `..` for the kernel to follow, which differs after a symbolic link."""
    if not os.fspath(path):
        raise InvalidError("a path is empty")
    return str(Path(path).absolute())


def source_of(paths: Iterable[AnyPath], data: bytes | None, name: str | None, pack: bytes | None) -> dict[str, Any]:
    given = {"paths": [absolute(path) for path in paths] or None, "data": data, "name": name, "pack": pack}
    source = {field: value for field, value in given.items() if value is not None}
    if list(source) not in (["paths"], ["data", "name"], ["pack"]):
        raise InvalidError("give paths, or data with a name, or a pack")
    return source


def with_absolute_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    """objcd's current folder is not this program's."""
    sent = dict(options)
    for name in PATH_OPTIONS:
        sent[name] = [absolute(path) for path in listed(options[name])] or None
    if options["base"] not in (None, "builtin", "none"):
        sent["base"] = absolute(options["base"])
    return sent


def without_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options to send with a pack, whose scan has used these already."""
    return {name: value for name, value in options.items() if name not in PATH_OPTIONS}


def _scanner_words(options: Mapping[str, Any]) -> list[str]:
    words = [f"--parent={os.getpid()}"]
    for name in SCANNER_OPTIONS:
        option = "--" + name.replace("_", "-")
        value = options.get(name)
        if value is True:
            words.append(option)
        elif value:
            words += [f"{option}={item}" for item in (value if isinstance(value, list) else [value])]
    if options["exact_errors"]:
        words.append("--exact-status")
    return words


def scan(source: Mapping[str, Any], options: Mapping[str, Any]) -> bytes:
    """Makes an image pack. The options are those of `register`, and `world_arch`."""
    program = find_program("objcd-scan")
    if not program:
        raise SystemFailedError("another user's objcd takes only image packs, and objcd-scan is not installed on PATH")
    command = [program, *_scanner_words({**options, "stdin": source.get("name")}), "--", *source.get("paths", ())]
    done = subprocess.run(command, input=source.get("data", b""), capture_output=True)
    if not done.returncode:
        return bytes(done.stdout)
    cause = done.stderr.decode(errors="replace").strip() or f"objcd-scan ended with status {done.returncode}"
    if done.returncode > EXACT_STATUS_BASE:
        raise error_for(done.returncode - EXACT_STATUS_BASE, cause)
    raise InputError(cause)
