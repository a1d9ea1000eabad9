// Values against time or position, such as a pulse or a kernel's output. Unlike a spectrum they may
// spike either way, so a crowded pixel shows both its least and its most.

import { prefixOf } from "../format.js";
import { Plot } from "./plot.js";
import { axis } from "./scale.js";

/** @import { Axis, Range } from "./scale.js" */
/** @typedef {{values: ArrayLike<number>, color: string}} Line Equally spaced from edge to edge; NaN is left out. */

const MARGINS = { left: 54, right: 16, below: 36 };

/**
 * A range that holds every finite value, with a little room.
 * @param {Line[]} lines
 * @returns {Range}
 */
function reachOf(lines) {
  let [low, high] = [Infinity, -Infinity];
  for (const { values } of lines) {
    for (let index = 0; index < values.length; index++) {
      if (Number.isFinite(values[index])) [low, high] = [Math.min(low, values[index]), Math.max(high, values[index])];
    }
  }
  if (low > high) return { low: -1, high: 1 };
  const room = 0.06 * Math.max(high - low, 0.01 * Math.abs(high)) || 1;
  return { low: low - room, high: high + room };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Range} across
 * @param {(width: number) => Axis} acrossAxis
 * @param {string} unit
 * @param {Line[]} lines The last is on top.
 */
export function drawValues(canvas, across, acrossAxis, unit, lines) {
  const plot = new Plot(canvas, MARGINS, across, reachOf(lines));
  const largest = Math.max(-plot.upward.low, plot.upward.high);
  const { size, prefix } = prefixOf(largest >= 0.01 && largest < 1000 ? 1 : largest);
  plot.acrossAxis(acrossAxis(plot.width));
  plot.upwardAxis(axis(unit ? `Value (${prefix}${unit})` : `Value${prefix && ` (× ${size.toExponential(0)})`}`, plot.upward, plot.height / 30, size));
  for (const { values, color } of lines) {
    const stride = Math.max(1, Math.floor(values.length / plot.columns));
    const path = new Path2D();
    for (let first = 0; first < values.length; first += stride) {
      const x = plot.left + (plot.width * first) / Math.max(1, values.length - 1);
      let [least, most] = [Infinity, -Infinity];
      for (let index = first; index < Math.min(values.length, first + stride); index++) {
        if (Number.isFinite(values[index])) [least, most] = [Math.min(least, values[index]), Math.max(most, values[index])];
      }
      if (least > most) continue;
      if (values.length === 1) path.lineTo(plot.right, plot.y(least));
      path.lineTo(x, plot.y(least));
      if (most > least) path.lineTo(x, plot.y(most));
    }
    plot.inside(() => Object.assign(plot.pen, { strokeStyle: plot.color(color), lineWidth: 1.25, lineJoin: "bevel" }).stroke(path));
  }
  return plot;
}
