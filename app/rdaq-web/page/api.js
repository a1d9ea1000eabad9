// The server's routes and the shapes that they answer with.

/**
 * @typedef {object} Status
 * @property {"running" | "stopped" | "fault"} state
 * @property {string} source
 * @property {boolean} modelled
 * @property {string} backend
 * @property {string | null} device
 * @property {string} path
 * @property {string} format
 * @property {number} channels
 * @property {number} sample_rate_hz
 * @property {number} processed_rate_hz
 * @property {number} elapsed_s
 * @property {number} produced
 * @property {number} processed
 * @property {number} lost
 * @property {number} gap_count
 * @property {{start: number | bigint, samples: number, cause: string}[]} gaps Oldest first.
 * @property {{memory: string, blocks: number, free: number}} pool
 * @property {Recorder} recorder
 * @property {string[]} recordings
 * @property {string[]} alarms
 * @property {string[]} notes
 */

/**
 * @typedef {object} Recorder
 * @property {boolean} recording
 * @property {number} recorded
 * @property {number} lost
 * @property {number} bytes
 * @property {string | null} method
 * @property {string | null} alarm
 */

/**
 * @typedef {object} Frame
 * @property {number} sequence
 * @property {number | null} center_hz
 * @property {number} sample_rate_hz
 * @property {number} fft
 * @property {string} window
 * @property {number} overlap
 * @property {number} first_hz
 * @property {number} step_hz
 * @property {Channel[]} channels
 */

/**
 * @typedef {object} Channel
 * @property {number} channel
 * @property {number} mean_power_dbfs
 * @property {number} peak_dbfs
 * @property {number[]} dc
 * @property {number} clipped
 * @property {Traces} spectrum
 */

/**
 * @typedef {object} Traces
 * @property {number[]} density_dbfs_per_hz
 * @property {number[]} average_dbfs_per_hz
 * @property {number[]} max_hold_dbfs_per_hz
 */

const READ_TIMEOUT_MS = 8000;
/** Stopping a recording waits for the disk. */
const COMMAND_TIMEOUT_MS = 60000;

/**
 * @param {"GET" | "POST"} method
 * @param {string} route
 * @returns {Promise<string>}
 */
async function request(method, route) {
  const signal = AbortSignal.timeout(method === "GET" ? READ_TIMEOUT_MS : COMMAND_TIMEOUT_MS);
  const response = await fetch(`api/v1/${route}`, { method, signal });
  if (response.ok) return response.text();
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `HTTP status ${response.status}`);
}

/**
 * Keeps a stream index past 2^53 exact, where the browser shows us its digits.
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function exactIndex(key, value, context) {
  return key === "start" && context?.source ? BigInt(context.source) : value;
}

/** @returns {Promise<Status>} */
export async function getStatus() {
  return JSON.parse(await request("GET", "status"), exactIndex);
}

/**
 * @param {number} channel
 * @returns {Promise<Frame>}
 */
export async function getFrame(channel) {
  return JSON.parse(await request("GET", `spectrum?channel=${channel}`));
}

/**
 * @param {"spectrum/reset" | "recording/start" | "recording/stop"} route
 * @returns {Promise<Status>}
 */
export async function command(route) {
  return JSON.parse(await request("POST", route), exactIndex);
}
