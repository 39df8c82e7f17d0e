/* What the code appears to do: swizzles, and what nothing uses. Both are evidence, and neither is proof. */

import { data } from "./app.js";
import { bytes, counted, element, fold, groupBy, longList, nothing, section } from "./dom.js";
import { code, joined, nameLink, placeOf } from "./names.js";

/**
 * The function that swizzles, and where it is.
 * @param {Swizzle} swizzle
 */
export function swizzler(swizzle) {
    const name = swizzle.function ? nameLink(swizzle.function) : code(swizzle.address ?? "?");
    return [name, " in ", ...placeOf(swizzle)];
}

/** @param {Swizzle} swizzle */
function swizzleRow(swizzle) {
    const selectors = swizzle.selectors.map((selector) => nameLink(selector));
    const classes = swizzle.classes.map((cls) => nameLink(cls));
    return element(
        "div.swizzle",
        {},
        element("div", {}, selectors.length ? joined(selectors) : "Selectors that are only known at run time"),
        element("div.faint.small", {}, "By ", swizzler(swizzle), ", through ", code(swizzle.helper ?? swizzle.call)),
        classes.length > 0 && element("div.faint.small", {}, "That function refers to ", joined(classes)),
    );
}

export function swizzlesSection() {
    const swizzles = data.swizzles;
    if (typeof swizzles === "string") return section("Swizzles", null, nothing(`Not known: ${swizzles}.`));
    if (!swizzles.length) return section("Swizzles", null, nothing("No function appears to swizzle a method."));
    const count = counted(swizzles.length, "function appears", "functions appear");
    const lead = `${count} to change methods at run time. That is evidence, not proof: the code may never run.`;
    return section("Swizzles", lead, element("div.card", {}, longList("ul.rows", swizzles, swizzleRow, 8)));
}

/** @param {Unused} row */
function unusedRow(row) {
    return [
        nameLink(row.name),
        row.member && element("span.faint.small", {}, row.member),
        element("span.faint.number.last", {}, bytes(row.bytes ?? 0)),
    ];
}

/** @param {Unused[]} rows */
function totalSize(rows) {
    return rows.reduce((sum, row) => sum + (row.bytes ?? 0), 0);
}

/** @param {Unused[]} rows */
function unusedTotals(rows) {
    const classes = rows.filter((row) => row.kind === "class").length;
    const methods = rows.length - classes;
    const counts = [classes && counted(classes, "class", "classes"), methods && counted(methods, "method")];
    return `${counts.filter(Boolean).join(" and ")}, ${bytes(totalSize(rows))}`;
}

function whatIsNotJudged() {
    const hasApp = data.images.some((image) => image.kind === "executable");
    return `Swift's classes are not judged${hasApp ? "" : ", and without an app, what a library exports counts as used"}.`;
}

export function unusedSection() {
    const unused = data.unused;
    if (typeof unused === "string") return section("Unused", null, nothing(`Not known: ${unused}.`));
    if (!unused.length) return section("Unused", null, nothing(`Nothing appears to be unused. ${whatIsNotJudged()}`));
    const images = [...groupBy(unused, (row) => row.library)].sort(([, a], [, b]) => totalSize(b) - totalSize(a));
    /** @param {[string, Unused[]]} entry */
    const imageCard = ([image, rows]) => {
        const summary = [element("span.fold-title", {}, image), element("span.fold-aside", {}, unusedTotals(rows))];
        return fold("details.card.flush", summary, () => [longList("ul.rows", rows, unusedRow)], unused.length <= 12);
    };
    const lead =
        `Nothing appears to use ${unusedTotals(unused)} in all. ` +
        `Check before you delete, since names that are made at run time cannot be seen. ${whatIsNotJudged()}`;
    return section("Unused", lead, longList("ul.cards", images, imageCard, 10));
}
