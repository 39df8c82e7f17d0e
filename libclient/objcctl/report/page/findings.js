/* The findings by cause, and the changes from an older build. */

import { data } from "./app.js";
import { badge, counted, element, facts, fold, longList, nothing, section } from "./dom.js";
import { addressOfName, code, imageLink, joined, nameLink, prose } from "./names.js";

/** @param {string} phrase */
function sentence(phrase) {
    // Only a plain word takes a capital: a phrase may start with a name, as in "libFire.a wins".
    const capitalized = phrase.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
    return capitalized.endsWith(".") ? capitalized : `${capitalized}.`;
}

/** @param {Finding} finding */
function subjectLink(finding) {
    return nameLink(finding.name, finding.subject);
}

/**
 * Many messages start with their subject, which then is not said twice.
 * @param {Finding} finding
 */
function messageRow(finding) {
    const { name, message } = finding;
    const rest = message.startsWith(`${name} `) ? message.slice(name.length) : message;
    return [subjectLink(finding), element("div.faint.small", {}, prose(rest))];
}

/**
 * Names are enough where each leads to a view that tells the rest. Otherwise each needs its message, which links to
 * the methods that it names.
 * @param {Cause} cause
 */
function subjects(cause) {
    const hasViews = cause.findings.every(({ name, subject }) => addressOfName(name, subject));
    if (hasViews && (cause.lists_subjects || cause.findings.length === 1)) {
        return longList("ul.chips", cause.findings, subjectLink, 24);
    }
    return longList("ul.stack", cause.findings, messageRow, 8);
}

/** @param {Cause} cause */
function causeContent(cause) {
    const images = new Set(cause.findings.flatMap((finding) => finding.images));
    return [
        facts([
            ["About", subjects(cause)],
            ["In", joined([...images].map(imageLink))],
            ["Process", cause.processes],
            ["Effect", cause.explanation],
            ["Why", cause.why && prose(sentence(cause.why))],
            ["Fix", element("strong", {}, sentence(cause.fix))],
        ]),
    ];
}

/**
 * @param {Cause} cause
 * @param {boolean} open
 */
function causeCard(cause, open) {
    const summary = [
        badge(cause.level, cause.level),
        element("span.fold-title", {}, prose(cause.heading, code)),
        element("span.fold-aside", {}, cause.rule),
    ];
    return fold("details.card.cause", summary, () => causeContent(cause), open);
}

/**
 * The first is open, unless it is only a note.
 * @param {Cause[]} causes
 */
export function causeList(causes) {
    return longList("ul.cards", causes, (cause) => causeCard(cause, cause === causes[0] && cause.level !== "note"));
}

/** @param {Level} level */
export function findingCount(level) {
    const causes = data.causes.filter((cause) => cause.level === level);
    return causes.reduce((sum, cause) => sum + cause.findings.length, 0);
}

export function findingsSection() {
    const accepted = data.accepted ? ` The baseline accepts ${counted(data.accepted, "more finding")}.` : "";
    const warnings = data.warnings.length > 0 && longList("ul.legend", data.warnings, sentence, 3);
    if (!data.causes.length) return section("Findings", null, nothing(`No rule found anything.${accepted}`), warnings);
    const total = findingCount("error") + findingCount("warning") + findingCount("note");
    const lead = `${counted(total, "finding")} from ${counted(data.causes.length, "cause")}.`;
    return section("Findings", lead + accepted, causeList(data.causes), warnings);
}

/** @param {string} text A change, which starts with a name or a label, and then a colon. */
function changeRow(text) {
    const [, start, rest] = /^([^\s[]+)(: .*)$/s.exec(text) ?? [];
    return start ? [nameLink(start), ...prose(rest)] : prose(text);
}

/** @param {Changes} changes */
export function changesSection(changes) {
    const older = `the older build, ${changes.against}`;
    const caveats = changes.caveats.length > 0 && longList("ul.legend", changes.caveats, sentence);
    if (!changes.count) return section("Changes", null, nothing(`No differences from ${older}.`), caveats);
    const cards = changes.sections.map(({ heading, important, items }) => {
        const summary = [important && badge("review", "warning"), element("span.fold-title", {}, heading)];
        const content = () => [longList("ul.stack", items, changeRow, important ? 10 : 25)];
        return element("li", {}, fold("details.card", summary, content, important));
    });
    const lead = `${counted(changes.count, "difference")} from ${older}.`;
    return section("Changes", lead, element("ul.cards", {}, cards), caveats);
}
