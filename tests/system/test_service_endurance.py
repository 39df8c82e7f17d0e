"""Crashes, crowds and churn. These are short here; tests/soak/run sets OBJCD_SOAK for their full length."""

import itertools
import os
import random
import resource
import signal
import socket
import threading
import time

import msgpack
from harness import is_sanitized, wait_until
from service import MIB, descriptors, map_segment, memory, pack, register, used

SOAK = bool(os.environ.get("OBJCD_SOAK"))
SEED = int(os.environ.get("OBJCD_SOAK_SEED", 1))


def report(name, **figures):
    print(f"\n{name}:", ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in figures.items()))


def next_write(chance, worlds, serial):
    """A call, and the worlds as it leaves them. A world is (generation, {image: its number of methods})."""
    name = chance.choice(["default", "a", "b"])
    generation, held = worlds.get(name, (0, {}))
    others = {other: state for other, state in worlds.items() if other != name}
    kind = chance.random() if held else 1
    if kind < 0.05 or len(held) > 30:
        return ("drop", name), {**others, name: (generation + 1, {})} if name == "default" else others
    if kind < 0.3:
        gone = chance.choice(sorted(held))
        call, held = ("unregister", name, gone), {image: n for image, n in held.items() if image != gone}
    else:
        names, methods = [f"C{serial}_{n}" for n in range(3)], chance.choice([1, 1, 30, 30, 3000])
        call = "register", name, pack(*names, methods=methods), {"base": "none"}
        held = {**held, **dict.fromkeys(names, methods)}
    return call, {**others, name: (generation + 1, held)}


def worlds_of(client):
    return {
        world["world"]: (
            world["generation"],
            {image["image"]: image["methods"] for image in client.call("images", world["world"])},
        )
        for world in client.call("worlds")
    }


def test_a_kill_loses_no_acknowledged_write_and_leaves_no_half_of_one(daemon):
    chance, serials = random.Random(SEED), itertools.count()
    worlds, kills, acknowledged, unacknowledged = {"default": (0, {})}, 1000 if SOAK else 15, 0, 0
    for _ in range(kills):
        killer = threading.Timer(chance.uniform(0, 0.1), os.kill, [daemon.pid, signal.SIGKILL])
        killer.start()
        try:
            while True:
                call, after = next_write(chance, worlds, next(serials))
                daemon.call(*call)
                worlds, acknowledged = after, acknowledged + 1
        except ConnectionError:
            killer.join()
        daemon.rpc.close()
        daemon.restart(kill=True)
        found = worlds_of(daemon)
        assert found in (worlds, after)
        unacknowledged += found != worlds
        worlds = found
    assert acknowledged
    report("kills", kills=kills, acknowledged_writes=acknowledged, whole_but_unacknowledged=unacknowledged)


def push(client, data):
    """Sends until objcd stops taking more."""
    client.socket.settimeout(0.5 if SOAK else 0.05)
    try:
        for start in range(0, len(data), 65536):
            client.socket.sendall(data[start : start + 65536])
    except (TimeoutError, ConnectionError):
        pass


def stall_in_a_large_message(client, chance):
    push(
        client, b"\x94\x00\x01\xa8register\x92\xa1w\x81\xa4pack\xc6\x1f\x00\x00\x00" + bytes((32 if SOAK else 6) * MIB)
    )


def never_read_small_replies(client, chance):
    push(client, msgpack.packb([0, 1, "api_info", []]) * 100000)


def never_read_large_replies(client, chance):
    push(client, msgpack.packb([0, 1, "dump", ["default", "methods"]]) * 1000)


def send_many_elements(client, chance):
    push(client, msgpack.packb([0, 1, "resolve_many", ["default", ["-[Cart m1]"] * (250000 if SOAK else 20000)]]))


def send_much_text(client, chance):
    query = f"-[Cart {'m' * 3000}]"
    push(client, msgpack.packb([0, 1, "resolve_many", ["default", [query] * 4500]]) * (3 if SOAK else 1))


def send_junk(client, chance):
    push(client, chance.randbytes(100000))


def declare_a_huge_map(client, chance):
    push(client, b"\xdf\x7f\xff\xff\xff")


def send_descriptors(client, chance):
    with open(os.devnull) as null:
        for _ in range(20):
            socket.send_fds(client.socket, [msgpack.packb([2, "note", []])], [null.fileno()] * 250)


def never_take_segments(client, chance):
    push(client, msgpack.packb([0, 1, "open_segment", ["default"]]) * 1000)


MISDEEDS = [
    stall_in_a_large_message,
    never_read_small_replies,
    never_read_large_replies,
    send_many_elements,
    send_much_text,
    send_junk,
    declare_a_huge_map,
    send_descriptors,
    never_take_segments,
]


def test_good_clients_are_served_among_bad_ones(daemon):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    register(daemon, "default", "Cart", methods=60000 if SOAK else 10000)
    memory_before, descriptors_before = memory(daemon.pid), descriptors(daemon.pid)
    chance, good, slowest = random.Random(SEED), [daemon.connect() for _ in range(960)], 0.0
    bad = [daemon.connect() for _ in range(40)]
    for number, (client, misdeed) in enumerate(zip(bad, itertools.cycle(MISDEEDS))):
        misdeed(client, chance)
        for other in good[number::40]:
            start = time.monotonic()
            assert other.call("resolve", "default", "-[Cart m7]")["address"] == 0x1007
            slowest = max(slowest, time.monotonic() - start)
        assert register(good[number], f"w{number % 2}", f"C{number}")["changed"]
    assert len(good[0].call("dump", "default", "methods")) >= 10000 and map_segment(good[0], "default")
    cost, spooled = memory(daemon.pid, "VmHWM") - memory_before, used(daemon, "spool_bytes")
    assert cost < 128 * MIB or is_sanitized()

    for client in good + bad:
        client.close()
    wait_until(lambda: used(daemon, "connections") == 1, "the connections to go")
    assert used(daemon, "spool_bytes") == used(daemon, "buffer_bytes") == 0
    assert descriptors(daemon.pid) == descriptors_before + 2  # the two new worlds
    report("crowd", peak_MiB_added=cost // MIB, MiB_on_disk=spooled // MIB, slowest_ms=round(slowest * 1000))


def test_registering_and_unregistering_leaves_nothing_behind(daemon):
    cycles, samples = 10000 if SOAK else 300, []
    register(daemon, "default", "Cart", methods=1000)
    for cycle in range(1, cycles + 1):
        register(daemon, "default", f"C{cycle:05}", methods=500)
        segment = map_segment(daemon.rpc, "default")
        daemon.call("unregister", "default", f"C{cycle:05}")
        del segment
        if cycle % (cycles // 10) == 0:
            on_disk = sum(path.stat().st_size for path in daemon.state.iterdir())
            charged = [used(daemon, quota) for quota in ("segment_bytes", "pinned_bytes", "stored_bytes")]
            samples.append((memory(daemon.pid), on_disk, (descriptors(daemon.pid), *charged)))
    resident, on_disk, exact = zip(*samples[2:])
    assert len(set(exact)) == 1
    assert max(on_disk) < on_disk[0] + MIB // 2
    assert min(resident[-2:]) < max(resident[:2]) + 2 * MIB or is_sanitized()
    report(
        "churn",
        cycles=cycles,
        resident_KiB=[size >> 10 for size in resident],
        store_KiB=[size >> 10 for size in on_disk],
        descriptors=exact[0][0],
    )
