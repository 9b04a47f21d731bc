//! Unpacks and inflates every element of a dump, and adds up their lengths.
//!
//! `cargo run --release --example decode_elements dump.rdb`

use std::fs::File;

use keyweight_rdb::{Decoder, Event, Item, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a dump")?;
    let (mut decoder, mut elements, mut bytes) = (Decoder::default(), 0u64, 0);
    Reader::new(File::open(path)?).visit(|event| {
        decoder.decode(event, |event| {
            if let Event::Item(Item::Element(element)) = event {
                elements += 1;
                bytes += element.value.len() + element.field.map_or(0, |field| field.len());
            }
            Ok(())
        })
    })?;
    println!("{elements} elements of {bytes} bytes");
    Ok(())
}
