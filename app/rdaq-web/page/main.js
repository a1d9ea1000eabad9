// Polls the server and keeps the page honest: what is not fresh is marked stale. Each poll waits
// for the last, so a slow link sees fewer spectra rather than older ones.

import { command, getFrame, getStatus } from "./api.js";
import { element, setItems, setText, setVisible } from "./dom.js";
import { span } from "./format.js";
import { Spectrum } from "./spectrum.js";
import { showLevels, showStatus } from "./status.js";
import { Waterfall } from "./waterfall.js";

/** @import { Status, Traces } from "./api.js" */
/** @import { Band } from "./plot.js" */

const STATUS_PERIOD_MS = 250;
const FRAME_PERIOD_MS = 40;
const RETRY_MS = 1000;
const STALE_MS = 1500;
const REFUSAL_SHOWN_MS = 15000;
const STATES = /** @type {const} */ ({
  running: ["Running", "good"],
  stopped: ["Stopped", "warn"],
  fault: ["Fault", "bad"],
});

const spectrum = new Spectrum();
const waterfall = new Waterfall();
const picker = element("channel", HTMLSelectElement);
const record = element("record", HTMLButtonElement);
const reset = element("reset", HTMLButtonElement);

/** @type {Status | null} */
let status = null;
/** @type {{band: Band, traces: Traces, sequence: number, stream: string} | null} */
let shown = null;
let statusTime = performance.now();
let frameTime = performance.now();
let commandPending = false;
let refusal = { text: "", until: 0 };

function draw() {
  spectrum.draw(shown);
  waterfall.draw(shown?.band);
}

/** @param {Status} next */
function takeStatus(next) {
  if (status && next.lost > status.lost) waterfall.markGap();
  status = next;
  statusTime = performance.now();
  showStatus(next);
  showCondition();
}

async function pollFrame() {
  if (document.hidden) return;
  const frame = await getFrame(Math.max(0, picker.selectedIndex));
  const [channel] = frame.channels;
  const latest = channel?.spectrum.density_dbfs_per_hz ?? [];
  if (!latest.length) return;
  const low = (frame.center_hz ?? 0) + frame.first_hz - frame.step_hz / 2;
  const high = low + latest.length * frame.step_hz;
  const stream = [channel.channel, low, high].join();
  // Another channel or band, or a restarted server, has a history of its own.
  if (shown?.stream !== stream || frame.sequence < shown.sequence) waterfall.clear();
  else if (frame.sequence === shown.sequence) return;

  const name = frame.center_hz === null && frame.first_hz < 0 ? "Offset from centre" : "Frequency";
  shown = { band: { low, high, name }, traces: channel.spectrum, sequence: frame.sequence, stream };
  frameTime = performance.now();
  waterfall.add(latest);
  showLevels(frame, channel);
  draw();
}

/** Runs on a timer too, since silence brings no event. */
function showCondition() {
  const now = performance.now();
  const offline = now - statusTime > STALE_MS;
  const stale = offline || (shown !== null && now - frameTime > STALE_MS);
  document.body.classList.toggle("offline", offline);
  document.body.classList.toggle("stale", stale);
  setVisible("stale", stale);
  if (offline) {
    setText("state", "No connection", "bad");
    setText("stale", `Stale: no answer for ${span((now - statusTime) / 1000)}. Reconnecting…`);
  } else if (status) {
    const [name, tone] = STATES[status.state];
    setText("state", name, tone);
    setText("stale", `Stale: no new spectrum for ${span((now - frameTime) / 1000)}`);
  }
  reset.disabled = offline || commandPending;
  record.disabled = reset.disabled || status?.state !== "running";
  const alarms = [...(status?.alarms ?? []), status?.recorder.alarm ?? "", now < refusal.until ? refusal.text : ""];
  setItems("alarms", "li", [...new Set(alarms)].filter(Boolean));
}

/**
 * @param {Parameters<typeof command>[0]} route
 * @param {string} action
 */
async function send(route, action) {
  const focused = document.activeElement;
  commandPending = true;
  refusal.until = 0;
  showCondition();
  try {
    takeStatus(await command(route));
  } catch (error) {
    const text = `Could not ${action}: ${error instanceof Error ? error.message : error}`;
    refusal = { text, until: performance.now() + REFUSAL_SHOWN_MS };
  }
  commandPending = false;
  showCondition();
  // Disabling a button takes the keyboard's place away from it.
  if (focused instanceof HTMLElement && document.activeElement === document.body) focused.focus();
}

/**
 * @param {() => Promise<void>} poll
 * @param {number} period
 */
async function repeat(poll, period) {
  for (;;) {
    let due = performance.now() + period;
    try {
      await poll();
    } catch (error) {
      console.warn(error);
      due += RETRY_MS;
    }
    await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
  }
}

record.addEventListener("click", () =>
  status?.recorder.recording ? send("recording/stop", "stop recording") : send("recording/start", "record"),
);
reset.addEventListener("click", () => send("spectrum/reset", "reset"));
element("plots", HTMLElement).addEventListener("change", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
new ResizeObserver(draw).observe(element("spectrum", HTMLCanvasElement));

setInterval(showCondition, 100);
repeat(async () => takeStatus(await getStatus()), STATUS_PERIOD_MS);
repeat(pollFrame, FRAME_PERIOD_MS);
