// Figures as people read them. The locale is fixed so that a comma never means two things.

/**
 * A number with a true minus sign, and none on zero.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) !== 0 ? `−${digits}` : digits;
}

/**
 * @param {number} value
 * @param {string} unit
 * @param {number} digits Significant digits, at most.
 */
export function si(value, unit, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const steps = Math.min(5, Math.max(0, Math.floor(Math.log10(Math.abs(rounded)) / 3)));
  const scaled = Number((rounded / 1000 ** steps).toPrecision(digits));
  return `${scaled} ${["", "k", "M", "G", "T", "P"][steps]}${unit}`.replace("-", "−").trim();
}

/** @param {number | bigint} value */
export function count(value) {
  return value.toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function plural(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function bytes(value) {
  const steps = Math.min(4, Math.max(0, Math.floor(Math.log2(value) / 10)));
  return `${fixed(value / 1024 ** steps, steps ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][steps]}`;
}

/** @param {number} seconds */
export function span(seconds) {
  const whole = Math.floor(seconds);
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(whole / unit));
  if (days) return `${days} d ${hours % 24} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}
