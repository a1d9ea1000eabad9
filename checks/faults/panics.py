"""A thread that writes files panics in the middle of a run."""

from __future__ import annotations

import signal

from .every_call import EVERYTHING
from .reader import count, read_folder, stored_in
from .rig import Programs, Rig, side_by_side

# Each thread, and a part of the name of what it writes.
VICTIMS = {
    "rdaq-commit": ".rdaq-sums",
    "rdaq-capture": ".rdaq-sums",
    "rdaq-history": ".rdaq-history",
    "rdaq-event-log": "rdaq-events",
}


def panics(programs: Programs) -> str:
    """An alarm names it, acquisition goes on, and what was promised is on the disk."""

    def check(thread: str) -> None:
        is_recorder = thread == "rdaq-commit"
        with Rig(programs, **({} if is_recorder else EVERYTHING)) as rig:
            rig.serve()
            rig.until(
                "a file", lambda it: it["recorder"]["recorded"] if is_recorder else it["captures"]["captures"]
            )
            rig.knobs.overstated = VICTIMS[thread].encode()
            rig.until("the alarm", lambda it: any(f"{thread} panicked" in alarm for alarm in it["alarms"]))
            rig.until("the recorder's end", lambda it: not it["recorder"]["recording"])
            rig.go_on(500_000)
            ended = rig.end(signal.SIGTERM)
            status, rig.knobs.overstated = ended.status, b""
            assert ended.code == 1 and status["produced"] == status["processed"] + status["lost"], ended
            rig.recover()
            recordings, recorder = read_folder(rig.disk), status["recorder"]
            if is_recorder:
                assert count(stored_in(recordings)) >= recorder["recorded"]
                assert recorder["recorded"] + recorder["lost"] == status["produced"], recorder
            else:
                saved = status["captures"]
                assert saved["captures"] <= len(recordings), saved
                assert saved["lost"] or thread != "rdaq-capture", f"events went unsaid: {saved}"

    return f"{side_by_side('a panic in', VICTIMS, check)} threads"
