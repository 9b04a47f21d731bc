//! What tells users how to run the command: the docs' transcripts, help, completions and manual pages.

#[path = "../common/mod.rs"]
mod common;
mod generated;
#[cfg(unix)]
mod transcripts;
