/* The timeline's mouse, keyboard and buttons. */
'use strict';

/**
 * @param {string[]} lines none hides it
 * @param {MouseEvent} event
 */
function tipShow(lines, event) {
    const tip = byId('tip');
    tip.hidden = lines.length === 0;
    tip.replaceChildren(...lines.map(line => element('p', line)));
    const below = event.clientY + 16;
    tip.style.left = '0';
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
}

/** @param {Timeline} timeline */
function pointerConnect(timeline) {
    const canvas = timeline.canvas;
    let lastX = 0;
    canvas.addEventListener('wheel', event => {
        const x = event.clientX - canvas.getBoundingClientRect().left - GUTTER;
        const isWhole = timeline.view.to - timeline.view.from >= timeline.span;
        if (x < 0 || (isWhole && event.deltaY > 0 && !event.ctrlKey)) return; // the page scrolls
        event.preventDefault();
        const pixels = event.deltaMode ? 32 : 1;
        timeline.pan(event.deltaX * pixels / timeline.view.width);
        timeline.zoom(Math.exp(event.deltaY * pixels / 300), x / timeline.view.width);
        tipShow([], event);
    }, {passive: false});
    canvas.addEventListener('pointerdown', event => {
        lastX = event.clientX;
        if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
        const frame = canvas.getBoundingClientRect();
        if (event.buttons) timeline.pan((lastX - event.clientX) / timeline.view.width);
        lastX = event.clientX;
        tipShow(event.buttons ? [] : timeline.describe(event.clientX - frame.left, event.clientY - frame.top), event);
    });
    canvas.addEventListener('pointerleave', event => tipShow([], event));
}

/** @param {Timeline} timeline */
function legendFill(timeline) {
    const buttons = timeline.run.kernels.slice(0, PALETTE.length).map((kernel, i) => {
        const button = element('button', swatch(kernelColour(i)), kernel.name);
        button.addEventListener('click', () => {
            timeline.picked = timeline.picked === i ? -1 : i;
            buttons.forEach((each, j) => each.setAttribute('aria-pressed', String(timeline.picked === j)));
            timeline.redraw();
        });
        return button;
    });
    const shown = ACTIVITIES.filter((activity, i) => i > 0 && (!activity.works || timeline.run.devices > 0));
    byId('legend').append(...buttons, ...shown.map(each => element('span', swatch(`var(${each.colour})`), each.name)));
}

/** @param {Timeline} timeline */
function controlsConnect(timeline) {
    const zoomIn = () => timeline.zoom(0.5), zoomOut = () => timeline.zoom(2), fit = () => timeline.show(0, timeline.span);
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
        '+': zoomIn, '=': zoomIn, '-': zoomOut, '0': fit,
        ArrowLeft: () => timeline.pan(-0.2), ArrowRight: () => timeline.pan(0.2),
    };
    document.addEventListener('keydown', event => {
        const action = keys[event.key];
        if (action && !event.ctrlKey && !event.metaKey && !event.altKey) action();
    });
    byId('zoom-in').addEventListener('click', zoomIn);
    byId('zoom-out').addEventListener('click', zoomOut);
    byId('zoom-fit').addEventListener('click', fit);
    timeline.canvas.addEventListener('dblclick', fit);
    window.addEventListener('resize', () => timeline.redraw());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => timeline.redraw());
    pointerConnect(timeline);
    legendFill(timeline);
    if (timeline.run.resolution)
        byId('hint').append(` Anything under ${timeText(timeline.run.resolution)} is merged with its neighbours.`);
}
