/*
 * Builds the page's elements. Every name comes from a binary, so text only ever becomes a text node: nothing in the
 * page parses markup.
 */

/* global document */

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * Control characters would be invisible, or would reorder the text around them.
 * @param {string} text
 */
export function visible(text) {
    return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Attributes} attributes One that is false is left out.
 * @param {(Child | Child[])[]} children
 */
function fill(parent, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (value !== false) parent.setAttribute(name, value === true ? "" : String(value));
    }
    for (const child of children.flat()) {
        if (child) parent.append(typeof child === "string" ? visible(child) : child);
    }
    return parent;
}

/**
 * @param {string} tag With its classes, as in "span.badge.error".
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function element(tag, attributes = {}, ...children) {
    const [name, ...classes] = tag.split(".");
    const made = document.createElement(name);
    if (classes.length) made.classList.add(...classes);
    return fill(made, attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 */
export function shape(tag, attributes) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} number */
export function digits(number) {
    return number.toLocaleString("en-US");
}

/**
 * "1 class", "2 classes".
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function counted(count, one, many = `${one}s`) {
    return `${digits(count)} ${count === 1 ? one : many}`;
}

/** @param {number} size */
export function bytes(size) {
    if (size < 1024) return `${size} B`;
    if (size < 1024 ** 2) return `${(size / 1024).toFixed(1)} KiB`;
    return `${(size / 1024 ** 2).toFixed(1)} MiB`;
}

/**
 * @param {string} text
 * @param {string} tone error, warning, note, good or plain.
 */
export function badge(text, tone = "plain") {
    return element(`span.badge.${tone}`, {}, text);
}

/**
 * Items by a key, both in the order in which they first come.
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
    /** @type {Map<K, T[]>} */
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        const group = groups.get(key);
        if (group) group.push(item);
        else groups.set(key, [item]);
    }
    return groups;
}

/**
 * A list that starts short and grows on request, since laying out thousands of rows at once would stall the page.
 * @template T
 * @param {string} tag Of the list.
 * @param {T[]} items
 * @param {(item: T) => Child | Child[]} render Gives what is in an item's row.
 * @param {number} first How many are shown at first.
 */
export function longList(tag, items, render, first = 25) {
    const STEP = 200;
    const list = element(tag);
    const more = element("button.more", { type: "button" });
    /** @param {number} count */
    const grow = (count) => {
        const shown = list.childElementCount;
        list.append(...items.slice(shown, shown + count).map((item) => element("li", {}, render(item))));
        const left = items.length - list.childElementCount;
        more.textContent = left > STEP ? `Show ${STEP} more of ${digits(left)}` : `Show ${left} more`;
        more.hidden = !left;
    };
    more.addEventListener("click", () => {
        const shown = list.childElementCount;
        grow(STEP);
        // The keyboard goes on from the first new row, and not from the button, which has moved or gone.
        const row = /** @type {HTMLElement} */ (list.children[shown]);
        row.tabIndex = -1;
        row.focus();
    });
    grow(first);
    return element("div", {}, list, more);
}

/**
 * A fold whose content is made only when it is first opened.
 * @param {string} tag
 * @param {Child[]} summary
 * @param {() => Child[]} content
 * @param {boolean} open
 */
export function fold(tag, summary, content, open = false) {
    const details = element(tag, { open }, element("summary", {}, summary));
    const addContent = () => details.append(element("div.fold-content", {}, content()));
    if (open) addContent();
    else details.addEventListener("toggle", addContent, { once: true });
    return details;
}

/**
 * Labels and their values. A pair with no value is left out.
 * @param {[string, Child | Child[]][]} pairs
 */
export function facts(pairs) {
    const present = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value));
    const cells = present.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
    return element("dl.facts", {}, cells);
}

/**
 * @param {string} heading
 * @param {Child} lead A sentence on what follows.
 * @param {(Child | Child[])[]} content
 */
export function section(heading, lead, ...content) {
    return element("section", {}, element("h2", {}, heading), lead && element("p.lead", {}, lead), ...content);
}

/**
 * What stands in place of an empty list.
 * @param {string} text
 */
export function nothing(text) {
    return element("p.card.nothing", {}, text);
}
