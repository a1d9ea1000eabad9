"""Has the `sigmf` library validate and read what rdaq records, and rdaq read what it writes."""

import json
import signal
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import sigmf
from counter import counter_bytes
from harness import Rdaq, Tally, parser
from numpy.typing import NDArray

RATE = 1_000_000


def start(rdaq: Rdaq, folder: Path, source: dict[str, object]) -> subprocess.Popen[str]:
    config = {
        "source": {"kind": "model", "signal": "counter", "rate": RATE, "center": 1e9, **source},
        "pool": {"block": "48 KiB", "size": "3 MiB"},
        "record": {"dir": ".", "max_file_size": "4 MiB"},
    }
    (folder / "run.yaml").write_text(json.dumps(config))
    command = [rdaq.program, "run", str(folder / "run.yaml"), "--listen", "off", "--json"]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    wait_for_samples(child, folder)
    return child


def wait_for_samples(child: subprocess.Popen[str], folder: Path) -> None:
    def has_samples(meta: Path) -> bool:
        return bool(json.loads(meta.read_text())["global"].get("rdaq:committed_samples", 1))

    deadline = time.monotonic() + 60
    while not any(map(has_samples, folder.glob("*.sigmf-meta"))):
        if child.poll() is not None or time.monotonic() > deadline:
            child.kill()
            raise SystemExit("rdaq recorded nothing")
        time.sleep(0.05)


def counter_values(source: dict[str, Any], first: int, count: int) -> NDArray[Any]:
    """The components of these samples at full scale 1, straight from the counter's bytes."""
    width = {"ci16_le": 4, "ru8": 1, "ci12_msb": 3}[source["format"]] * source.get("channels", 1)
    raw = np.frombuffer(counter_bytes(first * width, count * width), np.uint8)
    if source["format"] == "ru8":
        codes, bits = raw.astype(int) ^ 128, 8
    elif source["format"] == "ci12_msb":
        a, b, c = raw.reshape(-1, 3).astype(int).T
        codes, bits = np.stack([a << 4 | b >> 4, (b & 15) << 8 | c], axis=1).ravel(), 12
    else:
        codes, bits = raw.view("<u2").astype(int), source.get("bits", 16)
    scale = 2 ** (bits - 1)
    values: NDArray[Any] = ((codes % (2 * scale) ^ scale) - scale) / scale
    return values


def read_back(tally: Tally, folder: Path, source: dict[str, Any]) -> tuple[int, int]:
    """Checks every capture in `folder`, and gives their samples and the breaks between them."""
    samples, breaks, next_index, epoch = 0, 0, 0, None
    for meta in sorted(folder.glob("*.sigmf-meta")):
        recording = sigmf.fromfile(str(meta))
        recording.validate()
        for number, capture in enumerate(recording.get_captures()):
            found, index = recording.read_samples_in_capture(number), capture["core:global_index"]
            components = np.ascontiguousarray(found).view(np.float32).ravel()
            same = np.array_equal(components, counter_values(source, index, len(found)))
            tally.true(f"{source} {meta.name} capture {number} holds the counter", same)
            start_time = np.datetime64(capture["core:datetime"].rstrip("Z"), "ns") - np.timedelta64(
                index, "us"
            )
            epoch = start_time if epoch is None else epoch
            tally.equal(f"{source} time of capture {number}", start_time, epoch)
            samples, breaks, next_index = (
                samples + len(found),
                breaks + (index != next_index),
                index + len(found),
            )
    return samples, breaks


def stalled_run(tally: Tally, rdaq: Rdaq, folder: Path, source: dict[str, Any]) -> None:
    child = start(rdaq, folder, source)
    for action, pause in ((signal.SIGSTOP, 1.0), (signal.SIGCONT, 0.5), (signal.SIGTERM, 0.0)):
        child.send_signal(action)
        time.sleep(pause)
    status = json.loads(child.communicate(timeout=60)[0])
    samples, breaks = read_back(tally, folder, source)
    missed = sum(gap["samples"] for gap in status["gaps"] if gap["cause"] != "processing")
    tally.equal(f"{source} stored + missed", samples + missed, status["produced"])
    tally.true(f"{source} the stall shows as a new capture", breaks > 0)


def killed_run(tally: Tally, rdaq: Rdaq, folder: Path) -> None:
    source: dict[str, Any] = {"format": "ci16_le"}
    child = start(rdaq, folder, source)
    child.kill()
    child.communicate()
    rdaq.call("recover", folder)
    tally.true("a killed recording keeps samples", read_back(tally, folder, source)[0] > 0)


def library_archive(tally: Tally, rdaq: Rdaq, folder: Path) -> None:
    np.full(5000, 0.3 - 0.4j, np.complex64).tofile(folder / "tone.sigmf-data")
    about = {"core:datatype": "cf32_le", "core:sample_rate": 48000}
    recording = sigmf.SigMFFile(data_file=str(folder / "tone.sigmf-data"), global_info=about)
    recording.add_capture(0, {"core:global_index": 100})
    recording.add_capture(4500, {"core:global_index": 5000})
    archive = recording.archive(str(folder / "tone.sigmf"))
    found = rdaq.process("analyze", archive)
    tally.equal("archive", [found["samples"], found["gaps"]], [5000, [{"start": 4600, "samples": 400}]])
    tally.level("archive power", found["channels"][0]["mean_power_dbfs"], 10 * np.log10(0.25))
    tally.true("archive verifies", rdaq.call("verify", archive)["ok"])


def main() -> None:
    arguments = parser(__doc__).parse_args()
    rdaq, tally = Rdaq(arguments.rdaq, arguments.backend), Tally()
    warnings.simplefilter("error")
    sources: list[dict[str, Any]] = [
        {"format": "ci16_le"},
        {"format": "ru8", "channels": 3},
        {"format": "ci12_msb"},
        {"format": "ci16_le", "bits": 12, "align": "right"},
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources:
            stalled_run(tally, rdaq, Path(tempfile.mkdtemp(dir=scratch)), source)
        killed_run(tally, rdaq, Path(tempfile.mkdtemp(dir=scratch)))
        library_archive(tally, rdaq, Path(scratch))
    tally.finish()


if __name__ == "__main__":
    main()
