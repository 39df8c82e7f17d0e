"""Damage to a store: it costs only the world that it hits, it is never silent, and a backup undoes it."""

import contextlib
import shutil
import sqlite3
import threading

import pytest
from service import INVALID, LARGE, REFUSED, STORE
from service import edit, files_of, generations, images, pack, patch, refusal, register, used


def set_aside(daemon):
    return {row["world"]: row["reason"] for row in daemon.call("status")["set_aside"]}


def rows_of(daemon, world):
    query = "SELECT operations.* FROM operations JOIN worlds ON id = world WHERE name = ?"
    with contextlib.closing(sqlite3.connect(daemon.state / "store.db")) as store:
        return store.execute(query, [world.encode()]).fetchall()


DAMAGE = {
    "does not match its checksum": lambda daemon: patch(daemon, b"/made/Cart", b"/made/Bart"),
    "does not match its digest": lambda daemon: patch(daemon, b"\0m77\0", b"\0m76\0"),
    "is missing": lambda daemon: edit(daemon, "DELETE FROM blobs WHERE length(data) > 2000"),
}


@pytest.mark.parametrize("world", ["hurt", "default"])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_world_is_set_aside_and_can_be_dropped(daemon, world, cause):
    register(daemon, "sound", "Till")
    register(daemon, world, "Cart", methods=100)
    daemon.stop()
    DAMAGE[cause](daemon)
    rows = rows_of(daemon, world)
    daemon.start()

    for call in ("images",), ("resolve", "-[Cart m0]"), ("open_segment",), ("register", pack("Bag")):
        message = refusal(STORE, daemon, call[0], world, *call[1:])
        assert f"world {world} is set aside" in message and cause in message and "store.db" in message
    assert list(set_aside(daemon)) == [world] and cause in daemon.log
    assert f"world {world} is set aside" in daemon.ctl("status").out and "set aside" in daemon.ctl("worlds").out
    assert register(daemon, "sound", "Shelf")["changed"] and images(daemon, "sound") == ["Till", "Shelf"]
    assert f"world {world} is damaged in the backup" in daemon.ctl("backup", daemon.folder / "copy").err
    daemon.stop()
    assert rows_of(daemon, world) == rows

    daemon.start().ctl("-w", world, "drop")
    assert set_aside(daemon) == {}
    register(daemon, world, "Cart", methods=100)
    daemon.restart(kill=True)
    assert images(daemon, world) == ["Cart"] and set_aside(daemon) == {}


def test_a_damaged_operation_is_named_before_its_world_is_used(daemon):
    register(daemon, "hurt", "Cart")
    daemon.stop()
    DAMAGE["does not match its checksum"](daemon)
    assert list(set_aside(daemon.start())) == ["hurt"] and used(daemon, "loaded_worlds") == 0


def test_a_row_that_sqlite_cannot_even_read_costs_only_its_world(daemon):
    register(daemon, "sound", "Till")
    register(daemon, "hurt", "Cart")
    daemon.stop()
    ((_, _, _, body),) = rows_of(daemon, "hurt")
    content = bytearray((daemon.state / "store.db").read_bytes())
    content[content.index(body) - 11] ^= 1  # in the row's header, which gives the body's length
    (daemon.state / "store.db").write_bytes(content)
    assert "malformed" in set_aside(daemon.start())["hurt"]
    assert register(daemon, "sound", "Shelf")["changed"] and daemon.call("drop", "hurt")["changed"]
    daemon.restart()
    assert generations(daemon) == {"default": 0, "sound": 2}


def test_damage_that_a_write_runs_into_sets_the_world_aside(daemon):
    register(daemon, "hurt", "Cart", "Till", methods=100)
    daemon.stop()
    DAMAGE["does not match its digest"](daemon)
    assert "digest" in refusal(STORE, daemon.start(), "unregister", "hurt", "Till")
    assert list(set_aside(daemon)) == ["hurt"]


@pytest.mark.parametrize("methods", [100, LARGE])
def test_a_new_world_does_not_come_to_depend_on_a_damaged_image(daemon, methods):
    register(daemon, "hurt", "Cart", methods=methods)
    daemon.stop()
    DAMAGE["does not match its digest"](daemon)
    register(daemon.start(), "new", "Cart", methods=methods)
    daemon.restart(kill=True)
    assert images(daemon, "new") == images(daemon, "hurt") == ["Cart"]


def test_a_store_whose_pages_are_damaged_is_read_but_not_written(daemon):
    register(daemon, "sound", "Till")
    register(daemon, "hurt", "Cart", methods=LARGE)
    daemon.stop()
    with open(daemon.state / "store.db", "r+b") as store:
        store.seek(-20 * 8192, 2)  # a page in the middle of the large image, which starts with the next one's number
        store.write((3).to_bytes(4, "big"))
    before = files_of(daemon.state)
    assert images(daemon.start(), "sound") == ["Till"]
    for call in ("register", "sound", pack("Bag")), ("drop", "hurt"), ("backup", daemon.folder / "copy"):
        assert "restore a backup" in refusal(STORE, daemon, *call)
    daemon.stop()
    assert files_of(daemon.state) == before


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage, lost", [(flip_a_bit, "1 acknowledged write,"), (lambda log: log.unlink(), "2 ack")])
def test_writes_that_went_with_the_log_are_reported_until_the_notice_is_removed(daemon, damage, lost):
    register(daemon, "app", "Cart")
    daemon.restart()
    register(daemon, "app", "Till")
    register(daemon, "app", "Shelf")
    daemon.kill()
    damage(daemon.state / "store.db-wal")
    assert generations(daemon.start())["app"] < 3
    assert lost in daemon.log and "generation 3 of world app" in daemon.log

    register(daemon, "app", "Bag")
    daemon.restart()
    assert lost in daemon.call("status")["lost_writes"]
    assert lost in daemon.ctl("-w", "app", "images").err and "lost" in daemon.ctl("status").out
    (daemon.state / "lost-writes").unlink()
    assert daemon.ctl("-w", "app", "images").err == ""
    daemon.restart(kill=True)
    assert daemon.call("status")["lost_writes"] is None


def test_damage_to_a_log_that_has_been_moved_into_the_store_costs_nothing(daemon):
    for number in range(3):
        register(daemon, "app", f"C{number}", methods=LARGE)
    daemon.call("share", "default", False)  # changes nothing, but waits for the checkpoint
    daemon.kill()
    log = daemon.state / "store.db-wal"
    log.write_bytes(log.read_bytes()[: log.stat().st_size // 2])
    assert images(daemon.start(), "app") == ["C0", "C1", "C2"] and daemon.call("status")["lost_writes"] is None


def restore(daemon, backup):
    """As docs/reliability.md says."""
    daemon.stop()
    shutil.rmtree(daemon.state)
    daemon.state.mkdir(0o700)
    shutil.copy(backup, daemon.state / "store.db")
    daemon.start()


def test_a_backup_among_writes_restores_to_a_state_that_the_world_had(daemon):
    register(daemon, "other", "Cart", methods=LARGE)
    register(daemon, "app", "C0")
    writer = daemon.connect()
    thread = threading.Thread(target=lambda: [register(writer, "app", f"C{n}") for n in range(1, 60)])
    thread.start()
    before = generations(daemon)["app"]
    assert daemon.ctl("backup", "worlds.db", cwd=daemon.folder).out.startswith("wrote worlds.db")
    thread.join()
    assert [path.stat().st_mode & 0o777 for path in daemon.folder.glob("worlds.db*")] == [0o600]

    restore(daemon, daemon.folder / "worlds.db")
    generation = generations(daemon)["app"]
    assert generation >= before and images(daemon, "app") == [f"C{n}" for n in range(generation)]
    assert images(daemon, "other") == ["Cart"] and daemon.call("status")["lost_writes"] is None
    assert register(daemon, "app", "Later")["generation"] == generation + 1


def test_a_backup_in_the_stores_place_is_no_loss_but_what_follows_it_is_watched(daemon):
    register(daemon, "app", "Cart")
    daemon.call("backup", daemon.folder / "copy")
    register(daemon, "app", "Till")
    daemon.stop()
    shutil.copy(daemon.folder / "copy", daemon.state / "store.db")
    assert images(daemon.start(), "app") == ["Cart"] and daemon.call("status")["lost_writes"] is None
    register(daemon, "app", "Shelf")
    daemon.kill()
    (daemon.state / "store.db-wal").unlink()
    assert "1 acknowledged write" in daemon.start().call("status")["lost_writes"]


def test_a_backup_replaces_only_a_backup(daemon):
    register(daemon, "app", "Cart")
    notes, empty = daemon.folder / "notes", daemon.folder / "empty"
    notes.write_text("mine")
    empty.touch()
    for path in notes, daemon.folder, daemon.state / "store.db", daemon.state / "lock":
        assert str(path) in refusal(REFUSED, daemon, "backup", path)
    assert "No such file" in refusal(STORE, daemon, "backup", daemon.folder / "absent" / "copy")
    assert "absolute" in refusal(INVALID, daemon, "backup", "copy")
    first = daemon.call("backup", empty)["bytes"]
    register(daemon, "app", "Till", methods=1000)
    assert first < daemon.call("backup", empty)["bytes"] == empty.stat().st_size and notes.read_text() == "mine"
