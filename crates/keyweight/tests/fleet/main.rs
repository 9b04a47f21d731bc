//! The command on backups as a nightly job finds them.

mod backups;
#[path = "../common/mod.rs"]
mod common;
mod copies;
mod diff;
mod failures;
mod html;
mod lz4_frames;
mod merging;
mod saved;
