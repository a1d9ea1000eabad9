//! Moves a download from the disk to its client a piece at a time. A task of its own holds the
//! download's place, so the place comes free on time whatever the connection does.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use rdaq_http::{Lane, Permit, Refusal};
use rdaq_library::Download;
use tokio::sync::{Semaphore, mpsc};

use super::refusal;
use crate::routes::bulk::too_many_downloads;

const MAX_DOWNLOADS: usize = 8;
const PIECE_BYTES: u64 = 512 << 10;
/// Drops a client that reads a trickle. It is well over the server's time-out for one that reads
/// nothing, because a throttled client reads in bursts, with pauses of a minute or more.
const PATIENCE_PER_PIECE: Duration = Duration::from_secs(300);
/// So little is sent in one go and needs no place. Most metadata is that small.
const SMALL_BYTES: u64 = 64 << 10;

/// An error breaks the connection, so that the client cannot take a part for the whole.
type Piece = Result<Vec<u8>, String>;

#[derive(Clone)]
pub(super) struct Transfers {
    places: Arc<Semaphore>,
    /// Narrow, so that downloads do not crowd the recorder out of the disk's queue.
    pub(super) reads: Lane,
    patience: Duration,
}

impl Default for Transfers {
    fn default() -> Self {
        let places = Arc::new(Semaphore::new(MAX_DOWNLOADS));
        Self { places, reads: Lane::new(2), patience: PATIENCE_PER_PIECE }
    }
}

impl Transfers {
    /// A body of these `bytes`, which ends early if `permit` is withdrawn.
    pub(super) async fn start(
        &self,
        download: Download,
        bytes: Range<u64>,
        permit: Option<Permit>,
    ) -> Result<Body, Refusal> {
        let download = Arc::new(download);
        if bytes.end - bytes.start <= SMALL_BYTES {
            return self.read(&download, bytes).await.map(Body::from);
        }
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| too_many())?;
        let (sender, mut receiver) = mpsc::channel(1);
        let transfers = self.clone();
        tokio::spawn(async move {
            if let Err(why) = transfers.send(&download, bytes, permit, &sender).await {
                tracing::warn!("the download of {:?} was cut off: {why}", download.file_name());
                drop((place, download));
                let _ = sender.send(Err(why)).await;
            }
        });
        Ok(Body::from_stream(futures_util::stream::poll_fn(move |it| receiver.poll_recv(it))))
    }

    async fn send(
        &self,
        download: &Arc<Download>,
        bytes: Range<u64>,
        permit: Option<Permit>,
        sender: &mpsc::Sender<Piece>,
    ) -> Result<(), String> {
        for start in bytes.clone().step_by(PIECE_BYTES as usize) {
            let room = tokio::time::timeout(self.patience, sender.reserve()).await;
            // A client that leaves is no fault.
            let Ok(room) = room.map_err(|_| "the client is too slow")? else { break };
            if permit.as_ref().is_some_and(|permit| !permit.is_valid()) {
                return Err("its token was renewed".to_owned());
            }
            let piece = self.read(download, start..bytes.end.min(start + PIECE_BYTES)).await;
            room.send(Ok(piece.map_err(|refusal| refusal.message().to_owned())?));
        }
        Ok(())
    }

    async fn read(&self, download: &Arc<Download>, bytes: Range<u64>) -> Result<Vec<u8>, Refusal> {
        let download = Arc::clone(download);
        self.reads.run(move || download.read(bytes).map_err(refusal)).await
    }
}

fn too_many() -> Refusal {
    too_many_downloads(&format!(
        "{MAX_DOWNLOADS} downloads are under way; try again when one has ended"
    ))
}

#[cfg(test)]
mod tests {
    use rdaq_library::{Library, Part, Selection};

    use super::*;

    #[tokio::test]
    async fn a_client_that_takes_nothing_loses_its_place_and_gets_an_error() {
        let dir = tempfile::tempdir().unwrap();
        let meta = r#"{"global": {"core:datatype": "ru8", "core:sample_rate": 1}}"#;
        std::fs::write(dir.path().join("a.sigmf-meta"), meta).unwrap();
        let size = 4 * PIECE_BYTES;
        std::fs::File::create(dir.path().join("a.sigmf-data")).unwrap().set_len(size).unwrap();
        let library = Library::new(dir.path().to_owned(), |_| false);
        let download = library.download("a", Part::Data, Selection::Whole).unwrap();

        let transfers = Transfers { patience: Duration::from_millis(20), ..Transfers::default() };
        let stalled = transfers.start(download, 0..size, None).await.unwrap();
        assert_eq!(transfers.places.available_permits(), MAX_DOWNLOADS - 1);
        let all = transfers.places.acquire_many(MAX_DOWNLOADS as u32);
        assert!(tokio::time::timeout(Duration::from_secs(60), all).await.is_ok());
        let error = axum::body::to_bytes(stalled, usize::MAX).await.unwrap_err();
        assert_eq!(error.to_string(), "the client is too slow");
    }
}
