/* The views of classes and methods: the results of a search, and one class. */

import { ancestorsOf, data, definitionsOn, isOutside, listOf, selectorOf, shadowedMethods } from "./app.js";
import { swizzler } from "./code.js";
import { badge, counted, element, facts, groupBy, longList, nothing, section } from "./dom.js";
import { causeList } from "./findings.js";
import { addressOf, classLink, code, imageLink, joined, placeOf, prose } from "./names.js";
import { messageOf, parseMethod, search } from "./search.js";

/** @typedef {import("./search.js").Message} Message */

/**
 * The runtime calls every +load by its address, so none of them wins, and none is inherited.
 * @param {string} side
 * @param {string} selector
 */
function isLoad(side, selector) {
    return side === "+" && selector === "load";
}

/** @param {number} method */
function addressText(method) {
    const address = data.methods.address[method];
    return typeof address === "number" ? `0x${address.toString(16)}` : address;
}

/**
 * @param {number} method
 * @param {boolean} isOverridden Whether a class further down has the selector too.
 */
function fate(method, isOverridden) {
    if (!listOf(method).loaded) return badge("not loaded");
    if (isLoad(listOf(method).side, selectorOf(method))) return badge("called", "note");
    if (shadowedMethods.has(method)) return badge("shadowed", "warning");
    return isOverridden ? badge("overridden") : badge("wins", "good");
}

/**
 * @param {number} method
 * @param {boolean} isOverridden
 */
function definitionRow(method, isOverridden) {
    const list = listOf(method);
    return element(
        "li",
        {},
        fate(method, isOverridden),
        element("span", {}, classLink(list.class), list.category && code(`(${list.category})`), " in ", placeOf(list)),
        element("code.faint.optional", {}, addressText(method)),
    );
}

/**
 * Every definition that the message could reach, from its class up, and why the first of them wins.
 * @param {Message} message
 */
function messageCard({ cls, side, selector }) {
    const name = data.selectors[selector];
    const rows = [];
    let winner;
    let why;
    /** @type {string | undefined} */
    let passedOutside;
    for (const searched of isLoad(side, name) ? [cls] : [cls, ...ancestorsOf(cls)]) {
        const methods = definitionsOn(searched, side, selector);
        const isOverridden = winner !== undefined;
        rows.push(...methods.map((method) => definitionRow(method, isOverridden)));
        if (isOverridden) continue;
        winner = methods.find((method) => listOf(method).loaded);
        why = methods.map((method) => shadowedMethods.get(method)?.why).find(Boolean);
        if (winner === undefined && isOutside(data.classes[searched])) passedOutside ??= data.classes[searched].name;
    }
    const winnerElsewhere = winner !== undefined && shadowedMethods.get(winner)?.by;
    const swizzles = typeof data.swizzles === "string" ? [] : data.swizzles;
    const swizzlers = swizzles.filter((swizzle) => swizzle.selectors.includes(name));
    return element(
        "div.card.message",
        {},
        element("h3", {}, code(`${side}[${data.classes[cls].name} ${name}]`)),
        element("ul.definitions", {}, rows),
        winnerElsewhere && element("p.faint", {}, prose(`${winnerElsewhere} wins.`, code)),
        why && element("p.faint", {}, prose(`Because ${why}.`, code)),
        winner !== undefined &&
            passedOutside &&
            element("p.faint", {}, `${passedOutside} is not in the files, and a method of its own would come first.`),
        swizzlers.map((swizzle) => element("p.faint", {}, "This selector may be swizzled by ", swizzler(swizzle), ".")),
    );
}

/** @param {ClassRow} cls */
function classHome(cls) {
    if (isOutside(cls)) return [cls.library ? `${cls.library}, which is not in the files` : "not in the files"];
    return [imageLink(cls.image ?? "")];
}

/** @param {number} index */
function classRow(index) {
    const cls = data.classes[index];
    const superclass = cls.superclass !== undefined && code(`: ${data.classes[cls.superclass].name}`);
    return [
        element("span", {}, classLink(index), " ", element("span.faint", {}, superclass), " "),
        cls.duplicate && badge("lost its name", "error"),
        element("span.faint.last", {}, classHome(cls)),
    ];
}

/** @param {string} query */
export function searchView(query) {
    const { classes, methods, exact } = search(query);
    const methodCount = methods.length + (exact ? 1 : 0);
    const totals = `${counted(classes.length, "class", "classes")} and ${counted(methodCount, "method")}`;
    const content = [
        element("h1", {}, "Search"),
        element("p.lead", {}, `${totals} for `, code(query)),
        classes.length > 0 &&
            section(
                "Classes",
                null,
                element("div.card", {}, longList("ul.rows", classes, classRow, methodCount ? 6 : 50)),
            ),
        methodCount > 0 &&
            section(
                "Methods",
                null,
                exact && messageCard(exact),
                longList("ul.cards", methods, (method) => messageCard(messageOf(method)), 20),
            ),
        classes.length + methodCount === 0 &&
            nothing(
                "Nothing in these files matches. Try parts of names, as in “cart tot”, or a method: -[Cart total].",
            ),
    ];
    return { content, totals };
}

/** @param {number} method */
function methodRow(method) {
    const list = listOf(method);
    const selector = selectorOf(method);
    const href = addressOf("search", `${list.side}[${data.classes[list.class].name} ${selector}]`);
    const isContested = definitionsOn(list.class, list.side, data.methods.selector[method]).length > 1;
    return [
        element("a", { href }, code(list.side + selector)),
        (isContested || !list.loaded) && fate(method, false),
        element("code.faint.last.optional", {}, addressText(method)),
    ];
}

/**
 * A card for the class's own methods, then one for each category.
 * @param {number} cls
 */
function methodCards(cls) {
    const methods = [...data.methods.list.keys()].filter((method) => listOf(method).class === cls);
    /** @param {number} method */
    const rank = (method) => 2 * Number(listOf(method).category !== null) + Number(listOf(method).side === "-");
    methods.sort((a, b) => rank(a) - rank(b));
    const bodies = groupBy(methods, (method) => {
        const { category, image, member } = listOf(method);
        return JSON.stringify([category, image, member]);
    });
    return [...bodies.values()].map((body) => {
        const list = listOf(body[0]);
        const name = data.classes[cls].name + (list.category === null ? "" : `(${list.category})`);
        const heading = element("h3.card-heading", {}, code(name), element("span.faint", {}, " in ", placeOf(list)));
        return element("li.card", {}, heading, longList("ul.rows", body, methodRow, 50));
    });
}

/** @param {number} index */
export function classView(index) {
    const cls = data.classes[index];
    const everyClass = [...data.classes.keys()];
    // A copy that lost the name is called Name@image.
    /** @param {ClassRow} other */
    const plainName = (other) => (other.stored ?? other.name).split("@")[0];
    const copies = everyClass.filter((other) => other !== index && plainName(data.classes[other]) === plainName(cls));
    const subclasses = everyClass.filter((other) => data.classes[other].superclass === index);
    const about = facts([
        ["Defined in", [...classHome(cls), cls.duplicate && " ", cls.duplicate && badge("lost its name", "error")]],
        ["Stored as", cls.stored && code(cls.stored)],
        ["Inherits", joined(ancestorsOf(index).map(classLink), " ›")],
        ["Other copies", joined(copies.map(classLink))],
        ["Subclasses", subclasses.length > 0 && longList("ul.chips", subclasses, classLink, 24)],
    ]);
    /** @param {Finding} finding */
    const isAboutClass = ({ subject }) => (parseMethod(subject)?.cls ?? subject) === plainName(cls);
    const causes = data.causes.filter((cause) => cause.findings.some(isAboutClass));
    const cards = methodCards(index);
    return [
        element("h1", {}, code(cls.name)),
        element("div.card.padded", {}, about),
        section(
            "Methods",
            null,
            cards.length ? element("ul.cards", {}, cards) : nothing("It has none in these files."),
        ),
        causes.length > 0 && section("Findings", null, causeList(causes)),
    ];
}
