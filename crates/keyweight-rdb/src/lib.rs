//! A zero-copy, streaming parser for Redis and Valkey snapshots (RDB files).
//!
//! A dump is read as a series of [`Event`]s: each key is a [`Key`], the [`Item`]s of its value, and an
//! [`Event::EndKey`]. Events borrow from the input, and nothing is inflated or unpacked until you ask. The checksum is
//! always verified, so trust what you have seen only once the end is reached without an error.
//!
//! # List the keys of a slice
//!
//! ```
//! use keyweight_rdb::{Event, Scratch};
//!
//! let dump = b"REDIS0003\xfe\x00\x00\x05greet\x05hello\xff";
//! let mut scratch = Scratch::default();
//! let mut names = Vec::new();
//! for event in keyweight_rdb::events(dump) {
//!     if let Event::Key(key) = event? {
//!         names.push((key.name.read(&mut scratch)?.to_vec(), key.data_type));
//!     }
//! }
//! assert_eq!(names, [(b"greet".to_vec(), keyweight_rdb::DataType::String)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Entry points
//!
//! | Input | Entry point |
//! |---|---|
//! | a slice | [`events`], an iterator |
//! | any [`Read`](std::io::Read), in bounded memory | [`Reader::visit`] |
//! | the same, on several threads | [`Reader::read_batch`] and [`Batch::visit`] |
//!
//! # Stream every element
//!
//! A [`Decoder`] unpacks listpacks and the other compact encodings, and inflates compressed strings.
//!
//! ```
//! use keyweight_rdb::{Decoder, Event, Item, Reader, Str};
//!
//! // The hash `k`, as a listpack that holds f = v.
//! let file: &[u8] = b"REDIS0010\x10\x01k\x0d\x0d\0\0\0\x02\0\x81f\x02\x81v\x02\xff\xff\0\0\0\0\0\0\0\0";
//! let mut decoder = Decoder::default();
//! let mut pairs = 0;
//! Reader::new(file).visit(|event| {
//!     decoder.decode(event, |event| {
//!         if let Event::Item(Item::Element(element)) = event {
//!             assert_eq!((element.field, element.value), (Some(Str::Plain(b"f")), Str::Plain(b"v")));
//!             pairs += 1;
//!         }
//!         Ok(())
//!     })
//! })?;
//! assert_eq!(pairs, 1);
//! # Ok::<(), keyweight_rdb::Error>(())
//! ```
//!
//! # Memory
//!
//! Nothing is allocated from a size that the dump declares. A [`Reader`] holds one buffer: a collection passes through
//! it element by element, and an element that is larger than the buffer arrives as [`Chunk`]s. The buffer grows only
//! for one name, aux field, function library or [`Packed`] blob that does not fit. See [`limits`] for what is refused.

mod batch;
mod decoder;
mod error;
mod event;
pub mod limits;
mod lzf;
mod origin;
mod packed;
mod parser;
mod reader;
mod slice;
mod stream;
mod string;
mod trailer;
mod value;

pub use batch::{Batch, Cursor};
pub use decoder::Decoder;
pub use error::{Error, ErrorKind, Fault};
pub use event::{Event, Key, Stop, Visitor};
pub use origin::{Dialect, Header, Origin, Product};
pub use packed::{Container, Packed};
pub use reader::Reader;
pub use slice::{Events, events};
pub use stream::{Consumer, Group, StreamId, StreamInfo, StreamItem};
pub use string::{Scratch, Str, decimal_len};
pub use trailer::{Tail, Trailer, count_commands};
pub use value::{Chunk, DataType, Element, Item, ModuleId, Storage, Template};
