"""One of a channel's two ZeroMQ subscribers stops reading."""

from __future__ import annotations

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from .reader import Span, count, hold_to_accounts, joined
from .rig import PATIENCE_S, Programs, Rig

# ZMTP 3.0 with no security: the greeting, READY as a SUB socket, and a subscription to everything.
HELLO = (
    (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
    + b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03SUB"
    + b"\x00\x01\x01"
)
LONG, COMMAND = 2, 4
TAGS_BYTES, SAMPLE_BYTES = 117, 8


def receive(address: str, reading: threading.Event) -> list[Span]:
    """The samples that come, by their tags, once `reading` is set and until the socket closes."""
    host, port = address.removeprefix("tcp://").split(":")
    spans = []
    with socket.create_connection((host, int(port)), PATIENCE_S) as peer, peer.makefile("rb") as stream:
        peer.sendall(HELLO)
        reading.wait(PATIENCE_S)
        stream.read(64)
        while flags := stream.read(1):
            body = stream.read(int.from_bytes(stream.read(8 if flags[0] & LONG else 1), "big"))
            if not flags[0] & COMMAND:
                first = int.from_bytes(body[3:11], "little")
                spans.append((first, first + (len(body) - TAGS_BYTES) // SAMPLE_BYTES))
    return joined(spans)


def stalled_subscriber(programs: Programs) -> str:
    """It can measure its gap, which is the one that the status counts. Nobody else has any."""
    zeromq = {"listen": "127.0.0.1:0", "tags": True}
    channel = {"name": "wide", "offset": 0, "rate": 500_000, "zeromq": zeromq}
    pool = {"block": "64 KiB", "size": "128 MiB"}
    with ThreadPoolExecutor() as threads, Rig(programs, pool=pool, channels_out=[channel]) as rig:
        rig.serve()
        address = rig.status()["channels_out"][0]["zeromq"]["listen"]
        at_once, later = threading.Event(), threading.Event()
        at_once.set()
        healthy, stalled = (threads.submit(receive, address, it) for it in (at_once, later))
        rig.until("a drop", lambda it: it["channels_out"][0]["zeromq"]["dropped"])
        later.set()
        rig.go_on(2_000_000)
        status = rig.end(signal.SIGTERM).status
        hold_to_accounts(rig.disk, status)
        (whole,), (before, *after), channel = healthy.result(), stalled.result(), status["channels_out"][0]
    missed = after[-1][1] - before[0] - count([before, *after])
    assert not status["gaps"] and not channel["lost"] and whole[1] == after[-1][1], (whole, after, channel)
    assert missed == status["channels_out"][0]["zeromq"]["dropped"] > 0, (missed, channel)
    return f"it missed {missed} samples"
