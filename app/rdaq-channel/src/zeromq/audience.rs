//! Who is listening, and what each has yet to be sent. A message is stored once however many wait
//! for it, and no lock is held across a call to the network.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use rdaq_core::lock;
use tokio::sync::Notify;

use super::zmtp::Frame;

const MAX_PREFIXES: usize = 16;
/// What a message costs beyond its bytes, so that tiny ones are bounded too.
const MESSAGE_OVERHEAD: usize = 128;

pub(super) struct Message {
    pub(super) frame: Frame,
    samples: u64,
}

impl Message {
    fn cost(&self) -> usize {
        self.frame.bytes.len() + MESSAGE_OVERHEAD
    }
}

#[derive(Default)]
struct Mailbox {
    prefixes: Vec<Vec<u8>>,
    queue: VecDeque<Arc<Message>>,
    queued_bytes: usize,
    /// The answer to the latest ping, which goes ahead of the queue.
    pong: Option<Frame>,
    closing: bool,
}

impl Mailbox {
    fn pop(&mut self) -> Option<Arc<Message>> {
        self.queue.pop_front().inspect(|message| self.queued_bytes -= message.cost())
    }
}

/// One connection's place in the audience.
#[derive(Default)]
pub(super) struct Seat {
    mailbox: Mutex<Mailbox>,
    changed: Notify,
}

impl Seat {
    /// Says whether there was room for `prefix`.
    pub(super) fn subscribe(&self, prefix: Vec<u8>) -> bool {
        let prefixes = &mut lock(&self.mailbox).prefixes;
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
        prefixes.len() <= MAX_PREFIXES
    }

    pub(super) fn cancel(&self, prefix: &[u8]) {
        lock(&self.mailbox).prefixes.retain(|held| held != prefix);
    }

    pub(super) fn answer(&self, pong: Frame) {
        lock(&self.mailbox).pong = Some(pong);
        self.changed.notify_one();
    }

    /// What to send next; `None` once the stream has ended and all of it is sent.
    pub(super) async fn next(&self) -> Option<Arc<Message>> {
        loop {
            {
                let mut mailbox = lock(&self.mailbox);
                let pong = mailbox.pong.take().map(|frame| Arc::new(Message { frame, samples: 0 }));
                let next = pong.or_else(|| mailbox.pop());
                if next.is_some() || mailbox.closing {
                    return next;
                }
            }
            self.changed.notified().await;
        }
    }
}

/// Every connection of one socket.
pub(crate) struct Audience {
    seats: Mutex<Vec<Arc<Seat>>>,
    queue_bytes: usize,
    dropped: AtomicU64,
}

impl Audience {
    pub(super) fn new(queue_bytes: usize) -> Self {
        Self { seats: Mutex::default(), queue_bytes, dropped: 0.into() }
    }

    /// Connections that have subscribed to something.
    pub(crate) fn subscribers(&self) -> usize {
        lock(&self.seats).iter().filter(|seat| !lock(&seat.mailbox).prefixes.is_empty()).count()
    }

    /// Samples that were queued for somebody and never sent, summed over subscribers.
    pub(crate) fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// A new seat, unless `most` are taken.
    pub(super) fn join(&self, most: usize) -> Option<Arc<Seat>> {
        let (mut seats, seat) = (lock(&self.seats), Arc::<Seat>::default());
        (seats.len() < most).then(|| seats.push(Arc::clone(&seat))).map(|()| seat)
    }

    pub(super) fn leave(&self, seat: &Arc<Seat>) {
        lock(&self.seats).retain(|other| !Arc::ptr_eq(other, seat));
    }

    /// Queues a message of `samples` for all who want it. A full queue loses its oldest, so that a
    /// subscriber that comes back to life soon has the present.
    pub(super) fn offer(&self, frame: Frame, samples: u64) {
        let message = Arc::new(Message { frame, samples });
        for seat in lock(&self.seats).iter() {
            let mut mailbox = lock(&seat.mailbox);
            if !mailbox.prefixes.iter().any(|prefix| message.frame.body().starts_with(prefix)) {
                continue;
            }
            while mailbox.queued_bytes + message.cost() > self.queue_bytes
                && let Some(oldest) = mailbox.pop()
            {
                self.dropped.fetch_add(oldest.samples, Relaxed);
            }
            mailbox.queued_bytes += message.cost();
            mailbox.queue.push_back(Arc::clone(&message));
            seat.changed.notify_one();
        }
    }

    /// Nothing more will be offered.
    pub(super) fn close(&self) {
        for seat in lock(&self.seats).iter() {
            lock(&seat.mailbox).closing = true;
            seat.changed.notify_one();
        }
    }

    /// Sends everybody away, and counts what they were still due.
    pub(super) fn dismiss(&self) {
        for seat in lock(&self.seats).drain(..) {
            let unsent = lock(&seat.mailbox).queue.iter().map(|message| message.samples).sum();
            self.dropped.fetch_add(unsent, Relaxed);
        }
    }
}
