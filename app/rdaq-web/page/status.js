// The figures around the plots.

import { setFacts, setItems, setText, setVisible } from "./dom.js";
import { bytes, count, fixed, plural, si, span } from "./format.js";

/** @import { Channel, Frame, Status } from "./api.js" */
/** @import { Fact } from "./dom.js" */

const GAPS_SHOWN = 4;

/** @param {Status} status */
export function showStatus(status) {
  setVisible("modelled", status.modelled);
  setVisible("channel-picker", status.channels > 1);
  setItems("channel", "option", Array.from({ length: status.channels }, (_, index) => `${index}`));
  setItems("notes", "li", status.notes);
  showCounters(status);
  showPath(status);
  showRecorder(status);
  showGaps(status);
}

/** @param {Status} status */
function showCounters({ produced, processed, lost, ...status }) {
  setText("rate", si(status.processed_rate_hz, "S/s"));
  setText("rate-note", `processed, of ${si(status.sample_rate_hz, "S/s", 9)}`);
  setText("produced", si(produced, "S"));
  setText("produced-note", `in ${span(status.elapsed_s)}`);
  setText("processed", si(processed, "S"));
  setText("processed-note", plural(processed, "sample"));
  setText("lost", lost ? si(lost, "S") : "None", lost ? "bad" : "good");
  const share = lost ? Number(((100 * lost) / produced).toPrecision(3)) : 0;
  setText("lost-note", `${share < 0.001 && lost ? "under 0.001" : share}% · ${plural(status.gap_count, "gap")}`);
}

/** @param {Status} status */
function showPath({ source, modelled, format, backend, device, path, pool }) {
  setFacts("path", [
    ["Source", source, modelled ? "warn" : ""],
    ["Format", format],
    ["Back end", backend],
    ["GPU", device ?? "not used"],
    ["Path", path],
    ["Pool", `${count(pool.free)} of ${count(pool.blocks)} free · ${pool.memory}`],
  ]);
}

/** @param {Status} status */
function showRecorder({ recorder, recordings }) {
  setVisible("recording", recorder.recording);
  setText("record", recorder.recording ? "Stop recording" : "Record");
  /** @type {Fact[]} */
  const facts = [["State", recorder.recording ? "recording" : "idle"]];
  if (recorder.method) facts.push(["Method", recorder.method]);
  if (recorder.recorded) facts.push(["Written", `${si(recorder.recorded, "S")} · ${bytes(recorder.bytes)}`]);
  if (recorder.lost) facts.push(["Missed", plural(recorder.lost, "sample"), "bad"]);
  const latest = recordings.at(-1)?.split("/").at(-1);
  if (latest) facts.push(["Latest", latest.replace(/\.sigmf-meta$/, "")]);
  setFacts("recorder", facts);
}

/** @param {Status} status */
function showGaps({ gaps }) {
  /** @type {Fact[]} */
  const facts = gaps.slice(-GAPS_SHOWN).reverse()
    .map((gap) => [`at ${count(gap.start)}`, `${si(gap.samples, "S")} · ${gap.cause}`]);
  setFacts("gaps", facts.length ? facts : [["None", ""]]);
}

/**
 * @param {Frame} frame
 * @param {Channel} channel
 */
export function showLevels(frame, { mean_power_dbfs, peak_dbfs, dc, clipped }) {
  const complex = frame.first_hz < 0;
  setFacts("levels", [
    ["Mean power", `${fixed(mean_power_dbfs, 1)} dBFS`],
    ["Peak", `${fixed(peak_dbfs, 1)} dBFS`],
    [complex ? "DC (I, Q)" : "DC", dc.slice(0, complex ? 2 : 1).map((part) => fixed(part, 4)).join(", ")],
    ["Clipped", clipped ? count(clipped) : "none", clipped ? "bad" : ""],
  ]);
  const centre = frame.center_hz === null ? [] : [`centre ${si(frame.center_hz, "Hz", 10)}`];
  const transform = [`${frame.fft}-point ${frame.window}`, `${100 * frame.overlap}% overlap`];
  setText("settings", [...centre, ...transform, `${si(frame.step_hz, "Hz")} per bin`].join(" · "));
}
