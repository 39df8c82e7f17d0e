"""Stored worlds are loaded when they are first used, and unloaded when there are too many."""

import resource

from harness import wait_until
from service import LIMIT, NOT_FOUND, images, is_unanswered, map_segment, pack, preloading, refusal, register, used


def test_three_hundred_worlds_are_served_with_256_descriptors(daemon):
    for number in range(300):
        register(daemon, f"w{number}", f"C{number}")
    daemon._options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    daemon.restart()
    assert (daemon.call("status")["worlds"], used(daemon, "loaded_worlds")) == (301, 0)
    assert images(daemon, "w7") == ["C7"] and used(daemon, "loaded_worlds") == 1
    assert [row["images"] for row in daemon.call("worlds")] == [0] + [1] * 300
    for number in range(300):
        assert daemon.call("resolve", f"w{number}", f"-[C{number} m0]")["status"] == "found"
    assert register(daemon, "w0", "Cart")["generation"] == 2 and register(daemon, "new", "Cart")["changed"]
    assert used(daemon, "loaded_worlds") == 64


def test_only_its_own_clients_wait_for_a_world_that_is_loading(start_daemon, tmp_path):
    wanted, held = tmp_path / "hold", tmp_path / "held"
    daemon = start_daemon(env={**preloading("held_load.c", tmp_path), "HOLD_LOAD": wanted, "LOAD_IS_HELD": held})
    register(daemon, "slow", "Cart")
    register(daemon, "other", "Till")
    daemon.restart()
    wanted.touch()
    reader, writer, dropper, leaver = (daemon.connect() for _ in range(4))
    try:
        read = [reader.send("resolve", "slow", "-[Cart m0]") for _ in range(3)]
        wait_until(lambda: held.exists() or not is_unanswered(reader), "the load to start")
        assert is_unanswered(reader)
        written = writer.send("register", "slow", pack("Shelf"))
        leaver.send("images", "slow")
        leaver.close()
        assert images(daemon, "other") == ["Till"] and register(daemon, "other", "Bag")["generation"] == 2
        dropped = dropper.send("drop", "slow")
        assert register(daemon, "other", "Box")["changed"] and all(map(is_unanswered, [reader, writer, dropper]))
    finally:
        held.unlink(missing_ok=True)
    assert [reader.reply(request)["status"] for request in read] == ["found"] * 3
    assert (writer.reply(written)["generation"], dropper.reply(dropped)["generation"]) == (2, 3)
    refusal(NOT_FOUND, daemon, "images", "slow")
    wait_until(lambda: used(daemon, "connections") == 4, "the connection that left to go")


def test_a_world_that_is_unloaded_comes_back_as_it_was(start_daemon):
    daemon = start_daemon("--limit", "loaded_worlds=1")
    register(daemon, "watched", "Bag")
    watcher = daemon.connect()
    watcher.call("subscribe", "watched")
    register(daemon, "old", "Cart", methods=2)
    segment, _ = map_segment(daemon.rpc, "old")
    for name in "abc":
        register(daemon, name, "Cart")
    assert used(daemon, "pinned_bytes") > 0 and segment.find(b"Cart") > 0
    assert [row["change"] for row in daemon.call("diff", "old", "a")] == ["removed"]
    assert daemon.call("share", "b", True)["changed"] and daemon.call("drop", "c")["generation"] == 2

    register(daemon, "watched", "Box")
    watcher.call("api_info")
    assert [fields["image"] for _, (fields,) in watcher.events] == ["Bag", "Bag", "Box", "Box"]
    daemon.call("open_temporary")
    assert "loaded_worlds" in refusal(LIMIT, daemon, "open_temporary")
