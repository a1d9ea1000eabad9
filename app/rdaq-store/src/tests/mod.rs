//! The recorder is tested whole, from the feed to the files, with faults put in at the seam.

mod crashes;
mod damage;
mod faults;
mod reader;
mod rig;
mod sessions;
mod streams;
mod version1;
