"""What others hear of the loader's work: a subscriber's events, and the OBJC_PRINT_* traces."""

import pytest
from harness import RpcError, World
from harness.objc import category, cls, declare
from harness.world import INVALID

CART = declare("Cart")


@pytest.fixture
def kit(tools):
    return tools.dylib("Kit", "@protocol P @end\n" + cls("Cart", "-total +load", adopts="<P>") + cls("Till"))


@pytest.fixture
def extra(tools, kit):
    source = "@protocol P @end\n" + CART + category("Cart", "Extra", "-total -new +load", adopts="<P>")
    return tools.dylib("Extra", source, links=[kit])


def subscribe(daemon):
    client = daemon.connect()
    client.call("subscribe", "default")
    return client


def heard(world, client):
    """Everything up to a change that is made only to mark the end, as (kind, image or operation, generation)."""
    end = world.future_class(f"End{world.info()['generation']}")["generation"]
    events = []
    while True:
        kind, (event,) = client.event()
        if event["generation"] == end:
            return events
        events.append((kind, event.get("image") or event["operation"], event["generation"]))


def kinds(events):
    return [f"{kind} {subject}" for kind, subject, _ in events]


def test_a_batch_is_mapped_in_read_order_and_then_loaded_in_initializer_order(tools, daemon, world, kit, extra):
    client = subscribe(daemon)
    world.register(tools.executable("app", cls("App"), links=[kit, extra]), kit, extra)
    events = heard(world, client)
    assert kinds(events) == ["map Extra", "map Kit", "map app", "load Kit", "load Extra", "load app"]
    assert {generation for *_, generation in events} == {1}


def test_a_subscriber_first_hears_of_the_images_already_there(daemon, world, kit, extra):
    world.register(kit)
    client = subscribe(daemon)
    world.register(extra)
    assert kinds(heard(world, client)) == ["map Kit", "load Kit", "map Extra", "load Extra"]


def test_a_replay_repeats_nothing(tools, daemon, world, kit, extra):
    world.register(extra)
    client = subscribe(daemon)
    heard(world, client)
    world.register(kit)
    world.register(tools.dylib("Kit", cls("Cart")))
    world.unregister("Extra")
    assert kinds(heard(world, client)) == ["map Kit", "load Kit", "unmap Kit", "map Kit", "load Kit", "unmap Extra"]


def test_changes_are_heard_but_not_refusals_repeats_or_other_worlds(daemon, world, kit):
    client = subscribe(daemon)
    world.register_each(kit, kit)
    World(daemon, "other").register(kit)
    world.realize("Till")
    world.realize("Till")
    with pytest.raises(RpcError):
        world.add_method("-[Cart total]", 1)
    world.replace_method("-[Cart total]", 1)
    assert kinds(heard(world, client)) == ["map Kit", "load Kit", "change realize", "change replace_method"]


def test_subscribers_that_join_during_writes_hear_of_each_image_once(daemon, world, kit):
    writer, names, data = daemon.connect(), [f"lib{i}" for i in range(30)], kit.read_bytes()
    clients, requests = [], []
    for i, name in enumerate(names):
        requests.append(writer.send("register", "default", {"data": data, "name": name}))
        if i % 3 == 2:
            writer.reply(requests.pop(0))
            writer.reply(requests.pop(0))
            clients.append(subscribe(daemon))
    for request in requests:
        writer.reply(request)
    for client in clients:
        events = heard(world, client)
        for kind in "map", "load":
            assert [image for each, image, _ in events if each == kind] == names


def test_nothing_is_heard_after_unsubscribing(daemon, world, kit):
    client = subscribe(daemon)
    client.call("unsubscribe")
    world.register(kit)
    client.call("api_info")
    assert not client.events


TRACES = {
    "OBJC_PRINT_IMAGES": ["/Kit (dylib", "/Extra (dylib"],
    "OBJC_PRINT_LOAD_METHODS": ["+[Cart load]", "+[Cart(Extra) load]"],
    "OBJC_PRINT_REPLACED_METHODS": ["-[Cart total] in Kit by -[Cart(Extra) total] in Extra"],
    "OBJC_PRINT_PROTOCOL_SETUP": ["'P' is defined by Kit", "'P' in Extra is replaced"],
    "OBJC_PRINT_FUTURE_CLASSES": ["'Till' from Kit"],
}


@pytest.mark.parametrize("variable", TRACES)
def test_each_variable_traces_its_own_steps_on_stderr(world, objcctl, kit, extra, variable):
    world.future_class("Till")
    done = objcctl("register", "--no-deps", kit, extra, env={variable: "YES"})
    lines = done.err.splitlines()
    assert len(lines) == len(TRACES[variable]), done.err
    for line, words in zip(lines, TRACES[variable]):
        assert words in line and words not in done.out


def test_class_setup_is_traced_phase_by_phase(world, kit, extra):
    traces = world.register(kit, extra, trace=["OBJC_PRINT_CLASS_SETUP"])["traces"]
    assert traces[:4] == [
        "CLASS: reading class 'Cart' from Kit",
        "CLASS: reading class 'Till' from Kit",
        "CLASS: setting aside category Cart(Extra) from Extra",
        "CLASS: realizing class 'Cart'",
    ]


def test_a_trace_covers_only_its_own_batch_even_in_a_replay(tools, world, kit, extra):
    world.register_each(tools.dylib("Other", cls("Other", "+load")), extra)
    traces = world.register(kit, trace=["OBJC_PRINT_IMAGES"])["traces"]
    assert len(traces) == 1 and "/Kit " in traces[0]


def test_nothing_is_traced_unasked_and_an_unknown_trace_is_refused(world, kit, extra):
    assert world.register(kit)["traces"] == []
    world.refuses(INVALID, "OBJC_PRINT_ALL", "register", extra, trace=["OBJC_PRINT_ALL"])
