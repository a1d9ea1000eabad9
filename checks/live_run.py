"""Carries the model's counter through `rdaq run` to a recording, from every kind of pool memory.

Every stored word is then compared with the counter, and the levels with NumPy's.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from counter import counter_bytes
from harness import Rdaq, Tally, parser

Pool = tuple[str, str, str | None]  # memory, GPU access, and the path if no GPU can change it
POOLS: dict[str, list[Pool]] = {
    "cpu": [("host", "auto", "host")],
    "cuda": [
        ("auto", "auto", None),
        ("registered", "in-place", None),
        ("pinned", "copy", "staged"),
        ("pinned", "in-place", None),
        ("host", "auto", "staged"),
        ("device", "auto", "gpudirect"),
    ],
}
FIRST, SECONDS = 2**32 - 1000, 2


def check(tally: Tally, rdaq: Rdaq, folder: Path, rate: int, pool: Pool) -> None:
    memory, access, path = pool
    config = {
        "source": {"kind": "model", "signal": "counter", "rate": rate, "first_sample": FIRST},
        "pool": {"memory": memory, "gpu_access": access},
        "record": {"dir": "captures", "mode": "continuous"},
    }
    (folder / "run.yaml").write_text(json.dumps(config))
    status = rdaq.process("run", folder / "run.yaml", "--duration", f"{SECONDS}s", "--listen", "off")
    case = f"{memory}, {access}"
    print(f"{case}: path {status['path']}, {status['processed']} processed, {status['recorder']['method']}")
    counts = [status["produced"], status["processed"], status["recorder"]["recorded"], status["gaps"]]
    tally.equal(f"{case} accounts", counts, [rate * SECONDS] * 3 + [[]])
    tally.true(f"{case} path", path in (None, status["path"]))

    (meta,) = status["recordings"]
    tally.true(f"{case} verifies", "checksums" in rdaq.call("verify", meta)["checked"])
    energy, offset = 0.0, 0
    with Path(meta).with_suffix(".sigmf-data").open("rb") as data:
        while (chunk := data.read(1 << 24)) and chunk == counter_bytes(4 * FIRST + offset, len(chunk)):
            values = np.frombuffer(chunk, "<i2") / 32768
            energy, offset = energy + float(np.square(values).sum()), offset + len(chunk)
    tally.equal(f"{case} bytes equal to the counter", offset, 4 * rate * SECONDS)
    level = 10 * np.log10(energy / (rate * SECONDS))
    tally.level(f"{case} mean power", status["levels"][0]["mean_power_dbfs"], level)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--rate", type=int, default=5_000_000, help="samples per second")
    arguments = options.parse_args()
    rdaq, tally = Rdaq(arguments.rdaq, arguments.backend), Tally()
    for pool in POOLS[arguments.backend]:
        with tempfile.TemporaryDirectory() as scratch:
            check(tally, rdaq, Path(scratch), arguments.rate, pool)
    tally.finish()


if __name__ == "__main__":
    main()
