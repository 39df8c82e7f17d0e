"""The store: what it keeps, files that are foreign or too new, and the first format, which must always open."""

import ctypes
import os
from pathlib import Path

import msgpack
import pytest
from harness import World
from service import INPUT, LARGE, NOT_FOUND, edit, files_of, generations, images, pack, patch, refusal, register, used

HERE = Path(__file__).parent
FORMAT_1 = HERE.parent / "fixtures" / "format1"


def test_dropping_deletes_a_world_but_only_empties_default(daemon):
    register(daemon, "default", "Cart")
    register(daemon, "other", "Cart", "Till")
    daemon.call("drop", "other")
    daemon.restart(kill=True)
    assert images(daemon) == ["Cart"]  # whose blob the two worlds shared
    daemon.call("drop", "default")
    daemon.restart(kill=True)
    assert generations(daemon) == {"default": 2} and used(daemon, "stored_bytes") == 0
    refusal(NOT_FOUND, daemon, "drop", "other")


def test_equal_images_are_stored_once_and_the_file_shrinks_when_they_go(daemon):
    for world in "abc":
        register(daemon, world, "Cart", methods=100000)
    assert used(daemon, "stored_bytes") < 1.1 * len(pack("Cart", methods=100000)["pack"])
    for world in "abc":
        daemon.call("drop", world)
    daemon.stop()
    assert sum(map(len, files_of(daemon.state).values())) < 200000


def test_a_large_pack_is_kept_only_if_its_batch_is(daemon):
    register(daemon, "default", "Cart", methods=LARGE)
    stored = used(daemon, "stored_bytes")
    refusal(INPUT, daemon, "register", "default", pack("Till", methods=LARGE), arch="x86_64")
    assert not register(daemon, "default", "Cart", methods=LARGE)["changed"]
    assert register(daemon, "default", "Cart", methods=LARGE + 1)["images"][0]["action"] == "replaced"
    daemon.restart(kill=True)
    assert images(daemon) == ["Cart"] and stored < used(daemon, "stored_bytes") < stored + 100
    assert daemon.call("resolve", "default", f"-[Cart m{LARGE}]")["address"] == 0x1000 + LARGE


@pytest.mark.parametrize("methods", [65535, 65536])
def test_the_last_method_of_a_long_list_is_found(daemon, methods):
    register(daemon, "default", "Cart", methods=methods)
    assert daemon.call("resolve", "default", f"-[Cart m{methods - 1}]")["address"] == 0x1000 + methods - 1


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda daemon: patch(daemon, b"SQLite format", b"Something new"), "damaged"),
        (lambda daemon: os.truncate(daemon.state / "store.db", 30000), "damaged"),
        (lambda daemon: edit(daemon, "PRAGMA application_id = 7"), "not objcd's"),
        (lambda daemon: edit(daemon, "PRAGMA user_version = 3"), "newer release"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_named_and_left_alone(daemon, damage, cause):
    register(daemon, "default", "Cart", methods=100)
    daemon.stop()
    damage(daemon)
    before = files_of(daemon.state)
    for command in ["objcd"], ["objcctl", "images"]:
        error = daemon.run(*command, status=2).err
        assert str(daemon.state / "store.db") in error and cause in error
    assert files_of(daemon.state) == before and not daemon.socket.exists()


def test_an_operation_that_this_release_cannot_apply_is_kept_and_shown(daemon):
    register(daemon, "default", "Cart")
    daemon.stop()
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    checksum.argtypes, checksum.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_int64
    body = msgpack.packb({"op": "teleport_class"})
    edit(daemon, f"INSERT INTO operations VALUES (1, 2, {checksum(body, len(body), 2)}, X'{body.hex()}')")
    register(daemon.start(), "default", "Till")
    daemon.call("unregister", "default", "Cart")
    daemon.restart()
    assert images(daemon) == ["Till"]
    assert [(row["world"], row["operation"]) for row in daemon.call("status")["skipped"]] == [("default", 2)]


def test_a_store_of_format_1_opens_and_takes_writes(daemon):
    daemon.stop()
    for name in files_of(daemon.state):
        (daemon.state / name).unlink()
    owned = "".join(f"UPDATE {table} SET owner = {os.geteuid()};" for table in ("worlds", "blobs", "users"))
    edit(daemon, (FORMAT_1 / "store.sql").read_text() + owned)
    daemon.start()
    assert daemon.call("status")["skipped"] == []
    worlds = [(row["world"], row["generation"], row["base"], row["shared"]) for row in daemon.call("worlds")]
    assert worlds == [("changed", 14, "builtin", False), ("default", 1, "none", True)]
    check_shop(daemon, "default")

    answers = {
        "-[Spy watch]": ("found", 0x111, None),
        "-[GiftCart total]": ("found", 0x222, None),
        "-[Cart add:]": ("found", 0x333, None),
        "-[Gone away]": ("not_found", None, None),
        "-[OldView show]": ("unknown", None, "OldKit"),
    }
    rows = daemon.call("resolve_many", "changed", list(answers))
    assert [(row["status"], row["address"], row.get("library")) for row in rows] == list(answers.values())
    changed = World(daemon, "changed")
    assert ("Spy", "seen", 16, 4) in changed.rows("ivars", "class", "ivar", "offset", "size")
    assert ("Spy", "Taxed") in changed.rows("conforms", "class", "protocol")

    daemon.call("unregister", "default", "Shop")
    daemon.restart()
    assert daemon.call("resolve", "default", "-[Cart total]")["category"] == "Tax"


def test_the_first_write_raises_the_format_so_that_the_first_release_refuses_the_store(daemon):
    def format_on_disk():
        daemon.stop()
        found = int.from_bytes((daemon.state / "store.db").read_bytes()[60:64], "big")
        daemon.start()
        return found

    assert images(daemon) == [] and format_on_disk() == 1
    register(daemon, "default", "Cart")
    assert format_on_disk() == 2


def check_shop(daemon, world):
    """Format 1 holds Sampler.m as the library Kit, and an app with a category of its own."""

    def column(method, *params, name):
        return [row[name] for row in daemon.call(method, world, *params)]

    winner = daemon.call("resolve", world, "-[Cart total]", all=True)
    assert (winner["method"], winner["address"], winner["types"]) == ("-[Cart(Sale) total]", 0x100004000, "i16@0:8")
    assert [row["method"] for row in winner["shadowed"]] == ["-[Cart(Tax) total]", "-[Cart total]"]
    assert column("loads", name="name") == ["+[Cart load]", "+[Cart(Tax) load]", "_open_shop"]
    assert column("dump", "ivars", name="offset") == [8, 12, 16]
    assert column("dump", "conforms", name="protocol") == ["Priced", "NSCopying", "Taxed"]
    assert column("dump", "properties", name="attributes") == ["Ti,R,N,Vcount", "Ti,R"]


def test_a_pack_of_format_1_opens(daemon, tmp_path):
    kept = tmp_path / "Shop.pack"
    kept.write_bytes(bytes.fromhex((FORMAT_1 / "Shop.pack.hex").read_text()))
    daemon.call("register", "sent", {"pack": kept.read_bytes()})
    daemon.ctl("-w", "named", "register", kept)
    check_shop(daemon, "sent")
    check_shop(daemon, "named")
