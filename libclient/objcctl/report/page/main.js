/*
 * Puts the page together, and shows the view that the address asks for.
 *
 * The overview is built once, and is only hidden while a search, a class or an image is shown. Each of those has an
 * address, such as #class/Cart, so the browser's Back button works and a link to one can be passed on.
 */

/* global document, history, location, window */

import { classesByName, data, imagesByName, isOutside } from "./app.js";
import { swizzlesSection, unusedSection } from "./code.js";
import { byId, bytes, counted, digits, element, nothing } from "./dom.js";
import { changesSection, findingCount, findingsSection } from "./findings.js";
import { imagesSection, imageView, loadsSection } from "./images.js";
import { classView, searchView } from "./methods.js";
import { addressOf, joined } from "./names.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const overview = byId("overview");
const detail = byId("detail");
/** How far the overview was scrolled when another view took its place. */
let overviewScroll = 0;

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 * @param {string} href
 * @param {string} tone
 */
function tile(count, one, many, href, tone = "plain") {
    const label = count === 1 ? one : many;
    return element(
        `a.card.tile.${count ? tone : "plain"}`,
        { href },
        element("strong", {}, digits(count)),
        ` ${label}`,
    );
}

function masthead() {
    const loaded = data.images.filter((image) => image.linked);
    const own = data.classes.filter((cls) => !isOutside(cls));
    const about = [
        [loaded[0]?.arch, loaded[0]?.platform].filter(Boolean).join(" "),
        counted(own.length, "class", "classes"),
        counted(data.methods.list.length, "method"),
        bytes(loaded.reduce((sum, image) => sum + image.size, 0)),
    ];
    const tiles = [
        tile(findingCount("error"), "error", "errors", "#findings", "error"),
        tile(findingCount("warning"), "warning", "warnings", "#findings", "warning"),
        tile(findingCount("note"), "note", "notes", "#findings", "note"),
        data.changes && tile(data.changes.count, "change", "changes", "#changes"),
        tile(loaded.length, "image", "images", "#images"),
        tile(data.loads.length, "call before main", "calls before main", "#before-main"),
    ];
    const scope =
        `The findings cover ${data.processes} processes. ` +
        "The rest of this page leaves out extensions and plug-ins; objcctl report makes a page for each from its bundle.";
    return element(
        "div.masthead",
        { id: "top" },
        element("h1", {}, data.title),
        element(
            "p.lead",
            {},
            joined(
                about.filter(Boolean).map((part) => element("span.number", {}, part)),
                " ·",
            ),
        ),
        element("div.tiles", {}, tiles),
        data.processes > 1 && element("p.legend", {}, scope),
    );
}

function buildOverview() {
    const sections = [
        findingsSection(),
        ...(data.changes ? [changesSection(data.changes)] : []),
        imagesSection(),
        loadsSection(),
        swizzlesSection(),
        unusedSection(),
    ];
    for (const part of sections) {
        const heading = part.firstChild?.textContent ?? "";
        part.id = heading.toLowerCase().replace(" ", "-");
        byId("sections").append(element("a", { href: `#${part.id}` }, heading));
    }
    overview.append(masthead(), ...sections);
    document.title = `${data.title} · objcd report`;
    byId("footer").append(`Made by objcctl ${data.version} from the files alone. None of their code was run.`);
}

/** The view that the address asks for, and what it is to show. */
function readAddress() {
    const [, view = "", encoded = ""] = /^#(search|class|image)\/(.*)$/s.exec(location.hash) ?? [];
    try {
        return { view, name: decodeURIComponent(encoded) };
    } catch {
        return { view, name: encoded }; // it was cut short, or typed by hand
    }
}

/**
 * @param {string} view
 * @param {string} name
 */
function contentOf(view, name) {
    if (view === "search") {
        const { content, totals } = searchView(name);
        byId("announcement").textContent = totals;
        return content;
    }
    const cls = classesByName.get(name);
    const image = imagesByName.get(name);
    if (view === "class" && cls !== undefined) return classView(cls);
    if (view === "image" && image) return imageView(image);
    return [nothing(`This report has no ${view} ${name}.`)];
}

function showOverview() {
    if (!overview.hidden) return;
    detail.hidden = true;
    detail.replaceChildren();
    overview.hidden = false;
    window.scrollTo(0, overviewScroll);
}

function showAddress() {
    const { view, name } = readAddress();
    const query = view === "search" ? name : "";
    if (searchBox.value !== query) searchBox.value = query;
    if (!view) {
        showOverview();
        return;
    }
    if (!overview.hidden) overviewScroll = window.scrollY;
    overview.hidden = true;
    detail.hidden = false;
    const back = element("a.back", { href: "#overview" }, "← Overview");
    detail.replaceChildren(element("div", { tabindex: -1 }, back, contentOf(view, name)));
    window.scrollTo(0, 0);
    // The link that led here is gone, so the keyboard needs a new place to go on from.
    if (document.activeElement !== searchBox)
        /** @type {HTMLElement} */ (detail.firstChild).focus({ preventScroll: true });
}

/** A search is one step in the history, however many keys it took. */
function followTyping() {
    const address = searchBox.value.trim() ? addressOf("search", searchBox.value) : "#overview";
    if (readAddress().view === "search") history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    showAddress();
}

/**
 * The browser cannot scroll to a section that is hidden, and would scroll to the top of the overview. So the overview
 * comes back before it follows such a link, and the link to the overview itself keeps the reader's place.
 * @param {MouseEvent} event
 */
function followOverviewLink(event) {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || link.hash.includes("/")) return;
    if (link.hash === "#overview") {
        event.preventDefault();
        history.pushState(null, "", link.hash);
    }
    searchBox.value = "";
    showOverview();
}

/** @param {KeyboardEvent} event */
function followKey(event) {
    if (event.key === "/" && event.target !== searchBox && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        searchBox.focus();
        searchBox.select();
    }
}

/** @param {SubmitEvent} event */
function goToFirstResult(event) {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (detail.querySelector("section a"))?.focus();
}

buildOverview();
showAddress();
searchBox.addEventListener("input", followTyping);
searchBox.form?.addEventListener("submit", goToFirstResult);
document.addEventListener("click", followOverviewLink);
document.addEventListener("keydown", followKey);
window.addEventListener("hashchange", showAddress);
