//! Choosing keys.

use std::str::FromStr;

use keyweight_rdb::{DataType, Key};

use crate::pattern::Pattern;

/// Which keys count. A key must pass every part, and an empty list passes all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// It is in one of these databases.
    pub databases: Vec<u32>,
    /// It has one of these types.
    pub types: Vec<TypeFilter>,
    /// Its name matches one of these.
    pub include: Vec<Pattern>,
    /// Its name matches none of these.
    pub exclude: Vec<Pattern>,
    /// Its `size_in_bytes` is at least this.
    pub min_size: u64,
    /// Its expiry is of this kind.
    pub ttl: Option<TtlFilter>,
}

/// A kind of expiry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TtlFilter {
    /// It never expires.
    None,
    /// It has an expiry, past or future.
    Any,
    /// It had already expired when the dump was saved.
    Expired,
}

/// A type, parsed from the server's word for it, from a module type's name, or from `module` for all of those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeFilter {
    /// One built-in type.
    Is(DataType),
    /// Every module's types.
    AnyModule,
    /// The type with this nine-character name, in any version.
    Named(String),
}

/// A word that names no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("use string, list, set, zset, hash, stream, array, module, or a module type's 9-character name like ReJSON-RL")]
pub struct UnknownType;

impl FromStr for TypeFilter {
    type Err = UnknownType;

    fn from_str(word: &str) -> Result<Self, UnknownType> {
        use DataType::{Array, Bitmap, Cron, Gcra, Hash, List, PathHash, Set, SortedSet, Stream};
        let built_in = [DataType::String, List, Set, SortedSet, Hash, Stream, Array, Bitmap, Gcra, PathHash, Cron];
        match built_in.into_iter().find(|known| known.to_string().eq_ignore_ascii_case(word)) {
            Some(data_type) => Ok(Self::Is(data_type)),
            None if word.eq_ignore_ascii_case("module") => Ok(Self::AnyModule),
            None if word.len() == 9 && !word.eq_ignore_ascii_case("sortedset") => Ok(Self::Named(word.into())),
            None => Err(UnknownType),
        }
    }
}

impl TypeFilter {
    fn accepts(&self, data_type: DataType) -> bool {
        match (self, data_type) {
            (Self::Is(wanted), _) => *wanted == data_type,
            (Self::AnyModule, DataType::Module(_)) => true,
            (Self::Named(name), DataType::Module(_) | DataType::Json) => {
                data_type.to_string().eq_ignore_ascii_case(name)
            }
            _ => false,
        }
    }
}

impl Filter {
    /// Whether every key passes.
    pub fn is_empty(&self) -> bool {
        let Self { databases, types, include, exclude, min_size, ttl } = self;
        databases.len() + types.len() + include.len() + exclude.len() == 0 && *min_size == 0 && ttl.is_none()
    }

    /// Whether a key passes all but [`min_size`](Self::min_size), which needs its value. `saved_at` is the time of the
    /// dump in Unix milliseconds.
    #[inline(always)]
    pub fn accepts(&self, name: &[u8], key: &Key<'_>, saved_at: Option<i64>) -> bool {
        let has_wanted_ttl = match self.ttl {
            None => true,
            Some(TtlFilter::None) => key.expiry.is_none(),
            Some(TtlFilter::Any) => key.expiry.is_some(),
            Some(TtlFilter::Expired) => key.expiry.zip(saved_at).is_some_and(|(expiry, now)| expiry <= now),
        };
        has_wanted_ttl && self.accepts_name(name, key.database, key.data_type)
    }

    #[inline(never)]
    fn accepts_name(&self, name: &[u8], database: u32, data_type: DataType) -> bool {
        (self.databases.is_empty() || self.databases.contains(&database))
            && (self.types.is_empty() || self.types.iter().any(|wanted| wanted.accepts(data_type)))
            && (self.include.is_empty() || self.include.iter().any(|pattern| pattern.matches(name)))
            && !self.exclude.iter().any(|pattern| pattern.matches(name))
    }
}
