/* The app that the page describes: its data, and the ways to look things up in it. */

import { byId } from "./dom.js";

/** @type {Data} */
export const data = JSON.parse(byId("data").textContent ?? "");

export const imagesByName = new Map(data.images.map((image) => [image.image, image]));
export const shadowedMethods = new Map(data.shadowed.map((entry) => [entry.method, entry]));

/**
 * From either of a class's names to its index. Two Swift classes can read alike, so the stored name is the sure one.
 * @type {Map<string, number>}
 */
export const classesByName = new Map();
data.classes.forEach((cls, index) => {
    if (!classesByName.has(cls.name)) classesByName.set(cls.name, index);
    if (cls.stored) classesByName.set(cls.stored, index);
});

export const selectorsByName = new Map(data.selectors.map((selector, index) => [selector, index]));

/** The methods of selector `s` are those from firstMethods[s] up to firstMethods[s + 1]. */
const firstMethods = new Int32Array(data.selectors.length + 1);
data.methods.selector.forEach((selector, method) => {
    firstMethods[selector + 1] = method + 1;
});

/** @param {number} method */
export function listOf(method) {
    return data.lists[data.methods.list[method]];
}

/** @param {number} method */
export function selectorOf(method) {
    return data.selectors[data.methods.selector[method]];
}

/**
 * What one class has for a message, in search order. The methods of libraries that are not loaded come last.
 * @param {number} cls
 * @param {string} side
 * @param {number} selector
 */
export function definitionsOn(cls, side, selector) {
    const found = [];
    for (let method = firstMethods[selector]; method < firstMethods[selector + 1]; method++) {
        if (listOf(method).class === cls && listOf(method).side === side) found.push(method);
    }
    return found;
}

/**
 * Nearest first.
 * @param {number} cls
 */
export function ancestorsOf(cls) {
    const ancestors = [];
    for (let above = data.classes[cls].superclass; above !== undefined; above = data.classes[above].superclass) {
        ancestors.push(above);
    }
    return ancestors;
}

/** @param {ClassRow} cls */
export function isOutside(cls) {
    return cls.library !== undefined;
}
