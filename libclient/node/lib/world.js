// One simulated process. Each method is the RPC method of that name; index.d.ts describes them.

import { ErrorCode, ObjcdError } from "./errors.js";
import { callWithSource } from "./sources.js";
import { Subscription } from "./subscription.js";

/** @import * as api from "./index.js" */

/**
 * The option `other` is a world here, and its name on the wire.
 * @param {{other?: api.World} | undefined} options
 */
const namingOther = (options) => (options?.other ? { ...options, other: options.other.name } : options);

/** @implements {api.World} */
export class World {
    #connection;

    /**
     * @param {import("./link.js").Link} connection
     * @param {string} name
     */
    constructor(connection, name) {
        this.#connection = connection;
        this.name = name;
    }

    /**
     * @param {string} method
     * @param {unknown[]} params
     */
    #call(method, ...params) {
        return this.#connection.call(method, [this.name, ...params]);
    }

    /** @type {api.World["register"]} */
    register(source, options = {}) {
        const forThisWorld = async () => {
            const [held] = await this.#connection.call("worlds", [{ world: this.name }]);
            return { world_arch: held?.arch };
        };
        return callWithSource((...params) => this.#call("register", ...params), source, options, forThisWorld);
    }

    /** @type {api.World["subscribe"]} */
    async subscribe() {
        if (this.name.startsWith("/")) {
            const message = "a temporary world has no events, since only its own connection can reach it";
            throw new ObjcdError(ErrorCode.INVALID, message);
        }
        return Subscription.open(this.#connection.path, this.name);
    }

    /** @type {api.World["resolve"]} */
    resolve(query, options) {
        return this.#call("resolve", query, options);
    }

    /** @type {api.World["resolveMany"]} */
    resolveMany(queries, options) {
        return this.#call("resolve_many", queries, options);
    }

    /** @type {api.World["unregister"]} */
    unregister(image, options) {
        return this.#call("unregister", image, options);
    }

    /** @type {api.World["drop"]} */
    drop() {
        return this.#call("drop");
    }

    /** @type {api.World["share"]} */
    share(shared = true) {
        return this.#call("share", shared);
    }

    /** @type {api.World["realize"]} */
    realize(className) {
        return this.#call("realize", className);
    }

    /** @type {api.World["futureClass"]} */
    futureClass(className) {
        return this.#call("future_class", className);
    }

    /** @type {api.World["allocateClass"]} */
    allocateClass(className, options) {
        return this.#call("allocate_class", className, options);
    }

    /** @type {api.World["registerClass"]} */
    registerClass(className) {
        return this.#call("register_class", className);
    }

    /** @type {api.World["disposeClass"]} */
    disposeClass(className) {
        return this.#call("dispose_class", className);
    }

    /** @type {api.World["addIvar"]} */
    addIvar(className, name, size, options) {
        return this.#call("add_ivar", className, name, size, options);
    }

    /** @type {api.World["addProtocol"]} */
    addProtocol(className, protocol) {
        return this.#call("add_protocol", className, protocol);
    }

    /** @type {api.World["addMethod"]} */
    addMethod(method, implementation, options) {
        return this.#call("add_method", method, implementation, options);
    }

    /** @type {api.World["replaceMethod"]} */
    replaceMethod(method, implementation, options) {
        return this.#call("replace_method", method, implementation, options);
    }

    /** @type {api.World["exchangeMethods"]} */
    exchangeMethods(first, second) {
        return this.#call("exchange_methods", first, second);
    }

    /** @type {api.World["images"]} */
    images(options) {
        return this.#call("images", options);
    }

    /** @type {api.World["class"]} */
    class(className, options) {
        return this.#call("class", className, options);
    }

    /** @type {api.World["loads"]} */
    loads(options) {
        return this.#call("loads", options);
    }

    /** @type {api.World["tables"]} */
    tables(options) {
        return this.#call("tables", options);
    }

    /** @type {api.World["dump"]} */
    dump(table, options) {
        return this.#call("dump", table, options);
    }

    /** @type {api.World["check"]} */
    check(options) {
        return this.#call("check", options);
    }

    /** @type {api.World["addr"]} */
    addr(image, addresses, options) {
        return this.#call("addr", image, addresses, namingOther(options));
    }

    /** @type {api.World["impls"]} */
    impls(pattern, options) {
        return this.#call("impls", pattern, options);
    }

    /** @type {api.World["header"]} */
    header(className, options) {
        return this.#call("header", className, options);
    }

    /** @type {api.World["headers"]} */
    headers(options) {
        return this.#call("headers", options);
    }

    /** @type {api.World["find"]} */
    find(words, options) {
        return this.#call("find", words, options);
    }

    /** @type {api.World["refs"]} */
    refs(options) {
        return this.#call("refs", options);
    }

    /** @type {api.World["swizzles"]} */
    swizzles(options) {
        return this.#call("swizzles", options);
    }

    /** @type {api.World["unused"]} */
    unused(options) {
        return this.#call("unused", options);
    }

    /** @type {api.World["tree"]} */
    tree(options) {
        return this.#call("tree", options);
    }

    /** @type {api.World["decodeIsa"]} */
    async decodeIsa(word, options) {
        return (await this.#call("decode_isa", word, options))[0];
    }

    /** @type {api.World["decodeTagged"]} */
    async decodeTagged(word, options) {
        return (await this.#call("decode_tagged", word, options))[0];
    }

    /** @type {api.World["why"]} */
    why(line, options) {
        return this.#call("why", line, namingOther(options));
    }

    /** @type {api.World["whyReport"]} */
    whyReport(report, options) {
        return this.#call("why_report", report, namingOther(options));
    }

    /** @type {api.World["diff"]} */
    diff(other, options) {
        return this.#call("diff", other.name, options);
    }
}
