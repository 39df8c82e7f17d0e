"""Several users of one daemon, with real uids."""

import fcntl
import mmap
import os
import shutil

import pytest
from harness import BIN
from service import DENIED, LARGE, LIMIT, NOT_FOUND, images, map_segment, open_segment, pack, refusal, register

FIRST, SECOND = 61001, 61002
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can take other uids")


def connect_as(daemon, uid):
    """SO_PEERCRED gives the effective uid at the time of connect()."""
    daemon.folder.chmod(0o711)
    os.seteuid(uid)
    try:
        return daemon.connect()
    finally:
        os.seteuid(0)


@needs_root
def test_worlds_are_private_until_shared_and_only_their_owner_writes(daemon):
    owner, reader = connect_as(daemon, FIRST), connect_as(daemon, SECOND)
    register(owner, "app", "Cart")
    register(reader, "app", "Till")
    assert (images(owner, "app"), images(reader, "app")) == (["Cart"], ["Till"])
    refusal(NOT_FOUND, daemon, "images", "app")
    theirs = f"{FIRST}/app"
    for method in "images", "open_segment", "subscribe":
        hidden = refusal(DENIED, reader, method, theirs)
        assert refusal(DENIED, reader, method, theirs + "2") == hidden.replace(theirs, theirs + "2")
    assert [row["world"] for row in reader.call("worlds")] == ["app", "default"]

    owner.call("share", "app", True)
    daemon.restart(kill=True)
    owner, reader = connect_as(daemon, FIRST), connect_as(daemon, SECOND)
    assert [row["world"] for row in reader.call("worlds")] == [theirs, "app", "default"]
    assert reader.call("resolve", theirs, "-[Cart m0]")["status"] == "found"
    for call in ("register", pack("Shelf")), ("drop",), ("share", False), ("realize", "Cart"):
        refusal(DENIED, reader, call[0], theirs, *call[1:])

    reader.call("subscribe", theirs)
    segment, _ = map_segment(connect_as(daemon, SECOND), theirs)
    owner.call("share", "app", False)
    register(owner, "app", "Secret")
    assert segment.find(b"Cart") > 0 and segment.find(b"Secret") < 0
    refusal(DENIED, reader, "images", theirs)
    assert [(kind, fields["world"]) for kind, (fields,) in reader.events] == [
        (kind, theirs) for kind in ("map", "load", "dropped")
    ]


@needs_root
def test_another_user_can_neither_name_files_nor_stop_the_daemon(tools, daemon):
    kit, other = tools.dylib("Kit", ""), connect_as(daemon, FIRST)
    for source in {"paths": [kit]}, {"data": kit.read_bytes(), "name": "Kit"}:
        assert "pack" in refusal(DENIED, other, "register", "default", source)
        assert daemon.call("register", "default", source)["changed"]
    refusal(DENIED, other, "stop")
    refusal(DENIED, other, "backup", daemon.folder / "copy")
    refusal(DENIED, other, "check_app", {"paths": [kit]})
    assert images(other) == []


@needs_root
def test_another_users_large_pack_is_sent_since_it_cannot_be_lent(daemon):
    other = connect_as(daemon, FIRST)
    for name in "objcctl", "objcd-scan":
        shutil.copy(BIN / name, daemon.folder)
    path = daemon.folder / "Cart.pack"
    path.write_bytes(pack("Cart", methods=LARGE)["pack"])
    path.chmod(0o644)
    daemon.run(daemon.folder / "objcctl", "--socket", daemon.socket, "register", path, user=FIRST, cwd="/")
    assert images(other) == ["Cart"]


@needs_root
def test_one_users_quota_is_not_anothers(start_daemon):
    daemon = start_daemon("--limit", "worlds=1", "--limit", "user_connections=1")
    first, second = connect_as(daemon, FIRST), connect_as(daemon, SECOND)
    register(first, "a", "Cart")
    refusal(LIMIT, first, "register", "b", pack("Cart"))
    assert connect_as(daemon, FIRST).receive()[2][0] == LIMIT
    register(second, "b", "Cart")
    first.call("drop", "a")
    daemon.restart()
    assert images(connect_as(daemon, SECOND), "b") == ["Cart"]


def test_no_client_can_write_resize_or_seal_shared_memory(daemon):
    register(daemon, "default", "Cart")
    for passed in open_segment(daemon.rpc, "default"):
        os.fchmod(passed, 0o600)  # which the daemon's own user can do
        for fd in passed, os.open(f"/proc/self/fd/{passed}", os.O_RDWR):
            for attempt in (
                lambda: os.pwrite(fd, b"x", 0),
                lambda: os.ftruncate(fd, 0),
                lambda: os.ftruncate(fd, 1 << 30),
                lambda: mmap.mmap(fd, 0),
                lambda: fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE),
            ):
                with pytest.raises(OSError):
                    attempt()
            os.close(fd)
    assert daemon.call("resolve", "default", "-[Cart m0]")["status"] == "found"
