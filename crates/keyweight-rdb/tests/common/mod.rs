//! Reads a dump whole, by every path, into values that can be compared.
#![allow(dead_code, reason = "each test file uses a part")]

use std::path::{Path, PathBuf};

use keyweight_rdb::{Batch, Decoder, Error, Event, Item, Reader, Scratch, Stop, Str, StreamItem, Trailer};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub database: u32,
    pub name: Vec<u8>,
    pub data_type: String,
    pub expiry: Option<i64>,
    pub idle_seconds: Option<u64>,
    pub frequency: Option<u8>,
    pub stored_len: u64,
    /// As a server lists them: `[index, value]`, `[field, value]`, `[member, score]`, `[id, field, value, ...]`.
    pub elements: Vec<Vec<Vec<u8>>>,
    pub element_expiries: Vec<(Vec<u8>, i64)>,
    /// Everything else, one line each.
    pub notes: Vec<String>,
}

impl Value {
    /// The elements as `a=1 b=2`.
    pub fn text(&self) -> String {
        String::from_utf8(self.elements.iter().map(|parts| parts.join(&b'=')).collect::<Vec<_>>().join(&b' ')).unwrap()
    }
}

#[derive(Debug, PartialEq)]
pub struct Contents {
    pub values: Vec<Value>,
    pub records: Vec<String>,
    pub trailer: Trailer,
}

#[derive(Default)]
struct Gatherer {
    decoder: Decoder,
    values: Vec<Value>,
    records: Vec<String>,
    chunks: [Vec<u8>; 2],
}

fn bytes(string: Str<'_>) -> Vec<u8> {
    string.read(&mut Scratch::default()).unwrap().to_vec()
}

fn text(string: Str<'_>) -> String {
    bytes(string).escape_ascii().to_string()
}

impl Gatherer {
    fn take(&mut self, event: Event<'_>) -> Result<(), Stop> {
        let Self { decoder, values, records, chunks } = self;
        decoder.decode(event, |event| {
            match event {
                Event::Key(key) => values.push(Value {
                    database: key.database,
                    name: bytes(key.name),
                    data_type: key.data_type.to_string(),
                    expiry: key.expiry,
                    idle_seconds: key.idle_seconds,
                    frequency: key.frequency,
                    ..Value::default()
                }),
                Event::Item(item) => add_item(values.last_mut().unwrap(), item, chunks)?,
                Event::EndKey { stored_len } => values.last_mut().unwrap().stored_len = stored_len,
                Event::Aux { name, value } => records.push(format!("aux {} {}", text(name), text(value))),
                Event::Function(code) => records.push(format!("function {}", text(code))),
                Event::ModuleAux(id) => records.push(format!("module {id} {}", id.version())),
                other => records.push(format!("{other:?}")),
            }
            Ok(())
        })
    }

    fn finish(self, trailer: Option<&Trailer>) -> Contents {
        Contents { values: self.values, records: self.records, trailer: trailer.unwrap().clone() }
    }
}

fn add_item(value: &mut Value, item: Item<'_>, chunks: &mut [Vec<u8>; 2]) -> Result<(), Stop> {
    match item {
        Item::Chunk(chunk) => chunks[usize::from(chunk.is_field)].extend(chunk.bytes),
        Item::Element(element) => {
            let mut whole = |string, is_field: bool| match string {
                Str::Chunked { .. } => std::mem::take(&mut chunks[usize::from(is_field)]),
                _ => bytes(string),
            };
            let mut parts: Vec<_> = element.index.iter().map(|index| index.to_string().into_bytes()).collect();
            parts.extend(element.field.map(|field| whole(field, true)));
            parts.push(whole(element.value, false));
            parts.extend(element.score()?.map(|score| score.to_string().into_bytes()));
            value.element_expiries.extend(element.expiry.map(|expiry| (parts[0].clone(), expiry)));
            match value.data_type.as_str() {
                "stream" => value.elements.last_mut().unwrap().extend(parts),
                _ => value.elements.push(parts),
            }
        }
        Item::Stream(StreamItem::Entry { id, .. }) => value.elements.push(vec![id.to_string().into_bytes()]),
        Item::Stream(item) => value.notes.push(match item {
            StreamItem::Info(info) => format!("length {} {}", info.len, info.last_id),
            StreamItem::Group(group) => {
                format!("group {} {} {:?}", text(group.name), group.last_delivered_id, group.entries_read)
            }
            StreamItem::Pending { id, delivered_at, deliveries } => format!("pending {id} {delivered_at} {deliveries}"),
            StreamItem::Consumer(consumer) => format!("consumer {}", text(consumer.name)),
            StreamItem::Owned(id) => format!("owned {id}"),
            other => format!("{other:?}"),
        }),
        Item::Path(path) => value.elements.push(vec![bytes(path)]),
        other => value.notes.push(format!("{other:?}")),
    }
    Ok(())
}

pub fn from_reader(dump: &[u8], capacity: usize) -> Result<Contents, Error> {
    let mut gatherer = Gatherer::default();
    let trailer = Reader::with_capacity(capacity, dump).visit(|event| gatherer.take(event))?;
    Ok(gatherer.finish(trailer.as_ref()))
}

fn from_batches(dump: &[u8], capacity: usize) -> Result<Contents, Error> {
    let (mut gatherer, mut batch) = (Gatherer::default(), Batch::default());
    let mut reader = Reader::with_capacity(capacity, dump);
    reader.origin()?;
    while reader.read_batch(&mut batch)? {
        batch.visit(&mut |event| gatherer.take(event))?;
    }
    Ok(gatherer.finish(reader.trailer()))
}

fn from_slice(dump: &[u8]) -> Result<Contents, Error> {
    let (mut gatherer, mut events) = (Gatherer::default(), keyweight_rdb::events(dump));
    for event in events.by_ref() {
        gatherer.take(event?).unwrap();
    }
    Ok(gatherer.finish(events.trailer()))
}

/// Reads by every path and buffer size, and checks that they agree, on errors too.
pub fn read(dump: &[u8]) -> Result<Contents, Error> {
    let summary = |result: &Result<Contents, Error>| {
        result.as_ref().err().map(|error| (error.to_string(), error.last_key().map(<[u8]>::to_vec)))
    };
    let expected = from_slice(dump);
    for capacity in [1, 7, 64, 1000, 1 << 20] {
        for found in [from_reader(dump, capacity), from_batches(dump, capacity)] {
            assert_eq!(summary(&found), summary(&expected), "with {capacity} bytes");
            assert!(found.as_ref().ok() == expected.as_ref().ok(), "with {capacity} bytes");
        }
    }
    expected
}

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata").join(path)
}

pub fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(testdata(path)).unwrap()
}

/// A dump without a checksum. In `records`, words are hexadecimal bytes, and `'text` is a short string.
pub fn handmade(header: &str, records: &str) -> Vec<u8> {
    let mut dump = header.as_bytes().to_vec();
    for word in records.split_whitespace() {
        match word.strip_prefix('\'') {
            Some(text) => dump.extend([text.len() as u8].into_iter().chain(text.bytes())),
            None => {
                dump.extend((0..word.len()).step_by(2).map(|at| u8::from_str_radix(&word[at..at + 2], 16).unwrap()))
            }
        }
    }
    dump.extend(b"\xff\0\0\0\0\0\0\0\0");
    dump
}
