//! Lists a tar archive by seeking from header to header, so that its dataset can be read in place.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use rdaq_core::units;

use crate::detect;
use crate::error::{Problem, excerpt};
use crate::input::Input;

/// Most bytes of headers and long names, which the tar library holds in memory. A member takes
/// 512 to 1536.
const MAX_HEADER_BYTES: u64 = 16 << 20;

#[derive(Debug)]
struct Member {
    /// Where it lies in the archive, or would if the archive were whole.
    bytes: Range<u64>,
    /// Links and sparse files do not hold their bytes in one run.
    is_plain: bool,
}

#[derive(Debug)]
pub(super) struct Members(BTreeMap<PathBuf, Member>);

impl Members {
    pub(super) fn list(input: &Input) -> Result<Self, Problem> {
        let mut headers = Rationed { file: &input.file, bytes_left: MAX_HEADER_BYTES };
        let listed = list(&mut headers);
        if headers.bytes_left == 0 {
            return Err(Problem::Limit {
                found: "the size of the archive's headers".to_owned(),
                limit: units::bytes(MAX_HEADER_BYTES),
                cure: "unpack it with `tar -xf` and name the .sigmf-meta file",
            });
        }
        listed.map(Self).map_err(|error| Problem::Archive(excerpt(&error.to_string())))
    }

    /// The name of the only metadata file.
    pub(super) fn metadata(&self) -> Result<&Path, Problem> {
        // macOS adds a "._" file of attributes beside each real one.
        let is_shadow = |name: &Path| {
            name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        };
        let names = self.0.keys().filter(|name| detect::is_metadata(name) && !is_shadow(name));
        match &names.collect::<Vec<_>>()[..] {
            [] => Err(Problem::NoRecording),
            [only] => Ok(only),
            all => {
                let shown = all.iter().take(5).map(|name| excerpt(&name.to_string_lossy()));
                let more = (all.len() > 5).then(|| "...".to_owned());
                let names = shown.chain(more).collect::<Vec<_>>().join(", ");
                Err(Problem::SeveralRecordings { count: all.len(), names })
            }
        }
    }

    /// Where the member called `name` lies, if there is one. Letter case only breaks a tie.
    pub(super) fn find(&self, name: &Path) -> Result<Option<Range<u64>>, Problem> {
        let alike = || self.0.iter().find(|it| it.0.as_os_str().eq_ignore_ascii_case(name));
        match self.0.get_key_value(name).or_else(alike) {
            Some((_, member)) if !member.is_plain => {
                let name = excerpt(&name.to_string_lossy());
                Err(Problem::Archive(format!("{name} is stored as a link or a sparse file")))
            }
            found => Ok(found.map(|(_, member)| member.bytes.clone())),
        }
    }
}

fn list(headers: &mut Rationed<'_>) -> io::Result<BTreeMap<PathBuf, Member>> {
    let mut members = BTreeMap::new();
    let mut archive = tar::Archive::new(headers);
    for entry in archive.entries_with_seek()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        let mut name = entry.path()?.into_owned();
        let mut is_plain = kind.is_file() || kind.is_contiguous();
        for record in entry.pax_extensions()?.into_iter().flatten().flatten() {
            is_plain &= !record.key_bytes().starts_with(b"GNU.sparse.");
            if let (Ok("GNU.sparse.name"), Ok(real_name)) = (record.key(), record.value()) {
                name = real_name.into();
            }
        }
        let start = entry.raw_file_position();
        let bytes = start..start.saturating_add(entry.size());
        let name = name.components().filter(|part| *part != Component::CurDir).collect();
        // As in tar itself, a later member replaces an earlier one of the same name.
        members.insert(name, Member { bytes, is_plain });
    }
    Ok(members)
}

/// A file that seems to end once a number of bytes have been read from it.
struct Rationed<'a> {
    file: &'a File,
    bytes_left: u64,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.take(self.bytes_left).read(buffer)?;
        self.bytes_left -= count as u64;
        Ok(count)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
