// Finds and runs objcd's own programs.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { ErrorCode, ObjcdError } from "./errors.js";

/**
 * A relative entry of PATH would run whatever lies among the inputs, so it is passed over.
 * @param {string} name
 */
export function findProgram(name) {
    const folders = (process.env.PATH ?? "/usr/local/bin:/usr/bin").split(":").filter(path.isAbsolute);
    return folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
}

/**
 * @param {string} program
 * @param {string[]} words
 * @param {Uint8Array} [input]
 * @returns {Promise<{output: Buffer, failure?: string}>}
 */
export function run(program, words, input) {
    return new Promise((resolve) => {
        const child = execFile(program, words, { encoding: "buffer", maxBuffer: Infinity }, (error, output, said) =>
            resolve({ output, failure: error ? said.toString().trim() || error.message : undefined }),
        );
        child.stdin?.on("error", () => {}).end(input); // one that stops reading says why, on stderr
    });
}

/**
 * Makes an image pack here, for a daemon of another user, which reads no file on a client's behalf.
 * @param {{paths?: string[], data?: Uint8Array, name?: string}} source
 * @param {Omit<import("./index.js").RegisterOptions, "search"> & {search?: string[]}} options
 * @param {string | null | undefined} worldArch
 */
export async function scan(source, options, worldArch) {
    const program = findProgram("objcd-scan");
    if (!program) {
        const message = "another user's objcd takes only image packs, and objcd-scan is not installed on PATH";
        throw new ObjcdError(ErrorCode.SYSTEM, message);
    }
    const values = [
        ["parent", process.pid],
        ["arch", options.arch],
        ["world-arch", worldArch],
        ["platform", options.platform],
        ["stdin", source.name],
        ...(options.search ?? []).map((folder) => ["search", folder]),
    ];
    const words = values.filter(([, value]) => value != null).map(([name, value]) => `--${name}=${value}`);
    if (options.no_deps) words.push("--no-deps");
    if (options.every_process) words.push("--every-process");
    const { output, failure } = await run(program, [...words, "--", ...(source.paths ?? [])], source.data);
    if (failure) throw new ObjcdError(ErrorCode.INPUT, failure);
    return output;
}
