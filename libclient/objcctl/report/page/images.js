/*
 * The images, and what runs before main.
 *
 * The picture has a row for each image, in load order, and an arc in the margin for each link. Unlike a drawing of
 * boxes and arrows, that stays readable with a hundred frameworks, and on a narrow screen.
 */

import { data, imagesByName } from "./app.js";
import {
    badge,
    bytes,
    counted,
    digits,
    element,
    facts,
    fold,
    groupBy,
    longList,
    nothing,
    section,
    shape,
} from "./dom.js";
import { causeList } from "./findings.js";
import { addressOf, classLink, code, imageLink, joined, nameLink } from "./names.js";

// The arcs are drawn in these units, and stretched to the rows and the margin that the style sheet gives them.
const ROW_HEIGHT = 10;
const MARGIN_WIDTH = 100;

const loadsByImage = groupBy(data.loads, (load) => load.during);
const initOrder = orderOf((image) => image.init_position ?? 0);
const readOrder = orderOf(() => 0);

/**
 * Each loaded image's place from 1, by a position. Equal positions keep the read order.
 * @param {(image: ImageRow) => number} positionOf
 */
function orderOf(positionOf) {
    const loaded = data.images.filter((image) => image.linked).sort((a, b) => positionOf(a) - positionOf(b));
    return new Map(loaded.map((image, index) => [image, index + 1]));
}

/** @param {ImageRow} image */
function linkedImages(image) {
    return image.libraries.flatMap((library) => imagesByName.get(library.image ?? "") ?? []);
}

/** @param {ImageRow} image */
function missingLibraries(image) {
    return image.libraries.filter((library) => !library.image && !library.system);
}

/**
 * The farther apart two rows are, the wider their arc, so that arcs nest.
 * @param {number} from
 * @param {number} to
 * @param {number} rows
 */
function arcPath(from, to, rows) {
    const reach = MARGIN_WIDTH * 1.25 * Math.sqrt(Math.abs(to - from) / Math.max(rows, 4));
    const start = (from + 0.5) * ROW_HEIGHT;
    const end = (to + 0.5) * ROW_HEIGHT;
    const bend = MARGIN_WIDTH - reach;
    return `M ${MARGIN_WIDTH} ${start} C ${bend} ${start}, ${bend} ${end}, ${MARGIN_WIDTH} ${end}`;
}

/**
 * @param {ImageRow} image
 * @param {number} largest The size of the largest image.
 */
function imageRow(image, largest) {
    const bar = element("span.size-bar");
    bar.style.width = `${(100 * image.size) / largest}%`;
    const missing = image.linked ? missingLibraries(image).filter((library) => !library.weak).length : 0;
    const calls = loadsByImage.get(image.image)?.length;
    return element(
        image.linked ? "a.image-row" : "a.image-row.unlinked",
        { href: addressOf("image", image.image) },
        element(
            "span.image-name",
            {},
            element("span.clipped", { title: image.image }, image.image),
            !image.linked && badge("not loaded"),
            missing > 0 && badge(`${missing} missing`, "warning"),
        ),
        element("span.size", {}, element("span.size-track", {}, bar), element("span.number", {}, bytes(image.size))),
        element("span.number.optional", {}, digits(image.classes)),
        element("span.number.optional", {}, String(readOrder.get(image) ?? "–")),
        element("span.number.optional", {}, String(initOrder.get(image) ?? "–")),
        element("span.number", {}, calls ? badge(digits(calls), "note") : "–"),
    );
}

function imagePicture() {
    const images = [...data.images].sort(
        (a, b) => Number(b.linked) - Number(a.linked) || (a.load_position ?? 0) - (b.load_position ?? 0),
    );
    const largest = Math.max(1, ...images.map((image) => image.size));
    const rows = images.map((image) => imageRow(image, largest));
    const arcs = images.flatMap((image, from) =>
        linkedImages(image).map((library) => {
            const to = images.indexOf(library);
            return { from, to, path: shape("path", { d: arcPath(from, to, images.length) }) };
        }),
    );
    const box = `0 0 ${MARGIN_WIDTH} ${images.length * ROW_HEIGHT}`;
    const margin = shape("svg", { viewBox: box, preserveAspectRatio: "none", "aria-hidden": "true" });
    margin.append(...arcs.map((arc) => arc.path));

    /** @param {number} chosen A row, or -1 for none. */
    const highlight = (chosen) => {
        for (const row of rows) row.classList.remove("linked-to", "linked-from");
        for (const { from, to, path } of arcs) {
            path.classList.toggle("linked-to", from === chosen);
            path.classList.toggle("linked-from", to === chosen);
            if (from === chosen) rows[to].classList.add("linked-to");
            if (to === chosen) rows[from].classList.add("linked-from");
        }
    };
    rows.forEach((row, index) => {
        for (const event of ["mouseenter", "focus"]) row.addEventListener(event, () => highlight(index));
        for (const event of ["mouseleave", "blur"]) row.addEventListener(event, () => highlight(-1));
    });

    const headings = element(
        "div.image-row.image-headings",
        {},
        element("span", {}, "Image"),
        element("span.number", {}, "Size"),
        ["Classes", "Read order", "Init order"].map((heading) => element("span.number.optional", {}, heading)),
        element("span.number", {}, "Before main"),
    );
    return element(
        "div.card.picture",
        {},
        headings,
        element("div.arcs", {}, margin),
        element("div.image-rows", {}, rows),
    );
}

export function imagesSection() {
    const lead = "In the order that dyld loads them, with their sizes in memory.";
    const legend = element(
        "p.legend",
        {},
        "Each arc is a link. Point at an image to see ",
        element("span.key.linked-to", {}, "what it links"),
        " and ",
        element("span.key.linked-from", {}, "what links it"),
        element("span.optional", {}, ". The first image read keeps a class's name, and the last one's category wins"),
        ".",
    );
    return section("Images", lead, imagePicture(), data.images.length > 1 && legend);
}

/** @param {LoadRow} load */
function loadRow(load) {
    const reason = load.pulled_forward_by && `early, for its subclass ${load.pulled_forward_by}`;
    const asides = [load.kind === "initializer" && "initializer", load.member, reason].filter(Boolean);
    return [
        load.name ? nameLink(load.name) : code(load.address),
        asides.length > 0 && element("span.faint.small", {}, ` ${asides.join(" · ")}`),
    ];
}

/** @param {LoadRow[]} loads */
function loadCounts(loads) {
    const initializers = loads.filter((load) => load.kind === "initializer").length;
    const methods = loads.length - initializers;
    const counts = [methods && counted(methods, "+load"), initializers && counted(initializers, "initializer")];
    return counts.filter(Boolean).join(" and ");
}

export function loadsSection() {
    if (!data.loads.length)
        return section("Before main", null, nothing("These images have no +load and no static initializer."));
    const isShort = data.loads.length <= 12;
    const steps = [...loadsByImage].map(([image, loads]) => {
        const summary = [element("span.fold-title", {}, image), element("span.fold-aside", {}, loadCounts(loads))];
        return element(
            "li",
            {},
            fold("details", summary, () => [longList("ol.calls", loads, loadRow)], isShort),
        );
    });
    const lead = `${loadCounts(data.loads)}, in the order that they run.`;
    return section("Before main", lead, element("ol.card.timeline", {}, steps, element("li.end", {}, code("main()"))));
}

/** @param {ImageRow} image */
export function imageView(image) {
    const linkers = data.images.filter((other) => linkedImages(other).includes(image));
    const system = image.libraries.filter((library) => library.system && !library.image);
    const contents = [
        counted(image.classes, "class", "classes"),
        counted(image.categories, "category", "categories"),
        counted(image.methods, "method"),
    ];
    /** @param {{ name: string, weak: boolean }} library */
    const libraryName = (library) => (library.weak ? `${library.name} (weak)` : library.name);
    /** @param {{ name: string, weak: boolean }} library */
    const libraryLeaf = (library) => libraryName({ ...library, name: library.name.replace(/.*\//, "") });
    const about = facts([
        ["Kind", [image.kind, image.arch, image.platform].filter(Boolean).join(" · ")],
        ["Holds", `${contents.join(", ")}; ${bytes(image.size)} in memory`],
        ["Read order", image.linked ? `${readOrder.get(image)} of ${readOrder.size}` : "Not loaded"],
        ["Init order", image.linked && `${initOrder.get(image)} of ${initOrder.size}`],
        ["Install name", image.install_name && code(image.install_name)],
        ["UUID", image.uuid && code(image.uuid)],
        ["Links", joined(linkedImages(image).map((library) => imageLink(library.image)))],
        ["Linked by", joined(linkers.map((linker) => imageLink(linker.image)))],
        ["Not found", joined(missingLibraries(image).map(libraryName).map(code))],
        ["System", joined(system.map(libraryLeaf))],
    ]);

    const causes = data.causes.filter((cause) =>
        cause.findings.some((finding) => finding.images.includes(image.image)),
    );
    const loads = loadsByImage.get(image.image);
    const classes = [...data.classes.keys()].filter((cls) => data.classes[cls].image === image.image);
    classes.sort((a, b) => data.classes[a].name.localeCompare(data.classes[b].name));
    return [
        element("h1", {}, image.image),
        element("div.card.padded", {}, about),
        causes.length > 0 && section("Findings", null, causeList(causes)),
        loads && section("Before main", null, element("div.card.padded", {}, longList("ol.calls", loads, loadRow))),
        classes.length > 0 &&
            section("Classes", null, element("div.card.padded", {}, longList("ul.chips", classes, classLink, 100))),
    ];
}
