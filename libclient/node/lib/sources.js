// Gives files to the methods `register` and `check_app`. objcd scans them itself for its own user. Another user's objcd
// reads no file on a client's behalf, so then objcd-scan runs here, and objcd gets the image pack that it makes.

import path from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import { ErrorCode, ObjcdError } from "./errors.js";
import { findProgram, run } from "./programs.js";

/** @import * as api from "./index.js" */
/** @typedef {Record<string, unknown>} Options */
/** @typedef {{paths?: string[], data?: Uint8Array, name?: string, pack?: Uint8Array}} SentSource */

const PATH_OPTIONS = /** @type {const} */ (["search", "dsym", "link_map"]);
const SCANNER_OPTIONS = [
    "arch",
    "world_arch",
    "platform",
    "no_deps",
    "every_process",
    "refs",
    "stdin",
    ...PATH_OPTIONS,
];
const EXACT_STATUS_BASE = 16; // with --exact-status, objcd-scan exits with this plus the error's code

/**
 * Unlike path.resolve(), this leaves `..` for the kernel to follow, which differs after a symbolic link.
 * @param {api.Path} given
 */
export function absolute(given) {
    if (given instanceof URL) return fileURLToPath(given);
    if (!given) throw new ObjcdError(ErrorCode.INVALID, "a path is empty");
    return path.isAbsolute(given) ? given : `${process.cwd()}/${given}`;
}

/**
 * objcd's current folder is not this program's.
 * @param {api.InputOptions} options
 */
function withAbsolutePaths(options) {
    /** @type {Options} */
    const sent = { ...options };
    for (const name of PATH_OPTIONS) if (options[name]) sent[name] = options[name].map(absolute);
    if (options.base && options.base !== "builtin" && options.base !== "none") sent.base = absolute(options.base);
    return sent;
}

/** @param {Options} options */
function scannerWords(options) {
    const words = [`--parent=${process.pid}`];
    for (const name of SCANNER_OPTIONS) {
        const option = `--${name.replaceAll("_", "-")}`;
        const value = options[name];
        if (value === true) words.push(option);
        else if (value) words.push(...[value].flat().map((item) => `${option}=${item}`));
    }
    if (options.exact_errors) words.push("--exact-status");
    return words;
}

/**
 * @param {SentSource} source
 * @param {Options} options
 */
async function scan(source, options) {
    const program = findProgram("objcd-scan");
    if (!program) {
        const message = "another user's objcd takes only image packs, and objcd-scan is not installed on PATH";
        throw new ObjcdError(ErrorCode.SYSTEM, message);
    }
    const words = [...scannerWords({ ...options, stdin: source.name }), "--", ...(source.paths ?? [])];
    const { output, failure, status } = await run(program, words, source.data);
    if (!failure) return output;
    const isExact = typeof status === "number" && status > EXACT_STATUS_BASE;
    throw new ObjcdError(isExact ? status - EXACT_STATUS_BASE : ErrorCode.INPUT, failure);
}

/**
 * @param {(source: SentSource, options: Options) => Promise<any>} call Makes the RPC call.
 * @param {api.Source} given
 * @param {api.InputOptions} options
 * @param {() => Promise<Options>} scanOptions Gives what a scan here needs beside `options`.
 */
export async function callWithSource(call, given, options, scanOptions) {
    const paths = typeof given === "string" || given instanceof URL ? [given] : given;
    const source = Array.isArray(paths) ? { paths: paths.map(absolute) } : paths;
    const sent = withAbsolutePaths(options);
    try {
        return await call(source, sent);
    } catch (error) {
        if (/** @type {ObjcdError} */ (error).code !== ErrorCode.DENIED || "pack" in source) throw error;
    }
    const pack = await scan(source, { ...sent, ...(await scanOptions()) });
    for (const name of PATH_OPTIONS) delete sent[name]; // the scan has used them
    return call({ pack }, sent);
}
