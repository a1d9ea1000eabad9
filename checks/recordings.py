"""Runs `rdaq analyze` on recordings made by others, against the values in their expected.json."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

from harness import Rdaq, Tally, parser

# The files that rdaq reads, and what each does not say about itself.
FLAGS = {
    "sigmf_logo.sigmf-data": "",
    "adsb_offair_2m.sigmf-data": "",
    "dmr_call_48k.sigmf-data": "",
    "ao73.wav": "",
    "20171127T104156Z_77500_HB9RYZ_iq.wav": "--center 77.5kHz",
    "effelsberg_edd_800msps.dada": "--format ri8 --channels 2 --rate 800MS/s --center 1.4GHz --skip 4096",
}


def compare_channel(tally: Tally, name: str, found: Any, expected: Any) -> None:
    spectrum = found["spectrum"]
    density, step = spectrum["density_dbfs_per_hz"], spectrum["step_hz"]
    tally.level(f"{name} mean power", found["mean_power_dbfs"], expected["mean_power_dbfs"])
    tally.level(f"{name} peak", found["peak_dbfs"], expected["max_sample_dbfs"])
    tally.equal(f"{name} segments", spectrum["segments"], expected["welch_segments"])
    integral = 10 * math.log10(step * sum(10 ** (level / 10) for level in density))
    tally.level(f"{name} integral", integral, expected["integrated_density_dbfs"])

    by_bin = dict(enumerate(density, start=round(spectrum["first_hz"] / step)))
    for key, nearest in (("peak", 0), ("peak_excluding_dc", 3)):
        peak = expected[key]
        level, strongest = max((it, number) for number, it in by_bin.items() if abs(number) >= nearest)
        allowed = [peak["bin"], *([peak["runner_up_bin"]] if peak["margin_db"] < 0.05 else [])]
        tally.true(f"{name} {key}: bin {strongest} is not in {allowed}", strongest in allowed)
        tally.level(f"{name} {key} density", level, peak["density_dbfs_per_hz"])
        tone = level + 10 * math.log10(spectrum["noise_bandwidth_hz"])
        tally.level(f"{name} {key} power", tone, peak["spectrum_dbfs"])


def triggers_for(recording: Any) -> list[dict[str, object]]:
    bursts = recording.get("bursts")
    if not bursts or bursts["sense"] != "above":
        return []
    rules = {"window": bursts["window"], "above": bursts["threshold_dbfs"], "merge": bursts["merge_gap"]}
    return [{"name": "burst", "kind": "power", "min_length": bursts["min_length"], **rules}]


def compare(tally: Tally, rdaq: Rdaq, folder: Path, recording: Any, block: str) -> None:
    name, triggers = recording["file"], triggers_for(recording)
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "analyze.yaml")
        config.write_text(json.dumps({"pool": {"block": block}, "triggers": triggers}))
        found = rdaq.process("analyze", folder / name, "--config", config, *FLAGS[name].split())
    tally.equal(f"{name} rate", found["sample_rate_hz"], recording["sample_rate_hz"])
    tally.equal(f"{name} centre", found["center_hz"], recording["centre_frequency_hz"])
    tally.equal(f"{name} gaps", found["gaps"], [])
    for number, (ours, theirs) in enumerate(zip(found["channels"], recording["channels"], strict=True)):
        tally.equal(f"{name} samples", found["samples"], theirs["samples"])
        compare_channel(tally, f"{name} channel {number}", ours, theirs)
    if triggers:
        events = [[event["start"], event["end"]] for event in found["events"]]
        tally.equal(f"{name} bursts", events, recording["bursts"]["start_end"])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("folder", type=Path, help="the recordings and expected.json")
    arguments = options.parse_args()
    rdaq, tally = Rdaq(arguments.rdaq, arguments.backend), Tally()
    listed = json.loads((arguments.folder / "expected.json").read_text())["recordings"]
    by_name = {recording["file"]: recording for recording in listed}
    for name in FLAGS:
        for block in ("1 MiB", "12 KiB"):
            compare(tally, rdaq, arguments.folder, by_name[name], block)
    logo = rdaq.call("verify", arguments.folder / "sigmf_logo.sigmf-meta")
    tally.true("the logo's SHA-512 is checked", "sha512" in logo["checked"])
    tally.finish()


if __name__ == "__main__":
    main()
