//! Keys by the time that they have left.

use serde::{Deserialize, Serialize};

use super::merge::Row;
use crate::Weight;

/// A range of time left to live, as of the save. Each starts where the one before ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TtlBucket {
    /// Already expired, but still held.
    Expired,
    /// Up to a minute.
    Minute,
    /// Up to an hour.
    Hour,
    /// Up to a day.
    Day,
    /// Up to 7 days.
    Week,
    /// Up to 30 days.
    Month,
    /// Up to 365 days.
    Year,
    /// More than that.
    Longer,
    /// There is an expiry, but the dump does not say when it was saved.
    Unknown,
    /// No expiry.
    None,
}

impl TtlBucket {
    /// In order.
    pub const ALL: [Self; 10] = {
        use TtlBucket::{Day, Expired, Hour, Longer, Minute, Month, Unknown, Week, Year};
        [Expired, Minute, Hour, Day, Week, Month, Year, Longer, Unknown, Self::None]
    };

    /// The place in [`ALL`](Self::ALL) for an expiry. Both times are Unix milliseconds.
    #[inline(always)]
    pub(crate) fn index_of(expiry: Option<i64>, saved_at: Option<i64>) -> usize {
        const DAY: i64 = 86_400_000;
        static ENDS: [i64; 7] = [0, 60_000, 3_600_000, DAY, 7 * DAY, 30 * DAY, 365 * DAY];
        match (expiry, saved_at) {
            (None, _) => Self::None as usize,
            (Some(_), None) => Self::Unknown as usize,
            (Some(expiry), Some(now)) => {
                let left = expiry.saturating_sub(now);
                let half = 4 * usize::from(left > ENDS[3]);
                let quarter = half + 2 * usize::from(left > ENDS[half + 1]);
                quarter + usize::from(left > ENDS[quarter])
            }
        }
    }

    /// The range in words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Expired => "already expired",
            Self::Minute => "within a minute",
            Self::Hour => "within an hour",
            Self::Day => "within a day",
            Self::Week => "within a week",
            Self::Month => "within 30 days",
            Self::Year => "within a year",
            Self::Longer => "after a year",
            Self::Unknown => "at a set time",
            Self::None => "never",
        }
    }
}

/// The keys in one range of time left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TtlRow {
    /// The range.
    pub ttl: TtlBucket,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
}

impl Row for TtlRow {
    type Label = TtlBucket;

    fn label(&self) -> TtlBucket {
        self.ttl
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
    }
}
