"""Subscriptions: what is there first, then every change, with no gap and no repeat."""

import threading

from service import REFUSED, images, refusal, register


def heard(client):
    """Everything so far: objcd queues a write's events before it acknowledges the write."""
    client.call("api_info")
    events = [(kind, fields.get("image") or fields, fields["generation"]) for kind, (fields,) in client.events]
    client.events.clear()
    return events


def test_a_batch_is_mapped_and_then_loaded_dependencies_first(tools, daemon):
    kit = tools.dylib("Kit", "@interface Cart : NSObject @end @implementation Cart @end")
    app = tools.executable("Shop", links=[kit], rpaths=["@executable_path"])
    early, late = daemon.connect(), daemon.connect()
    assert early.call("subscribe", "new") == {"world": "new", "generation": 0, "images": 0}
    daemon.call("register", "new", {"paths": [app]})
    assert late.call("subscribe", "new") == {"world": "new", "generation": 1, "images": 2}
    expected = [("map", "Kit", 1), ("map", "Shop", 1), ("load", "Kit", 1), ("load", "Shop", 1)]
    assert heard(early) == heard(late) == expected


def test_only_what_changed_is_announced(daemon):
    register(daemon, "default", "Cart")
    register(daemon, "default", "Till")
    client = daemon.connect()
    client.call("subscribe", "default")
    assert heard(client) == [(kind, name, 2) for name in ("Cart", "Till") for kind in ("map", "load")]
    refusal(REFUSED, client, "subscribe", "default")

    register(daemon, "default", "Cart")
    register(daemon, "other", "Shelf")
    assert heard(client) == []
    register(daemon, "default", "Cart", methods=2)
    assert heard(client) == [("unmap", "Cart", 3), ("map", "Cart", 3), ("load", "Cart", 3)]
    daemon.call("add_method", "default", "-[Cart pay]", 77, types="v@:")
    arguments = {"method": "-[Cart pay]", "implementation": 77, "types": "v@:"}
    change = {"world": "default", "generation": 4, "operation": "add_method", "arguments": arguments}
    assert heard(client) == [("change", change, 4)]
    daemon.call("drop", "default")
    assert heard(client) == [("unmap", "Till", 5), ("unmap", "Cart", 5)]

    client.call("unsubscribe")
    register(daemon, "default", "Cart")
    assert heard(client) == []


def test_subscribers_that_join_during_writes_all_arrive_at_the_same_images(daemon):
    def write(client):
        for n in range(60):
            register(client, "default", f"C{n}")
            if n % 3 == 2:
                client.call("unregister", "default", f"C{n - 1}")

    writer = threading.Thread(target=write, args=[daemon.connect()])
    writer.start()
    subscribers = []
    while writer.is_alive() and len(subscribers) < 100:
        subscribers.append(daemon.connect())
        subscribers[-1].call("subscribe", "default")
        images(daemon)
    writer.join()
    for client in subscribers:
        mapped = []
        for kind, name, _ in heard(client):
            assert (name in mapped) == (kind != "map")
            if kind != "load":
                (mapped.append if kind == "map" else mapped.remove)(name)
        assert mapped == images(daemon) and len(mapped) == 40


def test_a_subscriber_that_falls_behind_is_told_and_dropped(start_daemon):
    daemon = start_daemon("--limit", "event_bytes=1000")
    slow, quick = daemon.connect(), daemon.connect()
    slow.call("subscribe", "default")
    quick.call("subscribe", "default")
    for batch in range(8):
        register(daemon, "default", *(f"C{batch}_{n}_{'x' * 200}" for n in range(100)))
        assert len(heard(quick)) == 200
    *before, (kind, fields, generation) = heard(slow)
    assert kind == "dropped" and "event_bytes" in fields["reason"]
    assert len(before) == 200 * (generation - 1) and generation < 8
    assert slow.call("subscribe", "default")["images"] == 800


def test_each_subscription_hears_its_own_world_whoever_else_leaves(daemon):
    stays, leaves = daemon.connect(), daemon.connect()
    for client, world in (leaves, "a"), (stays, "a"), (stays, "b"), (leaves, "b"), (leaves, "c"):
        client.call("subscribe", world)
    leaves.call("unsubscribe")
    leaves.call("subscribe", "c")
    for world in "abc":
        register(daemon, world, "Cart")
    for client, worlds in (stays, "aabb"), (leaves, "cc"):
        client.call("status")
        assert "".join(fields["world"] for _, (fields,) in client.events) == worlds
