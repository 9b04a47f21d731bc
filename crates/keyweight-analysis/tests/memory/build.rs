//! Dumps made byte by byte, and models to size them with.

use keyweight_analysis::memory::{Model, Quantum, Target};
use keyweight_rdb::Origin;

use crate::measure::{Measured, measure};

pub const EXPIRY: &[u8] = b"\xfc\0\0\0\0\0\x04\0\0";

pub fn number(value: u64) -> Vec<u8> {
    [&[0x81], &value.to_be_bytes()[..]].concat()
}

pub fn string(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&number(text.as_ref().len() as u64), text.as_ref()].concat()
}

pub fn counted(rows: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let rows: Vec<_> = rows.into_iter().collect();
    [number(rows.len() as u64), rows.concat()].concat()
}

/// A listpack of short texts.
pub fn listpack(entries: &[&str]) -> Vec<u8> {
    let entry = |text: &&str| [&[0x80 | text.len() as u8], text.as_bytes(), &[text.len() as u8 + 1]].concat();
    let body: Vec<_> = entries.iter().flat_map(entry).collect();
    string([&(body.len() as u32 + 7).to_le_bytes()[..], &(entries.len() as u16).to_le_bytes(), &body, b"\xff"].concat())
}

pub fn record(type_byte: u8, name: &str, value: Vec<u8>) -> Vec<u8> {
    [vec![type_byte], string(name), value].concat()
}

pub fn set(name: &str, members: impl IntoIterator<Item = String>) -> Vec<u8> {
    record(2, name, counted(members.into_iter().map(string)))
}

/// A hash table whose values have these lengths.
pub fn hash(name: &str, lengths: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let pair = |(index, len)| [string(format!("f{index}")), string("v".repeat(len))].concat();
    record(4, name, counted(lengths.into_iter().enumerate().map(pair)))
}

/// Two fields, of which the first expires.
pub fn hash_with_an_expiry(name: &str) -> Vec<u8> {
    let field = |name, expiry| [number(expiry), string(name), string("v")].concat();
    record(24, name, [4_000_000_000_000u64.to_le_bytes().to_vec(), counted([field("a", 1), field("b", 0)])].concat())
}

/// The stream ID 1-1.
pub fn first_id() -> Vec<u8> {
    [1u64.to_be_bytes(), 1u64.to_be_bytes()].concat()
}

pub fn stream_of_one_entry(name: &str, groups: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    // Counts, the field's name, and one entry with its flags, ID, value and length.
    let node = b"\x1d\0\0\0\x0a\0\x01\x01\0\x01\x01\x01\x81f\x02\0\x01\x02\x01\0\x01\0\x01\x81v\x02\x04\x01\xff";
    let length_and_last_id = [1, 1, 1].map(number).concat();
    record(15, name, [number(1), string(first_id()), string(node), length_and_last_id, counted(groups)].concat())
}

/// A dump without a checksum.
pub fn dump(header: &str, aux: &[(&str, &str)], records: &[u8]) -> Vec<u8> {
    let aux = aux.iter().flat_map(|(name, value)| [vec![0xfa], string(name), string(value)].concat());
    [header.as_bytes(), &aux.collect::<Vec<_>>(), b"\xfe\0", records, b"\xff\0\0\0\0\0\0\0\0"].concat()
}

pub fn target(server: &str, settings: &[(&str, &str)]) -> Target {
    let mut target = Target { server: Some(server.parse().unwrap()), ..Target::default() };
    settings.iter().for_each(|(name, value)| target.settings.set(name, value).unwrap());
    target
}

pub fn model(server: &str, settings: &[(&str, &str)]) -> Model {
    Model::loaded(&Origin::default(), Quantum::Eight, &target(server, settings))
}

pub fn one(record: &[u8], model: &Model) -> Measured {
    measure(&dump("REDIS0014", &[], record), model).pop().expect("the record is whole")
}
