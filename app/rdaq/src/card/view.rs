//! The card's part of a run's status.

use std::sync::{Arc, Mutex};

use rdaq_card::{CardInfo, CardWatch, EdgeLog};
use rdaq_config::CardConfig;
use rdaq_core::units::si_rounded;
use rdaq_core::{CardSignal, PciAddress, lock};
use rdaq_doctor::Link;
use rdaq_engine::Status;
use rdaq_web::documents::{CardStatus, Choice, Edges};

use super::attach::{OpenCard, link_now};

/// How far the port's measured rate may be from the config's without a note.
const RATE_TOLERANCE: f64 = 0.01;

fn edges(log: &EdgeLog) -> Edges {
    Edges { latest: log.latest(), count: log.count() }
}

pub(crate) struct CardView {
    address: PciAddress,
    config: CardConfig,
    choice: Choice,
    watch: Arc<CardWatch>,
    /// The link as of a sighting. One that comes back may have trained lower.
    link: Mutex<(u64, Option<Link>)>,
}

impl CardView {
    pub(super) fn new(
        card: &OpenCard,
        config: &CardConfig,
        choice: Choice,
        watch: Arc<CardWatch>,
    ) -> Self {
        let link = Mutex::new((watch.sighting().sequence, card.link()));
        Self { address: card.node.address, config: *config, choice, watch, link }
    }

    /// The card now. What it means for the rest of the status is added to that.
    pub(crate) fn status(&self, status: &mut Status) -> CardStatus {
        let sighting = self.watch.sighting();
        let mut link = lock(&self.link);
        if link.0 != sighting.sequence && status.state == rdaq_engine::State::Running {
            *link = (sighting.sequence, link_now(self.address));
        }
        // The two counts are not read at one instant.
        status.pool.free = (status.pool.free + self.watch.queued()).min(status.pool.blocks);
        let port_rate_hz = self.port_rate_hz(&sighting.info);
        status.notes.extend(port_rate_hz.and_then(|it| rate_note(it, status.sample_rate_hz)));
        CardStatus {
            node: sighting.node,
            pci: self.address,
            gateware: sighting.info.gateware(),
            link: link.1.map(|link| link.to_string()),
            ceiling_bytes_per_s: link.1.map(|link| link.ceiling_bytes_per_s()),
            signal: self.config.signal,
            port_rate_hz,
            restarts: self.watch.restarts(),
            over_range: self.watch.over_range(),
            triggers: edges(&self.watch.triggers),
            pps: edges(&self.watch.pps),
            route: self.choice.clone(),
        }
    }

    fn port_rate_hz(&self, info: &CardInfo) -> Option<f64> {
        let bytes = info.port_bytes_per_s().filter(|_| self.config.signal == CardSignal::Port)?;
        Some(bytes as f64 / self.config.stream.format.sample_bytes() as f64)
    }
}

fn rate_note(measured: f64, stated: f64) -> Option<String> {
    ((measured / stated - 1.0).abs() > RATE_TOLERANCE).then(|| {
        let [measured, stated] = [measured, stated].map(|hz| si_rounded(hz, "S/s", 4));
        format!(
            "the card measures {measured} at its port, but the config says {stated}, so times and \
             frequencies will be wrong; check source.rate, format and channels"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::rate_note;

    #[test]
    fn a_rate_that_is_over_one_per_cent_out_gets_a_note() {
        let noted = [0.989e6, 0.991e6, 1.009e6, 1.011e6].map(|hz| rate_note(hz, 1e6).is_some());
        assert_eq!(noted, [true, false, false, true]);
    }
}
