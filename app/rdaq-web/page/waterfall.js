// The waterfall: one row for each spectrum received, newest at the top. Rows are kept as levels,
// so that a resize or a new colour scale repaints the history instead of losing it.

import { element } from "./dom.js";
import { fixed } from "./format.js";
import { Plot, decimals, fraction, frequencyAxis, quantile, resample, roundStep, ticks } from "./plot.js";

/** @import { Band, Range } from "./plot.js" */
/** @typedef {{levels: Float32Array, time: number, low: number, high: number, gap: boolean}} Row */

/** No more than the plot has pixels, so that no row is skipped. */
const ROWS = 240;
const KEPT_COLUMNS = 4096;
/** The colour scale moves only when it is this far out. */
const SLACK_DB = 6;

/** From night blue through teal to pale yellow, rising steadily in lightness. */
const STOPS = [[12, 14, 48], [38, 58, 138], [22, 132, 160], [70, 194, 132], [226, 226, 84], [255, 252, 222]];
const PALETTE = Array.from({ length: 256 }, (_, index) => {
  const position = (index / 256) * (STOPS.length - 1);
  const [from, to] = STOPS.slice(Math.floor(position));
  return [...from.map((start, part) => start + (to[part] - start) * (position % 1)), 255];
});

export class Waterfall {
  #canvas = element("waterfall", HTMLCanvasElement);
  #image = document.createElement("canvas");
  /** @type {Row[]} */
  #rows = [];
  /** @type {Range} */
  #scale = { low: -120, high: -60 };
  /** How many of the newest rows the image lacks. */
  #unpainted = ROWS;

  clear() {
    this.#rows = [];
    this.#unpainted = ROWS;
  }

  /** @param {number[]} bins */
  add(bins) {
    const levels = resample(bins, Math.min(bins.length, KEPT_COLUMNS));
    const [low, high] = [0.2, 1].map((share) => quantile(levels, share));
    this.#rows.unshift({ levels, time: performance.now(), low, high, gap: false });
    this.#rows.length = Math.min(this.#rows.length, ROWS);
    this.#unpainted++;
    this.#follow();
  }

  /** Marks the newest row as one around which samples were lost. */
  markGap() {
    if (this.#rows.length) this.#rows[0].gap = true;
  }

  /** @param {Band | undefined} band */
  draw(band) {
    const plot = new Plot(this.#canvas, 42);
    plot.frame("Seconds ago");
    if (!band) return;
    this.#paint(Math.round(plot.width * devicePixelRatio));
    plot.pen.imageSmoothingEnabled = false;
    plot.pen.drawImage(this.#image, plot.left, plot.top, plot.width, plot.height);
    this.#timeAxis(plot);
    this.#colorBar(plot);
    const { values, label, unit } = frequencyAxis(band, plot.width);
    for (const hz of values) {
      const x = plot.left + fraction(band, hz) * plot.width;
      plot.fill("muted", x, plot.bottom, 1, 4);
      plot.label(label(hz), x, plot.bottom + 14, "center");
    }
    plot.label(`${band.name} (${unit})`, plot.left + plot.width / 2, plot.bottom + 32, "center");
  }

  #follow() {
    const peak = Math.max(...this.#rows.map((row) => row.high));
    const noise = quantile(Float32Array.from(this.#rows, (row) => row.low), 0.5);
    const low = Math.floor(Math.max(noise - 3, peak - 100));
    const high = Math.ceil(Math.max(peak, low + 30));
    if (Math.max(Math.abs(low - this.#scale.low), Math.abs(high - this.#scale.high)) > SLACK_DB) {
      this.#scale = { low, high };
      this.#unpainted = ROWS;
    }
  }

  /**
   * Scrolls the image, and paints the rows that it lacks.
   * @param {number} width
   */
  #paint(width) {
    if (this.#image.width !== width || this.#image.height !== ROWS) {
      Object.assign(this.#image, { width, height: ROWS });
      this.#unpainted = ROWS;
    }
    const pen = this.#image.getContext("2d");
    const count = Math.min(this.#unpainted, ROWS);
    if (!pen || !count) return;
    const fresh = pen.createImageData(width, count);
    this.#rows.slice(0, count).forEach((row, y) => {
      resample(row.levels, width).forEach((db, x) => {
        fresh.data.set(PALETTE[Math.round(255 * fraction(this.#scale, db))], 4 * (y * width + x));
      });
    });
    pen.drawImage(this.#image, 0, count);
    pen.putImageData(fresh, 0, 0);
    this.#unpainted = 0;
  }

  /**
   * Rows arrive unevenly, so each tick goes by the time of its row.
   * @param {Plot} plot
   */
  #timeAxis(plot) {
    const rows = this.#rows;
    const age = (/** @type {number} */ index) => (rows[0].time - rows[index].time) / 1000;
    const middle = Math.floor(rows.length / 2);
    const step = roundStep(Math.max(1, middle ? ((age(middle) / middle) * ROWS) / 8 : 0));
    let [next, lastY] = [0, -Infinity];
    rows.forEach((row, index) => {
      const y = plot.top + (index / ROWS) * plot.height;
      if (row.gap) {
        plot.fill("bad", plot.left, y, plot.width, 1);
        plot.fill("bad", plot.right, y - 1, 6, 3);
      }
      if (age(index) < next || y - lastY < 16) return;
      const seconds = Math.floor(age(index) / step) * step;
      plot.fill("muted", plot.left - 4, y, 4, 1);
      plot.label(fixed(seconds, decimals(step)), plot.left - 8, y, "right");
      [next, lastY] = [seconds + step, y];
    });
  }

  /** @param {Plot} plot */
  #colorBar(plot) {
    const x = plot.right + 9;
    const shades = plot.pen.createLinearGradient(0, plot.bottom, 0, plot.top);
    STOPS.forEach((stop, index) => shades.addColorStop(index / (STOPS.length - 1), `rgb(${stop.join()})`));
    plot.pen.fillStyle = shades;
    plot.pen.fillRect(x, plot.top, 8, plot.height);
    for (const db of ticks(this.#scale, plot.height / 36).values) {
      plot.label(fixed(db, 0), x + 11, plot.bottom - fraction(this.#scale, db) * plot.height, "left");
    }
    plot.label("dBFS/Hz", plot.right + 52, plot.bottom + 32, "right");
  }
}
