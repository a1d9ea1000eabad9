//! How soon the recordings' disk is full, counting all that writes samples to it.

use rdaq_capture::CaptureStatus;
use rdaq_channel::ChannelStatus;
use rdaq_core::StreamInfo;
use rdaq_engine::{Monitor, Status};

/// What one second of the source takes on the disk. Packed samples grow when they are stored.
pub(super) fn stored_bytes_per_s(stream: &StreamInfo) -> f64 {
    stream.rate.hz() * stream.format.storable().sample_bytes() as f64
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Filling {
    /// Bytes a second to the recordings of the source, of channels and of kernels.
    pub(super) recordings: f64,
    /// The most that captures can add to that, which is when events never end.
    pub(super) captures: f64,
    /// Bytes by which captures can grow before their quota removes old ones.
    pub(super) capture_room: f64,
}

impl Filling {
    /// That of the run which `monitor` watches, and whose status is `accounts`.
    pub(super) fn of(monitor: &Monitor, accounts: &Status) -> Self {
        let stream = stored_bytes_per_s(&monitor.info());
        let source = accounts.recorder.recording.then_some(stream);
        let channels = accounts.stages.channels_out.iter().filter(|it| it.recording.is_some());
        let channels = channels.map(ChannelStatus::bytes_per_s);
        let kernels = monitor.stages().kernels.iter().filter(|it| it.status().is_recorded());
        let kernels = kernels.map(|kernel| kernel.bytes_per_s());
        let armed = accounts.stages.captures.as_ref().filter(|it| it.armed);
        let room = |it: &CaptureStatus| it.quota_bytes.unwrap_or(u64::MAX).saturating_sub(it.bytes);
        Self {
            recordings: source.into_iter().chain(channels).chain(kernels).sum(),
            captures: armed.map_or(0.0, |_| stream),
            capture_room: armed.map_or(0, room) as f64,
        }
    }

    /// Whole seconds that `free_bytes` last without a capture; infinite if nothing is recorded.
    pub(super) fn longest_s(self, free_bytes: u64) -> f64 {
        lasts(free_bytes as f64, self.recordings)
    }

    /// The same with as many captures as there can be.
    pub(super) fn shortest_s(self, free_bytes: u64) -> f64 {
        let free = free_bytes as f64;
        let together = lasts(free, self.recordings + self.captures);
        if free <= self.capture_room {
            return together;
        }
        together.max(lasts(free - self.capture_room, self.recordings))
    }
}

fn lasts(bytes: f64, bytes_per_s: f64) -> f64 {
    if bytes_per_s > 0.0 { (bytes / bytes_per_s).floor() } else { f64::INFINITY }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn captures_shorten_the_time_only_as_far_as_their_quota_lets_them() {
        const NEVER: f64 = f64::INFINITY;
        for (recordings, captures, capture_room, expected) in [
            (0.0, 0.0, 0.0, [NEVER, NEVER]),
            (10.0, 0.0, 0.0, [100.0, 100.0]),
            (0.0, 40.0, 1000.0, [25.0, NEVER]),
            (0.0, 40.0, 999.0, [NEVER, NEVER]),
            (10.0, 40.0, 900.0, [20.0, 100.0]),
            (10.0, 40.0, 300.0, [70.0, 100.0]),
        ] {
            let filling = Filling { recordings, captures, capture_room };
            assert_eq!(
                [filling.shortest_s(1000), filling.longest_s(1000)],
                expected,
                "{filling:?}"
            );
        }
    }
}
