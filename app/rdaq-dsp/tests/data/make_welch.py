"""Writes welch.json: what SciPy gives for a signal that the Rust test builds again bit for bit."""

import json
from pathlib import Path

import numpy as np
import scipy
from scipy.signal import spectrogram, welch

WINDOWS = {"rect": "boxcar", "hann": "hann", "blackman-harris": "blackmanharris", "flattop": "flattop"}
RATE, POINTS, WORDS = 2e6, 64, 2000


def words() -> np.ndarray:
    """Noise under a square wave, as 16-bit codes."""
    state, codes = 7, []
    for n in range(WORDS):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        codes.append((state >> 32) % 512 + (12000 if n % 14 < 7 else -9000))
    return np.asarray(np.array(codes) / 32768)


def decibels(power: np.ndarray) -> list[float]:
    return [round(float(level), 4) for level in 10 * np.log10(power)]


def case(datatype: str, window: str, overlap: float) -> dict[str, object]:
    x = words().view(np.complex128) if datatype == "ci16_le" else words()
    options = {
        "window": WINDOWS[window],
        "nperseg": POINTS,
        "noverlap": int(POINTS * overlap),
        "detrend": False,
        "return_onesided": datatype == "ri16_le",
    }
    hz, density = welch(x, RATE, **options)
    frames = spectrogram(x, RATE, **options)[2]
    order = np.argsort(hz)
    return {
        "format": datatype,
        "window": window,
        "overlap": overlap,
        "segments": frames.shape[1],
        "hz": [hz[order][0], hz[order][-1]],
        "density": decibels(density[order]),
        "max_hold": decibels(frames.max(axis=1)[order]),
        "mean_power": float(np.mean(np.abs(x) ** 2)),
        "peak_power": float(np.max(np.abs(x) ** 2)),
        "dc": [float(np.mean(x.real)), float(np.mean(x.imag))],
    }


cases = [case(d, w, o) for d in ("ci16_le", "ri16_le") for w in WINDOWS for o in (0, 0.5, 0.75)]
lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in cases)
text = f'{{"scipy": "{scipy.__version__}", "cases": [\n{lines}\n]}}\n'
Path(__file__).with_name("welch.json").write_text(text)
