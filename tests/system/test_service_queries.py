"""Queries over the socket: long ones delay nobody, and paging does no work twice."""

import random
import socket

import pytest
from harness import wait_until
from service import INVALID, cpu_seconds, images, is_unanswered, pack, refusal, register, used

# Each of these letters is tried at each place of each selector, and nothing matches. That takes about a minute.
SLOW_GLOB = "*[" + "x" * 60000 + "]"


@pytest.fixture(scope="module")
def large(start_module_daemon):
    daemon = start_module_daemon()
    register(daemon, "wide", *(f"C{number}" for number in range(2000)), methods=50)
    register(daemon, "tiny", "Cart")
    return daemon


@pytest.mark.parametrize("options", [{}, {"limit": 10}])
def test_a_short_query_passes_long_ones_which_end_when_their_clients_leave(large, options):
    slow = [large.connect() for _ in range(6)]
    for client in slow:
        client.send("impls", "wide", SLOW_GLOB, **options)
    try:
        for _ in range(3):
            assert images(large, "tiny") == ["Cart"]
        assert all(map(is_unanswered, slow))
    finally:
        slow[0].socket.shutdown(socket.SHUT_WR)  # which alone does not mean that it has left
        large.call("status")
        before = cpu_seconds(large.pid)
        for client in slow:
            client.close()
    wait_until(lambda: used(large, "connections") == 1, "the queries to end")
    assert cpu_seconds(large.pid) - before < 10


def test_a_query_that_outlasts_its_trial_is_answered_whole(large):
    expected = large.call("impls", "wide", "m1*")
    slow, patient = [large.connect() for _ in range(3)], large.connect()
    for client in slow:
        client.send("impls", "wide", SLOW_GLOB)
    large.call("status")
    sent = patient.send("impls", "wide", "m[" + "1" * 3000 + "]*")
    before = cpu_seconds(large.pid)
    wait_until(lambda: cpu_seconds(large.pid) - before > 0.3, "the trial to be over")
    for client in slow:
        client.close()
    assert patient.reply(sent) == expected
    patient.close()


def pages(client, size, *question):
    rows = []
    while True:
        page = client.call(*question, offset=len(rows), limit=size)
        rows += page
        if len(page) < size:
            return rows


def test_all_the_pages_cost_about_as_much_as_one_reply(large):
    """Computing the skipped rows again would cost fifty times as much."""
    start = cpu_seconds(large.pid)
    whole = large.call("impls", "wide", "m?")
    middle = cpu_seconds(large.pid)
    assert pages(large, 200, "impls", "wide", "m?") == whole and len(whole) == 20000
    assert cpu_seconds(large.pid) - middle < 8 * (middle - start)


def test_pages_may_be_asked_for_in_any_order_by_any_connection(daemon):
    register(daemon, "default", "Cart", "Till", methods=100)
    register(daemon, "other", "Bag", methods=200)
    questions = [("impls", "default", "*"), ("impls", "default", "m1*"), ("impls", "other", "*")]
    questions += [("dump", "default", "methods"), ("dump", "other", "methods"), ("diff", "default", "other")]
    whole = {question: daemon.call(*question) for question in questions}
    chance, clients, places = random.Random(1), [daemon.rpc, daemon.connect()], dict.fromkeys(questions, 0)
    for _ in range(600):
        question, limit = chance.choice(questions), chance.choice([0, 1, 7, 7, 50, 2**64 - 1])
        offset = chance.choice([places[question]] * 4 + [chance.randrange(220)]) % 220
        page = chance.choice(clients).call(*question, offset=offset, limit=limit)
        assert page == whole[question][offset : offset + limit]
        places[question] = offset + limit
    assert "-[" in refusal(INVALID, daemon, "impls", "default", "-[Cart", limit=1)


def test_a_page_shows_the_world_as_it_is_now(daemon):
    register(daemon, "default", "Till", methods=3)
    assert [row["selector"] for row in daemon.call("impls", "default", "m*", limit=2)] == ["m0", "m1"]
    register(daemon, "default", "Cart", methods=3)
    page = daemon.call("impls", "default", "m*", offset=2, limit=2)
    assert [(row["class"], row["selector"]) for row in page] == [("Cart", "m1"), ("Till", "m1")]
    daemon.call("drop", "default")
    assert daemon.call("impls", "default", "m*", offset=4, limit=2) == []


def test_check_app_takes_each_kind_of_source_and_stores_nothing(tools, daemon):
    source = "@interface Cart : NSObject @end @implementation Cart @end"
    paths = [tools.dylib("Kit", source), tools.dylib("Twin", source)]
    report = daemon.call("check_app", {"paths": paths})
    assert "duplicate-class" in [finding["rule"] for finding in report["findings"]]
    assert daemon.call("check_app", {"data": paths[0].read_bytes(), "name": "Kit"})["findings"] == []
    assert daemon.call("check_app", pack("Cart"))["findings"] == []
    assert "absolute" in refusal(INVALID, daemon, "check_app", {"paths": paths}, search=["here"])
    assert (used(daemon, "worlds"), used(daemon, "stored_bytes")) == (0, 0)


def test_resolve_gives_a_long_history_of_swizzles_only_on_request(daemon):
    register(daemon, "default", "Cart")
    for method in "-[Cart one]", "-[Cart two]":
        daemon.call("add_method", "default", method, 0x10)
    for _ in range(40):
        daemon.call("exchange_methods", "default", "-[Cart one]", "-[Cart two]")
    plain, whole = (daemon.call("resolve", "default", "-[Cart one]", all=everything) for everything in (False, True))
    assert (len(whole["swizzled"]), whole.get("swizzled_earlier")) == (41, None)
    assert (plain["swizzled"], plain["swizzled_earlier"]) == (whole["swizzled"][:16], True)
