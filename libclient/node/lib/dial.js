// Finds objcd's socket, or starts objcd, by the same rules as libobjcd.

import { Buffer } from "node:buffer";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { ErrorCode, ObjcdError } from "./errors.js";
import { findProgram, run } from "./programs.js";

const SYSTEM_SOCKET = "/run/objcd/socket";
const MOST_PATH_BYTES = 107;
const START_ATTEMPTS = 3;

/** objcd says why before it hangs up. In a plain socket, a write that fails would destroy those words unread. */
class Socket extends net.Socket {
    /** Whether objcd had hung up before any byte of the latest write went out. */
    unheard = false;

    /** @type {net.Socket["_write"]} */
    _write(chunk, encoding, done) {
        this.#attempt((finish) => super._write(chunk, encoding, finish), done);
    }

    /** @type {NonNullable<net.Socket["_writev"]>} */
    _writev(chunks, done) {
        this.#attempt((finish) => super._writev?.(chunks, finish), done);
    }

    /**
     * A write that fails at once has sent nothing. One that fails later may have sent some of its requests.
     * @param {(finish: (error?: NodeJS.ErrnoException | null) => void) => void} write
     * @param {(error?: Error | null) => void} done
     */
    #attempt(write, done) {
        let atOnce = true;
        write((error) => {
            const hungUp = error?.code === "EPIPE" || error?.code === "ECONNRESET";
            this.unheard = hungUp && atOnce;
            done(hungUp ? null : error);
        });
        atOnce = false;
    }
}

const ownUid = () => process.geteuid?.();

/** @param {string} name */
function folderVariable(name) {
    const value = process.env[name];
    return value?.startsWith("/") ? value : undefined;
}

function defaultSocket() {
    const runtime = folderVariable("XDG_RUNTIME_DIR");
    // After su or sudo the variable can still name the first user's folder.
    if (runtime && fs.existsSync(runtime) && fs.statSync(runtime).uid === ownUid()) return `${runtime}/objcd/socket`;
    const folder = `/tmp/objcd-${ownUid()}`;
    const found = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (found && (!found.isDirectory() || found.uid !== ownUid() || found.mode & 0o077)) {
        const cure = "remove it, or set OBJCD_SOCKET";
        throw new ObjcdError(ErrorCode.DENIED, `${folder} must be a folder of uid ${ownUid()} with mode 700; ${cure}`);
    }
    return `${folder}/socket`;
}

function stateFolder() {
    if (process.env.OBJCD_STATE_DIR) return process.env.OBJCD_STATE_DIR;
    const states = folderVariable("XDG_STATE_HOME");
    return `${states ?? `${folderVariable("HOME") ?? os.userInfo().homedir}/.local/state`}/objcd`;
}

/** cron and a login shell have different default sockets, but one state folder, whose lock names the live one. */
async function socketInLock() {
    try {
        return /^(.+)\n$/.exec(await fs.promises.readFile(`${stateFolder()}/lock`, "utf8"))?.[1];
    } catch {
        return undefined; // there is no lock, or no home folder
    }
}

/**
 * Returns the live socket. objcd inherits this environment, and so arrives at the same state folder.
 * @param {string} program
 */
async function startDaemon(program) {
    const { output, failure } = await run(program, ["--on-demand"]);
    if (failure) throw new ObjcdError(ErrorCode.CONNECTION, `cannot start objcd: ${failure.replace(/^objcd: /, "")}`);
    return output.toString().replace(/\n$/, "");
}

/**
 * Undefined if nothing listens there.
 * @param {string} file
 * @param {boolean} trusted
 */
async function connectTo(file, trusted) {
    if (!file || Buffer.byteLength(file) > MOST_PATH_BYTES) {
        const message = `the socket path "${file}" must have from 1 to ${MOST_PATH_BYTES} bytes`;
        throw new ObjcdError(ErrorCode.INVALID, message);
    }
    const socket = new Socket().connect({ path: file });
    try {
        await once(socket, "connect");
    } catch (cause) {
        const { code } = /** @type {NodeJS.ErrnoException} */ (cause);
        if (code === "ENOENT" || code === "ECONNREFUSED") return undefined;
        const kind = code === "EACCES" ? ErrorCode.DENIED : ErrorCode.CONNECTION;
        throw new ObjcdError(kind, `cannot connect to ${file}: ${code}`, { cause });
    }
    // Nobody chose a default socket, so another user there is an impostor. Node cannot ask for the peer's uid, but
    // the socket's file belongs to whoever bound it.
    const owner = trusted ? ownUid() : fs.statSync(file, { throwIfNoEntry: false })?.uid;
    if (owner !== ownUid()) {
        socket.destroy();
        const cure = "set OBJCD_SOCKET to it to trust it";
        throw new ObjcdError(ErrorCode.DENIED, `${file} belongs to uid ${owner}, not to you; ${cure}`);
    }
    return { socket, path: path.resolve(file) };
}

/**
 * @param {string | undefined} given
 * @param {boolean} start
 */
export async function dial(given, start) {
    const named = given ?? (process.env.OBJCD_SOCKET || undefined);
    const trusted = named !== undefined;
    const file = named ?? defaultSocket();
    let reached = await connectTo(file, trusted);
    let advice = "";
    if (!reached && given === undefined && file !== SYSTEM_SOCKET) {
        // objcd follows the lock itself, and can tell whether it is still held, which Node cannot.
        const program = start && findProgram("objcd");
        const live = !program && (await socketInLock());
        if (live) reached = await connectTo(live, trusted);
        // The socket that comes back can be that of a daemon on its way out.
        for (let attempt = 0; program && !reached && attempt < START_ATTEMPTS; attempt++) {
            reached = await connectTo(await startDaemon(program), trusted);
        }
        if (start && !program) {
            advice = ", and is not installed on PATH. This package is only its client: ";
            advice += "install objcd, or set OBJCD_SOCKET to a running one's socket";
        }
    }
    if (!reached) throw new ObjcdError(ErrorCode.CONNECTION, `objcd is not running on ${file}${advice}`);
    return reached;
}
