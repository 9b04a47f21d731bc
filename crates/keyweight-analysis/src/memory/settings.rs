//! The server settings that change how much memory a load takes.

use std::collections::BTreeMap;

use super::size::parse_size;

/// Server settings. Those that were not set have the servers' built-in values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub(super) hash: Limits,
    pub(super) set: Limits,
    pub(super) sorted_set: Limits,
    pub(super) intset_entries: u64,
    /// Elements a node if positive; from -1 to -5, 4 to 64 KiB.
    pub(super) list_node: i64,
    pub(super) list_compress_depth: u64,
    array: [u64; 3],
    pub(super) cluster: bool,
    max_memory: u64,
    policy: &'static str,
    /// The allocator's version. No configuration file has this: `INFO memory` gives it.
    jemalloc: [u32; 3],
}

/// How large a collection may be and still be packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Limits {
    pub entries: u64,
    pub value: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hash: Limits { entries: 512, value: 64 },
            set: Limits { entries: 128, value: 64 },
            sorted_set: Limits { entries: 128, value: 64 },
            intset_entries: 512,
            list_node: -2,
            list_compress_depth: 0,
            array: [4096, 10, 5],
            cluster: false,
            max_memory: 0,
            policy: POLICIES[0],
            jemalloc: [5, 3, 0],
        }
    }
}

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    /// No such setting has a bearing on the memory of a load.
    #[error("{0:?} is not a setting that changes the memory of a load; those are {known}", known = NAMES.map(|(name, _)| name).join(", "))]
    Unknown(String),
    /// The setting does not take this value.
    #[error("{name} takes {expected}, not {value:?}")]
    Value {
        /// The setting.
        name: &'static str,
        /// What it was given.
        value: String,
        /// What it takes.
        expected: String,
    },
}

const POLICIES: [&str; 10] = [
    "noeviction",
    "allkeys-lru",
    "allkeys-lfu",
    "allkeys-lrm",
    "allkeys-random",
    "volatile-lru",
    "volatile-lfu",
    "volatile-lrm",
    "volatile-random",
    "volatile-ttl",
];

/// A setting's place in [`Settings`], by the kind of value that it takes.
enum Field<'a> {
    Count(&'a mut u64),
    Size(&'a mut u64),
    NodeSize(&'a mut i64),
    Switch(&'a mut bool),
    Policy(&'a mut &'static str),
    Version(&'a mut [u32; 3]),
}

type Access = fn(&mut Settings) -> Field<'_>;

const NAMES: [(&str, Access); 16] = [
    ("hash-max-listpack-entries", |it| Field::Count(&mut it.hash.entries)),
    ("hash-max-listpack-value", |it| Field::Size(&mut it.hash.value)),
    ("set-max-intset-entries", |it| Field::Count(&mut it.intset_entries)),
    ("set-max-listpack-entries", |it| Field::Count(&mut it.set.entries)),
    ("set-max-listpack-value", |it| Field::Size(&mut it.set.value)),
    ("zset-max-listpack-entries", |it| Field::Count(&mut it.sorted_set.entries)),
    ("zset-max-listpack-value", |it| Field::Size(&mut it.sorted_set.value)),
    ("list-max-listpack-size", |it| Field::NodeSize(&mut it.list_node)),
    ("list-compress-depth", |it| Field::Count(&mut it.list_compress_depth)),
    ("array-slice-size", |it| Field::Count(&mut it.array[0])),
    ("array-sparse-kmax", |it| Field::Count(&mut it.array[1])),
    ("array-sparse-kmin", |it| Field::Count(&mut it.array[2])),
    ("cluster-enabled", |it| Field::Switch(&mut it.cluster)),
    ("maxmemory", |it| Field::Size(&mut it.max_memory)),
    ("maxmemory-policy", |it| Field::Policy(&mut it.policy)),
    ("jemalloc", |it| Field::Version(&mut it.jemalloc)),
];

impl Field<'_> {
    /// On failure, says what the setting takes.
    fn read(self, text: &str) -> Result<(), String> {
        match self {
            Self::Count(count) => *count = text.parse().map_err(|_| "a whole number")?,
            Self::Size(size) => *size = parse_size(text).map_err(|_| "a size such as 128 or 1kb")?,
            Self::NodeSize(size) => {
                *size = text.parse::<i32>().map_err(|_| "a number of elements, or -1 to -5 for 4 to 64 KiB")?.into();
            }
            Self::Switch(on) => *on = ["no", "yes"].iter().position(|&word| word == text).ok_or("yes or no")? == 1,
            Self::Policy(policy) => {
                let known = POLICIES.into_iter().find(|&known| known == text);
                *policy = known.ok_or_else(|| format!("one of {}", POLICIES.join(", ")))?;
            }
            Self::Version(version) => {
                let numbers = text.trim_start_matches("jemalloc-").split('.').map(|number| number.parse().ok());
                let numbers = numbers.collect::<Option<Vec<_>>>().and_then(|numbers| numbers.try_into().ok());
                *version = numbers.ok_or("a version such as 5.3.1, which INFO memory gives as mem_allocator")?;
            }
        }
        Ok(())
    }

    fn text(self) -> String {
        match self {
            Self::Count(number) | Self::Size(number) => number.to_string(),
            Self::NodeSize(size) => size.to_string(),
            Self::Switch(on) => if *on { "yes" } else { "no" }.into(),
            Self::Policy(policy) => (*policy).into(),
            Self::Version([major, minor, patch]) => format!("{major}.{minor}.{patch}"),
        }
    }
}

impl Settings {
    /// Changes one setting, given as redis.conf gives it. The names with `ziplist` work too.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        let modern = name.trim().to_ascii_lowercase().replace("ziplist", "listpack").replace("zipmap", "listpack");
        let known = NAMES.into_iter().find(|(known, _)| *known == modern);
        let (name, access) = known.ok_or_else(|| SettingError::Unknown(name.into()))?;
        let read = access(self).read(&value.trim().to_ascii_lowercase());
        read.map_err(|expected| SettingError::Value { name, value: value.into(), expected })
    }

    /// The settings that differ from the built-in values, by name.
    pub fn changed(&self) -> BTreeMap<String, String> {
        let text = |mut settings: Self, access: Access| access(&mut settings).text();
        let differs = |(_, access): &(&str, Access)| text(*self, *access) != text(Self::default(), *access);
        NAMES.into_iter().filter(differs).map(|(name, access)| (name.into(), text(*self, access))).collect()
    }

    /// Whether each object needs its own clock or counter, so that none can be shared.
    pub(super) fn evicts_by_use(&self) -> bool {
        self.max_memory > 0 && (self.policy.ends_with("lru") || self.policy.ends_with("lfu"))
    }

    pub(super) fn has_large_size_classes(&self) -> bool {
        self.jemalloc < [5, 3, 1]
    }

    pub(super) fn changes_arrays(&self) -> bool {
        self.array != Self::default().array
    }
}
