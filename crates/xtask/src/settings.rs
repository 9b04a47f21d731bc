//! Server settings, and the encoding limits that what-if answers are checked with.

use std::collections::BTreeMap;

use crate::release::{REDIS_7_0, REDIS_7_2, Release};

/// Values by the names that redis.conf gives them.
pub type Settings = BTreeMap<String, String>;

/// Each limit with a value below and a value above its default.
const LIMITS: [(&str, i32, i32); 8] = [
    ("hash-max-listpack-entries", 16, 1024),
    ("hash-max-listpack-value", 20, 400),
    ("list-max-listpack-size", 16, -4),
    ("set-max-intset-entries", 32, 2000),
    ("set-max-listpack-entries", 16, 600),
    ("set-max-listpack-value", 20, 100),
    ("zset-max-listpack-entries", 16, 600),
    ("zset-max-listpack-value", 20, 100),
];

#[derive(Clone, Copy)]
pub enum Limits {
    Lowered,
    Raised,
}

impl Limits {
    pub const BOTH: [Self; 2] = [Self::Lowered, Self::Raised];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lowered => "lowered",
            Self::Raised => "raised",
        }
    }

    /// The limits that `release` has, by the names it knows them under.
    pub fn settings(self, release: Release) -> Settings {
        let packing = if release.is_at_least(REDIS_7_0) { "listpack" } else { "ziplist" };
        let exists = |name: &str| release.is_at_least(REDIS_7_2) || !name.starts_with("set-max-listpack");
        let setting = |(name, lowered, raised): (&str, i32, i32)| {
            let value = match self {
                Self::Lowered => lowered,
                Self::Raised => raised,
            };
            (name.replace("listpack", packing), value.to_string())
        };
        LIMITS.into_iter().filter(|(name, ..)| exists(name)).map(setting).collect()
    }
}
