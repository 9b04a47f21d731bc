//! What the command's tests share: ways to run it, and dumps to run it on.

// Each test program compiles this module and uses a part of it.
#![allow(dead_code, unused_imports)]

mod dumps;
mod run;
mod scratch;

use std::path::{Path, PathBuf};

pub use dumps::{dump, dump_of, family, gzip, lz4, more_than_a_pipe, shard, with_checksum, zstd};
pub use run::{Run, column, json, keyweight, piped, run, text};
pub use scratch::Scratch;

/// The path of a file of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The path of a fixture.
pub fn testdata(path: &str) -> PathBuf {
    in_repository("testdata").join(path)
}

/// The bytes of a fixture.
pub fn read(path: &str) -> Vec<u8> {
    std::fs::read(testdata(path)).unwrap()
}
