"""One method for each job of the API."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal, cast

from ._documents import Diagnosis, Event, LogEntry, Recording, Settings, Status, UpdateStatus
from ._download import download
from ._error import Error, understanding
from ._excerpt import Excerpt
from ._plots import ARRAYS, PlotFrame, plot_frames
from ._samples import Samples, join, parse_archive
from ._spectrum import Spectrum, parse_spectrum
from ._stages import POLL_S, StageMethods
from ._transport import Transport, named
from ._upload import upload

PAGE = 1000


class Client(StageMethods):
    """An instrument at `url`. Threads can share it, and there is nothing to close.

    Over https, its certificate must have the SHA-256 `fingerprint`, or be vouched for by `ca_file`
    or, with neither, by the system's authorities. `timeout` is the longest silence, in seconds.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8080",
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        fingerprint: str | None = None,
        timeout: float = 30.0,
        allow_clear_token: bool = False,
    ) -> None:
        self._transport = Transport(url, token, ca_file, fingerprint, timeout)
        if token is not None and self._transport.can_be_overheard() and not allow_clear_token:
            cure = "use https://, or allow_clear_token=True"
            raise Error("bad_argument", f"the token would cross the network in clear; {cure}")
        self._json = self._transport.json

    def status(self) -> Status:
        """The state, the accounts of samples, the machine's sensors and the alerts."""
        return cast(Status, self._json("GET", "status"))

    def start(self) -> Status:
        """Starts acquisition, unless it is running."""
        return cast(Status, self._json("POST", "acquisition/start"))

    def stop(self) -> Status:
        """Stops acquisition, and with it any recording."""
        return cast(Status, self._json("POST", "acquisition/stop"))

    def start_recording(self) -> Status:
        """Starts recording, unless it is on."""
        return cast(Status, self._json("POST", "recording/start"))

    def stop_recording(self) -> Status:
        """Returns once the recording is finished."""
        return cast(Status, self._json("POST", "recording/stop"))

    def spectrum(self, channel: int = 0) -> Spectrum:
        """The latest spectrum, waiting for the first if need be. After a stop, the last one."""
        deadline = time.monotonic() + self._transport.timeout
        while time.monotonic() < deadline:
            with understanding("the spectrum"):
                spectrum = parse_spectrum(self._json("GET", "spectrum", channel=channel))
            if spectrum is not None:
                return spectrum
            time.sleep(POLL_S)
        raise Error("timeout", f"no spectrum for {self._transport.timeout:g} s; is acquisition running?")

    def reset_spectrum(self) -> Status:
        """Starts the average and the max-hold afresh."""
        return cast(Status, self._json("POST", "spectrum/reset"))

    def plots(
        self,
        channel: int = 0,
        *,
        arrays: Sequence[str] = ARRAYS,
        points: int = 1024,
        first_bin: int = 0,
        bins: int | None = None,
        heartbeats: bool = False,
    ) -> Generator[PlotFrame, None, None]:
        """New frames without end, up to 30 a second, of `bins` from `first_bin` shrunk to `points`.

        With no new spectrum for the time-out, as after a stop, it raises. With `heartbeats` it
        yields frames without arrays instead, twice a second.
        """
        if not arrays or not set(arrays) <= set(ARRAYS):
            raise Error("bad_argument", f"arrays must be a list of some of {ARRAYS}, not {arrays!r}")
        view = {"channel": channel, "points": points, "first_bin": first_bin, "bins": bins}
        return plot_frames(self._transport, view, arrays, heartbeats)

    def settings(self) -> Settings:
        """The config in force, what is locked, and the choices."""
        return cast(Settings, self._json("GET", "settings"))

    def configure(self, changes: Mapping[str, Any], *, dry_run: bool = False) -> Settings:
        """Applies and saves all of `changes`, such as `{"spectrum": {"fft": "8k"}}`, or none.

        None returns a key to its default. A refusal's `fields` says what is wrong with each key.
        """
        return cast(Settings, self._json("PATCH", "settings", changes, dry_run=_flag(dry_run)))

    def reload_settings(self) -> Settings:
        """Applies the config file, after it was edited by hand."""
        return cast(Settings, self._json("POST", "settings/reload"))

    def recordings(self, search: str | None = None) -> list[Recording]:
        """All of them, or those that match `search`, newest first."""
        found: dict[str, Recording] = {}
        offset = 0
        while True:
            page = self._json("GET", "recordings", offset=offset, limit=PAGE, search=search)
            with understanding("the list of recordings"):
                # By name, since a new recording pushes others onto the next page as well.
                found.update((recording["name"], recording) for recording in page["recordings"])
                offset += len(page["recordings"])
                if offset >= page["total"] or not page["recordings"]:
                    return list(found.values())

    def mark(self, name: str, *, keep: bool | None = None, note: str | None = None) -> Recording:
        """Sets whether a recording is protected from deletion, its note, or both."""
        changes = {key: value for key, value in (("keep", keep), ("note", note)) if value is not None}
        return cast(Recording, self._json("PATCH", named("recordings", name), changes))

    def delete(self, name: str) -> None:
        """Removes a recording for good, unless it is kept or in use."""
        self._json("DELETE", named("recordings", name))

    def read(
        self,
        name: str,
        *,
        start_s: float | None = None,
        duration_s: float | None = None,
        first_sample: int | None = None,
        samples: int | None = None,
        max_bytes: int = 1 << 29,
    ) -> Samples:
        """A recording in memory: all of it, or a slice by time or by position in the file.

        More than `max_bytes` on the wire is refused at once. The array is up to four times that.
        """
        if (start_s, duration_s, first_sample, samples) == (None,) * 4:
            start_s = 0  # A slice comes in one plain layout, whoever wrote the recording.
        target = self._slice(name, "archive", start_s, duration_s, first_sample, samples)
        with self._transport.request("GET", target) as answer:
            if answer.length is None:
                raise Error("bad_answer", "the recording came without its length")
            _check_size(name, answer.length, max_bytes)
            return parse_archive(cast("IO[bytes]", answer))

    def read_event(
        self,
        event: Event,
        *,
        before_s: float = 0.0,
        after_s: float = 0.0,
        bandwidth_hz: float | None = None,
        frequency_hz: float | None = None,
        max_bytes: int = 1 << 29,
    ) -> Samples:
        """Fetches only an event's own samples from its capture, and as much around them as is asked.

        With `bandwidth_hz` they are cut to that band, around `frequency_hz` or else the event's peak.
        The event is followed through all of its files. If an end is missing, there is a `RuntimeWarning`.
        """
        if event["capture"] is None:
            raise Error("bad_argument", f"event {event['id']} was not saved; set record.mode to triggered")
        with understanding("the capture"):
            excerpt = Excerpt(event, self._describe(event["capture"]), bandwidth_hz, frequency_hz)
            if excerpt.goes_on():
                excerpt.follow(self.recordings(), self._describe)
            slices = excerpt.slices(before_s, after_s)
        _check_size(f"event {event['id']}", sum(it.stored_bytes for it in slices), max_bytes)
        parts = [
            self.read(it.name, first_sample=it.first_sample, samples=it.samples, max_bytes=max_bytes)
            for it in slices
        ]
        return excerpt.cut(join(parts))

    def _describe(self, name: str) -> Any:
        return self._json("GET", named("recordings", name))

    def download(
        self,
        name: str,
        path: str | os.PathLike[str],
        *,
        part: Literal["archive", "data", "meta"] = "archive",
        start_s: float | None = None,
        duration_s: float | None = None,
        first_sample: int | None = None,
        samples: int | None = None,
        overwrite: bool = False,
        retries: int = 5,
        progress: Callable[[int, int | None], object] | None = None,
    ) -> Path:
        """Saves a recording or a slice, by default as a `.sigmf` archive.

        It resumes by itself, until `retries` attempts in a row bring nothing, and so does a later
        call with the same arguments. `progress` is told the bytes so far and the total.
        """
        if part not in ("archive", "data", "meta"):
            raise Error("bad_argument", f"part must be archive, data or meta, not {part!r}")
        target = self._slice(name, part, start_s, duration_s, first_sample, samples)
        return download(self._transport, target, Path(path), overwrite, retries, progress)

    def _slice(self, name: str, part: str, *where: float | None) -> str:
        query = dict(zip(("start_s", "duration_s", "first_sample", "samples"), where))
        return self._transport.target(f"{named('recordings', name)}/{part}", **query)

    def system(self) -> dict[str, Any]:
        """The host's name, the uptime and the versions."""
        return cast("dict[str, Any]", self._json("GET", "system"))

    def doctor(self) -> Diagnosis:
        """What `rdaq doctor` says there."""
        return cast(Diagnosis, self._json("GET", "doctor"))

    def selftest(self) -> dict[str, Any]:
        """Runs the self-test, which takes seconds. Its verdict is under `passed`."""
        return cast("dict[str, Any]", self._json("POST", "selftest"))

    def log(self, after: int | None = None) -> list[LogEntry]:
        """The recent log, or the part of it after the entry with that `number`."""
        with understanding("the log"):
            return cast("list[LogEntry]", self._json("GET", "log", after=after)["entries"])

    def support_bundle(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Saves a tar file for a bug report. It holds no secrets."""
        return download(
            self._transport, self._transport.target("support-bundle"), Path(path), overwrite, 0, None
        )

    def update_status(self) -> UpdateStatus:
        """The appliance's slots, what its updater is doing, and how the last update ended."""
        return cast(UpdateStatus, self._json("GET", "update"))

    def install_update(
        self,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        progress: Callable[[int, int], object] | None = None,
    ) -> UpdateStatus:
        """Sends a signed bundle, and returns once the spare slot is written, which takes minutes.

        The instrument then reboots: when nothing is being recorded, or at once with `force`.
        `progress` is told the bytes sent so far and the total.
        """
        target = self._transport.target("update/bundle", force=_flag(force))
        return cast(UpdateStatus, upload(self._transport, target, Path(path), progress))

    def confirm_update(self) -> UpdateStatus:
        """Keeps the release that is on trial, without waiting for its health check."""
        return cast(UpdateStatus, self._json("POST", "update/confirm"))

    def roll_back_update(self, *, force: bool = False) -> UpdateStatus:
        """Reboots into the other slot, or withdraws an update that waits for its reboot."""
        return cast(UpdateStatus, self._json("POST", "update/rollback", force=_flag(force)))

    def reboot_for_update(self, *, force: bool = False) -> UpdateStatus:
        """With `force`, stops a reboot that is due from waiting for the recording."""
        return cast(UpdateStatus, self._json("POST", "update/reboot", force=_flag(force)))


def _check_size(what: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        cure = "read a slice, download it, or raise max_bytes"
        raise Error("too_large", f"{what} has {size} bytes, over {max_bytes}; {cure}")


def _flag(value: bool) -> str:
    return "true" if value else "false"
