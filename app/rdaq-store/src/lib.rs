//! The SigMF recorder, with verification and recovery.
