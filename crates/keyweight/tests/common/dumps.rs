//! Handmade dumps, and their compressed forms.

use std::io::Write;

/// Names such as `user:7` with the length of each one's value.
pub fn family(prefix: &str, numbers: std::ops::Range<u32>, len: u32) -> Vec<(String, u32)> {
    numbers.map(|number| (format!("{prefix}:{number}"), len)).collect()
}

/// A Redis 7.2 dump, without a checksum or a replication ID, of strings with these names and values.
pub fn dump_of(strings: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> Vec<u8> {
    dump_with(&[], strings)
}

/// The same, of [`family`]'s keys, and saved on this day.
pub fn dump(day: u32, families: &[Vec<(String, u32)>]) -> Vec<u8> {
    let ctime = [&b"\xfa\x05ctime"[..], &string((1_700_000_000 + day * 86_400).to_string().as_bytes())].concat();
    dump_with(&ctime, families.concat().into_iter().map(|(name, len)| (name, "v".repeat(len as usize))))
}

fn dump_with(fields: &[u8], strings: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut bytes = [b"REDIS0011\xfa\x09redis-ver\x067.2.11", fields].concat();
    for (name, value) in strings {
        bytes.extend([vec![0], string(name.as_ref()), string(value.as_ref())].concat());
    }
    [&bytes[..], b"\xff\0\0\0\0\0\0\0\0"].concat()
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&[0x80][..], &(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// The dump of one of several shards, with 100 keys.
pub fn shard(number: u32) -> Vec<u8> {
    let ids = number * 1000..number * 1000 + 50;
    dump(0, &[family("user", ids.clone(), 10 + number), family("page", ids, 20_000 + 5000 * number)])
}

/// A dump of this module, with the checksum that it lacks.
pub fn with_checksum(dump: &[u8]) -> Vec<u8> {
    let summed = &dump[..dump.len() - 8];
    [summed, &crc::Crc::<u64>::new(&crc::CRC_64_REDIS).checksum(summed).to_le_bytes()].concat()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4::EncoderBuilder::new().build(Vec::new()).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().0
}

/// The start of a dump, and more than a pipe holds: a run is under way once it has all been written.
pub fn more_than_a_pipe() -> Vec<u8> {
    let mut dump = dump_of((0..3000).map(|number| (format!("page:{number}"), [b'x'; 1000])));
    dump.truncate(dump.len() - 100);
    dump
}
