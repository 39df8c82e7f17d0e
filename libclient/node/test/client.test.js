// The package against a real daemon. tests/system/test_node.py starts one, builds the inputs and runs this.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import process from "node:process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ErrorCode, ObjcdError, connect } from "objcd";
import { assertAsDeclared, recording } from "./declared.js";

const { INPUTS, OBJCD_SOCKET } = process.env;
assert(INPUTS && OBJCD_SOCKET, "run this with: ./dev test -k test_node");
process.chdir(INPUTS);

const client = recording("Client", await connect(OBJCD_SOCKET));
after(() => client.close());

/** @param {string} name */
async function shopIn(name) {
    const world = recording("World", client.world(name));
    await world.register("Shop.app", { refs: true });
    return world;
}

/**
 * @param {Promise<unknown>} call
 * @param {number} code
 * @param {RegExp} message
 */
const assertFails = (call, code, message) =>
    assert.rejects(call, (error) => error instanceof ObjcdError && error.code === code && message.test(error.message));

test("every method and error of objcd is offered", async () => {
    const { methods, errors } = await client.apiInfo();
    const names = methods.map(({ name }) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));
    const missing = names.filter((name) => !(name in client || name in client.world()));
    assert.deepEqual(missing, ["openSegment", "unsubscribe"]); // libobjcd's, and Subscription.close()
    assert.deepEqual(
        Object.entries(ErrorCode),
        Object.entries(errors).map(([name, code]) => [name.toUpperCase(), code]),
    );
});

test("resolves, with every address a BigInt however small", async () => {
    const world = await shopIn("resolve");
    const { status, category, address, shadowed = [] } = await world.resolve("-[Cart total]", { all: true });
    assert.deepEqual(
        [status, category, shadowed.map(({ image }) => image)],
        ["found", "Debug", ["Analytics", "CartKit"]],
    );
    assert(address && address >= 2n ** 32n);
    assert(typeof shadowed[0].address === "bigint" && shadowed[0].address < 2n ** 16n);
    const misses = await world.resolveMany(["-[Till pay]", "-[CheckoutController _private]"]);
    assert.deepEqual(
        misses.map((miss) => miss.status),
        ["not_found", "unknown"],
    );
});

test("registers URLs, content and packs", async () => {
    const sources = [
        [pathToFileURL("Shop.app")],
        { pack: await readFile("pack") },
        { data: await readFile("Shop.app/Shop"), name: "Lone" },
    ];
    const done = await Promise.all(sources.map((source, i) => client.world(`source${i}`).register(source)));
    assert.deepEqual(
        done.map(({ counts }) => counts.images),
        [3, 3, 1],
    );
});

test("pipelined calls are answered in order, and each sees the writes before it", async () => {
    const world = client.world("pipelined");
    const registered = world.register("Shop.app");
    const rounds = Array.from({ length: 20 }, (_, i) =>
        Promise.all([world.replaceMethod("-[Cart total]", i + 1), world.resolve("-[Cart total]")]),
    );
    const refused = assertFails(world.resolve("junk"), ErrorCode.INVALID, /junk/);
    const flood = Array.from({ length: 4000 }, (_, i) =>
        world.resolve(i % 2 ? "-[Cart addItem:]" : "-[GiftCart wrap]"),
    );
    await Promise.all([registered, refused]);
    (await Promise.all(rounds)).forEach(([, found], i) => assert.equal(found.address, BigInt(i + 1)));
    (await Promise.all(flood)).forEach((found, i) => assert.equal(found.image, i % 2 ? "CartKit" : "Shop"));
});

test("errors have a code and objcd's message", async () => {
    const world = await shopIn("errors");
    await assertFails(world.register("missing.dylib"), ErrorCode.INPUT, /missing\.dylib/);
    await assertFails(world.register(""), ErrorCode.INVALID, /empty/);
    await assertFails(world.unregister("CartKit"), ErrorCode.REFUSED, /Shop/);
    await assertFails(client.call("levitate"), ErrorCode.UNKNOWN_METHOD, /levitate/);
    // @ts-expect-error: it is no_deps
    await assertFails(world.register("Shop.app", { noDeps: true }), ErrorCode.INVALID, /no option noDeps/);
});

test("a number that would be rounded or wrapped is refused", async () => {
    for (const value of [2 ** 53, 1.5, -1, -1n, 2n ** 64n]) {
        await assertFails(client.world().addMethod("-[NSObject x]", value), ErrorCode.INVALID, /integer/);
    }
});

test("questions", async () => {
    const world = await shopIn("questions");
    const older = await client.openTemporary();
    await older.register("Shop.app/Frameworks/CartKit.framework");
    const [gift] = await world.class("GiftCart");
    const { address } = await world.resolve("-[Cart total]");
    assert(address && gift.address);
    assert.equal((await world.images({ limit: 2 })).length, 2);
    assert.equal((await world.class("UITableView"))[0].state, "placeholder");
    assert.equal((await world.loads())[0].name, "+[Cart load]");
    assert.equal((await world.tables()).filter((row) => "count" in row).length, 3);
    for (const table of /** @type {const} */ ([
        "classes",
        "methods",
        "loads",
        "unattached",
        "ivars",
        "conforms",
        "properties",
        "refs",
    ])) {
        assert.notEqual((await world.dump(table)).length, 0, table);
    }
    assert((await world.check()).some(({ rule }) => rule === "duplicate-class"));
    assert.equal((await world.why("-[Logger flush]: unrecognized selector"))[0].definition?.image, "CartKit");
    assert.equal(
        (await older.why("-[Cart trackCheckout]: unrecognized selector", { other: world }))[0].status,
        "found",
    );
    assert((await world.diff(older)).some(({ change, subject }) => change === "removed" && subject === "GiftCart"));
    assert.equal((await world.addr("Shop", [Number(address), 1n]))[0].method, "-[Cart(Debug) total]");
    assert.equal((await world.impls("total")).length, 3);
    assert.match((await world.header("Cart")).map(({ text }) => text).join(""), /@interface Cart : NSObject/);
    assert.equal((await world.tree({ class: "Cart" })).at(-1)?.class, "GiftCart");
    assert.equal((await world.decodeIsa(gift.address | 0x1a000000001n)).fields?.magic, 0x1an);
    assert.equal((await world.decodeTagged(0x8000000000000003n)).class, "NSNumber");
    assert((await client.worlds()).some(({ temporary }) => temporary));
    assert.equal((await client.status()).socket, OBJCD_SOCKET);
    await assertFails(older.subscribe(), ErrorCode.INVALID, /temporary/);
});

test("questions about code, names and crashes", async () => {
    const world = await shopIn("code");
    const [sender] = await world.refs({ selector: "flush" });
    assert.equal(sender.function, "-[CheckoutController finish:]");
    assert.deepEqual(await world.swizzles(), []);
    assert((await world.unused()).some(({ name }) => name === "-[GiftCart wrap]"));
    assert.equal((await world.find(["gift", "cart"], { kind: ["class"] }))[0].name, "GiftCart");
    assert.equal(new Set((await world.find(["total"])).map(({ kind }) => kind)).size, 3);
    assert.equal((await world.header("Priced", { protocol: true })).at(-1)?.protocol, "Priced");
    assert((await world.headers({ image: "CartKit", files: true })).some(({ file }) => file === "Cart.h"));
    assert((await world.resolve("-[UIView setNeedsLayout]", { all: true })).declared);
    const [cause] = await world.whyReport(await readFile("Shop.ips"), { other: world });
    assert.deepEqual([cause.cause, cause.senders[0].address], ["duplicate-class", sender.address]);
    assert.deepEqual([cause.frames[1].method, cause.frames[1].refers_to_selector], [sender.function, true]);
    assert.equal((await client.checkApp("Shop.app")).images, 3);
    assert.equal((await client.backup("copy")).bytes, (await readFile("copy")).length);
});

test("run-time changes", async () => {
    const world = await shopIn("changes");
    await world.allocateClass("Watched", { superclass: "Cart" });
    assert.equal((await world.addIvar("Watched", "seen", 8)).offset, 16);
    await world.addMethod("-[Watched peek]", 2n ** 64n - 1n, { types: "v16@0:8" });
    await world.addProtocol("Watched", "NSCopying");
    await world.registerClass("Watched");
    assert.equal((await world.replaceMethod("-[Watched peek]", 7)).previous?.address, 2n ** 64n - 1n);
    await world.exchangeMethods("-[Watched peek]", "-[Watched addItem:]");
    assert.equal((await world.resolve("-[Cart addItem:]")).address, 7n);
    await world.disposeClass("Watched");
    await world.futureClass("Later");
    await world.realize("Logger");
    assert.equal((await world.class("Logger"))[0].state, "realized");
    assert((await world.share()).changed);
    assert.equal((await world.unregister("CartKit", { cascade: true })).images.length, 3);
    await world.drop();
    await assertFails(world.images(), ErrorCode.NOT_FOUND, /changes/);
});

test("a name that is not UTF-8 can be passed back", async () => {
    const world = recording("World", client.world("odd"));
    const name = Buffer.from("Logge\xe9", "latin1");
    const data = await readFile("Shop.app/Frameworks/CartKit.framework/CartKit", "latin1");
    await world.register({ data: Buffer.from(data.replaceAll("Logger\0", "Logge\xe9\0"), "latin1"), name: "Odd" });
    assert.deepEqual((await world.class(name))[0].class, name);
});

test("events start with the images that are there, and leaving the loop ends them", async () => {
    const world = await shopIn("events");
    const seen = [];
    for await (const event of await world.subscribe()) {
        if (seen.push(event.kind) === 6) await world.addMethod("-[Cart extra]", 5);
        if (event.kind !== "change") continue;
        assert.deepEqual([event.operation, event.arguments?.implementation], ["add_method", 5n]);
        break;
    }
    assert.deepEqual(seen, ["map", "map", "map", "load", "load", "load", "change"]);
});

test("closing ends a loop that waits for events, and rejects unanswered calls", async () => {
    const other = await connect(OBJCD_SOCKET);
    const events = await other.world().subscribe();
    const next = events[Symbol.asyncIterator]().next();
    events.close();
    assert.equal((await next).done, true);
    const unanswered = other.status();
    other.close();
    await assertFails(unanswered, ErrorCode.CONNECTION, /closed/);
    await assertFails(other.status(), ErrorCode.CONNECTION, /closed/);
});

test("objcd's end is an error and not the end of events", async () => {
    const events = await client.world().subscribe();
    await client.stop();
    await assertFails(events[Symbol.asyncIterator]().next(), ErrorCode.CONNECTION, /lost the connection/);
    await assertFails(client.status(), ErrorCode.CONNECTION, /lost the connection/);
});

test("every result above has its declared type, and no other field", assertAsDeclared);
