//! Finds the fastest way to write in a folder by trying it. Asking is not enough: O_DIRECT and
//! io_uring can both be granted and then fail on the first write.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use rdaq_core::PAGE_BYTES;

use super::buffer::{Buffer, Payload};
use super::disk::{Call, Disk, DiskFile};
use super::job::Write;
use super::writer::Writer;
use crate::StoreError;

/// How samples get to the disk.
pub(crate) struct Method {
    pub(crate) writer: Writer,
    pub(crate) direct: bool,
    /// In words, with the reason for each fallback.
    pub(crate) name: String,
}

pub(crate) fn probe(disk: &Disk, dir: &Path) -> Result<Method, StoreError> {
    let plain = Writer::with_pwrite().map_err(|error| StoreError::Internal(error.to_string()))?;
    let mut file = scratch(disk, dir)?;
    let direct_refusal = match file.set_direct().map(|()| write_page(&plain, &file)) {
        Ok(Ok(())) => None,
        Ok(Err(cause)) if cause.kind() != ErrorKind::InvalidInput => {
            return Err(StoreError::Folder { path: dir.to_owned(), cause });
        }
        Ok(Err(refusal)) | Err(refusal) => {
            file = scratch(disk, dir)?;
            let unusable = |cause| StoreError::Folder { path: dir.to_owned(), cause };
            write_page(&plain, &file).map_err(unusable)?;
            Some(refusal)
        }
    };
    let ring = disk.permit(Call::Ring, dir).and_then(|_| Writer::with_ring());
    let (writer, calls) = match ring.and_then(|ring| write_page(&ring, &file).map(|()| ring)) {
        Ok(ring) => (ring, "io_uring".to_owned()),
        Err(refusal) => (plain, format!("pwrite (io_uring is refused: {refusal})")),
    };
    let name = match &direct_refusal {
        None => format!("{calls}, O_DIRECT"),
        Some(refusal) => format!("{calls}, buffered (O_DIRECT is refused: {refusal})"),
    };
    Ok(Method { writer, direct: direct_refusal.is_none(), name })
}

/// A file without a name. One left by a kill in between is taken over by the next probe.
fn scratch(disk: &Disk, dir: &Path) -> Result<Arc<DiskFile>, StoreError> {
    let file = disk.open_or_create(dir.join(".rdaq-probe"))?;
    disk.remove(&file.path)?;
    Ok(Arc::new(file))
}

fn write_page(writer: &Writer, file: &Arc<DiskFile>) -> io::Result<()> {
    let payload = Payload::Staged(Buffer::new(PAGE_BYTES)?, PAGE_BYTES);
    let write =
        Write { file: Arc::clone(file), offset: 0, payload, overlaps: false, padding_from: None };
    writer.submit(write).recv().map_err(io::Error::other)?.map_err(|error| match error {
        StoreError::Storage { cause, .. } => cause,
        other => io::Error::other(other),
    })
}
