//! The disk's room and the sensors. Asking either can block for as long as a drive is ill, so each
//! is asked on a thread of its own, and the status takes the last answer if it is recent.

use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use rdaq_core::{StreamInfo, lock};
use rdaq_host::{DiskSpace, Readings, Sensors, disk_space};
use rdaq_web::documents::Disk;

use super::filling::stored_bytes_per_s;
use crate::failure::Failure;

const ASK_EVERY: Duration = Duration::from_secs(1);
const STALE_AFTER: Duration = Duration::from_secs(10);
/// How long the start waits for each first answer.
const FIRST_PATIENCE: Duration = Duration::from_millis(250);

struct Sampled<T>(Arc<Mutex<Option<(Instant, T)>>>);

impl<T: Clone + Send + 'static> Sampled<T> {
    fn new(name: &str, mut ask: impl FnMut() -> T + Send + 'static) -> Result<Self, Failure> {
        let (latest, (answered, first)) = (Arc::new(Mutex::new(None)), mpsc::channel::<()>());
        let (wanted, mut answered) = (Arc::downgrade(&latest), Some(answered));
        let sample = move || {
            while let Some(latest) = wanted.upgrade() {
                let answer = ask();
                *lock(&latest) = Some((Instant::now(), answer));
                drop((latest, answered.take()));
                std::thread::sleep(ASK_EVERY);
            }
        };
        std::thread::Builder::new().name(name.to_owned()).spawn(sample).map_err(Failure::fault)?;
        let _ = first.recv_timeout(FIRST_PATIENCE);
        Ok(Self(latest))
    }

    fn recent(&self) -> Option<T> {
        lock(&self.0).clone().filter(|(at, _)| at.elapsed() < STALE_AFTER).map(|(_, it)| it)
    }
}

pub(super) struct Surroundings {
    dir: String,
    space: Sampled<Option<DiskSpace>>,
    readings: Sampled<Readings>,
}

impl Surroundings {
    pub(super) fn watch(dir: &Path) -> Result<Self, Failure> {
        let (folder, mut sensors) = (dir.to_owned(), None);
        let read = move || sensors.get_or_insert_with(|| Sensors::find(Path::new("/"))).read();
        Ok(Self {
            dir: dir.display().to_string(),
            space: Sampled::new("rdaq-disk", move || disk_space(&folder).ok())?,
            readings: Sampled::new("rdaq-sensors", read)?,
        })
    }

    pub(super) fn disk(&self, stream: &StreamInfo) -> Option<Disk> {
        let DiskSpace { free_bytes, total_bytes } = self.space.recent().flatten()?;
        let seconds_left = (free_bytes as f64 / stored_bytes_per_s(stream)).floor();
        Some(Disk { dir: self.dir.clone(), free_bytes, total_bytes, seconds_left })
    }

    pub(super) fn readings(&self) -> Readings {
        self.readings.recent().unwrap_or_default()
    }
}
