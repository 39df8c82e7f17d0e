// A connection to objcd. index.d.ts describes it.

import process from "node:process";
import { dial } from "./dial.js";
import { Link } from "./link.js";
import { absolute, callWithSource } from "./sources.js";
import { World } from "./world.js";

/** @import * as api from "./index.js" */

/** @implements {api.Client} */
class Client {
    #connection;

    /** @param {Link} connection */
    constructor(connection) {
        this.#connection = connection;
    }

    close() {
        this.#connection.close();
    }

    world(name = process.env.OBJCD_WORLD || "default") {
        return new World(this.#connection, name);
    }

    async openTemporary() {
        return this.world((await this.call("open_temporary")).world);
    }

    /** @type {api.Client["check"]} */
    check(source, options = {}) {
        const wholeApp = async () => ({ every_process: true, refs: true });
        return callWithSource((...params) => this.call("check_app", ...params), source, options, wholeApp);
    }

    /** @type {api.Client["checkApp"]} */
    checkApp(source, options) {
        return this.check(source, options);
    }

    /** @type {api.Client["backup"]} */
    async backup(path) {
        return this.call("backup", absolute(path));
    }

    worlds() {
        return this.call("worlds");
    }

    status() {
        return this.call("status");
    }

    apiInfo() {
        return this.call("api_info");
    }

    async stop() {
        await this.call("stop");
    }

    /** @type {api.Client["call"]} */
    call(method, ...params) {
        return this.#connection.call(method, params);
    }
}

/** @type {typeof api.connect} */
export async function connect(options = {}) {
    const { socket: given, start = true } = typeof options === "string" ? { socket: options } : options;
    return new Client(new Link(await dial(given, start), given, start));
}
