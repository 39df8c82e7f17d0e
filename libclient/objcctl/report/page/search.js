/*
 * Finds classes and methods by the words in their names. It runs on every key, and reads each name once: even a large
 * app has only a few megabytes of them, so it needs no index.
 */

import { ancestorsOf, classesByName, data, definitionsOn, listOf, selectorsByName } from "./app.js";

/** @typedef {{ cls: number, side: string, selector: number }} Message */

const MOST_WORDS = 30; // a bit for each
const lowerClasses = data.classes.map((cls) => cls.name.toLowerCase());
const lowerSelectors = data.selectors.map((selector) => selector.toLowerCase());

/**
 * The parts of a method's name, as far as it has been typed: -[Cart(Debug) total], or only -[Car.
 * @param {string} query
 */
export function parseMethod(query) {
    const match = /^\s*([-+])\[\s*([^\s(\]]*)(?:\([^)]*\)?)?\s*([^\s\]]*)\s*\]?\s*$/.exec(query);
    return match && { side: match[1], cls: match[2], selector: match[3] };
}

/**
 * For each name, a bit for each of the words that it holds.
 * @param {string[]} names
 * @param {string[]} words
 */
function matchWords(names, words) {
    const bits = new Int32Array(names.length);
    words.forEach((word, bit) => {
        for (let i = 0; i < names.length; i++) {
            if (names[i].includes(word)) bits[i] |= 1 << bit;
        }
    });
    return bits;
}

/**
 * Orders matches by their rank, from 0 to 3, and keeps the order within a rank.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} rankOf
 */
function bestFirst(items, rankOf) {
    /** @type {T[][]} */
    const ranks = [[], [], [], []];
    for (const item of items) ranks[rankOf(item)].push(item);
    return ranks[0].concat(...ranks.slice(1));
}

/**
 * 0 if a word is the whole name, 1 if one starts it, and otherwise 2.
 * @param {string} name
 * @param {string[]} words
 */
function closeness(name, words) {
    if (words.includes(name)) return 0;
    return words.some((word) => name.startsWith(word)) ? 1 : 2;
}

/**
 * One method for each message, where `matches` holds for its list and selector.
 * @param {(list: MethodList, selector: number) => boolean} matches
 */
function findMessages(matches) {
    const found = [];
    const selectors = data.methods.selector;
    let previous = -1;
    for (let method = 0; method < selectors.length; method++) {
        const list = listOf(method);
        if (!matches(list, selectors[method])) continue;
        const isSameMessage =
            selectors[previous] === selectors[method] &&
            listOf(previous).class === list.class &&
            listOf(previous).side === list.side;
        if (!isSameMessage) found.push(method);
        previous = method;
    }
    return found;
}

/**
 * @param {number} method
 * @returns {Message}
 */
export function messageOf(method) {
    return { cls: listOf(method).class, side: listOf(method).side, selector: data.methods.selector[method] };
}

/**
 * The message that a whole name means, if its class defines or inherits a method for it.
 * @param {{ side: string, cls: string, selector: string }} parts
 * @returns {Message | null}
 */
function exactMessage({ side, cls: className, selector: selectorName }) {
    const cls = classesByName.get(className);
    const selector = selectorsByName.get(selectorName);
    if (cls === undefined || selector === undefined) return null;
    const isDefined = [cls, ...ancestorsOf(cls)].some((each) => definitionsOn(each, side, selector).length);
    return isDefined ? { cls, side, selector } : null;
}

/** @param {{ side: string, cls: string, selector: string }} parts */
function searchMethod(parts) {
    const className = (data.classes[classesByName.get(parts.cls) ?? -1]?.name ?? parts.cls).toLowerCase();
    const selectorName = parts.selector.toLowerCase();
    const classBits = matchWords(lowerClasses, [className]);
    const selectorBits = matchWords(lowerSelectors, [selectorName]);
    const found = findMessages(
        (list, selector) => list.side === parts.side && classBits[list.class] !== 0 && selectorBits[selector] !== 0,
    );
    const methods = bestFirst(found, (method) => {
        const isOtherClass = lowerClasses[listOf(method).class] !== className;
        const isOtherSelector = lowerSelectors[data.methods.selector[method]] !== selectorName;
        return 2 * Number(isOtherSelector) + Number(isOtherClass);
    });
    return { classes: [], methods, exact: null };
}

/**
 * A class matches if it has every word. A method matches if its selector has one, and its class any that are left.
 * The whole name of a method gives just that message.
 * @param {string} query
 * @returns {{ classes: number[], methods: number[], exact: Message | null }}
 */
export function search(query) {
    const parts = parseMethod(query);
    const exact = parts && query.includes("]") ? exactMessage(parts) : null;
    if (exact) return { classes: [], methods: [], exact };
    if (parts) return searchMethod(parts);

    const typed = query.trim().split(/\s+/).slice(0, MOST_WORDS);
    const words = typed.map((word) => (data.classes[classesByName.get(word) ?? -1]?.name ?? word).toLowerCase());
    const everyWord = (1 << words.length) - 1;
    const classBits = matchWords(lowerClasses, words);
    const selectorBits = matchWords(lowerSelectors, words);
    const classes = [...classBits.keys()].filter((cls) => classBits[cls] === everyWord);
    const methods = findMessages(
        (list, selector) =>
            selectorBits[selector] !== 0 && (selectorBits[selector] | classBits[list.class]) === everyWord,
    );
    return {
        classes: bestFirst(classes, (cls) => closeness(lowerClasses[cls], words)),
        methods: bestFirst(methods, (method) => closeness(lowerSelectors[data.methods.selector[method]], words)),
        exact: null,
    };
}
