//! Keys over a threshold.

use super::{Finding, Kind, Severity};
use crate::report::{BigGroup, PatternRow};
use crate::units::{bytes, counted};

pub(super) fn diagnose(family: &PatternRow) -> impl Iterator<Item = Finding> {
    family.big_keys.iter().map(|big| {
        let severity = Severity::of(true, big.severe_keys > 0);
        let finding = Finding::new(Kind::BigKey, severity, big.weight, summary(big), remedy(&big.data_type));
        Finding {
            worst_key: Some(big.largest.clone()),
            names: [("type".into(), big.data_type.clone())].into(),
            ..finding
        }
        .with([
            ("severe_keys", big.severe_keys),
            ("largest_size_in_bytes", big.largest.size_in_bytes),
            ("largest_num_elements", big.largest.num_elements),
            ("read_bytes", big.read_bytes),
        ])
    })
}

fn summary(big: &BigGroup) -> String {
    let BigGroup { data_type, weight, largest, .. } = big;
    let (mut size, read) = (bytes(largest.size_in_bytes), bytes(big.read_bytes));
    if data_type != "string" && largest.num_elements > 0 {
        size = format!("{size} with {}", counted(largest.num_elements, "element"));
    }
    let article = if data_type == "array" { "An" } else { "A" };
    match weight.keys {
        1 => format!("{article} {data_type} of {size}. One full read moves about {read}."),
        keys => {
            let (keys, all) = (counted(keys, &format!("{data_type} key")), bytes(weight.size_in_bytes));
            format!("{keys} of {all} in all; the largest is {size}. One full read moves up to {read}.")
        }
    }
}

fn remedy(data_type: &str) -> &'static str {
    match data_type {
        "string" => "Every GET moves the whole value: compress it, or split it by what is read together.",
        "hash" => "Read with HSCAN or HMGET, not HGETALL; delete with UNLINK; split it by field.",
        "set" => "Read with SSCAN or SISMEMBER, not SMEMBERS; delete with UNLINK; split it by member.",
        "zset" => "Read ranges with LIMIT, not ZRANGE 0 -1; delete with UNLINK; trim or split it.",
        "list" => "Read pages, not LRANGE 0 -1; delete with UNLINK; cap it with LTRIM.",
        "stream" => "Read with COUNT, not XRANGE - +; delete with UNLINK; cap it with XTRIM.",
        _ => "Avoid reading it whole; delete with UNLINK; split it if its type allows.",
    }
}
