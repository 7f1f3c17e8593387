/* The zoomable timeline: an axis, the lanes, and the number of ready tasks. */
'use strict';

const GUTTER = 116, AXIS_HEIGHT = 24, READY_HEIGHT = 56, NARROWEST_NS = 50;

class Timeline {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
        this.span = Math.max(run.ns, 1);
        /** @type {View} */
        this.view = {from: 0, to: this.span, left: GUTTER, width: 1};
        this.picked = -1;
        this.drawIsDue = false;
        this.lanes = run.lanes.map(packed => new Lane(packed));
        const height = Math.max(6, Math.min(28, Math.floor(640 / this.lanes.length)));
        let y = AXIS_HEIGHT;
        this.lanes.forEach((lane, i) => {
            lane.top = y;
            lane.height = i === 0 ? 18 : lane.minor ? Math.min(height, 14) : height;
            y += lane.height + (i === 0 ? 10 : height < 14 ? 1 : 4);
        });
        this.readyTop = y + 8;
        this.canvas.style.height = `${this.readyTop + READY_HEIGHT + 8}px`;
        /** The sum of the bins so far. */
        this.readySums = numbersDecode(run.ready);
        this.readySums.forEach((steps, i, sums) => sums[i] = (i ? sums[i - 1] : 0) + steps / READY_STEPS);
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    show(from, to) {
        const length = Math.min(Math.max(to - from, NARROWEST_NS), this.span);
        this.view.from = Math.min(Math.max(from, 0), this.span - length);
        this.view.to = this.view.from + length;
        this.redraw();
    }

    /**
     * @param {number} factor above 1 zooms out
     * @param {number} about the part of the width that stays in place
     */
    zoom(factor, about = 0.5) {
        const length = this.view.to - this.view.from, wanted = Math.max(length * factor, NARROWEST_NS);
        const from = this.view.from + (length - wanted) * about;
        this.show(from, from + wanted);
    }

    /** @param {number} widths */
    pan(widths) {
        const by = (this.view.to - this.view.from) * widths;
        this.show(this.view.from + by, this.view.to + by);
    }

    redraw() {
        if (!this.drawIsDue) requestAnimationFrame(() => this.draw());
        this.drawIsDue = true;
    }

    /** @param {number} x */
    timeAt(x) {
        return this.view.from + (x - GUTTER) / this.view.width * (this.view.to - this.view.from);
    }

    /**
     * The mean number of ready tasks in that column.
     * @param {number} x
     */
    readyAt(x) {
        const sums = this.readySums, scale = sums.length / this.span;
        const first = Math.max(0, Math.min(Math.floor(this.timeAt(x) * scale), sums.length - 1));
        const last = Math.max(first, Math.min(Math.floor(this.timeAt(x + 1) * scale) - 1, sums.length - 1));
        return (sums[last] - (first ? sums[first - 1] : 0)) / (last - first + 1);
    }

    /** @param {Painter} painter */
    drawAxis(painter) {
        const {from, to, width} = this.view, least = (to - from) / width * 120;
        const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
        const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
        const unit = Math.min(Math.floor(Math.log10(Math.max(to, 1)) / 3), TIME_UNITS.length - 1);
        const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(step) + 1e-9));
        for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
            const x = GUTTER + Math.round((tick * step - from) / (to - from) * width);
            const text = `${(tick * step / 1000 ** unit).toFixed(digits)} ${TIME_UNITS[unit]}`;
            painter.use(painter.colour('--rule')).fillRect(x, 4, 1, this.readyTop + READY_HEIGHT - 4);
            if (x + 4 + painter.pen.measureText(text).width < GUTTER + width)
                painter.use(painter.colour('--quiet')).fillText(text, x + 4, 11);
        }
    }

    /** @param {Painter} painter */
    drawReady(painter) {
        const means = Array.from({length: this.view.width}, (_, x) => this.readyAt(GUTTER + x));
        const most = Math.max(1, Math.ceil(Math.max(...means) - 1e-6)), bottom = this.readyTop + READY_HEIGHT;
        painter.use(painter.colour('--rule')).fillRect(GUTTER, bottom, this.view.width, 1);
        const pen = painter.use(painter.colour('--ready'));
        means.forEach((mean, x) => pen.fillRect(GUTTER + x, bottom, 1, -READY_HEIGHT * mean / most));
        painter.use(painter.colour('--ink')).fillText('ready tasks', 0, this.readyTop + READY_HEIGHT / 2);
        painter.use(painter.colour('--quiet')).textAlign = 'right';
        pen.fillText(countText(most), GUTTER - 6, this.readyTop + 4);
        pen.fillText('0', GUTTER - 6, bottom - 2);
    }

    draw() {
        this.drawIsDue = false;
        const canvas = this.canvas, ratio = window.devicePixelRatio || 1;
        canvas.width = canvas.clientWidth * ratio;
        canvas.height = canvas.clientHeight * ratio;
        this.view.width = Math.max(canvas.clientWidth - GUTTER, 1);
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        pen.scale(ratio, ratio);
        pen.font = FONT;
        pen.textBaseline = 'middle';
        const painter = new Painter(pen, this.run, this.picked);
        const track = painter.colour('--track'), ink = painter.colour('--ink'), quiet = painter.colour('--quiet');
        this.drawAxis(painter);
        let namedTo = 0;
        for (const lane of this.lanes) {
            const middle = lane.top + lane.height / 2;
            if (middle >= namedTo) {
                painter.use(lane.minor ? quiet : ink).fillText(lane.name, 0, middle, GUTTER - 8);
                namedTo = middle + 13;
            }
            painter.use(track).fillRect(GUTTER, lane.top, this.view.width, lane.height);
            lane.draw(painter, this.view);
        }
        this.drawReady(painter);
    }

    /**
     * What is at that point, a line at a time.
     * @param {number} x
     * @param {number} y
     * @returns {string[]}
     */
    describe(x, y) {
        const lane = this.lanes.find(each => y >= each.top && y < each.top + each.height);
        if (x < GUTTER) return lane && lane.about ? [lane.about] : [];
        if (y >= this.readyTop) return [`${this.readyAt(x).toFixed(1)} ready tasks`, `at ${timeText(this.timeAt(x))}`];
        const box = lane && lane.boxAt(this.timeAt(x), this.timeAt(x + 1) - this.timeAt(x));
        if (!lane || !box) return [];
        const site = this.run.sites[box.label - ACTIVITIES.length], isTask = box.label >= ACTIVITIES.length;
        const name = site ? site.name : ACTIVITIES[isTask ? 0 : box.label].name;
        const when = `${timeText(box.length)} from ${timeText(box.start)}, on ${lane.name}`;
        if (box.flags & BOX_MERGED)
            return [`mostly ${name}`, when,
                `${percentText(box.detail / box.length)} busy; ${box.number} start here`];
        if (!isTask) return box.detail ? [`${name} of ${bytesText(box.detail)}`, when] : [name, when];
        return [
            `${name}, task ${box.number}${box.version ? `, version ${box.version}` : ''}`,
            site && site.file ? `${site.file}:${site.line}` : '',
            when,
            `ready for ${timeText(box.detail)} before it started`,
            `placed: ${this.run.reasons[box.flags >> BOX_REASON_SHIFT] || this.run.reasons[0]}`,
            box.flags & BOX_CRITICAL ? 'on the critical path' : '',
        ].filter(line => line);
    }
}
