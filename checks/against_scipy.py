"""Compares `rdaq analyze` with SciPy, bin by bin, on files that NumPy writes in every format."""

import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import Rdaq, Tally, parser
from numpy.typing import NDArray
from scipy.signal import spectrogram, welch

RATE = 2.4e6
WINDOWS = {"rect": "boxcar", "hann": "hann", "blackman-harris": "blackmanharris", "flattop": "flattop"}
WIDE = [f"{word}_{order}" for word in ("i16", "u16", "i32", "u32", "f32", "f64") for order in ("le", "be")]
DATATYPES = [domain + word for domain in "cr" for word in ("i8", "u8", *WIDE)] + ["ci12_msb", "ci12_lsb"]


@dataclass
class Format:
    datatype: str
    channels: int = 1
    narrow_bits: int | None = None
    align: str = "left"

    @property
    def word_bits(self) -> int:
        return int(self.datatype[2:].split("_")[0])

    @property
    def bits(self) -> int:
        return self.narrow_bits or self.word_bits


def formats() -> Iterator[Format]:
    for turn, datatype in enumerate(DATATYPES):
        yield Format(datatype)
        yield Format(datatype, channels=2 + turn % 7)
    for datatype, bits, align in itertools.product(("ci16_le", "ru16_be"), (10, 12, 14), ("left", "right")):
        yield Format(datatype, 1, bits, align)


def pack12(codes: NDArray[np.int64], high_first: bool) -> bytes:
    i, q = (codes.reshape(-1, 2) & 0xFFF).T
    high = [i >> 4, (i & 15) << 4 | q >> 8, q & 255]
    low = [i & 255, (q & 15) << 4 | i >> 8, q >> 4]
    return np.stack(high if high_first else low, axis=1).astype(np.uint8).tobytes()


def store(values: NDArray[Any], form: Format, random: np.random.Generator) -> tuple[bytes, NDArray[Any]]:
    """The bytes for `values`, and the values that those bytes stand for."""
    kind, order = form.datatype[1], ">" if form.datatype.endswith("be") else "<"
    if kind == "f":
        stored = values.astype(f"{order}f{form.word_bits // 8}")
        return stored.tobytes(), stored.astype(np.float64)
    scale = 2 ** (form.bits - 1)
    codes = np.clip(np.round(values * scale), -scale, scale - 1).astype(np.int64)
    if form.word_bits == 12:
        return pack12(codes, form.datatype.endswith("msb")), codes / scale
    # Converters put flags in the spare bits, so those are random here.
    spare = form.word_bits - form.bits
    words, flags = (codes + scale * (kind == "u")) % (2 * scale), random.integers(2**spare, size=codes.shape)
    words = words << spare | flags if form.align == "left" else flags << form.bits | words
    return words.astype(f"{order}u{form.word_bits // 8}").tobytes(), codes / scale


def signal(form: Format, samples: int, random: np.random.Generator) -> NDArray[Any]:
    """Tones over noise and DC with a few overloads, indexed by sample, channel and component."""
    shape = (samples, form.channels, 2 if form.datatype[0] == "c" else 1)
    turns = np.arange(samples)[:, None, None] * random.uniform(-0.5, 0.5, (1, form.channels, 1))
    tones = 0.5 * np.cos(2 * np.pi * (turns - np.arange(shape[2]) / 4))
    values: NDArray[Any] = tones + random.normal(0.01, 0.05, shape)
    values.flat[random.integers(values.size, size=20)] = random.choice([-1.25, 1.25], 20)
    return values


def compare_spectra(tally: Tally, case: str, found: Any, x: NDArray[Any], options: dict[str, Any]) -> None:
    hz, density = welch(x, RATE, **options)
    frames = spectrogram(x, RATE, **options)[2]
    order = np.argsort(hz)
    tally.equal(f"{case} segments", found["segments"], frames.shape[1])
    axis = found["first_hz"] + found["step_hz"] * np.arange(len(found["density_dbfs_per_hz"]))
    tally.true(f"{case} axis", bool(np.allclose(axis, hz[order], rtol=0, atol=1e-6)))
    for key, power in (("density", density), ("max_hold", frames.max(axis=1))):
        theirs, ours = 10 * np.log10(power[order]), np.array(found[f"{key}_dbfs_per_hz"])
        worst = np.argmax(np.abs(ours - theirs) * (theirs > theirs.max() - 60))
        tally.level(f"{case} {key} bin {worst}", ours[worst], theirs[worst])


def compare_levels(tally: Tally, case: str, found: Any, parts: NDArray[Any], form: Format) -> None:
    power = (parts**2).sum(axis=1)
    highest = 1 if form.datatype[1] == "f" else 1 - 2.0 ** (1 - form.bits)
    tally.level(f"{case} mean power", found["mean_power_dbfs"], 10 * np.log10(power.mean()))
    tally.level(f"{case} peak", found["peak_dbfs"], 10 * np.log10(power.max()))
    tally.equal(f"{case} clipped", found["clipped"], ((parts >= highest) | (parts <= -1)).any(axis=1).sum())
    tally.true(f"{case} DC", bool(np.allclose(found["dc"][: parts.shape[1]], parts.mean(axis=0), atol=1e-7)))


def main() -> None:
    arguments = parser(__doc__).parse_args()
    rdaq, tally, random = Rdaq(arguments.rdaq, arguments.backend), Tally(), np.random.default_rng(1)
    # 11, 4 and 3 have no common factor, so the turns run through different combinations.
    for turn, form in enumerate(formats()):
        fft, window, overlap = 64 << turn % 11, list(WINDOWS)[turn // 2 % 4], (0, 0.5, 0.75)[turn % 3]
        data, values = store(signal(form, max(3 * fft, 20_000) + 17, random), form, random)
        with tempfile.NamedTemporaryFile(suffix=".bin") as file:
            Path(file.name).write_bytes(data)
            flags = f"--format {form.datatype} --channels {form.channels} --bits {form.bits} --rate {RATE} "
            flags += f"--align {form.align} --fft {fft} --window {window} --overlap {overlap}"
            found = rdaq.process("analyze", file.name, *flags.split())
        is_real = form.datatype[0] == "r"
        options = {"window": WINDOWS[window], "nperseg": fft, "noverlap": int(fft * overlap)}
        options |= {"detrend": False, "return_onesided": is_real}
        for ours, parts in zip(found["channels"], values.swapaxes(0, 1), strict=True):
            x = parts[:, 0] if is_real else parts[:, 0] + 1j * parts[:, 1]
            compare_spectra(tally, flags, ours["spectrum"], x, options)
            compare_levels(tally, flags, ours, parts, form)
    tally.finish()


if __name__ == "__main__":
    main()
