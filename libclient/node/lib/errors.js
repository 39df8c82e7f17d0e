// objcd's error codes. The numbers travel on the wire.

/** @type {typeof import("./index.js").ErrorCode} */
export const ErrorCode = Object.freeze({
    INVALID: 1,
    UNKNOWN_METHOD: 2,
    NOT_FOUND: 3,
    INPUT: 4,
    FATAL: 5,
    REFUSED: 6,
    DENIED: 7,
    LIMIT: 8,
    STORE: 9,
    SYSTEM: 10,
    CONNECTION: 11,
    VERSION: 12,
});

export class ObjcdError extends Error {
    /**
     * @param {number} code
     * @param {string} message
     * @param {ErrorOptions} [options]
     */
    constructor(code, message, options) {
        super(message, options);
        this.name = "ObjcdError";
        this.code = code;
    }
}
