"""The Python package against a real daemon. test_packages.py has how it finds one, and how it is installed."""

import dataclasses
import inspect
import pickle
import signal
import typing
from concurrent.futures import ThreadPoolExecutor

import objcd
import pytest
from harness import is_sanitized, wait_until
from harness.packages import WITH_OBJCD, another_users_daemon, build_example, needs_root
from objcd._records import read, wire_name

CRASH = "-[Logger flush]: unrecognized selector sent to instance 0x600000c04000"
ODD_NAME = (
    '__attribute__((objc_runtime_name("Caf_"))) @interface C : NSObject @end @implementation C - (void)go {} @end'
)

SWIZZLER = """
void *class_getInstanceMethod(Class, SEL);
void method_exchangeImplementations(void *, void *);
@interface Odd : NSObject + (void)nowhereAtAll; @end
@implementation Odd
+ (void)load {
    void *one = class_getInstanceMethod(self, @selector(one)), *two = class_getInstanceMethod(self, @selector(two));
    method_exchangeImplementations(one, two);
    [self nowhereAtAll];
}
- (void)one {}
- (void)two {}
@end
"""

needs_libobjcd = pytest.mark.skipif(is_sanitized(), reason="Python cannot load a sanitized library")


def assert_has_type(value, hint, where):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        assert value is None or assert_has_type(value, arguments[0], where)
    elif origin is typing.Literal:
        assert value in arguments, where
    elif origin is list:
        assert all(assert_has_type(item, arguments[0], where) for item in value)
    else:
        assert isinstance(value, origin or hint), f"{where} is {value!r}"
    return True


@pytest.fixture(autouse=True)
def results_are_as_declared(monkeypatch):
    """Every answer in these tests must have the declared types, and no field that its class lacks."""

    def strict_read(kind, row):
        record = read(kind, row)
        assert not set(row) - {wire_name(field.name) for field in dataclasses.fields(kind)}, kind
        for name, hint in typing.get_type_hints(kind).items():
            assert_has_type(getattr(record, name), hint, f"{kind.__name__}.{name}")
        return record

    for module in objcd._records, objcd.client, objcd.events, objcd.questions, objcd.world:
        monkeypatch.setattr(module, "read", strict_read)
    monkeypatch.setenv("PATH", WITH_OBJCD)
    monkeypatch.delenv("OBJCD_WORLD", raising=False)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def client(daemon):
    with objcd.connect(daemon.socket) as connected:
        yield connected


@pytest.fixture
def world(client, shop):
    client.world("shop").register(shop, refs=True)
    return client.world("shop")


def test_every_method_option_and_error_of_objcd_is_offered(client):
    info = client.api_info()
    for method in info["methods"]:
        if method["name"] in ("open_segment", "unsubscribe"):  # reader() and Subscription.close()
            continue
        name = {"class": "class_"}.get(method["name"], method["name"])
        offered = inspect.signature(getattr(objcd.World, name, None) or getattr(objcd.Client, name)).parameters
        wanted = {option["name"] for option in method["options"]} - {"world", "offset", "limit"}
        assert wanted <= set(map(wire_name, offered)), name
    assert sorted(kind.code for kind in objcd.Error.__subclasses__()) == sorted(info["errors"].values())


def test_registers_a_relative_path_and_resolves(client, shop, monkeypatch):
    monkeypatch.chdir(shop.parent)
    world = client.world()
    first, again = world.register("Shop.app"), world.register("Shop.app")
    assert (first.world, first.changed, first.counts.images, first.counts.duplicates) == ("default", True, 3, 1)
    assert (again.changed, {image.action for image in again.images}) == (False, {"unchanged"})
    found = world.resolve("-[GiftCart total]", all=True)
    assert (found.status, found.class_name, found.category, found.image) == ("found", "Cart", "Debug", "Shop")
    assert [loser.image for loser in found.shadowed] == ["Analytics", "CartKit"]


def test_a_miss_is_a_false_result_and_no_exception(world):
    answers = world.resolve_many(f"-[{name}]" for name in ("Cart total", "Till pay", "CheckoutController _private"))
    assert [(it.status, bool(it)) for it in answers] == [("found", True), ("not_found", False), ("unknown", False)]
    assert answers[2].via == "UIViewController"


def test_registers_content_and_packs(client, shop, objcctl, tmp_path):
    objcctl("pack", shop, "-o", tmp_path / "pack")
    assert client.world("a").register(pack=(tmp_path / "pack").read_bytes()).counts.images == 3
    lone = client.world("b").register(data=(shop / "Shop").read_bytes(), name="Lone")
    assert [image.image for image in lone.images] == ["Lone"]
    assert "CartKit" in lone.warnings[0]


def test_errors_have_a_class_and_objcds_message(client, world, tmp_path):
    with pytest.raises(objcd.InputError, match="missing.dylib") as raised:
        world.register(tmp_path / "missing.dylib")
    assert pickle.loads(pickle.dumps(raised.value)).code == 4
    with pytest.raises(objcd.RefusedError, match="Shop"):
        world.unregister("CartKit")
    with pytest.raises(objcd.NotFoundError, match="nowhere"):
        client.world("nowhere").images()
    with pytest.raises(objcd.UnknownMethodError):
        client.call("levitate")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda world: world.register(),
        lambda world: world.register(""),
        lambda world: world.register(data=b"x"),
        lambda world: world.register("a", pack=b"x"),
        lambda world: world.register("a", search="folder"),
        lambda world: world.resolve("Cart total"),
        lambda world: world.resolve_many("-[Cart total]"),
        lambda world: world.add_method("-[Cart x]", 1 << 64),
        lambda world: world.add_method("-[Cart x]", -1),
    ],
)
def test_a_mistake_is_invalid_and_the_client_goes_on(world, mistake):
    with pytest.raises(objcd.InvalidError):
        mistake(world)
    assert world.resolve("-[Cart total]")


def ask_the_questions(asked):
    total = asked.resolve("-[Cart total]")
    assert [image.image for image in asked.images(offset=1, limit=1)] == [asked.images()[1].image]
    assert [cls.image for cls in asked.class_("Logger")] == ["Analytics", "CartKit"]
    assert asked.class_("UITableView")[0].state == "placeholder"
    assert asked.loads()[0].name == "+[Cart load]"
    assert len(asked.tables(summary=True)) == 3
    assert {"class": "Cart", "protocol": "Priced"} in asked.dump("conforms")
    assert ("duplicate-class", "Logger") in [(finding.rule, finding.subject) for finding in asked.check()]
    assert asked.why(CRASH)[0].definition.image == "CartKit"
    assert asked.addr("Shop", [total.address, 1])[0].method == "-[Cart(Debug) total]"
    assert sorted(each.state for each in asked.impls("total")) == ["loses", "loses", "wins"]
    assert "@interface Cart : NSObject" in "".join(part.text for part in asked.header("Cart"))
    assert [branch.class_name for branch in asked.tree("Cart")] == ["NSObject", "Cart", "GiftCart"]
    assert asked.decode_isa(asked.class_("GiftCart")[0].address | 0x1A000000001).classes[0].class_name == "GiftCart"
    assert asked.decode_tagged(0x8000000000000003, permutation=range(8)).class_name == "NSNumber"


def ask_about_code_and_names(asked, report):
    (sender,) = asked.refs("flush")
    assert (sender.function, sender.place) == ("-[CheckoutController finish:]", "Shop")
    assert "-[CheckoutController pay]" in [user.function for user in asked.refs(class_name="Cart")]
    assert "flush" in [row["name"] for row in asked.dump("refs")]
    assert "-[GiftCart wrap]" in [unused.name for unused in asked.unused()]
    assert [match.name for match in asked.find("gift", "cart", kind=["class"])] == ["GiftCart"]
    assert {match.kind for match in asked.find("total")} == {"selector", "property", "ivar"}
    assert asked.header("Priced", protocol=True)[-1].protocol == "Priced"
    assert "Cart.h" in [part.file for part in asked.headers("CartKit", files=True)]
    assert asked.resolve("-[UIView setNeedsLayout]", all=True).declared
    assert "window" in [method.selector for method in asked.class_("UIView")[0].declared]
    (cause,) = asked.why_report(b"noise \0\xff\n" * 10_000 + report)
    assert (cause.cause, cause.senders[0].address) == ("duplicate-class", sender.address)
    assert [(frame.method, frame.refers_to_selector) for frame in cause.frames][1] == (sender.function, True)


def test_questions(world, shop):
    ask_the_questions(world)
    ask_about_code_and_names(world, shop.with_suffix(".ips").read_bytes())


def test_swizzles_and_the_details_of_findings(client, tools):
    app = tools.app("Odd.app", SWIZZLER, ldflags=["-undefined", "dynamic_lookup"]).parent
    client.world().register(app, refs=True)
    assert [swizzle.selectors for swizzle in client.world().swizzles()] == [["one", "two"]]
    (finding,) = [it for it in client.check(app).findings if it.rule == "missing-selector"]
    assert (finding.subject, finding.senders) == ("nowhereAtAll", ["+[Odd load]"])


def test_the_store_is_backed_up(client, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert client.backup("copy").bytes == (tmp_path / "copy").stat().st_size > 0


def test_a_temporary_world_can_be_compared_and_ends_with_its_block(client, world, shop):
    with client.open_temporary() as older:
        older.register(shop / "Frameworks" / "CartKit.framework")
        assert ("added", "GiftCart") in [(change.change, change.subject) for change in older.diff(world)]
        assert older.why("-[Cart trackCheckout]: unrecognized selector", other=world)[0].definition.image == "Analytics"
        assert older.name in [each.world for each in client.worlds()]
        with pytest.raises(objcd.InvalidError, match="temporary"):
            older.subscribe()
    assert [each.world for each in client.worlds()] == ["default", "shop"]


def test_run_time_changes(client, world):
    world.allocate_class("Watched", "Cart")
    assert world.add_ivar("Watched", "seen", 8, types="q").offset == 16
    world.add_method("-[Watched peek]", 2**64 - 1, types="v16@0:8")
    world.add_protocol("Watched", "NSCopying")
    world.register_class("Watched")
    assert world.resolve("-[Watched peek]").address == 2**64 - 1
    assert world.replace_method("-[Watched peek]", 7).previous.address == 2**64 - 1
    assert world.exchange_methods("-[Watched peek]", "-[Watched addItem:]").second == "-[Cart addItem:]"
    assert world.resolve("-[Cart addItem:]").swizzled[0].how == "exchanged"
    world.dispose_class("Watched")
    world.future_class("Later")
    world.realize("Logger")
    assert [world.class_(name)[0].state for name in ("Later", "Logger")] == ["future", "realized"]
    world.share()
    assert client.worlds()[1].shared
    assert len(world.unregister("CartKit", cascade=True).images) == 3
    world.drop()
    assert client.status().worlds == 1


def test_a_name_that_is_not_utf8_can_be_passed_back(client, tools):
    content = tools.dylib("Odd", ODD_NAME).read_bytes().replace(b"Caf_\0", b"Caf\xe9\0")
    client.world().register(data=content, name="Odd")
    name = client.world().tree()[-1].class_name
    assert name.encode(errors="surrogateescape") == b"Caf\xe9"
    assert client.world().resolve(f"-[{name} go]").class_name == name


def test_events_start_with_the_images_that_are_there(world):
    with world.subscribe(timeout=0) as impatient, world.subscribe() as events:
        assert [next(events).kind for _ in range(6)] == ["map"] * 3 + ["load"] * 3
        with pytest.raises(TimeoutError):
            list(impatient)
        written = world.add_method("-[Cart extra]", 5)
        event = next(events)
        assert (event.operation, event.generation) == ("add_method", written.generation)
        assert event.arguments["implementation"] == 5
        world.unregister("Shop")
        assert next(events).kind == "unmap"


def test_closing_ends_a_thread_that_waits_for_events(client):
    events = client.world().subscribe()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(list, events)
        wait_until(events._connection._lock.locked, "the thread to wait")
        events.close()
        assert waiting.result() == []


def test_objcds_end_is_an_error_and_not_the_end_of_events(client, daemon):
    with client.world().subscribe() as events:
        daemon.kill()
        for step in lambda: next(events), client.status:
            with pytest.raises(objcd.ConnectionFailedError, match="lost the connection"):
                step()


def test_a_late_reply_is_not_taken_for_the_next(world, daemon):
    with objcd.connect(daemon.socket, timeout=0.05) as hasty:
        daemon.process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimeoutError):
            hasty.world("shop").resolve("-[Cart total]")
        daemon.process.send_signal(signal.SIGCONT)
        hasty._connection.timeout = None
        assert hasty.world("shop").resolve("-[Cart addItem:]").image == "CartKit"


def test_a_refused_connection_gives_objcds_reason(start_daemon):
    daemon = start_daemon("--limit", "user_connections=1")
    with objcd.connect(daemon.socket) as second, pytest.raises(objcd.LimitError, match="user_connections"):
        second.status()


def test_threads_share_a_client(world):
    with ThreadPoolExecutor(4) as pool:
        images = pool.map(lambda query: world.resolve(query).image, ["-[Cart total]", "-[Cart addItem:]"] * 100)
    assert list(images) == ["Shop", "CartKit"] * 100


@needs_root
def test_scans_for_another_users_daemon(tools, shop):
    source = "@interface A : NSObject @end @implementation A @end"
    fat = tools.fat("Fat", tools.dylib("arm", source), tools.dylib("intel", source, arch="x86_64"))
    with another_users_daemon() as daemon, objcd.connect(daemon.socket) as client:
        assert client.world("a").register(shop).counts.images == 3
        assert client.world("b").register(shop / "Shop", no_deps=True).counts.images == 1
        client.world().register(fat, arch="x86_64")
        client.world().register(data=fat.read_bytes(), name="Copy")
        assert [image.arch for image in client.world().images()] == ["x86_64"] * 2
        with pytest.raises(objcd.InputError, match="missing"):
            client.world().register(shop / "missing")
        with pytest.raises(objcd.InvalidError, match="name"):
            client.world().register(data=b"x", name="folder/", exact_errors=True)
        client.world("c").register(shop, refs=True)
        assert client.world("c").refs("flush")
        assert "duplicate-class" in [finding.rule for finding in client.check(shop).findings]


@needs_libobjcd
def test_a_snapshot_answers_as_the_socket_does(world, shop):
    with world.reader() as reader, reader.snapshot() as snapshot:
        ask_the_questions(snapshot)
        ask_about_code_and_names(snapshot, shop.with_suffix(".ips").read_bytes())
        assert snapshot.dump("methods") == world.dump("methods")
        assert snapshot.resolve("+[GiftCart load]", all=True) == world.resolve("+[GiftCart load]", all=True)
        assert snapshot.lookup("Cart", "sharedCart", "+") == ("found", world.resolve("+[Cart sharedCart]").address)
        assert snapshot.lookup("Till", "pay") == ("not_found", None)
        assert (snapshot.resolve_many([]), snapshot.addr("Shop", [])) == ([], [])
        with pytest.raises(objcd.NotFoundError, match="Till"):
            snapshot.header("Till")


@needs_libobjcd
def test_a_snapshot_outlasts_changes_and_objcd_but_not_its_reader(world, daemon):
    with world.reader() as reader:
        before = reader.snapshot()
        written = world.replace_method("-[Cart total]", 7)
        after = reader.snapshot()
        daemon.kill()
        assert (after.generation, after.lookup("Cart", "total").address) == (written.generation, 7)
        assert before.lookup("Cart", "total").address == written.previous.address
    for use in reader.snapshot, after.images, lambda: before.lookup("Cart", "total"):
        with pytest.raises(objcd.InvalidError, match="closed"):
            use()


@needs_libobjcd
def test_classes_are_walked_in_shared_memory(world):
    with world.reader() as reader, reader.snapshot() as snapshot:
        assert [cls.name for cls in snapshot.classes()] == [
            cls.name for image in snapshot.image_list() for cls in image.classes()
        ]
        cart, shop = snapshot.get_class("Cart"), snapshot.get_image("Shop")
        assert (cart.image.name, cart.instance_size, cart.superclass.is_placeholder) == ("CartKit", 16, True)
        assert snapshot.get_class("GiftCart").superclass == cart and snapshot.get_class("Till") is None
        assert [(ivar.name, ivar.types, ivar.offset, ivar.size) for ivar in cart.ivars()] == [("_subtotal", "q", 8, 8)]
        assert [(it.name, it.attributes) for it in cart.properties()] == [("subtotal", "Tq,N,V_subtotal")]
        assert cart.protocols() == [snapshot.get_protocol("Priced")] == snapshot.protocols()
        assert (cart.protocols()[0].image.name, cart.protocols()[0].protocols()) == ("CartKit", [])
        assert {(it.side, it.selector) for it in cart.methods("+")} == {("+", "load"), ("+", "sharedCart")}

        total, found = cart.methods()[0], world.resolve("-[Cart total]")
        assert (total.class_name, total.address, total.types, total.image) == ("Cart", found.address, found.types, shop)
        assert total.implementation == ("found", found.address)
        assert shop.method_at(total.address + total.size - 1) == total and shop.method_at(1) is None
        debug = total.category
        assert (debug.name, debug.class_, debug.image, debug.methods()) == ("Debug", cart, shop, [total])
        assert (
            debug.properties() == debug.protocols() == [] and debug in cart.categories() and debug in shop.categories()
        )
        row = world.images()[-1]
        assert (shop.path, shop.uuid, shop.is_loaded, shop.base_address) == (row.key, row.uuid, True, 1 << 32)
    with pytest.raises(objcd.InvalidError, match="closed"):
        cart.methods()


@needs_libobjcd
def test_a_long_list_and_a_swift_name_come_whole(client):
    world, selectors = client.world(), [f"m{i}" for i in range(100)]
    world.allocate_class("_TtC3Kit6Widget")
    world.register_class("_TtC3Kit6Widget")
    for selector in selectors:
        world.add_method(f"-[Kit.Widget {selector}]", 8)
    with world.reader() as reader, reader.snapshot() as snapshot:
        (widget,) = snapshot.classes()
        assert (widget.display_name, widget.image) == ("Kit.Widget", None)
        assert [method.selector for method in widget.methods()] == selectors[::-1]
