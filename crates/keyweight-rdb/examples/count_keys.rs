//! Counts the keys of a dump, and the bytes of their names. No value is decoded.
//!
//! `cargo run --release --example count_keys dump.rdb`

use std::fs::File;

use keyweight_rdb::{Event, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a dump")?;
    let (mut keys, mut name_bytes) = (0u64, 0);
    Reader::new(File::open(path)?).visit(|event| {
        if let Event::Key(key) = event {
            keys += 1;
            name_bytes += key.name.len();
        }
        Ok(())
    })?;
    println!("{keys} keys, whose names take {name_bytes} bytes");
    Ok(())
}
