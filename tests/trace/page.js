/* Runs after a report's own scripts, and leaves its verdict in the title. The address names the case. */
'use strict';

/**
 * @param {unknown} holds
 * @param {string} claim
 */
function expect(holds, claim) {
    if (!holds) throw new Error(claim);
}

/**
 * @param {number} x on the canvas
 * @param {number} y
 */
function pointAt(x, y) {
    const frame = theTimeline.canvas.getBoundingClientRect();
    return {clientX: frame.left + x, clientY: frame.top + y, cancelable: true};
}

/**
 * @param {number} x
 * @param {number} y
 */
function pixelAt(x, y) {
    theTimeline.draw();
    const pen = /** @type {CanvasRenderingContext2D} */ (theTimeline.canvas.getContext('2d'));
    const channels = Array.from(pen.getImageData(x, y, 1, 1).data.subarray(0, 3));
    return '#' + channels.map(channel => channel.toString(16).padStart(2, '0')).join('');
}

/**
 * Brings a box into the middle, and returns what hovering over it shows.
 * @param {Lane} lane
 * @param {number} box
 */
function hoverOver(lane, box) {
    theTimeline.show(lane.ends[box] - lane.length(box), lane.ends[box]);
    const middle = pointAt(GUTTER + theTimeline.view.width / 2, lane.top + 2);
    theTimeline.canvas.dispatchEvent(new PointerEvent('pointermove', middle));
    return byId('tip').hidden ? '' : byId('tip').innerText;
}

function controlsTry() {
    const {view, canvas, span} = theTimeline, x = GUTTER + 300, before = theTimeline.timeAt(x);
    byId('zoom-fit').click();
    canvas.dispatchEvent(new WheelEvent('wheel', {...pointAt(x, 40), deltaY: -600}));
    expect(view.to - view.from < span / 4, 'the wheel zooms');
    expect(Math.abs(theTimeline.timeAt(x) - before) < span / 500, 'the point under the pointer stays');
    const grabbed = theTimeline.timeAt(x);
    canvas.dispatchEvent(new PointerEvent('pointerdown', pointAt(x, 40)));
    canvas.dispatchEvent(new PointerEvent('pointermove', {...pointAt(x + 100, 40), buttons: 1}));
    expect(Math.abs(theTimeline.timeAt(x + 100) - grabbed) < span / 5000, 'dragging pans');
    const length = view.to - view.from;
    document.dispatchEvent(new KeyboardEvent('keydown', {key: '+'}));
    expect(view.to - view.from < 0.6 * length, 'a key zooms');
    byId('zoom-fit').click();
    expect(view.from === 0 && view.to === span, 'Fit shows all');
}

/** @type {Record<string, () => string | void>} */
const CASES = {
    names() {
        const markup = '</script' + '><img src=x onerror="document.title=\'run\'">', path = theTimeline.lanes[0];
        expect(byId('kernels').innerText.includes(markup) && !document.querySelector('img'), 'markup stays text');
        expect(path.count === 9, 'each task of the chain is on the critical path');
        const tip = hoverOver(path, 2);
        expect(tip.includes(`${markup}, task 2`) && /faults\.c:\d+/.test(tip), 'a task tells its name and line');
        const kernel = theRun.kernels.findIndex(each => each.name === markup);
        expect(pixelAt(GUTTER + 600, path.top + 1) === kernelColour(kernel), 'a task has its kernel\'s colour');
        byId('legend').querySelectorAll('button')[kernel ? 0 : 1].click();
        expect(pixelAt(GUTTER + 600, path.top + 1) !== kernelColour(kernel), 'picking another kernel dims it');
    },
    'ping-pong'() {
        expect(/host → device 0\s+400 MiB\s+100/.test(byId('transfers').innerText), 'the table has the uploads');
        const uploads = theTimeline.lanes.find(lane => lane.name === 'to device 0');
        expect(uploads && hoverOver(uploads, 50).includes('transfer of 4.00 MiB'), 'a transfer tells its size');
    },
    tiny() {
        const shown = byId('findings').textContent || '', {findings} = theRun;
        expect(findings.length && findings.every(each => shown.includes(each.kind)), 'the findings are shown');
        expect(theRun.resolution > 0, 'short tasks are merged');
        const workers = theTimeline.lanes.slice(1);
        const worked = workers.reduce((sum, lane) => sum + lane.workedUntil(lane.count, 0), 0);
        expect(worked === theRun.inTasks, 'merging keeps all the time in tasks');
    },
    timing() {
        const loaded = performance.now(), frames = [];
        for (let i = 0; i < 120; i++) {
            const start = performance.now();
            theTimeline.zoom(i < 60 ? 0.8 : 1.25, 0.4);
            pixelAt(0, 0);
            frames.push(performance.now() - start);
        }
        frames.sort((a, b) => a - b);
        return `loaded in ${loaded.toFixed(0)} ms; ` +
            `frames take ${frames[60].toFixed(1)} ms, at most ${frames[119].toFixed(1)}`;
    },
};

try {
    controlsTry();
    document.title = CASES[location.hash.slice(1)]() || 'passed';
} catch (error) {
    document.title = `failed: ${error}`;
}
