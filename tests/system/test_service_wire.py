"""The wire protocol, as a client with nothing but msgpack meets it, and the limits on a connection."""

import fcntl
import os
import random
import re
import resource
import socket
import threading

import msgpack
import pytest
from harness import ROOT, RpcError, wait_until
from service import DENIED, INVALID, LARGE, LIMIT, MIB, NOT_FOUND, UNKNOWN_METHOD
from service import images, map_segment, open_segment, pack, refusal, register, used


def is_closed(client):
    with pytest.raises(ConnectionResetError):
        client.receive()
    return True


def test_pipelined_replies_keep_their_order_and_see_earlier_writes(daemon):
    client, sent = daemon.rpc, []
    for n in range(20):
        sent.append(client.send("resolve", "default", f"-[C{n} m0]"))
        sent.append(client.send("register", "default", pack(f"C{n}")))
        sent.append(client.send("images", "default"))
        sent.append(client.send("resolve", "default", f"-[C{n} m0]"))
    replies = [client.reply(request) for request in sent]
    assert [row["status"] for row in replies[0::4]] == ["not_found"] * 20
    assert [len(rows) for rows in replies[2::4]] == list(range(1, 21))
    assert [row["address"] for row in replies[3::4]] == [0x1000] * 20


@pytest.mark.parametrize("longest", [1, 7, 5000])
def test_a_stream_may_be_cut_anywhere(daemon, longest):
    requests = [[0, 2**40, b"register", [b"default", pack("Cart", methods=20)]], [2, "ignored", []]]
    requests += [[0, n, "resolve", ["default", f"-[Cart m{n}]", {}]] for n in range(20)]
    stream, chance = b"".join(map(msgpack.packb, requests)), random.Random(longest)
    client = daemon.connect()
    while stream:
        size = chance.randint(1, longest)
        client.socket.sendall(stream[:size])
        daemon.call("unsubscribe")  # by its reply, objcd has had a turn to read the piece
        stream = stream[size:]
    assert client.reply(2**40)["generation"] == 1
    assert [client.reply(n)["address"] for n in range(20)] == [0x1000 + n for n in range(20)]


def test_a_client_that_has_finished_writing_still_gets_its_replies(daemon):
    client = daemon.connect()
    sent = [client.send("register", "default", pack("Cart")), client.send("images", "default")]
    client.socket.shutdown(socket.SHUT_WR)
    assert client.reply(sent[0])["changed"] and len(client.reply(sent[1])) == 1
    assert is_closed(client)


def test_a_bad_request_is_refused_and_the_connection_goes_on(daemon):
    client = daemon.rpc
    assert "api_info" in refusal(UNKNOWN_METHOD, client, "resolv")
    assert "query" in refusal(INVALID, client, "resolve", "default", 7)
    assert "all" in refusal(INVALID, client, "resolve", "default", "-[A b]", every=True)
    assert "oops" in refusal(INVALID, client, "resolve_many", "default", ["-[A b]"] * 500 + ["oops"])
    assert "elsewhere" in refusal(NOT_FOUND, client, "resolve", "elsewhere", "-[A b]")
    assert "absolute" in refusal(INVALID, client, "register", "default", {"paths": ["Kit"]})
    assert "world_name_bytes" in refusal(LIMIT, client, "register", "w" * 256, pack("Cart"))
    for source in {}, {"paths": []}, {"data": b"x"}, {"pack": 1}, {"paths": ["/a"], **pack("Cart")}:
        assert "one of" in refusal(INVALID, client, "register", "default", source)
    for name in "", "a/b/c", "a/":
        assert "name" in refusal(INVALID, client, "register", name, pack("Cart"))
    assert [row["world"] for row in client.call("worlds")] == ["default"]


@pytest.mark.parametrize(
    "message, request_id, code, cause",
    [
        (b"\xc1", None, INVALID, "not msgpack"),
        (b"GET / HTTP/1.1\r\n", None, INVALID, "a request is"),
        (msgpack.packb([0, -1, "status", []]), None, INVALID, "unsigned"),
        (b"\x94\x00\x07\xa1x\xdf\xff\xff\xff\xff", 7, LIMIT, "message elements"),
        (b"\x94\x00\xcd\x01\x00\xa1x\xc6\xff\xff\xff\xff", 256, LIMIT, "message bytes"),
        (b"\x94\x00\x07\xa1x" + b"\x91" * 40, 7, LIMIT, "message depth"),
    ],
)
def test_a_stream_that_cannot_be_followed_is_told_why_and_closed(daemon, message, request_id, code, cause):
    client = daemon.connect()
    client.socket.sendall(message)
    kind, reply_id, error, _ = client.receive()
    assert (kind, reply_id, error[0]) == (1, request_id, code) and cause in error[1]
    assert is_closed(client)
    assert images(daemon) == []


def test_a_request_of_too_much_text_is_refused(daemon):
    assert "request_memory" in refusal(LIMIT, daemon, "resolve_many", "default", ["x" * 60000] * 300)
    assert images(daemon) == []


@pytest.mark.parametrize("buffer_bytes", [1, 32 * MIB])
def test_large_messages_arrive_whole_through_memory_or_disk(start_daemon, buffer_bytes):
    daemon = start_daemon("--limit", f"buffer_bytes={buffer_bytes}")
    register(daemon, "default", "Cart", methods=20000)
    for count in 2000, 20000:
        rows = daemon.call("resolve_many", "default", [f"-[Cart m{n}]" for n in range(count)])
        assert [row["address"] for row in rows] == [0x1000 + n for n in range(count)]
    assert "oops" in refusal(INVALID, daemon, "resolve_many", "default", ["-[Cart m0]"] * 2000 + ["oops"])
    assert len(daemon.call("dump", "default", "methods")) >= 20000
    assert used(daemon, "spool_bytes") == used(daemon, "buffer_bytes") == 0


def test_pipelined_look_ups_get_the_same_replies_as_those_with_options(daemon):
    register(daemon, "default", "Cart", methods=3)
    register(daemon, "other", "Till")
    usual = [["default", "-[Cart m2]"]] * 40 + [["default", "+[Cart m2]"], ["other", "-[Till m0]"]]
    odd = [["none", "-[Cart m0]"], ["default", "Cart"], ["default", "-[Cart m0]\0"], [b"default", b"-[Cart m1]"]]
    odd += [["default", f"-[Cart {'m' * size}]"] for size in (23, 24, 247, 248)]
    chance = random.Random(1)
    ids = [0, 127, 128, 255, 256, 65535, 65536, 2**32 - 1, 2**32]
    requests = [(chance.choice(ids), chance.choice(usual + odd)) for _ in range(3000)]

    def replies(*options):
        client, unpacker = daemon.connect(), msgpack.Unpacker()
        client.socket.sendall(b"".join(msgpack.packb([0, n, "resolve", [*words, *options]]) for n, words in requests))
        client.socket.shutdown(socket.SHUT_WR)
        while data := client.socket.recv(MIB):
            unpacker.feed(data)
        return list(unpacker)

    plain = replies()
    assert [reply[1] for reply in plain] == [n for n, _ in requests] and plain == replies({"all": False})


def test_a_client_that_reads_late_loses_no_reply(daemon):
    register(daemon, "default", "Cart")
    client, count = daemon.connect(), 40000
    requests = b"".join(msgpack.packb([0, n, "resolve", ["default", "-[Cart m0]"]]) for n in range(count))
    writer = threading.Thread(target=client.socket.sendall, args=[requests])
    writer.start()
    wait_until(lambda: used(daemon, "buffer_bytes") > MIB // 2, "replies to pile up")
    assert all(client.reply(n)["status"] == "found" for n in range(count))
    writer.join()


def test_costly_requests_are_all_taken_before_their_replies_are_read(daemon):
    register(daemon, "default", "Cart", methods=20000)
    client = daemon.connect()
    unread = client.send("dump", "default", "methods", limit=5000)  # more than the socket holds
    client.socket.sendall(msgpack.packb([2, "ignored", [[]] * 200]) * 40000)
    assert len(client.reply(unread)) == 5000


def test_a_reply_past_the_spool_limit_is_refused_by_name(start_daemon):
    daemon = start_daemon("--limit", "buffer_bytes=1", "--limit", "spool_bytes=100000")
    register(daemon, "default", "Cart", methods=2500)
    assert "spool_bytes" in refusal(LIMIT, daemon, "dump", "default", "methods")
    assert "spool_bytes" in refusal(LIMIT, daemon, "resolve_many", "default", ["-[Cart m0]"] * 2000)
    assert len(daemon.call("dump", "default", "methods", limit=10)) == 10


@pytest.mark.parametrize("limit", ["connections", "user_connections"])
def test_a_connection_past_the_limit_is_told_so(start_daemon, limit):
    daemon = start_daemon("--limit", f"{limit}=2")
    second = daemon.connect()
    _, request_id, (code, message), _ = daemon.connect().receive()
    assert (request_id, code) == (None, LIMIT) and f" {limit}=" in message
    second.close()
    wait_until(lambda: used(daemon, limit) == 1, "the connection to go")
    assert images(daemon.connect()) == []


@pytest.mark.parametrize("limit", ["segment_bytes", "stored_bytes"])
def test_a_write_past_a_quota_is_refused_and_dropping_makes_room(start_daemon, limit):
    daemon = start_daemon("--limit", f"{limit}=200000")
    register(daemon, "first", "Cart", methods=2500 if limit == "segment_bytes" else 4000)
    large = pack("Till", methods=3000)
    assert limit in refusal(LIMIT, daemon, "register", "second", large, base="none")
    assert [row["world"] for row in daemon.call("worlds")] == ["default", "first"]
    daemon.call("drop", "first")
    assert daemon.call("register", "second", large, base="none")["changed"]


def test_the_table_of_limits_is_the_daemons_own(daemon):
    units = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
    table = re.findall(r"^\| `(\w+)` \| ([\d,]+) ?(\w*) \|", (ROOT / "docs/reliability.md").read_text(), re.M)
    documented = {name: int(number.replace(",", "")) * units[unit] for name, number, unit in table}
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    for name, share in ("connections", files // 2), ("loaded_worlds", files // 4):
        documented[name] = min(documented[name], share)
    documented["user_connections"] = min(documented["user_connections"], -(-3 * documented["connections"] // 4))
    assert daemon.call("api_info")["limits"] == documented


def test_a_query_past_its_memory_is_refused_by_name(start_daemon):
    daemon = start_daemon("--limit", "report_bytes=10000")
    register(daemon, "default", "Cart", methods=5000)
    assert "report_bytes" in refusal(LIMIT, daemon, "dump", "default", "methods")


def test_temporary_worlds_belong_to_their_connection_and_count(start_daemon):
    daemon = start_daemon("--limit", "worlds=2")
    client = daemon.connect()
    world = client.call("open_temporary")["world"]
    assert client.call("register", world, pack("Cart"), keep_going=True)["changed"]
    assert images(client, world) == ["Cart"]
    refusal(NOT_FOUND, daemon, "images", world)
    refusal(NOT_FOUND, daemon, "register", world, pack("Till"))
    assert "temporary" in refusal(INVALID, daemon, "register", "kept", pack("Cart"), keep_going=True)
    register(daemon, "kept", "Cart")
    assert "worlds=" in refusal(LIMIT, daemon, "open_temporary")
    client.close()
    wait_until(lambda: used(daemon, "worlds") == 1, "the temporary world to go")
    daemon.restart(kill=True)
    assert [row["world"] for row in daemon.call("worlds")] == ["default", "kept"]


def test_a_user_can_have_a_thousand_worlds(daemon):
    for n in range(1000):
        register(daemon, f"w{n}", "Cart")
    daemon.restart()
    assert len(daemon.call("worlds")) == 1001
    assert daemon.call("resolve", "w999", "-[Cart m0]")["status"] == "found"


def test_replaced_segments_are_charged_until_their_readers_let_go(start_daemon):
    daemon = start_daemon("--limit", "pinned_bytes=1000")
    register(daemon, "default", "Cart", "Till", methods=100)
    segment, _ = map_segment(daemon.rpc, "default")
    assert used(daemon, "pinned_bytes") == 0
    daemon.call("unregister", "default", "Till")
    assert used(daemon, "pinned_bytes") > 1000
    with pytest.raises(RpcError, match="pinned_bytes"):
        open_segment(daemon.rpc, "default")
    segment.close()
    assert used(daemon, "pinned_bytes") == 0
    assert map_segment(daemon.rpc, "default")


def test_one_segment_at_a_time_waits_in_a_socket(daemon):
    client = daemon.connect()
    for _ in range(5):
        client.send("open_segment", "default")
    for request_id in range(1, 6):
        daemon.call("status")
        assert msgpack.unpackb(client.socket.recv(4096, socket.MSG_PEEK))[1] == request_id
        _, fds, _, _ = socket.recv_fds(client.socket, 4096, 8)
        assert len(fds) == 2
        for fd in fds:
            os.close(fd)


def test_a_pack_can_be_lent_only_in_sealed_memory(daemon, tmp_path):
    def source(fd, inode=None):
        return {"descriptor": fd, "inode": inode or os.fstat(fd).st_ino}

    with open(os.memfd_create("pack", os.MFD_ALLOW_SEALING), "wb", 0) as memory, open(tmp_path / "f", "wb", 0) as file:
        for place in memory, file:
            place.write(pack("Cart")["pack"])
        for refused in source(memory.fileno()), source(file.fileno()), source(2**40, 1):
            assert "send {pack: bin}" in refusal(DENIED, daemon, "register", "default", refused)
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK)
        refusal(DENIED, daemon, "register", "default", source(memory.fileno(), inode=2**50))
        assert daemon.call("register", "default", source(memory.fileno()))["changed"]
    daemon.restart(kill=True)
    assert images(daemon) == ["Cart"]


def test_objcctl_lends_a_large_pack_and_so_needs_no_room_for_messages(start_daemon, tmp_path):
    daemon = start_daemon("--limit", "buffer_bytes=1", "--limit", "spool_bytes=1")
    (tmp_path / "Cart.pack").write_bytes(pack("Cart", methods=LARGE)["pack"])
    daemon.ctl("register", tmp_path / "Cart.pack")
    assert images(daemon) == ["Cart"]
