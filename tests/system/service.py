"""What the tests of the service share: packs by the thousand, and views of the daemon from outside."""

import contextlib
import ctypes
import functools
import mmap
import os
import select
import socket
import sqlite3
import struct
import subprocess
import time
from pathlib import Path

import msgpack
import pytest
from harness import RpcError

INVALID, UNKNOWN_METHOD, NOT_FOUND, INPUT, FATAL, REFUSED, DENIED, LIMIT, STORE = range(1, 10)
MIB = 1 << 20
LARGE = 30000  # methods: objcd stores such a pack while it is still loading it


class _Hash128(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
_xxh3.argtypes, _xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], _Hash128


def digest(data):
    value = _xxh3(data, len(data))
    return f"{value.high:016x}{value.low:016x}"


@functools.cache
def _methods(count):
    return [struct.pack("<Q4I", 0x1000 + n, 3 + n, 2, 0, 0) for n in range(count)]


def image(name, methods=1):
    """A library with one root class, `name`, whose method mN is at 0x1000 + N. Written from docs/formats.md."""
    strings = [name, "v16@0:8", *(f"m{n}" for n in range(methods))]
    tables = {
        "classes": [struct.pack("<QQ18I", 0x8000, 0x8028, 1, 0, 8, 8, 0, 0, 0, methods, *[0] * 9, 1)],
        "class_list": [struct.pack("<I", 2)],
        "methods": _methods(methods),
    }
    header = {"arch": "arm64", "platform": "ios", "kind": "dylib", "install_name": f"@rpath/{name}", "uuid": ""}
    header.update(flags=1, facts=[], word_size=8, base_address=0, end_address=0x100000, message_refs=0)
    header["strings"] = "".join(f"{text}\0" for text in strings).encode()
    header["tables"] = {table: {"size": len(rows[0]), "data": b"".join(rows)} for table, rows in tables.items()}
    return msgpack.packb(header)


def pack(*names, **options):
    """The source for `register` of one batch, with an image() for each name."""
    keys, images = [f"/made/{name}" for name in names], [image(name, **options) for name in names]
    placements = [{"key": key, "role": "given", "image": n, "resolved": []} for n, key in enumerate(keys)]
    whole = {"format": "objcd-pack", "version": 1, "inputs": keys, "warnings": []}
    whole["processes"] = [{"name": names[0], "placements": placements}]
    whole["images"] = [{"digest": digest(data), "data": data} for data in images]
    return {"pack": msgpack.packb(whole)}


def register(client, world, *names, **options):
    return client.call("register", world, pack(*names, **options), base="none")


def images(client, world="default"):
    return [row["image"] for row in client.call("images", world)]


def refusal(code, client, method, /, *params, **options):
    """The message of a call that must fail with this code."""
    with pytest.raises(RpcError) as raised:
        client.call(method, *params, **options)
    assert raised.value.code == code, raised.value
    return raised.value.message


def used(client, quota):
    return next(row["used"] for row in client.call("status")["quotas"] if row["name"] == quota)


def open_segment(client, world):
    """The descriptors of a world's segment and of the lifeline."""
    client.send("open_segment", world)
    data, fds, _, _ = socket.recv_fds(client.socket, 4096, 8)
    error = msgpack.unpackb(data)[2]
    if error:
        raise RpcError(*error)
    return fds


def map_segment(client, world):
    fds = open_segment(client, world)
    mappings = [mmap.mmap(fd, 0, prot=mmap.PROT_READ) for fd in fds]
    for fd in fds:
        os.close(fd)
    return mappings


def memory(pid, field="VmRSS"):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return 1024 * int(next(line for line in lines if line.startswith(field)).split()[1])


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def files_of(folder):
    """The content of a state folder's store."""
    return {path.name: path.read_bytes() for path in folder.glob("store.db*") if path.stat().st_size}


def generations(client):
    return {row["world"]: row["generation"] for row in client.call("worlds")}


def edit(daemon, script):
    """Runs SQL on the store of a daemon that is stopped."""
    with contextlib.closing(sqlite3.connect(daemon.state / "store.db")) as store:
        store.executescript(script)


def patch(daemon, old, new):
    """Replaces bytes in the store of a daemon that is stopped."""
    path = daemon.state / "store.db"
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def preloading(source, folder):
    """The environment that preloads a C file of this folder into objcd."""
    library = folder / f"{source}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(source)], check=True)
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def cpu_seconds(pid):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def is_unanswered(client):
    return not select.select([client.socket], [], [], 0)[0]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
