//! The thread that writes samples and does nothing else: tokio-uring submits only when its thread
//! idles, so any other work here would hold writes back. No write is ever cancelled, because a
//! cancelled one still happens, from memory that may by then hold other samples.

use std::io;
use std::os::unix::fs::FileExt;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Weak};
use std::thread;

use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_uring::buf::BoundedBuf;
use tokio_uring::fs::File;

use super::disk::DiskFile;
use super::job::{Gauges, Job, Write};
use crate::StoreError;

/// The most writes in flight through io_uring.
pub const QUEUE_DEPTH: usize = 8;

/// Yields the outcome of one write, or nothing if the writer died.
pub(crate) type Completion = Receiver<Result<(), StoreError>>;

/// The way to the writing thread, which ends once this is dropped and its writes are complete.
/// The queue needs no bound: each job holds a block of the quota or a buffer of the shelf.
pub(crate) struct Writer {
    jobs: UnboundedSender<Job>,
    gauges: Arc<Gauges>,
}

impl Writer {
    /// Fails where io_uring is refused.
    pub(super) fn with_ring() -> io::Result<Self> {
        let (report, ready) = sync_channel(1);
        let writer = Self::spawn(move |jobs| {
            // Unlike `tokio_uring::start`, this does not panic when refused.
            match tokio_uring::Runtime::new(&tokio_uring::builder()) {
                Ok(runtime) => {
                    let _ = report.send(Ok(()));
                    runtime.block_on(serve_ring(jobs));
                }
                Err(error) => drop(report.send(Err(error))),
            }
        })?;
        ready.recv().map_err(io::Error::other)?.map(|()| writer)
    }

    pub(super) fn with_pwrite() -> io::Result<Self> {
        Self::spawn(|mut jobs| {
            while let Some(job) = jobs.blocking_recv() {
                pwrite(job);
            }
        })
    }

    fn spawn(serve: impl FnOnce(UnboundedReceiver<Job>) + Send + 'static) -> io::Result<Self> {
        let (jobs, queue) = unbounded_channel();
        thread::Builder::new().name("rdaq-write".to_owned()).spawn(move || serve(queue))?;
        Ok(Self { jobs, gauges: Arc::default() })
    }

    pub(crate) fn submit(&self, write: Write) -> Completion {
        let (done, completion) = sync_channel(1);
        self.gauges.outstanding.fetch_add(1, Ordering::Relaxed);
        let _ = self.jobs.send(Job { write, written: 0, gauges: Arc::clone(&self.gauges), done });
        completion
    }

    /// Writes submitted and not yet complete.
    pub(crate) fn outstanding(&self) -> usize {
        self.gauges.outstanding.load(Ordering::Relaxed)
    }

    /// Whether the kernel has refused to write straight from the pool.
    pub(crate) fn is_bouncing(&self) -> bool {
        self.gauges.bouncing.load(Ordering::Relaxed)
    }
}

fn pwrite(mut job: Job) {
    loop {
        let Write { file, payload, .. } = &job.write;
        let part = job.next_part();
        let result = part.and_then(|(part, at)| file.file.write_at(&payload.bytes()[part], at));
        let Some(unfinished) = job.advance(result) else { return };
        job = unfinished;
    }
}

async fn serve_ring(mut jobs: UnboundedReceiver<Job>) {
    let slots = Arc::new(Semaphore::new(QUEUE_DEPTH));
    let drain = async || drop(slots.acquire_many(QUEUE_DEPTH as u32).await);
    let mut latest = None;
    while let Some(job) = jobs.recv().await {
        if job.write.overlaps {
            drain().await;
        }
        let slot = Arc::clone(&slots).acquire_owned().await;
        match ring_file(&mut latest, &job.write.file) {
            Ok(file) => drop(tokio_uring::spawn(async move {
                write_through_ring(&file, job).await;
                drop(slot);
            })),
            Err(error) => drop(job.advance(Err(error))),
        }
    }
    drain().await;
}

/// tokio-uring wants a descriptor of its own; `latest` keeps it from one write to the next.
fn ring_file(
    latest: &mut Option<(Weak<DiskFile>, Rc<File>)>,
    wanted: &Arc<DiskFile>,
) -> io::Result<Rc<File>> {
    if let Some((known, file)) = latest
        && known.as_ptr() == Arc::as_ptr(wanted)
    {
        return Ok(Rc::clone(file));
    }
    let file = Rc::new(File::from_std(wanted.file.try_clone()?));
    *latest = Some((Arc::downgrade(wanted), Rc::clone(&file)));
    Ok(file)
}

async fn write_through_ring(file: &File, mut job: Job) {
    loop {
        let result = match job.next_part() {
            Ok((part, at)) => {
                let (result, part) =
                    file.write_at(job.write.payload.slice(part), at).submit().await;
                job.write.payload = part.into_inner();
                result
            }
            Err(error) => Err(error),
        };
        let Some(unfinished) = job.advance(result) else { return };
        job = unfinished;
    }
}
