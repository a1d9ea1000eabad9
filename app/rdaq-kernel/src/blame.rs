//! Which kernel broke the GPU.
//!
//! An illegal access spoils CUDA for the whole process, and every stream then reports it, the
//! innocent often first. A hang holds up the others likewise. So the owner's kernels take turns,
//! and the blame goes to the one whose turn it was. What fails between turns is nobody's.

use std::sync::{Mutex, OnceLock};

use rdaq_core::lock;
use rdaq_cuda::CudaError;
use rdaq_stage::StageError;

use crate::Note;
use crate::source::Source;

/// One for the process, as CUDA's context is.
pub(crate) static TURNS: Turns = Turns::new();

/// The kernel that has faulted or hung in this process, after which only a new one can use the GPU.
pub fn fault() -> Option<&'static Note> {
    TURNS.verdict.get()
}

pub(crate) struct Turns {
    turn: Mutex<()>,
    verdict: OnceLock<Note>,
}

/// Why a turn gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Spoiled {
    #[error("{}", .0.cause)]
    ThisKernel(Note),
    #[error("the GPU was lost to the kernel {0}")]
    Another(String),
    #[error(transparent)]
    TheMachine(StageError),
}

impl Turns {
    const fn new() -> Self {
        Self { turn: Mutex::new(()), verdict: OnceLock::new() }
    }

    /// Waits for the other kernels, and has `work` launch `source` on the samples from `index` and
    /// wait for it.
    pub(crate) fn take(
        &self,
        source: &Source,
        index: u64,
        work: impl FnOnce() -> Result<(), StageError>,
    ) -> Result<(), Spoiled> {
        let _turn = lock(&self.turn);
        if let Some(note) = self.verdict.get() {
            return Err(Spoiled::Another(note.name.clone()));
        }
        let Err(error) = work() else { return Ok(()) };
        let Some(deed) = deed(&error) else { return Err(Spoiled::TheMachine(error)) };
        let note = Note::of(source, format!("it {deed} in the block at sample {index}"));
        Err(Spoiled::ThisKernel(self.verdict.get_or_init(|| note).clone()))
    }
}

/// What the kernel did, unless no kernel can bring `error` about.
fn deed(error: &StageError) -> Option<String> {
    let cause = match error {
        StageError::Hung(seconds) => return Some(format!("hung for {seconds} s")),
        StageError::Cuda(CudaError::Call { cause, .. }) => cause,
        _ => return None,
    };
    let deed = match cause.trim_start_matches("CUDA_ERROR_") {
        "ECC_UNCORRECTABLE" | "NVLINK_UNCORRECTABLE" => return None,
        "ILLEGAL_ADDRESS" => "made an illegal memory access",
        "MISALIGNED_ADDRESS" => "made a misaligned memory access",
        "ASSERT" => "failed an assertion",
        "LAUNCH_TIMEOUT" => "hung until the driver stopped it",
        _ => "faulted",
    };
    Some(format!("{deed} ({cause})"))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;
    use crate::source::tests::source;

    fn failing(cause: &str) -> Result<(), StageError> {
        Err(CudaError::Call { action: "finish its work", cause: cause.to_owned() }.into())
    }

    #[test]
    fn only_the_kernel_whose_turn_it_was_is_blamed() {
        let (turns, (began, has_begun)) = (Turns::new(), channel());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                turns.take(&source("wild", "", &[]), 4096, move || {
                    began.send(()).unwrap();
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    failing("CUDA_ERROR_ILLEGAL_ADDRESS")
                })
            });
            has_begun.recv().unwrap();
            let tame = turns.take(&source("tame", "", &[]), 0, || failing("CUDA_ERROR_ASSERT"));
            assert_eq!(tame.unwrap_err().to_string(), "the GPU was lost to the kernel wild");
        });
        let Note { name, cause, .. } = turns.verdict.get().unwrap();
        let expected = "it made an illegal memory access (CUDA_ERROR_ILLEGAL_ADDRESS) in the block \
                        at sample 4096";
        assert_eq!((name.as_str(), cause.as_str()), ("wild", expected));
    }

    #[test]
    fn bad_memory_is_no_kernels_fault_and_a_hang_is() {
        let (turns, source) = (Turns::new(), source("k", "", &[]));
        let outcome = turns.take(&source, 0, || failing("CUDA_ERROR_ECC_UNCORRECTABLE"));
        assert!(matches!(outcome, Err(Spoiled::TheMachine(_))) && turns.verdict.get().is_none());
        let outcome = turns.take(&source, 9, || Err(StageError::Hung(5)));
        assert_eq!(outcome.unwrap_err().to_string(), "it hung for 5 s in the block at sample 9");
    }
}
