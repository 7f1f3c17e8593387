/* The colours and names of labels, on a canvas. */
'use strict';

const FONT = '12px system-ui, sans-serif';

class Painter {
    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {Run} run
     * @param {number} picked the kernel that stands out, or -1
     */
    constructor(pen, run, picked) {
        this.pen = pen;
        this.run = run;
        this.style = getComputedStyle(document.documentElement);
        this.samples = run.lanes.length > 12 ? 1 : 4;
        this.current = '';
        this.colours = ACTIVITIES.map(activity => this.colour(activity.colour)).concat(
            run.sites.map(site => kernelColour(site.kernel) + (picked < 0 || picked === site.kernel ? '' : '30')));
    }

    /** @param {string} variable */
    colour(variable) {
        return this.style.getPropertyValue(variable).trim();
    }

    /** @param {string} colour */
    use(colour) {
        if (colour !== this.current) this.pen.fillStyle = this.current = colour;
        return this.pen;
    }

    /**
     * @param {number} label
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    fill(label, x, y, width, height) {
        this.use(this.colours[label] || kernelColour(-1)).fillRect(x, y, width, height);
    }

    /**
     * Writes a task's kernel in its box, if that fits.
     * @param {number} label
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    name(label, x, y, width, height) {
        const site = width > 30 && height >= 14 ? this.run.sites[label - ACTIVITIES.length] : null;
        if (site && this.pen.measureText(site.name).width + 8 < width)
            this.use('#fff').fillText(site.name, x + 4, y + height / 2);
    }
}
