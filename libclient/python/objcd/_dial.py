"""Finds objcd's socket, or starts objcd, by the same rules as libobjcd."""

from __future__ import annotations

import fcntl
import os
import shutil
import socket
import stat
import struct
import subprocess

from ._connection import Connection
from .errors import ConnectionFailedError, DeniedError, InvalidError

SYSTEM_SOCKET = "/run/objcd/socket"
MOST_PATH_BYTES = 107
START_ATTEMPTS = 3
FLOCK, UCRED = struct.Struct("hhqqi4x"), struct.Struct("iII")


def find_program(name: str) -> str | None:
    """A relative entry of PATH would run whatever lies among the inputs, so it is passed over."""
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def _folder_variable(name: str) -> str | None:
    value = os.environ.get(name, "")
    return value if os.path.isabs(value) else None


def _default_socket() -> str:
    runtime = _folder_variable("XDG_RUNTIME_DIR")
    # After su or sudo the variable can still name the first user's folder.
    if runtime and os.path.exists(runtime) and os.stat(runtime).st_uid == os.geteuid():
        return f"{runtime}/objcd/socket"
    folder = f"/tmp/objcd-{os.geteuid()}"
    if os.path.lexists(folder):
        found = os.lstat(folder)
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise DeniedError(
                f"{folder} must be a folder of uid {os.geteuid()} with mode 700; remove it, or set OBJCD_SOCKET"
            )
    return f"{folder}/socket"


def _socket_in_lock() -> str | None:
    """cron and a login shell have different default sockets, but one state folder, whose lock names the live one."""
    home = _folder_variable("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    try:
        with open(os.path.join(os.environ.get("OBJCD_STATE_DIR") or f"{home}/objcd", "lock"), "rb") as lock:
            holder = fcntl.fcntl(lock, fcntl.F_OFD_GETLK, FLOCK.pack(fcntl.F_RDLCK, 0, 0, 0, 0))
            line = lock.readline() if FLOCK.unpack(holder)[0] != fcntl.F_UNLCK else b""
    except OSError:
        return None
    return os.fsdecode(line[:-1]) if len(line) > 1 and line.endswith(b"\n") else None


def _start_daemon(path: str) -> str:
    """Returns the live socket. objcd inherits this environment, and so arrives at the same state folder."""
    program = find_program("objcd")
    if not program:
        raise ConnectionFailedError(
            f"objcd is not running on {path}, and is not installed on PATH. This package is only its client: "
            "install objcd, or set OBJCD_SOCKET to a running one's socket"
        )
    done = subprocess.run([program, "--on-demand"], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("objcd: ")
        raise ConnectionFailedError(f"cannot start objcd: {cause or f'it ended with status {done.returncode}'}")
    return os.fsdecode(done.stdout.removesuffix(b"\n"))


def _connect(path: str, trusted: bool) -> socket.socket | None:
    """None if nothing listens there."""
    if not 0 < len(os.fsencode(path)) <= MOST_PATH_BYTES:
        raise InvalidError(f"the socket path {path!r} must have from 1 to {MOST_PATH_BYTES} bytes")
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.settimeout(None)
        stream.connect(path)
    except OSError as error:
        stream.close()
        if isinstance(error, (FileNotFoundError, ConnectionRefusedError)):
            return None
        kind = DeniedError if isinstance(error, PermissionError) else ConnectionFailedError
        raise kind(f"cannot connect to {path}: {error.strerror}") from None
    _, uid, _ = UCRED.unpack(stream.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, UCRED.size))
    if not trusted and uid != os.geteuid():  # nobody chose a default socket, so another user there is an impostor
        stream.close()
        raise DeniedError(f"{path} belongs to uid {uid}, not to you; set OBJCD_SOCKET to it to trust it")
    return stream


def _reach(given: str | None, start: bool) -> tuple[socket.socket, str]:
    named = given if given is not None else os.environ.get("OBJCD_SOCKET") or None
    trusted = named is not None
    path = named if named is not None else _default_socket()
    stream = _connect(path, trusted)
    if not stream and given is None and path != SYSTEM_SOCKET:
        if live := _socket_in_lock():
            path, stream = live, _connect(live, trusted)
        # The socket that comes back can be that of a daemon on its way out.
        for _ in range(START_ATTEMPTS if start else 0):
            if not stream:
                path = _start_daemon(path)
                stream = _connect(path, trusted)
    if not stream:
        raise ConnectionFailedError(f"objcd is not running on {path}")
    return stream, os.path.abspath(path)


def dial(given: str | None, start: bool, timeout: float | None) -> Connection:
    stream, path = _reach(given, start)
    again = None if given is None else path  # the working folder may have changed by then
    return Connection(stream, path, timeout, lambda may_start: _reach(again, start and may_start))
