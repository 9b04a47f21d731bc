//! The sums that findings are drawn from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::KeyRef;
use super::merge::{Row, merge_rows};
use crate::Weight;
use crate::pattern::Pattern;

/// Something amiss with a key. Each comes with an amount, by which the worst key is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Sign {
    /// Often used. The amount is its LFU counter.
    Hot,
    /// Often used, and big. The amount is the bytes that one full read moves.
    HotAndBig,
    /// Long unused. The amount is its idle seconds.
    Cold,
    /// Expired, but still held. The amount is the seconds since.
    Expired,
    /// Expired, like a tenth or more of its family's keys with a TTL. Only the row for the rest records it.
    ExpiredInBulk,
    /// Expires decades from now. The amount is the days until then.
    FarExpiry,
    /// Has no TTL, though most of its family have. Only the row for the rest records it, without an amount.
    MissingTtl,
    /// A large string that the dump holds compressed. The amount is the bytes saved.
    Compressible,
    /// A stream with any of the signs below. The amount is its size.
    Backlog,
    /// A long stream that was never trimmed. The amount is its length.
    Untrimmed,
    /// A group is far behind. The amount is its unread entries.
    Lag,
    /// A group has a long pending list. The amount is its length.
    Pending,
    /// An entry has long been pending. The amount is the seconds since its delivery.
    StalePending,
    /// A consumer with pending entries is silent. The amount is for how many seconds.
    IdleConsumer,
    /// A consumer without pending entries is long gone. The amount is for how many seconds.
    AbsentConsumer,
}

/// A family's keys with one sign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SignRow {
    /// What is amiss.
    pub sign: Sign,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The sum of their amounts.
    pub total: u64,
    /// The highest amount.
    pub highest: u64,
    /// The key that has it.
    pub worst_key: Option<KeyRef>,
    /// That stream's consumer group, as printable text or redacted.
    pub group: Option<String>,
    /// That group's consumer, likewise.
    pub consumer: Option<String>,
}

impl SignRow {
    pub(crate) fn new(sign: Sign, weight: Weight) -> Self {
        Self { sign, weight, total: 0, highest: 0, worst_key: None, group: None, consumer: None }
    }

    fn rank(&self) -> impl Ord + use<'_> {
        (Reverse(self.highest), self.worst_key.as_ref().map(KeyRef::rank))
    }
}

impl Row for SignRow {
    type Label = Sign;

    fn label(&self) -> Sign {
        self.sign
    }

    fn absorb(&mut self, mut other: Self) {
        if other.rank() < self.rank() {
            std::mem::swap(self, &mut other);
        }
        self.weight += other.weight;
        self.total = self.total.saturating_add(other.total);
    }
}

/// A family's tables that the same higher limits would pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CliffRow {
    /// The limits that they are over, with the values that the sizes assume.
    pub limits: BTreeMap<String, u64>,
    /// What percentage of those values packs them: 150, 200 and so on up to 400.
    pub percent: u64,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// How many allocated bytes packing them saves.
    pub saving_bytes: u64,
}

impl Row for CliffRow {
    type Label = (u64, BTreeMap<String, u64>);

    fn label(&self) -> Self::Label {
        (self.percent, self.limits.clone())
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
        self.saving_bytes = self.saving_bytes.saturating_add(other.saving_bytes);
    }
}

/// The keys that expire in one second. Among very many seconds, a light one's figures can be too low.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExpirySecond {
    /// In Unix seconds.
    pub second: i64,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The family that nearly all of them belong to, if one does.
    pub pattern: Option<Pattern>,
}

impl ExpirySecond {
    /// The busiest seconds, each once. With this many, one that has a hundredth of the keys is listed with its like.
    pub(crate) fn busiest(seconds: impl IntoIterator<Item = Self>) -> Vec<Self> {
        const LISTED: usize = 128;
        merge_rows(seconds).into_iter().take(LISTED).collect()
    }

    /// Follows its family into a merged report.
    pub(super) fn renamed(self, families: &BTreeMap<Pattern, Pattern>) -> Self {
        Self { pattern: self.pattern.map(|pattern| families.get(&pattern).cloned().unwrap_or(pattern)), ..self }
    }
}

impl Row for ExpirySecond {
    type Label = i64;

    fn label(&self) -> i64 {
        self.second
    }

    fn heft(&self) -> u64 {
        crate::heavy::load(self.weight)
    }

    fn absorb(&mut self, mut other: Self) {
        if other.weight.keys > self.weight.keys {
            std::mem::swap(self, &mut other);
        }
        if other.pattern != self.pattern && other.weight.keys > self.weight.keys / 4 {
            self.pattern = None;
        }
        self.weight += other.weight;
    }
}
