// What the spectrum and the waterfall share: a sharp canvas with equal margins, so that their
// frequencies line up, round ticks, and shrinking that keeps a narrow carrier.

import { fixed } from "./format.js";

/** @typedef {{low: number, high: number}} Range */
/** @typedef {Range & {name: string}} Band The edges of the outer bins, in hertz. */

/** The level of zero power. */
export const FLOOR_DB = -300;

const DIGIT_WIDTH = 7.5;
const LABEL_GAP = 16;

/** @type {[number, string][]} */
const HERTZ = [[1e9, "GHz"], [1e6, "MHz"], [1e3, "kHz"], [1, "Hz"]];

/**
 * `levels` in `columns` columns: the maximum where they are fewer, repeated where they are more.
 * @param {ArrayLike<number>} levels
 * @param {number} columns
 */
export function resample(levels, columns) {
  const result = new Float32Array(columns).fill(FLOOR_DB);
  for (let column = 0; column < columns; column++) {
    const first = Math.floor((column * levels.length) / columns);
    const end = Math.max(first + 1, Math.floor(((column + 1) * levels.length) / columns));
    for (let bin = first; bin < end; bin++) {
      if (levels[bin] > result[column]) result[column] = levels[bin];
    }
  }
  return result;
}

/**
 * The level that a `share` of those above the floor lie under.
 * @param {Float32Array} levels
 * @param {number} share
 */
export function quantile(levels, share) {
  const sorted = levels.filter((db) => db > FLOOR_DB).sort();
  return sorted[Math.floor((sorted.length - 1) * share)] ?? FLOOR_DB;
}

/**
 * The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}

/**
 * @param {Range} range
 * @param {number} most
 */
export function ticks({ low, high }, most) {
  const step = roundStep((high - low) / Math.max(2, most));
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return { step, values: Array.from({ length }, (_, index) => (first + index) * step) };
}

/**
 * @param {Range} range
 * @param {number} value
 */
export function fraction({ low, high }, value) {
  return Math.min(1, Math.max(0, (value - low) / (high - low)));
}

/**
 * The decimals that tell apart values `step` from each other.
 * @param {number} step
 */
export function decimals(step) {
  return Math.min(12, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));
}

/**
 * Frequency ticks in the largest unit that keeps their labels short.
 * @param {Band} band
 * @param {number} width
 */
export function frequencyAxis(band, width) {
  const close = labelledTicks(band, width / (LABEL_GAP + 3 * DIGIT_WIDTH));
  const longest = Math.max(...close.values.map((hz) => close.label(hz).length));
  return labelledTicks(band, width / (LABEL_GAP + DIGIT_WIDTH * longest));
}

/**
 * @param {Band} band
 * @param {number} most
 */
function labelledTicks(band, most) {
  const { step, values } = ticks(band, most);
  const largest = Math.max(-band.low, band.high);
  const [scale, unit] = HERTZ.find(([size]) => largest >= size && decimals(step / size) <= 2) ?? HERTZ[3];
  const label = (/** @type {number} */ hz) => fixed(hz / scale, decimals(step / scale));
  return { values, label, scale, unit };
}

/** A canvas, cleared and ready to be drawn on in CSS pixels. */
export class Plot {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} below Room under the plot.
   */
  constructor(canvas, below) {
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("this browser cannot draw on a canvas");
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, clientWidth, clientHeight);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.pen = pen;
    this.style = getComputedStyle(canvas);
    this.left = 54;
    this.right = Math.max(this.left + 1, clientWidth - 52);
    this.top = 8;
    this.bottom = clientHeight - below;
    this.width = this.right - this.left;
    this.height = this.bottom - this.top;
  }

  /** @param {string} name A colour of the style sheet. */
  color(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /**
   * @param {string} color
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  fill(color, x, y, width, height) {
    this.pen.fillStyle = this.color(color);
    this.pen.fillRect(Math.round(x), Math.round(y), width, height);
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   */
  label(text, x, y, align) {
    this.pen.fillStyle = this.color("muted");
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  /**
   * The frame, and the name of the upright axis.
   * @param {string} caption
   */
  frame(caption) {
    this.pen.strokeStyle = this.color("line");
    this.pen.lineWidth = 1;
    this.pen.strokeRect(this.left - 0.5, this.top - 0.5, this.width + 1, this.height + 1);
    this.pen.save();
    this.pen.rotate(-Math.PI / 2);
    this.label(caption, -(this.top + this.height / 2), 7, "center");
    this.pen.restore();
  }
}
