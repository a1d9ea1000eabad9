//! Downloads from a fleet's server, with and without room for them.

use std::fs;

use rdaq_update::{Code, Phase, Verdict};

use crate::bench::Bench;

fn join_fleet(bench: &mut Bench) {
    bench.write("data/update/fleet.conf", "url = http://127.0.0.1\nid = box\n");
    bench.start("fleet");
}

#[test]
fn a_download_with_room_is_installed() {
    let mut bench = Bench::running();
    join_fleet(&mut bench);
    bench.until(|status| status.phase == Phase::Rebooting);
    assert_eq!(bench.read("active"), "B");
    assert!(bench.read("data/update/state.json").contains(r#""action": 7"#));
}

#[test]
fn a_download_without_room_is_stopped_and_the_server_is_told() {
    let mut bench = Bench::running();
    bench.write("no-room", "");
    join_fleet(&mut bench);
    let last = bench.until(|status| status.last.is_some()).last.unwrap();
    assert_eq!((last.result, last.code), (Verdict::Refused, Code::NoSpace));
    // One run downloads, one looks whether the deployment is still open, and one reports.
    bench.until(|_| bench.read("fleet-runs") == "-c 0\n-c 6\n-c 3");
    assert_eq!((bench.read("dev/p2"), bench.read("active")), (String::new(), "A".into()));

    fs::remove_file(bench.at("data/update/fleet.conf")).unwrap();
    bench.until(|status| status.fleet.is_none());
}
