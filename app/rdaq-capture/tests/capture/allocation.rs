//! What runs on the acquisition thread does not allocate, whether or not there is room.

use rdaq_core::{Condition, Trigger};

use crate::rig::{BLOCK, FIRST, Plan, power, span};

#[test]
fn blocks_gaps_edges_and_hits_take_no_allocation() {
    let rare = |name| Trigger { holdoff: span(1_000_000), ..power(name) };
    let triggers = vec![rare("a"), Trigger { condition: Condition::External, ..rare("b") }];
    let mut rig = Plan { triggers, can_wait: false, ..Plan::new() }.start();
    let counted = allocation_counter::measure(|| {
        for start in (0..500).map(|block| 2 * block * BLOCK) {
            rig.feed.offer(&rig.pool.take().unwrap().publish(FIRST + start, BLOCK as usize));
            rig.feed.edges(&[FIRST + start], 1);
            rig.next += BLOCK;
            rig.skip(start + 2 * BLOCK);
            rig.hit(0, start..start + 1);
            rig.judge(0, rig.next);
        }
    });
    assert_eq!(counted.count_total, 0);
}
