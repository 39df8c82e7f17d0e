// JavaScript's values to and from the wire's. msgpack has one integer type, and picks the shortest form for each
// value, so only a field's name tells an address, which is a BigInt however small, from a count.

import { Buffer } from "node:buffer";
import { ErrorCode, ObjcdError } from "./errors.js";

const ADDRESS_FIELDS = new Set(["address", "word", "payload", "implementation"]);
const BIT_FIELDS = "fields"; // of an isa word

/**
 * @param {object} map
 * @param {(value: any, name: string) => unknown} convert
 */
const mapFields = (map, convert) =>
    Object.fromEntries(Object.entries(map).map(([name, value]) => [name, convert(value, name)]));

/**
 * @param {any} value
 * @param {string} [field]
 * @returns {any}
 */
export function fromWire(value, field = "") {
    if (typeof value === "number" || typeof value === "bigint") {
        return ADDRESS_FIELDS.has(field) || value > Number.MAX_SAFE_INTEGER ? BigInt(value) : Number(value);
    }
    if (value instanceof Uint8Array) return Buffer.from(value);
    if (Array.isArray(value)) return value.map((item) => fromWire(item, field));
    if (!value || typeof value !== "object") return value;
    return mapFields(value, field === BIT_FIELDS ? (bits) => BigInt(bits) : fromWire);
}

/**
 * Refuses what the encoder would silently round, wrap or send as a float.
 * @param {any} value
 * @returns {unknown}
 */
export function toWire(value) {
    if (typeof value === "number") {
        if (Number.isSafeInteger(value)) return toWire(BigInt(value));
        throw new ObjcdError(ErrorCode.INVALID, `${value} is not an exact integer; write a large one as a BigInt`);
    }
    if (typeof value === "bigint" && BigInt.asUintN(64, value) !== value) {
        throw new ObjcdError(ErrorCode.INVALID, `${value} is not an unsigned 64-bit integer`);
    }
    if (Array.isArray(value)) return value.map(toWire);
    return value && typeof value === "object" && !(value instanceof Uint8Array) ? mapFields(value, toWire) : value;
}
