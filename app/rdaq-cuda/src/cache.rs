//! Compiled kernels kept on disk, because compiling takes seconds on a Jetson.
//!
//! An entry is named by a hash of all that went into it and ends with a hash of itself. The cache
//! is only ever a short cut: an entry that is missing, damaged or unwritable means compiling.

use std::io::Write;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_128;

use crate::{Architecture, CudaError, Nvrtc};

/// A folder of compiled kernels.
#[derive(Debug, Clone)]
pub struct KernelCache {
    folder: Option<PathBuf>,
}

impl KernelCache {
    /// The cache in `rdaq/kernels` under `$XDG_CACHE_HOME` or `~/.cache`.
    pub fn of_user() -> Self {
        let from = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
        let base = from("XDG_CACHE_HOME").or_else(|| Some(from("HOME")?.join(".cache")));
        Self { folder: base.map(|base| base.join("rdaq/kernels")) }
    }

    /// The machine code for `source`, compiled now if it has not been before.
    pub fn cubin(
        &self,
        nvrtc: &Nvrtc,
        source: &str,
        architecture: Architecture,
    ) -> Result<Vec<u8>, CudaError> {
        let inputs = format!("{:?} {architecture}\n{source}", nvrtc.version());
        self.get_or_make(&inputs, || Ok(nvrtc.compile(source, architecture)?.cubin))
    }

    fn get_or_make(
        &self,
        inputs: &str,
        make: impl FnOnce() -> Result<Vec<u8>, CudaError>,
    ) -> Result<Vec<u8>, CudaError> {
        let Some(folder) = &self.folder else { return make() };
        let path = folder.join(format!("{:032x}.cubin", xxh3_128(inputs.as_bytes())));
        let entry = std::fs::read(&path).unwrap_or_default();
        if let Some((cubin, hash)) = entry.split_last_chunk()
            && xxh3_128(cubin).to_le_bytes() == *hash
        {
            return Ok(cubin.to_vec());
        }
        let cubin = make()?;
        let _unsaved: std::io::Result<()> = std::fs::create_dir_all(folder).and_then(|()| {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&cubin)?;
            file.write_all(&xxh3_128(&cubin).to_le_bytes())?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        });
        Ok(cubin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_reused_until_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache { folder: Some(folder.path().to_owned()) };
        let get = |inputs, made: u8| cache.get_or_make(inputs, || Ok(vec![made; 9])).unwrap()[0];
        assert_eq!(get("a", 1), 1);
        assert_eq!(get("a", 2), 1);

        let entry = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        std::fs::write(&entry, &std::fs::read(&entry).unwrap()[1..]).unwrap();
        assert_eq!(get("a", 3), 3);
        assert_eq!(get("b", 4), 4);
    }
}
