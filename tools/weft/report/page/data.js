/* What the page is given, and how it is put into words. Times are in ns from the first submission. */
'use strict';

/**
 * @typedef {{kind: string, claim: string, evidence: string, advice: string, share: number}} Finding
 * @typedef {{name: string, device: boolean, tasks: number, ns: number}} Processor
 * @typedef {{name: string, tasks: number, ns: number, longest: number, critical: number,
 *     processors: Processor[]}} Kernel
 * @typedef {{name: string, file: string, line: number, kernel: number}} Site
 * @typedef {{from: string, to: string, count: number, bytes: number, ns: number, evictions: number}} Link
 * @typedef {{address: string, kernel: string, bytes: number, uploads: number, downloads: number,
 *     ns: number}} Crossing
 * @typedef {{name: string, about: string, minor: boolean, boxes: string}} PackedLane
 * @typedef {{program: string, host: string, processor: string, policy: string, date: number, rank: number,
 *     ranks: number, workers: number, devices: number, tasks: number, ns: number, inTasks: number,
 *     inProgram: number, inRuntime: number, critical: number, criticalTasks: number, overview: string,
 *     findings: Finding[], notes: string[], reasons: string[], kernels: Kernel[], moreKernels: number,
 *     sites: Site[], links: Link[], crossings: Crossing[], lanes: PackedLane[], resolution: number, openmp: boolean,
 *     ready: string}} Run
 */

/** A box's label is one of these, or else their count plus a site. */
const ACTIVITIES = [
    {name: 'task', colour: '--quiet', works: true},
    {name: 'program', colour: '--program', works: false},
    {name: 'Weft', colour: '--runtime', works: false},
    {name: 'searching', colour: '--searching', works: false},
    {name: 'sleeping', colour: '--track', works: false},
    {name: 'transfer', colour: '--transfer', works: true},
    {name: 'building or launching', colour: '--preparing', works: true},
];
const BOX_FIELDS = 7, BOX_CRITICAL = 1, BOX_MERGED = 2, BOX_REASON_SHIFT = 2, READY_STEPS = 16;
const PALETTE = ['#2a78d6', '#eb6834', '#1baf7a', '#e0a000', '#d868a0', '#7a5cd0', '#3aa8c1', '#7a9a20',
    '#b8503c', '#9c7250'];

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text, never markup.
 * @param {string} name a tag, with a class after a dot
 * @param {(Node | string)[]} children
 */
function element(name, ...children) {
    const [tag, className] = name.split('.');
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/** @param {number} kernel its place in the table, or -1 */
function kernelColour(kernel) {
    return kernel < 0 ? '#8a93a3' : PALETTE[kernel % PALETTE.length];
}

/** @param {string} colour */
function swatch(colour) {
    const made = element('span.swatch');
    made.style.background = colour;
    return made;
}

/** @param {string} base64 numbers of seven bits a byte, lowest first */
function numbersDecode(base64) {
    const bytes = atob(base64), numbers = new Float64Array(bytes.length);
    let count = 0;
    for (let i = 0, scale = 1; i < bytes.length; i++) {
        const byte = bytes.charCodeAt(i);
        numbers[count] += (byte & 127) * scale;
        scale = byte < 128 ? 1 : scale * 128;
        if (byte < 128) count++;
    }
    return numbers.slice(0, count);
}

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 */
function scaled(value, base, units) {
    let unit = 0;
    for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= base;
    return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

/** @param {number} ns */
function timeText(ns) {
    return scaled(ns, 1000, TIME_UNITS);
}

/** @param {number} bytes */
function bytesText(bytes) {
    return scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
}

/**
 * @param {number} count
 * @param {string} [noun]
 */
function countText(count, noun) {
    return count.toLocaleString('en') + (noun ? ` ${noun}${count === 1 ? '' : 's'}` : '');
}

/** @param {number} share */
function percentText(share) {
    return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}
