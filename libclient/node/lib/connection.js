// msgpack-rpc on one socket. Requests go out at once, without waiting for earlier replies.

import process from "node:process";
import { Decoder, Encoder } from "@msgpack/msgpack";
import { ErrorCode, ObjcdError } from "./errors.js";
import { fromWire, toWire } from "./values.js";

const REQUEST = 0;
const RESPONSE = 1;

/** The failure of a call that objcd never heard, since it had ended before. Such a call is safe to make again. */
export class UnheardError extends ObjcdError {}

export class Connection {
    #socket;
    #encoder = new Encoder({ useBigInt64: true });
    #lastId = 0;
    /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void, unheard?: boolean}>} */
    #pending = new Map();
    /** @type {ObjcdError | undefined} Why there will be no more replies. */
    #failure;
    #reading;
    /** Whether this end closed it. */
    closed = false;

    /**
     * @param {import("node:net").Socket & {unheard: boolean}} socket
     * @param {string} path
     * @param {(name: string, params: any[]) => Promise<void>} [notify] Nothing more is read until it settles.
     */
    constructor(socket, path, notify) {
        this.#socket = socket.unref();
        this.path = path;
        this.#reading = this.#read(notify);
    }

    /** Gives the cause, when the connection has ended. */
    async ended() {
        await this.#reading;
        return this.#failure;
    }

    /** An idle connection does not keep the process alive. One that waits for events must. */
    keepAlive() {
        this.#socket.ref();
    }

    close() {
        this.closed = true;
        this.#fail(new ObjcdError(ErrorCode.CONNECTION, "this connection to objcd is closed"));
    }

    /**
     * @param {string} method
     * @param {unknown[]} params
     * @returns {Promise<any>}
     */
    call(method, params) {
        return new Promise((resolve, reject) => {
            if (this.#failure) throw new UnheardError(this.#failure.code, this.#failure.message);
            this.#lastId = (this.#lastId + 1) >>> 0;
            const request = this.#encoder.encode([REQUEST, this.#lastId, method, toWire(params)]);
            const pending = { resolve, reject, unheard: false };
            this.#pending.set(this.#lastId, pending);
            if (!this.#socket.writableCorked) {
                this.#socket.cork(); // the requests of one tick leave in one write
                process.nextTick(() => this.#socket.uncork());
            }
            this.#socket.ref().write(request, () => (pending.unheard = this.#socket.unheard));
        });
    }

    /** @param {ObjcdError} failure */
    #fail(failure) {
        this.#failure ??= failure;
        this.#socket.destroy();
        const { code, message } = this.#failure;
        for (const { reject, unheard } of this.#pending.values()) {
            reject(unheard && code === ErrorCode.CONNECTION ? new UnheardError(code, message) : this.#failure);
        }
        this.#pending.clear();
    }

    /** @param {any[]} response */
    #settle([, id, error, result]) {
        const failure = error && new ObjcdError(error[0], String(fromWire(error[1])));
        const request = this.#pending.get(id);
        if (!request) return this.#fail(failure ?? this.#lost("it answered a request that was not made"));
        this.#pending.delete(id);
        if (!this.#pending.size) this.#socket.unref();
        if (failure) request.reject(failure);
        else request.resolve(fromWire(result));
    }

    /** @param {string} cause */
    #lost(cause) {
        return new ObjcdError(ErrorCode.CONNECTION, `lost the connection to objcd at ${this.path}: ${cause}`);
    }

    /** @param {((name: string, params: any[]) => Promise<void>) | undefined} notify */
    async #read(notify) {
        try {
            for await (const value of new Decoder({ useBigInt64: true }).decodeStream(this.#socket)) {
                const message = /** @type {any[]} */ (value);
                if (message[0] === RESPONSE) this.#settle(message);
                else await notify?.(message[1], fromWire(message[2]));
            }
            this.#fail(this.#lost("it hung up"));
        } catch (error) {
            this.#fail(this.#lost(/** @type {Error} */ (error).message));
        }
    }
}
