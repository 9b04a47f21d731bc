//! What a dump says about the server that wrote it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Which of the two families of the format a dump is in. Some type bytes and opcodes differ between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The file starts with `REDIS`. Valkey before 9.0 and most other products write this too.
    Redis,
    /// The file starts with `VALKEY`.
    Valkey,
}

/// The first nine bytes of a dump. It displays as they are written, such as `REDIS0011`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The magic word.
    pub dialect: Dialect,
    /// The format version. A high one is no reason to refuse a dump.
    pub version: u16,
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dialect {
            Dialect::Redis => write!(f, "REDIS{:04}", self.version),
            Dialect::Valkey => write!(f, "VALKEY{:03}", self.version),
        }
    }
}

/// The product that wrote a dump, as far as its aux fields tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// Redis, or something that leaves no mark of its own.
    #[default]
    Redis,
    /// Valkey.
    Valkey,
    /// KeyDB.
    KeyDb,
    /// Dragonfly.
    Dragonfly,
    /// Redis Enterprise or Redis Cloud.
    Enterprise,
    /// Alibaba Cloud's Tair.
    Tair,
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Redis => "Redis",
            Self::Valkey => "Valkey",
            Self::KeyDb => "KeyDB",
            Self::Dragonfly => "Dragonfly",
            Self::Enterprise => "Redis Enterprise",
            Self::Tair => "Tair",
        })
    }
}

/// The header and the known aux fields. It displays as the product and its version.
///
/// Its texts are printable ASCII of at most 64 bytes, whatever the dump holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// `None` only in an error about the header itself.
    pub header: Option<Header>,
    /// What wrote the dump.
    pub product: Product,
    /// The product's version, such as `7.2.11`. Servers before Redis 3.2 give none.
    pub version: Option<String>,
    /// 32 or 64.
    pub bits: Option<u8>,
    /// When the save began, in Unix seconds.
    pub ctime: Option<i64>,
    /// The whole server's `used_memory` at that time.
    pub used_memory: Option<u64>,
    /// The replication ID, which a primary shares with its replicas.
    pub replication_id: Option<String>,
    /// Whether this is the base of an append-only file, so that later writes are elsewhere.
    pub aof_base: bool,
    /// Whether the dump shows signs of cluster mode. Those of Redis 7.2 and older never do.
    pub cluster: bool,
    /// Slots that this Valkey node was still receiving. Their keys are in the sending node's dump too.
    pub importing_slots: BTreeSet<u16>,
}

/// Aux names and values longer than this say nothing about the origin.
pub(crate) const LONGEST_AUX: usize = 64;

impl Origin {
    /// Takes in one aux field. Some come once a key, so the shared value is cloned only for news.
    pub(crate) fn note(this: &mut Arc<Self>, name: &[u8], value: &[u8]) {
        let text = || value.escape_ascii().take(LONGEST_AUX).map(char::from).collect::<String>();
        let product = match name {
            b"valkey-ver" => Product::Valkey,
            b"df-ver" => Product::Dragonfly,
            b"mvcc-tstamp" | b"repl-masters" | b"keydb-subexpire-key" => Product::KeyDb,
            b"crdtinfo" | b"big-used-ram" | b"big-used-disk" | b"bigdb-ram-keys" => Product::Enterprise,
            [b'a', b'l', b'i', b'-', ..] => Product::Tair,
            _ => this.product,
        };
        if product != this.product {
            Arc::make_mut(this).product = product;
        }
        match name {
            b"redis-ver" if matches!(product, Product::Valkey | Product::Dragonfly) => {}
            b"redis-ver" | b"valkey-ver" | b"df-ver" => Arc::make_mut(this).version = Some(text()),
            b"redis-bits" => Arc::make_mut(this).bits = text().parse().ok(),
            b"ctime" => Arc::make_mut(this).ctime = text().parse().ok(),
            b"used-mem" => Arc::make_mut(this).used_memory = text().parse().ok(),
            b"repl-id" => Arc::make_mut(this).replication_id = Some(text()),
            b"aof-base" | b"aof-preamble" => Arc::make_mut(this).aof_base = value == b"1",
            b"cluster-asm-task" => Self::note_cluster(this),
            _ => {}
        }
    }

    pub(crate) fn note_imports(this: &mut Arc<Self>, ranges: &[RangeInclusive<u16>]) {
        let origin = Arc::make_mut(this);
        origin.cluster = true;
        // Real ranges do not overlap, so a damaged list cannot take long.
        origin.importing_slots.extend(ranges.iter().cloned().flatten().take(usize::from(u16::MAX)));
    }

    pub(crate) fn note_cluster(this: &mut Arc<Self>) {
        if !this.cluster {
            Arc::make_mut(this).cluster = true;
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.version, self.product) {
            (Some(version), product) => write!(f, "{product} {version}"),
            (None, Product::Redis) => f.write_str("an unnamed server"),
            (None, product) => product.fmt(f),
        }
    }
}
