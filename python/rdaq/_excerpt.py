"""Where an event lies in its capture's files, in time and in frequency.

`event["capture"]` names only the first file. The others are known by their stream indices, and by
their times, since every run counts from the same index.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ._band import Band
from ._documents import Event, Recording
from ._error import Error
from ._samples import Samples
from ._time import parse_time

SHAPE = ("format", "channels", "sample_rate_hz", "center_hz")
# Times are rounded to nanoseconds, and two runs start much further apart than this.
SAME_TIME_S = 1e-6


class Slice(NamedTuple):
    name: str
    first_sample: int
    samples: int
    stored_bytes: int


class Excerpt:
    def __init__(
        self, event: Event, recording: Any, bandwidth_hz: float | None, frequency_hz: float | None
    ) -> None:
        if not recording["captures"]:
            why = recording["problem"] or "nothing of it is on the disk yet"
            raise Error("unreadable", f"{recording['name']} cannot be read: {why}")
        if bandwidth_hz is None and frequency_hz is not None:
            raise Error("bad_argument", "frequency_hz needs a bandwidth_hz")
        self._event, self._files, self._rate_hz = event, [recording], recording["sample_rate_hz"]
        self._band = None if bandwidth_hz is None else Band(self._rate_hz, bandwidth_hz)
        middle_hz = event["peak_hz"] if frequency_hz is None else frequency_hz
        if self._band and middle_hz is None:
            raise Error("bad_argument", f"a {event['kind']} event has no frequency; give frequency_hz")
        self._offset_hz = (middle_hz or 0.0) - (recording["center_hz"] or 0.0)

    def goes_on(self) -> bool:
        """Whether the event ends after the files that are known."""
        return self._event["end"] > _end_index(self._files[-1])

    def follow(self, listed: Iterable[Recording], describe: Callable[[str], Any]) -> None:
        """Adds those of the `listed` that hold the rest of the event."""
        for entry in sorted(filter(self._may_follow, listed), key=lambda it: it["started"] or ""):
            file = describe(entry["name"])
            if not file["captures"]:
                continue
            run = file["captures"][0]
            is_same_stream = abs(self._lateness_s(run["time"], run["global_index"])) < SAME_TIME_S
            # Captures can overlap, so one may bring nothing new.
            if is_same_stream and _end_index(file) > _end_index(self._files[-1]):
                self._files.append(file)
            if not self.goes_on():
                return

    def _may_follow(self, entry: Any) -> bool:
        first = self._files[0]
        return (
            entry["trigger"] is not None
            and all(entry[key] == first[key] for key in SHAPE)
            and entry["started"] > first["started"]
            and self._lateness_s(entry["started"], self._event["end"]) < SAME_TIME_S
        )

    def _lateness_s(self, time: str, index: int) -> float:
        """How far `time` is past that of the stream's `index`, as the first file dates it."""
        known = self._files[0]["captures"][-1]
        passed_s = (parse_time(time) - parse_time(known["time"])) / np.timedelta64(1, "s")
        return float(passed_s - (index - known["global_index"]) / self._rate_hz)

    def slices(self, before_s: float, after_s: float) -> list[Slice]:
        """What is needed of each file, with no sample twice."""
        if not (0 <= before_s < math.inf and 0 <= after_s < math.inf):
            raise Error("bad_argument", f"before_s and after_s must be 0 or more: {before_s}, {after_s}")
        # The filter's reach is fetched too, so that the band covers all of the time asked for.
        extra = self._band.reach + self._band.decimation - 1 if self._band else 0
        before, after = (round(it * self._rate_hz) + extra for it in (before_s, after_s))
        slices = self._between(self._event["start"] - before, self._event["end"] + after)
        if not slices:
            raise Error("bad_slice", f"{self._files[0]['name']} holds no sample of that time")
        self._warn_of_the_rest()
        return slices

    def _between(self, start: int, end: int) -> list[Slice]:
        slices = []
        for file in self._files:
            first = _position(file, start)
            if (count := _position(file, end) - first) > 0:
                slices.append(Slice(file["name"], first, count, count * file["bytes"] // file["samples"]))
            start = max(start, _end_index(file))
        return slices

    def _warn_of_the_rest(self) -> None:
        """Gaps in and between the files show in the samples, but nothing would show what lies outside."""
        start, end = self._event["start"], self._event["end"]
        if self._files[0]["captures"][0]["global_index"] <= start and not self.goes_on():
            return
        held = sum(it.samples for it in self._between(start, end))
        warnings.warn(
            f"the capture {self._files[0]['name']} holds {held:,} of the event's {end - start:,} samples; "
            "the others were not saved, were deleted, or come after an outage or a change of centre",
            RuntimeWarning,
            stacklevel=4,
        )

    def cut(self, samples: Samples) -> Samples:
        return self._band.cut(samples, self._offset_hz) if self._band else samples


def _end_index(file: Any) -> int:
    last = file["captures"][-1]
    return int(last["global_index"] + file["samples"] - last["sample_start"])


def _position(file: Any, index: int) -> int:
    """How many samples of the file come before that index of the stream."""
    captures = file["captures"]
    ends = [*(it["sample_start"] for it in captures[1:]), file["samples"]]
    return sum(
        max(0, min(index - it["global_index"], end - it["sample_start"])) for it, end in zip(captures, ends)
    )
