// A client's way to objcd: one connection, which is replaced if objcd has restarted since the last call.

import { Connection, UnheardError } from "./connection.js";
import { dial } from "./dial.js";
import { ErrorCode, ObjcdError } from "./errors.js";

export class Link {
    #connection;
    #given;
    #start;
    #closed = false;
    /** @type {Promise<void> | undefined} The calls that wait for this go on in their order. */
    #reconnecting;

    /**
     * @param {Awaited<ReturnType<typeof dial>>} reached
     * @param {string | undefined} given
     * @param {boolean} start
     */
    constructor({ socket, path }, given, start) {
        this.#connection = new Connection(socket, path);
        this.#given = given === undefined ? undefined : path; // the working folder may change
        this.#start = start;
    }

    get path() {
        return this.#connection.path;
    }

    close() {
        this.#closed = true;
        this.#connection.close();
    }

    /**
     * @param {string} method
     * @param {unknown[]} params
     */
    async call(method, params) {
        const used = this.#connection;
        try {
            return await used.call(method, params);
        } catch (error) {
            if (!(error instanceof UnheardError) || this.#closed) throw error;
        }
        if (used === this.#connection) {
            this.#reconnecting ??= this.#reconnect(method !== "stop").finally(() => (this.#reconnecting = undefined));
            await this.#reconnecting;
        }
        return this.#connection.call(method, params);
    }

    /** @param {boolean} mayStart */
    async #reconnect(mayStart) {
        const { socket, path } = await dial(this.#given, this.#start && mayStart).catch((error) => {
            if (error.code !== ErrorCode.CONNECTION) throw error;
            throw new ObjcdError(error.code, `lost the connection to objcd at ${this.path}: ${error.message}`);
        });
        this.#connection = new Connection(socket, path);
        if (this.#closed) this.#connection.close();
    }
}
