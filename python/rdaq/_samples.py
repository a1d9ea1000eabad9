"""A SigMF archive as samples at full scale 1, with the gaps between them."""

from __future__ import annotations

import json
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from ._error import Error, understanding
from ._time import parse_time

if TYPE_CHECKING:
    from numpy.typing import NDArray

DATATYPE = re.compile(r"([rc])(?:([iu])8|([iu])(16|32)_([lb])e|f(32|64)_([lb])e)")
# Wider codes do not fit a float32 exactly.
FLOAT32_BITS = 24


@dataclass(frozen=True)
class Capture:
    """`samples` without a gap, from `position` in the array and `index` in the stream."""

    position: int
    samples: int
    index: int
    time: np.datetime64 | None
    center_hz: float | None


@dataclass(frozen=True)
class Gap:
    """`samples` that are missing just before `position` in the array, from `index` in the stream.

    `cause` is `card`, `recorder` or `card+recorder`, if the recording says. An `estimated` length
    comes from the host's clock.
    """

    position: int
    samples: int
    index: int
    cause: str | None
    estimated: bool


@dataclass(frozen=True, eq=False)
class Samples:
    """`values[channel, position]`, in the narrowest float or complex type that loses nothing.

    Nothing stands in for a gap, so use `pieces` wherever samples must be consecutive.
    """

    values: NDArray[Any]
    sample_rate_hz: float
    modelled: bool
    captures: list[Capture]
    gaps: list[Gap]
    metadata: dict[str, Any]

    def pieces(self) -> Iterator[tuple[Capture, NDArray[Any]]]:
        """Each capture with its part of `values`."""
        for capture in self.captures:
            yield capture, self.values[:, capture.position : capture.position + capture.samples]


def join(parts: Sequence[Samples]) -> Samples:
    """Parts of one stream, in order, as one. What lies between two is a gap. `metadata` is the first's."""
    if len(parts) == 1:
        return parts[0]
    captures: list[Capture] = []
    gaps: dict[int, Gap] = {}
    offset = 0
    for part in parts:
        gaps.update((it.position + offset, replace(it, position=it.position + offset)) for it in part.gaps)
        first, *rest = (replace(it, position=it.position + offset) for it in part.captures)
        if captures:
            end = captures[-1].index + captures[-1].samples
            known = gaps.pop(offset, Gap(offset, 0, end, None, False))
            if first.index > end:
                gaps[offset] = replace(known, samples=first.index - end, index=end)
            else:
                last = captures.pop()
                first = replace(last, samples=last.samples + first.samples)
        captures += [first, *rest]
        offset += part.values.shape[1]
    values = np.concatenate([it.values for it in parts], axis=1)
    return replace(parts[0], values=values, captures=captures, gaps=[gaps[it] for it in sorted(gaps)])


def parse_archive(archive: IO[bytes]) -> Samples:
    members: dict[str, bytes] = {}
    try:
        with tarfile.open(fileobj=archive, mode="r|", bufsize=1 << 16) as tar:
            for member in tar:
                content = tar.extractfile(member) if member.isfile() else None
                if content is not None:
                    members[member.name.rpartition(".")[2]] = content.read()
    except tarfile.TarError as error:
        raise Error("bad_answer", f"the recording's archive is damaged: {error}") from error
    with understanding("the recording"):
        metadata = json.loads(members["sigmf-meta"])
        about = metadata["global"]
        channels = int(about.get("core:num_channels", 1))
        values = decode(members["sigmf-data"], about["core:datatype"], channels, about.get("rdaq:bits"))
        captures = _captures(metadata["captures"], values.shape[1])
        return Samples(
            values=values,
            sample_rate_hz=float(about["core:sample_rate"]),
            modelled=about.get("rdaq:modelled", False),
            captures=captures,
            gaps=_gaps(metadata, captures),
            metadata=metadata,
        )


def decode(data: bytes, datatype: str, channels: int, bits: int | None) -> NDArray[Any]:
    """rdaq stores a narrow converter's `bits` at the top of each word; those below may be flags."""
    if not DATATYPE.fullmatch(datatype):
        raise Error("unsupported", f"{datatype!r} is no SigMF datatype")
    domain, kind, width = datatype[0], datatype[1], int(datatype[2:].partition("_")[0])
    words = np.frombuffer(data, f"{'>' if datatype.endswith('_be') else '<'}{kind}{width // 8}")
    if kind == "f":
        values = words.astype(f"f{width // 8}")
    else:
        bits = width if bits is None else int(bits)
        if not 1 <= bits <= width:
            raise ValueError(f"{datatype} cannot hold {bits} bits")
        codes = words if bits == width else words >> (width - bits)
        values = codes.astype("f4" if bits <= FLOAT32_BITS else "f8")
        values *= 2.0 ** (1 - bits)
        if kind == "u":
            values -= 1
    if domain == "c":
        values = values.view(f"c{2 * values.itemsize}")
    return values.reshape(-1, channels).T


def _captures(entries: list[dict[str, Any]], total: int) -> list[Capture]:
    starts = [entry["core:sample_start"] for entry in entries]
    captures = []
    for entry, start, end in zip(entries, starts, [*starts[1:], total]):
        if not 0 <= start <= end <= total:
            raise ValueError(f"a capture spans {start} to {end} of {total} samples")
        stamp, center = entry.get("core:datetime"), entry.get("core:frequency")
        time = None if stamp is None else parse_time(stamp)
        center_hz = None if center is None else float(center)
        captures.append(Capture(start, end - start, entry["core:global_index"], time, center_hz))
    return captures


def _gaps(metadata: dict[str, Any], captures: list[Capture]) -> list[Gap]:
    """Where the index jumps, which holds for anyone's recording, and at either end of rdaq's own."""
    about, last = metadata["global"], captures[-1]
    notes = {it["rdaq:gap_start"]: it for it in metadata.get("annotations", []) if "rdaq:gap_start" in it}
    end_index = about.get("rdaq:end_index", last.index + last.samples)
    end = Capture(last.position + last.samples, 0, end_index, None, None)
    gaps, index = [], about.get("rdaq:start_index", captures[0].index)
    for capture in [*captures, end]:
        if capture.index > index:
            note = notes.get(index, {})
            cause, estimated = note.get("rdaq:cause"), note.get("rdaq:estimated", False)
            gaps.append(Gap(capture.position, capture.index - index, index, cause, estimated))
        index = capture.index + capture.samples
    return gaps
