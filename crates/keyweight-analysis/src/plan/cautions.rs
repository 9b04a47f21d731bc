//! What a plan changes for the application, and what the dump cannot tell.

use keyweight_rdb::DataType;

use super::{Plan, PlanOptions, Strategy};
use crate::big::Thresholds;
use crate::inspect::Inspection;
use crate::units::{bytes, count};

pub(super) fn of(plan: &Plan, inspection: &Inspection, options: PlanOptions) -> Vec<String> {
    let Plan { key, strategy, split, .. } = plan;
    let thresholds = Thresholds::default();
    let is_split = matches!(strategy, Strategy::Buckets | Strategy::Chunks | Strategy::Pieces);
    let is_replaced = is_split || *strategy == Strategy::Compress;
    let mut cautions = Vec::new();
    let mut note = |applies: bool, caution: &str| cautions.extend(applies.then(|| caution.to_owned()));

    note(key.severity.is_none(), "This key is not big. Unless it is going to grow, it is best left as it is.");
    match key.ttl_seconds {
        Some(..=0) => note(true, "The key had already expired when the dump was saved, so it is probably gone."),
        _ => note(
            is_replaced && key.expiry.is_some(),
            "The key expires. Give the new keys the same time with `PEXPIREAT`, and change it on all of them together.",
        ),
    }
    note(
        is_replaced && key.hash_tag.is_some() && !options.keep_tag,
        "The name has a hash tag, which would pin every new key to one slot, so the new names have parentheses for its \
         braces. In a cluster they can then no longer share a transaction or a script with the other keys of that tag; \
         `--keep-tag` keeps them together. Check that ACL key patterns allow the new names.",
    );
    note(
        is_split && key.hash_tag.is_some() && options.keep_tag,
        "The new keys keep the hash tag, so in a cluster they all stay on one node.",
    );
    note(
        is_split,
        "Under an eviction policy the new keys can be evicted one by one, where the old key went whole or not at all.",
    );
    let whole_key_commands = match key.data_type {
        DataType::Hash => "`HLEN`, `HGETALL` and `HSCAN` become a loop over the shards, and are no longer atomic.",
        DataType::Set => {
            "`SCARD`, `SMEMBERS` and `SSCAN` become a loop over the shards, and `SPOP` picks a shard first. `SINTER`, \
             `SUNION` and `SDIFF` work shard by shard, between sets that are split the same way."
        }
        DataType::SortedSet => {
            "No shard knows the whole order. For the top N, take N from each shard and merge them; a rank is the sum of \
             `ZCOUNT` over the shards. If most reads are ranges, split by score or by time instead."
        }
        DataType::List => {
            "Chunks suit a list that grows at its tail. A queue needs no copy: send producers to the new keys, and let \
             consumers empty the old one first."
        }
        _ => {
            "Pieces are not replaced atomically. Store a checksum of the whole, and read again if it does not match. A \
             bitmap needs none: send each bit to the piece that holds its byte."
        }
    };
    note(is_split, whole_key_commands);
    note(
        *strategy == Strategy::Compress,
        "A compressed value no longer works with `APPEND`, `GETRANGE`, `SETRANGE` or the bit commands. If the \
         application uses those, ask for pieces with `--shards`.",
    );
    note(
        *strategy == Strategy::Pieces && plan.compression.is_none(),
        "The dump does not hold this string compressed: either it does not compress, or `rdbcompression` is off.",
    );
    if let Some(ttls) = inspection.contents.field_ttls.as_ref().filter(|_| is_split) {
        let fields = count(ttls.fields);
        let caution = match key.data_type {
            DataType::Hash => {
                format!("Fields with a TTL of their own ({fields}) keep it. Dual-write those with `HPEXPIREAT`.")
            }
            _ => format!("Members have a TTL of their own ({fields}), which the script does not copy."),
        };
        note(true, &caution);
    }
    if let Some(split) = split.as_ref().filter(|_| is_split && key.data_type != DataType::String) {
        let longest = key.len_largest_element.unwrap_or(0);
        note(
            longest > 1 << 20,
            &format!("The longest element has {}. No split makes that one quicker to read.", bytes(longest)),
        );
        note(
            split.elements.max > thresholds.big_elements
                || split.size_in_bytes.max > thresholds.severe_collection_bytes,
            "The largest shard is still a big key.",
        );
    }
    note(
        *strategy == Strategy::Trim,
        "Clients that use `XREAD` or `XRANGE` keep their place to themselves, so the dump cannot say what they need.",
    );
    note(
        *strategy == Strategy::Delete && key.data_type == DataType::String,
        "This is a HyperLogLog. It never grows past 12 KiB, and stops working if it is split or compressed.",
    );
    note(options.shards.is_some() && !is_split, "This key is not split, so `--shards` has no effect.");
    cautions
}
