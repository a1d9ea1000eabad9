// The live spectrum. Its level axis follows the signal, but lazily, so that it does not twitch.

import { element, setText } from "./dom.js";
import { fixed } from "./format.js";
import { FLOOR_DB, Plot, decimals, fraction, frequencyAxis, quantile, resample, ticks } from "./plot.js";

/** @import { Traces } from "./api.js" */
/** @import { Band, Range } from "./plot.js" */

/** Deeper than this lies only rounding noise. */
const DEEPEST_DB = 160;
/** The axis shrinks only once this much of it is empty. */
const SLACK_DB = 20;

/** @type {{name: string, key: keyof Traces, width: number}[]} */
const TRACES = [
  { name: "latest", key: "density_dbfs_per_hz", width: 1 },
  { name: "hold", key: "max_hold_dbfs_per_hz", width: 1 },
  { name: "average", key: "average_dbfs_per_hz", width: 1.5 },
];

export class Spectrum {
  #canvas = element("spectrum", HTMLCanvasElement);
  /** @type {Range} */
  #range = { low: -120, high: 0 };

  /** @param {{band: Band, traces: Traces} | null} shown */
  draw(shown) {
    const plot = new Plot(this.#canvas, 8);
    plot.frame("Power density (dBFS/Hz)");
    if (!shown) {
      plot.label("Waiting for the first spectrum", plot.left + plot.width / 2, plot.height / 2, "center");
      setText("peak", "");
      return;
    }
    const { band, traces } = shown;
    const lines = TRACES.filter(({ name }) => element(`show-${name}`, HTMLInputElement).checked)
      .filter(({ key }) => traces[key].length > 0)
      .map((trace) => {
        const bins = traces[trace.key];
        return { ...trace, levels: resample(bins, Math.min(bins.length, plot.width)) };
      });
    if (lines.length) this.#follow(lines.map((line) => line.levels));
    this.#grid(plot, band);
    const { pen } = plot;
    pen.lineJoin = "bevel";
    for (const { name, width, levels } of lines) {
      pen.beginPath();
      levels.forEach((db, column) => pen.lineTo(...this.#point(plot, (column + 0.5) / levels.length, db)));
      pen.strokeStyle = plot.color(name);
      pen.lineWidth = width;
      pen.stroke();
    }
    this.#markPeak(plot, band, traces[lines.at(-1)?.key ?? "average_dbfs_per_hz"]);
  }

  /** @param {Float32Array[]} lines */
  #follow(lines) {
    const top = Math.max(...lines.map((levels) => quantile(levels, 1))) + 6;
    const bottom = Math.max(Math.min(...lines.map((levels) => quantile(levels, 0.02))) - 3, top - DEEPEST_DB);
    const { low, high } = this.#range;
    if (top > high || top < high - SLACK_DB) this.#range.high = Math.ceil(top / 10) * 10;
    if (bottom < low || bottom > low + SLACK_DB) this.#range.low = Math.floor(bottom / 10) * 10;
  }

  /**
   * @param {Plot} plot
   * @param {number} across From 0 to 1.
   * @param {number} db
   * @returns {[number, number]}
   */
  #point(plot, across, db) {
    return [plot.left + across * plot.width, plot.bottom - fraction(this.#range, db) * plot.height];
  }

  /**
   * @param {Plot} plot
   * @param {Band} band
   */
  #grid(plot, band) {
    for (const hz of frequencyAxis(band, plot.width).values) {
      plot.fill("line", plot.left + fraction(band, hz) * plot.width, plot.top, 1, plot.height);
    }
    for (const db of ticks(this.#range, plot.height / 30).values) {
      const [x, y] = this.#point(plot, 0, db);
      plot.fill("line", x, y, plot.width, 1);
      plot.label(fixed(db, 0), x - 6, y, "right");
    }
  }

  /**
   * @param {Plot} plot
   * @param {Band} band
   * @param {number[]} levels The topmost trace.
   */
  #markPeak(plot, band, levels) {
    const bin = levels.reduce((best, db, index) => (db > levels[best] ? index : best), 0);
    if (!(levels[bin] > FLOOR_DB)) return setText("peak", "");
    const step = (band.high - band.low) / levels.length;
    const { scale, unit } = frequencyAxis(band, plot.width);
    const at = fixed((band.low + (bin + 0.5) * step) / scale, decimals(step / scale));
    setText("peak", `▼ ${fixed(levels[bin], 1)} dBFS/Hz at ${at} ${unit}`);
    const [x, y] = this.#point(plot, (bin + 0.5) / levels.length, levels[bin]);
    plot.pen.beginPath();
    for (const [dx, dy] of [[0, -2], [-5, -10], [5, -10]]) plot.pen.lineTo(x + dx, y + dy);
    plot.pen.fillStyle = plot.color("ink");
    plot.pen.fill();
  }
}
