//! The source does not allocate in steady state, gaps included.

use std::time::Duration;

use rdaq_core::{Source, SourceEvent};

use super::rig::{BLOCKS, Rig};

#[test]
fn blocks_and_gaps_take_no_allocation() {
    let mut rig = Rig::new();
    rig.card.model().calls.reserve(1000);
    rig.card.model().finished.reserve(BLOCKS);
    let mut gaps = 0;
    let counted = allocation_counter::measure(|| {
        for _ in 0..50 {
            rig.card.model().fill_whole(BLOCKS + 1);
            for _ in 0..BLOCKS + 2 {
                gaps +=
                    u32::from(matches!(rig.source.next(Duration::ZERO), Ok(SourceEvent::Gap(_))));
            }
        }
    });
    assert_eq!((counted.count_total, gaps), (0, 49));
}
