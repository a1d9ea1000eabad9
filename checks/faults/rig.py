"""A scratch folder in which rdaq runs on the counter, behind the interposer."""

from __future__ import annotations

import ctypes
import http.client
import json
import mmap
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Status = dict[str, Any]
# This only turns a hang into a failure.
PATIENCE_S = 60
BLOCK_SAMPLES = 4096


@dataclass(frozen=True)
class Programs:
    rdaq: str
    interposer: str


class Knobs(ctypes.Structure):
    """Mirrors `struct knobs` in interposer.c."""

    _numbers = (
        *("calls", "fail_from", "fail_count", "error", "kill_at", "stalled", "most_bytes"),
        *("no_ring", "no_direct", "no_reserving", "no_huge_pages", "clock_step_s"),
    )
    _fields_ = (*((name, ctypes.c_long) for name in _numbers), ("overstated", ctypes.c_char * 32))


@dataclass
class Exit:
    code: int
    # Empty if it printed none.
    status: Status
    said: str


class Rig:
    """Files go to `disk`. Writes through io_uring pass the interposer by, so it refuses that."""

    def __init__(self, programs: Programs, **sections: Any) -> None:
        self.programs = programs
        self.home = Path(tempfile.mkdtemp(prefix="rdaq-faults-")).resolve()
        self.disk = self.home / "disk"
        self.disk.mkdir()
        # Where the reader finds it, and what goes before rdaq's command line.
        self.disk_seen, self.prefix = self.disk, list[str]()
        with (self.home / "knobs").open("w+b") as file:
            file.truncate(ctypes.sizeof(Knobs))
            self.knobs = Knobs.from_buffer(mmap.mmap(file.fileno(), 0))
        self.knobs.no_ring = 1
        self.environment = {
            **os.environ,
            "LD_PRELOAD": programs.interposer,
            "FAULTS_KNOBS": str(self.home / "knobs"),
            "FAULTS_FOLDER": str(self.disk),
            "RDAQ_UPDATE_DIR": str(self.home / "update"),
        }
        config: dict[str, Any] = {
            "source": {"kind": "model", "signal": "counter", "rate": 1_000_000},
            "pool": {"block": "16 KiB", "size": "4 MiB"},
            "processing": {"backend": "cpu", "threads": 1},
            "record": {"dir": str(self.disk), "mode": "continuous"},
        }
        for key, value in sections.items():
            config[key] = {**config.get(key, {}), **value} if isinstance(value, dict) else value
        self.config = self.home / "run.yaml"
        self.config.write_text(json.dumps(config, indent=2))
        self.process: subprocess.Popen[bytes] | None = None
        self.address = ""

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        if error and (self.home / "said").exists():
            error.add_note(f"rdaq said:\n{(self.home / 'said').read_text()[-1500:]}")
        shutil.rmtree(self.home)

    def launch(self, *arguments: object) -> None:
        command = [*self.prefix, self.programs.rdaq, *map(str, arguments), "--json"]
        with (self.home / "printed").open("wb") as printed, (self.home / "said").open("wb") as said:
            self.process = subprocess.Popen(command, stdout=printed, stderr=said, env=self.environment)

    def end(self, how: signal.Signals | None = None) -> Exit:
        assert self.process
        if how:
            self.process.send_signal(how)
        code, self.process = self.process.wait(PATIENCE_S), None
        printed, said = ((self.home / name).read_text() for name in ("printed", "said"))
        assert code in (0, 1, 2, -signal.SIGKILL), f"exit status {code}"
        assert ("panicked at" in said) == bool(self.knobs.overstated), "a panic is planted or is none"
        return Exit(code, json.loads(printed) if code >= 0 and printed else {}, said)

    def call(self, *arguments: object) -> Exit:
        self.launch(*arguments)
        return self.end()

    def run_for(self, duration: str) -> Exit:
        return self.call("run", self.config, "--listen=off", "--duration", duration)

    def recover(self) -> None:
        """Recovery succeeds, and a second one finds nothing to do."""
        first = self.call("recover", self.disk)
        assert first.code == 0, first
        if first.status["recovered"] or first.status["removed"]:
            again = self.call("recover", self.disk).status
            assert again["ok"] and not again["recovered"] and not again["removed"], again

    def serve(self) -> None:
        self.launch("run", self.config, "--listen=127.0.0.1:0")

        def address() -> str:
            assert self.process and self.process.poll() is None, "rdaq did not start"
            return "".join((self.home / "said").read_text().partition("page: http://")[2].partition("/")[:2])

        self.address = wait_for("the page's address", lambda: it[:-1] if "/" in (it := address()) else "")

    def exchange(self, request: str, body: object = None, **headers: str) -> tuple[int, bytes]:
        method, path = request.split()
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_S)
        try:
            text = None if body is None else json.dumps(body)
            path = path if path.startswith("/") else f"/api/v1/{path}"
            connection.request(method, path, text, {"Content-Type": "application/json", **headers})
            answer = connection.getresponse()
            return answer.status, answer.read()
        finally:
            connection.close()

    def ask(self, request: str, body: object = None) -> Any:
        code, answer = self.exchange(request, body)
        assert code == 200, f"{request}: {code} {answer!r}"
        return json.loads(answer)

    def status(self) -> Status:
        """Every one that is seen must add up."""
        status: Status = self.ask("GET status")
        assert status["produced"] == status["processed"] + status["lost"], status
        return status

    def until(self, what: str, holds: Callable[[Status], object]) -> Status:
        return wait_for(what, lambda: status if holds(status := self.status()) else {})

    def go_on(self, samples: int) -> Status:
        enough = self.status()["processed"] + samples
        return self.until("more samples", lambda it: it["processed"] >= enough)

    def freeze(self, seconds: float) -> None:
        assert self.process
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)

    def resident_mib(self) -> float:
        assert self.process
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def wait_for(what: str, look: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)
    return found


def side_by_side(what: str, cases: Iterable[T], check: Callable[[T], object]) -> int:
    """Runs every case, since most of a run is waiting, and names those that fail."""

    def failure(case: T) -> Exception | None:
        try:
            check(case)
        except Exception as error:
            error.add_note(f"{what} {case}")
            return error
        return None

    cases = list(cases)
    with ThreadPoolExecutor(4 * (os.cpu_count() or 1)) as pool:
        failed = [(case, it) for case, it in zip(cases, pool.map(failure, cases), strict=True) if it]
    if failed:
        failed[0][1].add_note(f"{len(failed)} of {len(cases)} failed: {[it[0] for it in failed[:20]]}")
        raise failed[0][1]
    return len(cases)
