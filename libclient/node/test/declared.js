// Holds index.d.ts against what objcd really sends: results are written out as TypeScript literals, and compiled.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { URL, fileURLToPath } from "node:url";
import { inspect } from "node:util";
import ts from "typescript";

/** @type {string[]} */
const statements = [];

/**
 * @template {object} Target
 * @param {string} type The name of the target's interface.
 * @param {Target} target
 * @returns {Target}
 */
export function recording(type, target) {
    /** @param {string} method @param {unknown} result */
    function record(method, result) {
        if (Object.getPrototypeOf(result ?? 0) === Object.prototype || Array.isArray(result)) {
            const literal = inspect(result, { depth: null, maxArrayLength: null, maxStringLength: null });
            const source = literal.replace(/<Buffer[ \w]*>/g, `new Uint8Array()`);
            statements.push(`(${source}) satisfies Awaited<ReturnType<objcd.${type}["${method}"]>>;`);
        }
        return result;
    }
    return new Proxy(target, {
        get(_, name) {
            const member = Reflect.get(target, name);
            if (typeof member !== "function") return member;
            return (/** @type {unknown[]} */ ...given) => {
                const result = member.apply(target, given);
                return result instanceof Promise ? result.then((value) => record(String(name), value)) : result;
            };
        },
    });
}

export function assertAsDeclared() {
    assert.notEqual(statements.length, 0);
    const index = JSON.stringify(fileURLToPath(new URL("../lib/index.js", import.meta.url)));
    const opening = `import type * as objcd from ${index}; declare global { interface URL { href: string } }`;
    writeFileSync("results.mts", [opening, ...statements].join("\n"));
    const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ["lib.es2022.d.ts"], types: [] };
    const program = ts.createProgram(["results.mts"], { ...options, skipDefaultLibCheck: true });
    const faults = ts.getPreEmitDiagnostics(program).map((it) => ts.flattenDiagnosticMessageText(it.messageText, "\n"));
    assert.deepEqual(faults, []);
}
