// A world's events, on a connection of their own, so that a slow reader holds up no reply.

import { Readable } from "node:stream";
import { Connection } from "./connection.js";
import { dial } from "./dial.js";

export class Subscription {
    #connection;
    /** @type {(() => void) | undefined} */
    #resume;
    #events = new Readable({ objectMode: true, highWaterMark: 16, read: () => this.#resume?.() });

    /** @param {Awaited<ReturnType<typeof dial>>} reached */
    constructor({ socket, path }) {
        this.#connection = new Connection(socket, path, async (kind, [fields]) => {
            if (this.#events.push({ ...fields, kind })) return;
            await new Promise((resolve) => (this.#resume = () => resolve(undefined)));
        });
        this.#connection.ended().then(() => this.#events.push(null));
    }

    /**
     * @param {string} socket
     * @param {string} world
     */
    static async open(socket, world) {
        const subscription = new Subscription(await dial(socket, false));
        try {
            await subscription.#connection.call("subscribe", [world]);
        } catch (error) {
            subscription.close();
            throw error;
        }
        subscription.#connection.keepAlive();
        return subscription;
    }

    close() {
        this.#connection.close();
        this.#resume?.();
    }

    async *[Symbol.asyncIterator]() {
        try {
            for await (const event of this.#events) {
                if (this.#connection.closed) return;
                yield event;
                if (event.kind === "dropped") return;
            }
            if (!this.#connection.closed) throw await this.#connection.ended();
        } finally {
            this.close();
        }
    }
}
