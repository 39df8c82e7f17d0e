/* Shows names, as links wherever the page has something to say about them. main.js follows the links. */

import { classesByName, data, imagesByName, selectorsByName } from "./app.js";
import { element } from "./dom.js";
import { parseMethod } from "./search.js";

/**
 * Where a view of the page is.
 * @param {"search" | "class" | "image"} view
 * @param {string} name
 */
export function addressOf(view, name) {
    return `#${view}/${encodeURIComponent(name)}`;
}

/**
 * A name that is longer than a line breaks after a selector's colon, and never leaves a method's sign alone.
 * @param {string} text
 */
export function code(text) {
    const sign = /^[-+]./u.exec(text)?.[0] ?? "";
    const parts = text.slice(sign.length).split(/(?<=:)/);
    const rest = parts.flatMap((part, index) => (index ? [element("wbr"), part] : [part]));
    return element("code", {}, sign && element("span.unbroken", {}, sign), rest);
}

/** @param {number} index */
export function classLink(index) {
    const cls = data.classes[index];
    return element("a", { href: addressOf("class", cls.stored ?? cls.name) }, code(cls.name));
}

/** @param {string} name */
export function imageLink(name) {
    return imagesByName.has(name) ? element("a", { href: addressOf("image", name) }, name) : name;
}

/** @param {{ image: string, member: string | null }} row */
export function placeOf(row) {
    return [imageLink(row.image), row.member && ` · ${row.member}`];
}

/**
 * The view of a name of any kind: a class, a method, a selector or an image. Null if the page has none.
 * @param {string} name
 * @param {string} stored
 */
export function addressOfName(name, stored) {
    if (classesByName.has(stored)) return addressOf("class", stored);
    if (selectorsByName.has(parseMethod(name)?.selector ?? name)) return addressOf("search", name);
    return imagesByName.has(name) ? addressOf("image", name) : null;
}

/**
 * @param {string} name
 * @param {string} stored
 */
export function nameLink(name, stored = name) {
    const href = addressOfName(name, stored);
    return href ? element("a", { href }, code(name)) : code(name);
}

/**
 * A sentence, in which the names of methods stand out.
 * @param {string} text
 * @param {(name: string) => Node | string} render
 */
export function prose(text, render = nameLink) {
    // What the pattern matches is kept by split(), as every second part.
    return text.split(/([-+]\[[^\s\]]+ [^\s\]]+\])/).map((part, index) => (index % 2 ? render(part) : part));
}

/**
 * Each item keeps its separator beside it, so that no line starts with a comma.
 * @param {(Node | string)[]} items
 * @param {string} separator
 */
export function joined(items, separator = ",") {
    return items.flatMap((item, index) =>
        index + 1 < items.length
            ? [element("span.listed", {}, item, separator), " "]
            : [element("span.listed", {}, item)],
    );
}
