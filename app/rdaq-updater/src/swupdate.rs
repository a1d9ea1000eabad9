//! How SWUpdate is started, and what its last words mean.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rdaq_update::{Code, Refusal, Slot};

use crate::jetson::Jetson;
use crate::machine::Machine;
use crate::process::excerpt;
use crate::release::Release;
use crate::state::{Origin, Stage};
use crate::{Context, Result, attempt, files, hook, log};

/// What the config, the logs and the state must still find free beside an unpacked bundle.
pub(crate) const RESERVE_BYTES: u64 = 64 << 20;

const MAX_ERRORS: usize = 32;
const NO_REASON: &str = "it gave no reason";

/// SWUpdate's TMPDIR: the unpacked bundle, and its sockets. Gone when this is dropped.
pub(crate) struct Workspace(PathBuf);

impl Workspace {
    pub(crate) fn fresh(jetson: &Jetson, name: &str) -> Result<Self> {
        let path = jetson.data(name)?;
        files::unless_absent(fs::remove_dir_all(&path))
            .and_then(|_| DirBuilder::new().mode(0o700).create(&path))
            .context(Code::NoData, path.display())?;
        Ok(Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// SWUpdate for the slot `spare`, still without a source.
    pub(crate) fn command(&self, jetson: &Jetson, spare: Slot, origin: Origin) -> Command {
        let mut command = Command::new("swupdate");
        command.args(["-B", "none", "-M", "-k"]).arg(jetson.path("/etc/rdaq/update.crt"));
        command.args(["-H", &format!("{}:1.0", jetson.release().board)]);
        command.args(["-e", if spare == Slot::A { "rdaq,to_a" } else { "rdaq,to_b" }]);
        command.env("TMPDIR", &self.0);
        command.env(hook::ORIGIN, serde_json::to_string(&origin).unwrap_or_default());
        // Later versions would put their sockets there, where the two instances would meet.
        command.env_remove("RUNTIME_DIRECTORY");
        command
    }

    /// Records how an install by this process ended, which is well only if the slot was switched.
    /// `fault` is what the caller knows; `errors` is what SWUpdate said.
    pub(crate) fn conclude(
        &self,
        jetson: &Jetson,
        fault: Option<Refusal>,
        errors: &Errors,
    ) -> Result {
        let note = self.0.join(hook::REFUSAL);
        let from_hook = fs::read(&note).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let _ = fs::remove_file(note);
        let version = Release::read(&self.0.join(hook::SEEN)).ok().map(|it| it.version);
        let _ = fs::remove_file(self.0.join(hook::SEEN));

        jetson.change(|flow| {
            let stage = flow.state.ours().map(|pending| pending.stage);
            if stage == Some(Stage::Switched) {
                return Ok(());
            }
            let was_writing = stage.is_some_and(Stage::is_installing);
            let cause: Refusal = fault.or(from_hook).unwrap_or_else(|| errors.cause(was_writing));
            attempt(if was_writing {
                flow.abandon(cause.clone())
            } else {
                flow.refuse(cause.clone(), version.as_ref())
            });
            Err(cause)
        })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// The latest of SWUpdate's complaints, and those of its crypto library.
#[derive(Debug, Default)]
pub(crate) struct Errors(Vec<String>);

impl Errors {
    /// Gives the complaint, if the line is one. Other lines may hold the fleet's token.
    pub(crate) fn hear(&mut self, line: &str) -> Option<&str> {
        if !line.starts_with("[ERROR]") && !line.contains(":error:") {
            return None;
        }
        let words = excerpt(line.rsplit_once("ERROR : ").map_or(line, |(_, words)| words));
        if self.0.last() != Some(&words) {
            log(format!("swupdate: {words}"));
        }
        if self.0.len() == MAX_ERRORS {
            self.0.remove(0);
        }
        self.0.push(words);
        self.0.last().map(String::as_str)
    }

    pub(crate) fn latest(&self) -> &str {
        self.0.last().map_or(NO_REASON, String::as_str)
    }

    fn cause(&self, was_writing: bool) -> Refusal {
        let said = |words: &str| self.0.iter().any(|line| line.contains(words));
        let first = self.0.first().map_or(NO_REASON, String::as_str);
        if was_writing && said("No space left") {
            Code::TooLarge.because("the bundle's root image is larger than the slot")
        } else if was_writing {
            Code::WriteFailed.because(format!("SWUpdate could not write the slot: {first}"))
        } else if said("No space left") || said("Not enough free space") {
            Code::NoSpace.because("the data partition has no room for the bundle")
        } else if said("content verify error") {
            Code::Altered.because("the bundle's description was changed after it was signed")
        } else if said("certificate is not yet valid") || said("certificate has expired") {
            Code::WrongKey.because("by the box's clock, the signing certificate is out of date")
        } else if said("ignature") || said("signer") {
            Code::WrongKey.because(
                "the bundle's signature does not match this box's key (/etc/rdaq/update.crt)",
            )
        } else if said("Compatible SW not found") || said("not compatible with hardware") {
            Code::NotABundle.because(format!("the bundle is not one for rdaq: {first}"))
        } else if said("Channel") && !said("error (23)") {
            // That one of curl's errors only says that the installer had stopped reading.
            Code::Truncated.because(format!("the download broke off: {first}"))
        } else if said("Image invalid or corrupted") {
            // Not every version says that it was a hash or a checksum.
            Code::Altered.because("the bundle's contents differ from what was signed")
        } else {
            Code::Other.because(format!("SWUpdate did not install the bundle: {first}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines are those of SWUpdate 2022.12 and 2024.12.
    #[test]
    fn last_words_give_the_cause() {
        let invalid =
            "[ERROR] : SWUPDATE failed [1] Image invalid or corrupted. Not installing ...";
        let error = |words| format!("[ERROR] : SWUPDATE failed [0] ERROR : {words}");
        let changed =
            "C0E61FABC17F0000:error:1700006D:CMS routines:CMS_verify:content verify error";
        let full = error("cannot write 16384 bytes: No space left on device");
        for (lines, was_writing, expected) in [
            (vec![error("Authentication of all signatures failed")], false, Code::WrongKey),
            (vec![error("Signature verification failed")], false, Code::WrongKey),
            (vec![changed.into(), error("Signature verification failed")], false, Code::Altered),
            (vec![error("HASH mismatch : 25f9 <--> 5881")], false, Code::Altered),
            (vec![], false, Code::Altered),
            (vec![error("Channel operation returned error (23)")], false, Code::Altered),
            (vec![error("Channel get operation aborted")], false, Code::Truncated),
            (vec![error("Compatible SW not found")], false, Code::NotABundle),
            (vec![full.clone()], false, Code::NoSpace),
            (
                vec![error("Not enough free space to extract r (needed 9, got 1)")],
                false,
                Code::NoSpace,
            ),
            (vec![full], true, Code::TooLarge),
            (vec![error("cannot write 16384 bytes: Input/output error")], true, Code::WriteFailed),
        ] {
            let mut errors = Errors::default();
            assert_eq!(errors.hear("[TRACE] : SWUPDATE running :  Verify signature"), None);
            lines.iter().for_each(|line| assert!(errors.hear(line).is_some()));
            errors.hear(invalid);
            assert_eq!(errors.cause(was_writing).code, expected, "{lines:?}");
        }
    }
}
