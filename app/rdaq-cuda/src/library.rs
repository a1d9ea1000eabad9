//! Finds and loads the toolkit's libraries at run time.
#![allow(unsafe_code)]

use std::path::{Path, PathBuf};

use libloading::Library;

use crate::CudaError;

/// One toolkit library. It stays loaded for good: NVIDIA's do not all survive being unloaded.
pub(crate) struct ToolkitLibrary {
    name: &'static str,
    library: &'static Library,
}

impl ToolkitLibrary {
    /// Loads the first of `files` found in `RDAQ_CUDA_LIBS`, on the loader's path, or in the
    /// toolkit's usual folders.
    pub(crate) fn load(name: &'static str, files: &[&str]) -> Result<Self, CudaError> {
        let from = |variable| std::env::var_os(variable).map(PathBuf::from);
        let toolkits =
            [from("CUDA_PATH"), Some("/usr/local/cuda".into()), Some("/opt/cuda".into())];
        let folders = from("RDAQ_CUDA_LIBS")
            .into_iter()
            .chain([PathBuf::new()])
            .chain(toolkits.into_iter().flatten().map(|toolkit| toolkit.join("lib64")));
        for folder in folders {
            if let Some(library) = files.iter().find_map(|file| open(&folder.join(file))) {
                preload_companions(&folder, name);
                return Ok(Self { name, library });
            }
        }
        Err(CudaError::Library { name, cause: format!("tried {}", files.join(", ")) })
    }

    /// A function of the library.
    ///
    /// # Safety
    ///
    /// `F` must be the function pointer type that the library's header declares for `symbol`.
    pub(crate) unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F, CudaError> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let found = unsafe { self.library.get::<F>(symbol) };
        found.map(|function| *function).map_err(|_| CudaError::Library {
            name: self.name,
            cause: format!("it is too old to have {symbol}"),
        })
    }
}

fn open(path: &Path) -> Option<&'static Library> {
    // SAFETY: loading runs the library's initialisers; NVIDIA's have no preconditions.
    let library = unsafe { Library::new(path) }.ok()?;
    Some(Box::leak(Box::new(library)))
}

/// NVRTC opens `libnvrtc-builtins` by bare name, which fails outside the loader's path unless it
/// is in the process already.
fn preload_companions(folder: &Path, name: &str) {
    let prefix = format!("{name}-builtins.so");
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            open(&entry.path());
        }
    }
}
