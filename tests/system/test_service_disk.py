"""A disk that fills up or fails: the write is refused, nothing is lost, and there is always a way out."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest
from service import LARGE, MIB, STORE, files_of, generations, images, pack, preloading, refusal, register

CLONE_NEWNS, CLONE_NEWUSER, MS_REC, MS_PRIVATE = 0x20000, 0x10000000, 0x4000, 0x40000
DISK_BYTES = 8 * MIB
METHODS_IN_A_MIB = 34000


def mount_small_disk(folder):
    """In a child process. A user who may not mount may still do so in a user namespace of their own."""
    libc, uid, gid = ctypes.CDLL(None), os.geteuid(), os.getegid()
    if libc.unshare(CLONE_NEWNS) != 0:
        assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
        for name, text in ("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1"):
            Path("/proc/self", name).write_text(text)
    assert libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) == 0
    assert libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=%d" % DISK_BYTES) == 0


class Disk:
    """A small file system, which lasts as long as a process that waits in its namespace."""

    def __init__(self, keeper, mount_point):
        self.folder = Path(f"/proc/{keeper.pid}/root{mount_point}")
        self.keeper = keeper

    def enter(self):
        """In a child process."""
        for kind in "user", "mnt":
            theirs = f"/proc/{self.keeper.pid}/ns/{kind}"
            if os.readlink(theirs) != os.readlink(f"/proc/self/ns/{kind}"):
                assert ctypes.CDLL(None).setns(os.open(theirs, os.O_RDONLY), 0) == 0

    def free(self):
        found = os.statvfs(self.folder)
        return found.f_bavail * found.f_frsize

    def fill(self):
        with pytest.raises(OSError, match="No space"), open(self.folder / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))


@pytest.fixture
def disk(daemon):
    """Moves the daemon to a state folder on a small disk."""
    daemon.stop()
    try:
        command = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        keeper = subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=lambda: mount_small_disk(daemon.state))
    except subprocess.SubprocessError:
        pytest.skip("this user may neither mount a file system nor make a user namespace in which to do it")
    with keeper:
        made = Disk(keeper, daemon.state)
        daemon._options["preexec_fn"] = made.enter
        daemon.start()
        yield made


@pytest.mark.parametrize("mebibytes", [5, 9])
def test_a_write_that_does_not_fit_gives_its_space_back(daemon, disk, mebibytes):
    """The smaller one fits in the log, but not a second time in the main file."""
    register(daemon, "small", "Cart")
    before = disk.free()
    message = refusal(STORE, daemon, "register", "big", pack("Till", methods=mebibytes * METHODS_IN_A_MIB))
    assert "store.db" in message and "full" in message and "drop a world" in message
    assert disk.free() >= before
    assert register(daemon, "small", "Shelf", methods=LARGE)["generation"] == 2
    daemon.restart(kill=True)
    assert generations(daemon) == {"default": 0, "small": 2} and images(daemon, "small") == ["Cart", "Shelf"]


@pytest.mark.parametrize("restart", [None, "clean", "killed"])
def test_drop_and_unregister_work_on_a_full_disk(daemon, disk, restart):
    register(daemon, "first", "Cart", methods=METHODS_IN_A_MIB)
    register(daemon, "kept", "Till", "Shelf", methods=METHODS_IN_A_MIB // 2)
    for number in range(100):
        daemon.call("add_method", "first", f"-[Cart {'long' * 200}{number}]", number)
    daemon.restart()
    disk.fill()
    for call in ("register", "kept", pack("Bag")), ("register", "new", pack("Bag", methods=LARGE)):
        assert "full" in refusal(STORE, daemon, *call)
    if restart:
        daemon.restart(kill=restart == "killed")
    assert generations(daemon) == {"default": 0, "first": 101, "kept": 1}

    for call in ("unregister", "kept", "Shelf"), ("drop", "first"):
        disk.fill()
        assert daemon.call(*call)["changed"]
    assert disk.free() > MIB
    assert register(daemon, "kept", "Bag")["generation"] == 3
    daemon.restart(kill=True)
    assert images(daemon, "kept") == ["Till", "Bag"] and daemon.call("status")["lost_writes"] is None


def test_a_store_whose_log_has_been_left_filling_the_disk_recovers(daemon, disk):
    """As when objcd is killed in a large write."""
    register(daemon, "default", "Cart")
    daemon.kill()
    (disk.folder / "reserve").write_bytes(b"")
    with open(disk.folder / "store.db-wal", "ab") as log:
        log.write(bytes(disk.free()))
    assert register(daemon.start(), "default", "Till")["generation"] == 2
    assert disk.free() > DISK_BYTES - MIB and len(files_of(disk.folder)["store.db"]) < MIB


def test_a_backup_that_does_not_fit_leaves_nothing(daemon, disk):
    register(daemon, "default", "Cart", methods=LARGE)
    disk.fill()
    before = sorted(disk.folder.iterdir())
    assert "full" in refusal(STORE, daemon, "backup", daemon.state / "copy")
    assert sorted(disk.folder.iterdir()) == before
    assert daemon.call("backup", daemon.folder / "copy")["bytes"] > MIB // 2


@pytest.mark.parametrize("methods", [1, LARGE])
def test_a_write_whose_sync_failed_does_not_come_back(start_daemon, tmp_path, methods):
    marker = tmp_path / "fail"
    daemon = start_daemon(env={**preloading("failing_sync.c", tmp_path), "FAIL_SYNC": marker})
    register(daemon, "default", "Cart")
    marker.touch()
    assert "store.db" in refusal(STORE, daemon, "register", "default", pack("Till", methods=methods))
    assert images(daemon) == ["Cart"]
    daemon.kill()
    marker.unlink()
    assert images(daemon.start()) == ["Cart"]
    assert register(daemon, "default", "Till")["generation"] == 2
