//! The spectrum and waterfall picture.
