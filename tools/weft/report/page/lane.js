/* One lane's boxes. Drawing it takes time by the pixel, however many boxes are in view. */
'use strict';

/** @typedef {{from: number, to: number, left: number, width: number}} View times, and where they are drawn */

/**
 * The first index in [low, high) whose value is above `limit`, or `high`.
 * @param {Float64Array} rising
 * @param {number} limit
 * @param {number} low
 * @param {number} high
 */
function firstAbove(rising, limit, low, high) {
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (rising[middle] > limit) high = middle;
        else low = middle + 1;
    }
    return low;
}

class Lane {
    /** @param {PackedLane} packed */
    constructor(packed) {
        this.name = packed.name;
        this.about = packed.about;
        this.minor = packed.minor;
        this.top = 0;
        this.height = 0;
        this.fields = numbersDecode(packed.boxes);
        this.count = this.fields.length / BOX_FIELDS;
        this.ends = new Float64Array(this.count);
        /** The time that is drawn as work, up to the end of each box. */
        this.worked = new Float64Array(this.count);
        for (let i = 0, end = 0, worked = 0; i < this.count; i++) {
            this.ends[i] = end += this.fields[i * BOX_FIELDS] + this.length(i);
            this.worked[i] = worked += this.work(i);
        }
    }

    /** @param {number} i */
    length(i) {
        return this.fields[i * BOX_FIELDS + 1];
    }

    /** @param {number} i */
    label(i) {
        return this.fields[i * BOX_FIELDS + 2];
    }

    /** @param {number} i */
    isMerged(i) {
        return (this.fields[i * BOX_FIELDS + 3] & BOX_MERGED) !== 0;
    }

    /** @param {number} i */
    work(i) {
        if (this.isMerged(i)) return this.fields[i * BOX_FIELDS + 5];
        return this.label(i) >= ACTIVITIES.length || ACTIVITIES[this.label(i)].works ? this.length(i) : 0;
    }

    /**
     * @param {number} i the first box that ends after that time
     * @param {number} time
     */
    workedUntil(i, time) {
        if (i === this.count) return i ? this.worked[i - 1] : 0;
        return this.worked[i] - this.work(i) * Math.min(1, (this.ends[i] - time) / this.length(i));
    }

    /**
     * The box at that time, or within `slack` of it.
     * @param {number} time
     * @param {number} slack
     */
    boxAt(time, slack) {
        const i = firstAbove(this.ends, time, 0, this.count);
        if (i === this.count || this.ends[i] - this.length(i) > time + slack) return null;
        const [, length, label, flags, number, detail, version] = this.fields.subarray(i * BOX_FIELDS);
        return {start: this.ends[i] - length, length, label, flags, number, detail, version};
    }

    /**
     * A column of many boxes is as high as they are busy, in the colours of a few of them.
     * @param {Painter} painter
     * @param {number} x
     * @param {number} first
     * @param {number} last
     * @param {number} from
     * @param {number} to
     */
    drawColumn(painter, x, first, last, from, to) {
        const before = this.workedUntil(first, from), work = this.workedUntil(last, to) - before;
        const height = work > 0 ? Math.max(1, this.height * work / (to - from)) : 0;
        for (let sample = 1, drawn = 0; sample <= painter.samples; sample++) {
            const reach = Math.round(height * sample / painter.samples);
            if (reach === drawn) continue;
            const at = before + work * (sample - 0.5) / painter.samples;
            const i = firstAbove(this.worked, at, first, Math.min(last, this.count - 1));
            painter.fill(this.label(i), x, this.top + this.height - reach, 1, reach - drawn);
            drawn = reach;
        }
    }

    /**
     * @param {Painter} painter
     * @param {View} view
     */
    draw(painter, view) {
        const step = (view.to - view.from) / view.width;
        for (let x = 0, i = firstAbove(this.ends, view.from, 0, this.count); x < view.width && i < this.count;) {
            const start = (this.ends[i] - this.length(i) - view.from) / step, end = (this.ends[i] - view.from) / step;
            if (start >= x + 1) {
                x = Math.floor(start);
                continue;
            }
            if (end - start >= 2 && end >= x + 1) {
                const right = Math.min(Math.round(end), view.width), merged = this.isMerged(i);
                const height = merged ? this.height * this.work(i) / this.length(i) : this.height;
                const seam = !merged && end - start >= 6 && right < view.width ? 1 : 0;
                painter.fill(this.label(i), view.left + x, this.top + this.height - height, right - x - seam, height);
                if (!merged) painter.name(this.label(i), view.left + x, this.top, right - x, this.height);
                x = right;
                i++;
            } else {
                const from = view.from + x * step;
                const last = firstAbove(this.ends, from + step, i, this.count);
                this.drawColumn(painter, view.left + x++, i, last, from, from + step);
            }
            i = firstAbove(this.ends, view.from + x * step, i, this.count);
        }
    }
}
