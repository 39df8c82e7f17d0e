// Checks each process of some inputs, and makes one report of them by the rules of `objcctl check`.

import { Buffer } from "node:buffer";

/** @import * as api from "./index.js" */

const LEVELS = ["error", "warning", "note"];
// With no_deps nobody looked for the libraries, so nothing is known of them.
const LIBRARY_RULES = ["missing-library", "never-loaded"];

/** @param {api.Finding} finding */
const gravity = (finding) => LEVELS.indexOf(finding.level);

/** @type {(a: api.Name, b: api.Name) => number} */
const compareNames = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

/**
 * @param {api.Client} client
 * @param {api.Source} source
 * @param {api.InputOptions} options
 */
async function checkProcess(client, source, options, process = 0, host = 0) {
    const world = await client.openTemporary();
    const given = { ...options, every_process: true, keep_going: true };
    try {
        // A plug-in is opened after its host's launch.
        if (host !== process) await world.register(source, { ...given, process: host });
        const registration = await world.register(source, { ...given, process });
        return { ...registration, rows: await world.check() };
    } finally {
        await world.drop();
    }
}

/**
 * A finding that several processes share is reported once, at its gravest.
 * @param {api.Client} client
 * @param {api.Source} source
 * @param {api.InputOptions} options
 * @returns {Promise<api.Report>}
 */
export async function checkEveryProcess(client, source, options) {
    const checked = [await checkProcess(client, source, options)];
    const { processes, hosts } = checked[0];
    while (checked.length < processes.length) {
        checked.push(await checkProcess(client, source, options, checked.length, hosts[checked.length]));
    }
    /** @type {api.ProcessFinding[]} */
    const findings = [];
    /** @type {Map<string, {finding: api.ProcessFinding, process: number}>} */
    const latest = new Map();
    for (const [process, { rows, images }] of checked.entries()) {
        const own = new Set(images.map(({ key }) => JSON.stringify(key)));
        for (const row of rows) {
            if (options.no_deps && LIBRARY_RULES.includes(row.rule)) continue;
            // What a host embeds is not its plug-in's concern.
            if (row.rule === "never-loaded" && !own.has(JSON.stringify(row.key))) continue;
            const identity = JSON.stringify([row.rule, row.subject, row.files]);
            const known = latest.get(identity);
            const shared = known && known.process !== process;
            const finding = shared ? known.finding : { ...row, processes: [], in_main_process: !process };
            if (!shared) findings.push(finding);
            else if (gravity(row) < gravity(finding)) Object.assign(finding, row);
            finding.processes.push(processes[process]);
            latest.set(identity, { finding, process });
        }
    }
    findings.sort(
        (a, b) => gravity(a) - gravity(b) || compareNames(a.rule, b.rule) || compareNames(a.subject, b.subject),
    );
    const warnings = new Map(checked.flatMap((each) => each.warnings).map((text) => [JSON.stringify(text), text]));
    return { findings, processes, warnings: [...warnings.values()] };
}
