//! An open device node, and every ioctl on it.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use rdaq_abi::ioctls::{
    self, Completion, Dequeue, Direction, Entry, Explanation, Info, Pool, Queue, Start, Status,
};
use rdaq_abi::picoevb::{self, Fetch, Pin, Transfer, Unpin};
use rdaq_core::{Block, EmptyBlock};

use crate::CardError;
use crate::driver::Driver;
use crate::info::text_of;

pub(crate) struct DeviceFile {
    pub(crate) file: File,
    name: String,
}

/// The size of its argument, which every request number carries.
const fn argument_bytes(request: u32) -> usize {
    (request as usize >> 16) & 0x3fff
}

fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

impl DeviceFile {
    pub(crate) fn open(path: &Path, as_owner: bool) -> std::io::Result<Self> {
        let file = File::options().read(true).write(as_owner).open(path)?;
        Ok(Self { file, name: path.display().to_string() })
    }

    /// Makes one call, and gives its argument as the driver left it.
    ///
    /// # Safety
    ///
    /// Every address in `argument` must be good for what the call does there.
    unsafe fn call<const REQUEST: u32, T>(&self, mut argument: T) -> Result<T, Errno> {
        const { assert!(size_of::<T>() == argument_bytes(REQUEST)) };
        // SAFETY: the kernel touches as many bytes of the argument as the request says, and the
        // argument types are plain integers. The caller answers for the addresses among them.
        let result = unsafe { libc::ioctl(self.file.as_raw_fd(), REQUEST as _, &raw mut argument) };
        Errno::result(result).map(|_| argument)
    }

    pub(crate) fn write_block(&self, offset: u64, from: &Block) -> Result<(), CardError> {
        self.while_pinned("write the card's memory", from, |src, len, flags| {
            let transfer = Transfer { src, dst: offset, len, flags, dma_time_ns: 0 };
            // SAFETY: the handle is that of `from`, which the card reads until the call returns.
            unsafe { self.call::<{ picoevb::IOC_H2C_DMA }, _>(transfer) }.map(drop)
        })
    }

    pub(crate) fn read_block(
        &self,
        offset: u64,
        to: EmptyBlock,
        samples: usize,
    ) -> Result<Block, CardError> {
        let block = to.publish(0, samples);
        self.while_pinned("read the card's memory", &block, |dst, len, flags| {
            let fetch = Fetch { dst, src: offset, len, flags, dma_time_ns: 0 };
            // SAFETY: the handle is that of `block`, which has no clone and no slice of it until
            // the card has finished.
            unsafe { self.call::<{ picoevb::IOC_C2H_DMA }, _>(fetch) }.map(drop)
        })?;
        Ok(block)
    }

    /// Gives `transfer` a handle for `block`, its length, and the flag that says it is a handle.
    fn while_pinned(
        &self,
        action: &'static str,
        block: &Block,
        transfer: impl FnOnce(u64, u64, u64) -> Result<(), Errno>,
    ) -> Result<(), CardError> {
        let va = block.bytes().map(|it| address(it.as_ptr())).or(block.device_address());
        let pin = Pin { va: va.unwrap_or(0), size: block.byte_len() as u64, ..Pin::default() };
        // SAFETY: the memory is only pinned.
        let pinned = unsafe { self.call::<{ picoevb::IOC_PIN_CUDA }, _>(pin) };
        let handle = pinned.map_err(|errno| self.refusal("pin a block", errno))?.handle;
        let done = transfer(handle.into(), pin.size, picoevb::HANDLE_FIRST.into());
        let done = done.map_err(|errno| self.refusal(action, errno));
        // SAFETY: the argument holds no address.
        let unpinned = unsafe { self.call::<{ picoevb::IOC_UNPIN_CUDA }, _>(Unpin { handle }) };
        done.and(unpinned.map(drop).map_err(|errno| self.refusal("unpin a block", errno)))
    }
}

impl Driver for DeviceFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn explain(&self) -> String {
        // SAFETY: the argument holds no address.
        let answer = unsafe { self.call::<{ ioctls::IOC_EXPLAIN }, _>(Explanation::default()) };
        answer.map(|it| text_of(&it.text)).unwrap_or_default()
    }

    fn info(&self) -> Result<Info, Errno> {
        // SAFETY: the argument holds no address.
        unsafe { self.call::<{ ioctls::IOC_INFO }, _>(Info::default()) }
    }

    fn register(&self, pool: Pool) -> Result<(), Errno> {
        // SAFETY: the memory is only pinned. Nothing touches a block until it is queued.
        unsafe { self.call::<{ ioctls::IOC_REGISTER }, _>(pool) }.map(drop)
    }

    fn unregister(&self, direction: u32) -> Result<(), Errno> {
        let direction = Direction { direction, reserved: 0 };
        // SAFETY: the argument holds no address.
        unsafe { self.call::<{ ioctls::IOC_UNREGISTER }, _>(direction) }.map(drop)
    }

    fn queue(&self, direction: u32, entries: &[Entry]) -> Result<(), Errno> {
        let count = u32::try_from(entries.len()).map_err(|_| Errno::EINVAL)?;
        let queue = Queue { direction, count, entries: address(entries.as_ptr()) };
        // SAFETY: the kernel reads `count` entries. The one caller, `Ring`, holds the blocks that
        // they name until the card has done with them.
        unsafe { self.call::<{ ioctls::IOC_QUEUE }, _>(queue) }.map(drop)
    }

    fn start(&self, start: Start) -> Result<(), Errno> {
        // SAFETY: the argument holds no address.
        unsafe { self.call::<{ ioctls::IOC_START }, _>(start) }.map(drop)
    }

    fn dequeue(
        &self,
        direction: u32,
        room: &mut [Completion],
        patience: Duration,
    ) -> Result<Dequeue, Errno> {
        let dequeue = Dequeue {
            direction,
            capacity: u32::try_from(room.len()).unwrap_or(u32::MAX),
            completions: address(room.as_mut_ptr()),
            timeout_us: u32::try_from(patience.as_micros()).unwrap_or(u32::MAX),
            ..Dequeue::default()
        };
        // SAFETY: the kernel writes at most `capacity` completions, which are plain integers.
        unsafe { self.call::<{ ioctls::IOC_DEQUEUE }, _>(dequeue) }
    }

    fn stop(&self, direction: u32) -> Result<(), Errno> {
        let direction = Direction { direction, reserved: 0 };
        // SAFETY: the argument holds no address.
        unsafe { self.call::<{ ioctls::IOC_STOP }, _>(direction) }.map(drop)
    }

    fn status(&self, direction: u32) -> Result<Status, Errno> {
        // SAFETY: the argument holds no address.
        unsafe { self.call::<{ ioctls::IOC_STATUS }, _>(Status { direction, ..Status::default() }) }
    }
}
