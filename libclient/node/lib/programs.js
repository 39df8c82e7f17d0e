// Finds and runs objcd's own programs.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";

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
 * @returns {Promise<{output: Buffer, failure?: string, status?: unknown}>}
 */
export function run(program, words, input) {
    return new Promise((resolve) => {
        const child = execFile(program, words, { encoding: "buffer", maxBuffer: Infinity }, (error, output, said) =>
            resolve({
                output,
                status: error?.code,
                failure: error ? said.toString().trim() || error.message : undefined,
            }),
        );
        child.stdin?.on("error", () => {}).end(input); // one that stops reading says why, on stderr
    });
}
