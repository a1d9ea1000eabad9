"""An event in files that each hold only part of it."""

from __future__ import annotations

import unittest
import warnings
from typing import Any, cast

import numpy as np

from rdaq import Capture, Event, Gap, Samples
from rdaq._excerpt import Excerpt
from rdaq._samples import join

FIRST = 2**60


def file(name: str, *runs: tuple[int, int], late_ms: int = 0, **fields: object) -> Any:
    """A capture at 1 kS/s, with the stream from the start to the end of each run."""
    captures, samples = [], 0
    for start, end in runs:
        time = f"{np.datetime64('2026-01-01', 'ns') + np.timedelta64(start + late_ms, 'ms')}Z"
        captures.append({"sample_start": samples, "global_index": FIRST + start, "time": time})
        samples += end - start
    shape = {"format": "ri16_le", "channels": 1, "sample_rate_hz": 1e3, "center_hz": None}
    size = {"samples": samples, "bytes": 2 * samples, "started": captures[0]["time"], "trigger": "t"}
    return {"name": name, "captures": captures, **shape, **size, **fields}


def slices(start: int, end: int, *others: Any, margin_s: float = 0.0) -> list[tuple[str, int, int]]:
    event = cast(Event, {"start": FIRST + start, "end": FIRST + end, "peak_hz": None})
    files = {it["name"]: it for it in [*others, file("a", (1000, 1100), (1200, 1400))]}
    excerpt = Excerpt(event, files["a"], None, None)
    if excerpt.goes_on():
        excerpt.follow(files.values(), files.__getitem__)
    return [it[:3] for it in excerpt.slices(margin_s, margin_s)]


class Parts(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("error")
        self.addCleanup(warnings.resetwarnings)

    def test_an_event_that_one_file_spans_takes_no_other(self) -> None:
        self.assertEqual(slices(1000, 1400, file("b", (1400, 1500)), margin_s=5), [("a", 0, 300)])

    def test_an_event_is_followed_to_its_last_file(self) -> None:
        later = [file("d", (1700, 1800)), file("c", (1550, 1700)), file("b", (1400, 1500))]
        expected = [("a", 190, 110), ("b", 0, 100), ("c", 0, 60)]
        self.assertEqual(slices(1300, 1600, *later, margin_s=0.01), expected)

    def test_captures_that_overlap_give_no_sample_twice(self) -> None:
        later = [file("within", (1250, 1350)), file("across", (1300, 1450)), file("b", (1400, 1500))]
        self.assertEqual(slices(1300, 1500, *later), [("a", 200, 100), ("across", 100, 50), ("b", 50, 50)])

    def test_the_same_indices_of_another_stream_are_not_taken(self) -> None:
        strangers = [
            file("next run", (1400, 2300), late_ms=1),
            file("retuned", (1400, 2300), center_hz=1e6),
            file("a kernel's", (1400, 2300), trigger=None),
            file("unreadable", (1400, 2300), format=None, started=None),
        ]
        with self.assertWarnsRegex(RuntimeWarning, "holds 100 of the event's 1,000 samples"):
            self.assertEqual(slices(1300, 2300, *strangers), [("a", 200, 100)])

    def test_an_event_whose_start_is_gone_says_how_much_came(self) -> None:
        with self.assertWarnsRegex(RuntimeWarning, "holds 10 of the event's 11 samples"):
            self.assertEqual(slices(999, 1010), [("a", 0, 10)])


def part(*indices: int, gaps: tuple[Gap, ...] = ()) -> Samples:
    """Two samples from each of `indices`, whose values are their indices."""
    captures = [Capture(2 * at, 2, index, None, None) for at, index in enumerate(indices)]
    values = np.array([[index + it for index in indices for it in (0, 1)]], np.float32)
    return Samples(values, 1e3, True, captures, list(gaps), {})


class Joining(unittest.TestCase):
    def test_a_seam_is_no_gap_and_a_hole_is_one(self) -> None:
        within, leading = Gap(2, 6, 4, "card", False), Gap(0, 2, 28, "recorder", False)
        whole = join([part(0), part(2, 10, gaps=(within,)), part(20), part(30, gaps=(leading,))])
        self.assertEqual(whole.values.tolist(), [[0, 1, 2, 3, 10, 11, 20, 21, 30, 31]])
        runs = [(it.position, it.samples, it.index) for it in whole.captures]
        self.assertEqual(runs, [(0, 4, 0), (4, 2, 10), (6, 2, 20), (8, 2, 30)])
        holes = [Gap(6, 8, 12, None, False), Gap(8, 8, 22, "recorder", False)]
        self.assertEqual(whole.gaps, [Gap(4, 6, 4, "card", False), *holes])
