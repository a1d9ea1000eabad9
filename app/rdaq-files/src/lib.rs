//! Streaming readers of SigMF, WAV and raw sample files.
