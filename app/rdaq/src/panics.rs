//! Makes any thread's panic an alarm. Without its thread a part looks stalled or merely idle, and
//! the owner would blame the drive, or not know at all.

use std::collections::BTreeMap;
use std::sync::Mutex;

use rdaq_core::lock;

/// How such an alarm begins.
pub(crate) const ALARM: &str = "rdaq has a bug: ";

/// The place of the first panic under each thread name, of which there are few.
static PLACES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

pub(crate) fn watch() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let thread = std::thread::current().name().unwrap_or("unnamed").to_owned();
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        lock(&PLACES).entry(thread).or_insert(place);
        print(panic);
    }));
}

pub(crate) fn alarms() -> Vec<String> {
    let cure = "restart rdaq, and send a support bundle";
    let alarm = |(thread, place)| format!("{ALARM}thread {thread} panicked at {place}; {cure}");
    lock(&PLACES).iter().map(alarm).collect()
}
