"""Runs the named scenarios. `cargo xtask faults` builds what this needs."""

from __future__ import annotations

import argparse
import functools
import os
import sys
import time
import traceback
from collections.abc import Callable

from . import (
    disks,
    every_call,
    operators,
    overruns,
    panics,
    power_cuts,
    schedules,
    soak,
    subscribers,
    ten_times,
)
from .rig import Programs

SCENARIOS: list[Callable[[Programs], str]] = [
    *(overruns.overrun, overruns.slow_disk, overruns.clock_steps, overruns.stop_at_full_rate),
    *(disks.full_disk, disks.vanished_drive, disks.fallbacks, disks.no_room_to_reserve),
    *(disks.misplaced_data, disks.past_4_gib),
    *(operators.bad_clients, operators.changes_at_once, operators.tone_levels),
    *(every_call.any_call_of_a_recording, every_call.any_call_of_captures, every_call.any_call_of_recovery),
    *(panics.panics, subscribers.stalled_subscriber),
    *(power_cuts.power_cuts, schedules.schedules),
    *(soak.soak, ten_times.ten_times),
]


def main() -> None:
    if not __debug__:
        sys.exit("the scenarios judge with assert, so unset PYTHONOPTIMIZE")
    by_name = {it.__name__: it for it in SCENARIOS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rdaq", type=os.path.abspath)
    parser.add_argument("interposer", type=os.path.abspath)
    parser.add_argument("--only", action="append", choices=by_name)
    parser.add_argument("--seed", action="append", type=int, help="play only this schedule")
    options = parser.parse_args()
    if options.seed:
        by_name["schedules"] = functools.partial(schedules.schedules, seeds=options.seed)

    failed = []
    for name in options.only or ["schedules"]:
        began = time.monotonic()
        try:
            word, figure = "passed", by_name[name](Programs(options.rdaq, options.interposer))
        except Exception:
            word, figure = "FAILED", traceback.format_exc(limit=-3)
            failed.append(name)
        print(f"{word:7} {time.monotonic() - began:6.1f} s  {name}: {figure}", flush=True)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()
