//! Puts a blob into a dump, as the value of each type that can hold it.

use crate::{closed, commands, parser, push_length, push_lzf};

/// What stands around a blob in a key's record.
pub struct Holder {
    /// The type byte, the name `k`, and all up to the blob.
    pub before: &'static [u8],
    /// The rest of the record.
    pub after: &'static [u8],
}

impl Holder {
    /// A record that ends with its blob.
    pub const fn ending(before: &'static [u8]) -> Self {
        Self { before, after: b"" }
    }
}

/// Makes a listpack or ziplist state its true size, which a fuzzer seldom manages.
pub fn state_size(blob: &mut [u8]) {
    let size = (blob.len() as u32).to_le_bytes();
    blob.iter_mut().zip(size).for_each(|(byte, stated)| *byte = stated);
}

/// The input is a byte that chooses the holder, the bytes that choose the [`commands::Run`], and the blob.
pub fn check(input: &[u8], holders: &[Holder], repair: fn(&mut [u8])) {
    let [choice, rest @ ..] = input else { return };
    let Some((run, blob)) = commands::Run::choose(rest) else { return };
    let mut blob = blob.to_vec();
    if choice & 0x80 == 0 {
        repair(&mut blob);
    }
    let holder = &holders[usize::from(choice & 0x3f) % holders.len()];
    let mut dump = [b"REDIS0013", holder.before].concat();
    match (choice & 0x40 != 0 && blob.len() > 4).then(|| lzf::compress(&blob)) {
        Some(Ok(stored)) => push_lzf(&stored, blob.len(), &mut dump),
        _ => {
            push_length(blob.len(), &mut dump);
            dump.extend(blob);
        }
    }
    dump.extend(holder.after);
    let dump = closed(&dump);
    parser::read(&dump, run.batch_bytes);
    run.check(&dump);
}
