//! The types of values, and the items that they are made of.

use std::fmt::{self, Write};
use std::sync::Arc;

use crate::{Container, Fault, Packed, Str, StreamItem};

/// What a value is. It displays as the server's answer to `TYPE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DataType {
    /// One element. Bitmaps and HyperLogLogs are strings too.
    #[default]
    String,
    /// Elements in order.
    List,
    /// Members.
    Set,
    /// Members with scores. Geo keys are sorted sets.
    SortedSet,
    /// Fields with values.
    Hash,
    /// See [`StreamItem`].
    Stream,
    /// Elements with indexes (Redis 8.8 on).
    Array,
    /// A roaring bitmap, as one opaque element (after Redis 8.10).
    Bitmap,
    /// A rate limiter, as one integer (a build option of Redis).
    Gcra,
    /// [`Item::Path`]s, each followed by its fields and values (Valkey 9.2 on).
    PathHash,
    /// A document, as one element (Dragonfly).
    Json,
    /// A script, then its keys and its arguments (KeyDB).
    Cron,
    /// The numbers and strings that a module saved. Only the module knows what they mean.
    Module(ModuleId),
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::String => "string",
            Self::List => "list",
            Self::Set => "set",
            Self::SortedSet => "zset",
            Self::Hash => "hash",
            Self::Stream => "stream",
            Self::Array => "array",
            Self::Bitmap => "bitmap",
            Self::Gcra => "gcra",
            Self::PathHash => "pathhash",
            Self::Json => "ReJSON-RL",
            Self::Cron => "cron",
            Self::Module(id) => return id.fmt(f),
        })
    }
}

/// How a dump stores a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// One [`Item::Element`].
    Single,
    /// [`Item::Element`]s, one by one: a hash table, a skip list, an array or a linked list.
    Elements,
    /// One [`Item::Packed`].
    Packed(Container),
    /// A series of [`Item::Packed`]: a quicklist or a stream. A list's node may instead be one large [`Item::Element`].
    Nodes(Container),
    /// An [`Item::Template`], then the values alone: as elements, or packed (Redis 8.10 on).
    Templated {
        /// Whether the values are one listpack.
        packed: bool,
    },
    /// Elements up to an end mark, with no count.
    Opaque,
}

/// A part of a value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item<'a> {
    /// A string's content, a member, a field with its value, and so on.
    Element(Element<'a>),
    /// Many elements in one blob.
    Packed(Packed<'a>),
    /// A piece of the next element, which is too large for the reader's buffer.
    Chunk(Chunk<'a>),
    /// A stream's bookkeeping.
    Stream(StreamItem<'a>),
    /// The index at which an array was last inserted into.
    ArrayCursor(u64),
    /// The field names of the values that follow.
    Template(Template),
    /// The path of the fields that follow.
    Path(Str<'a>),
}

/// One element of any type. What its type does not have is `None`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Element<'a> {
    /// The field name, in a hash or a stream entry.
    pub field: Option<Str<'a>>,
    /// The value or the member.
    pub value: Str<'a>,
    /// A sorted set's score, as stored. [`score`](Self::score) reads it.
    pub stored_score: Option<Str<'a>>,
    /// When the field or member expires, in Unix milliseconds.
    pub expiry: Option<i64>,
    /// The position in an array.
    pub index: Option<u64>,
}

impl<'a> Element<'a> {
    /// An element that is a value and nothing more.
    #[inline(always)]
    pub const fn new(value: Str<'a>) -> Self {
        Self { field: None, value, stored_score: None, expiry: None, index: None }
    }

    /// The length of the field or the value as text, whichever is longer.
    #[inline(always)]
    pub fn longest(&self) -> u64 {
        match &self.field {
            Some(field) => field.len().max(self.value.len()),
            None => self.value.len(),
        }
    }

    /// The score of a sorted set's member. It may be infinite, or NaN in a damaged dump.
    #[inline]
    pub fn score(&self) -> Result<Option<f64>, Fault> {
        let number = |score| match score {
            Str::Float(number) => Some(number),
            Str::Int(number) => Some(number as f64),
            Str::Plain(text) => str::from_utf8(text).ok()?.parse().ok(),
            Str::Lzf { .. } | Str::Chunked { .. } => None,
        };
        self.stored_score.map(|score| number(score).ok_or(Fault::Invalid("score"))).transpose()
    }
}

/// A piece of an element's field or value. The element follows its chunks, with [`Str::Chunked`] in their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk<'a> {
    /// Whether this belongs to the element's field and not its value.
    pub is_field: bool,
    /// The next bytes of the string.
    pub bytes: &'a [u8],
    /// Whether they are a piece of an LZF stream. A [`Decoder`](crate::Decoder) inflates those.
    pub compressed: bool,
    /// The length of the whole string, inflated.
    pub total_len: u64,
    /// Whether the string ends here.
    pub is_last: bool,
}

/// Field names that many hashes share. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(pub(crate) Arc<[Box<[u8]>]>);

impl Template {
    /// The names, in the order of the values.
    pub fn fields(&self) -> &[Box<[u8]>] {
        &self.0
    }
}

/// A module type's identity. It displays as its nine-character name, such as `ReJSON-RL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub u64);

impl ModuleId {
    /// The version of the module's own format.
    pub fn version(self) -> u16 {
        (self.0 & 1023) as u16
    }
}

impl fmt::Display for ModuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
        (0..9).try_for_each(|place| f.write_char(ALPHABET[(self.0 >> (58 - 6 * place) & 63) as usize].into()))
    }
}
