//! Keys over a threshold.

use super::{Finding, Kind, Severity};
use crate::report::{BigGroup, PatternRow};
use crate::units::{bytes, counted};

pub(super) fn diagnose(family: &PatternRow) -> impl Iterator<Item = Finding> {
    family.big_keys.iter().map(|big| Finding {
        kind: Kind::BigKey,
        severity: if big.severe_keys > 0 { Severity::Severe } else { Severity::Warning },
        pattern: Some(family.pattern.clone()),
        weight: big.weight,
        summary: summary(big),
        remedy: remedy(&big.data_type).into(),
        worst_key: Some(big.largest.clone()),
    })
}

fn summary(big: &BigGroup) -> String {
    let BigGroup { data_type, weight, largest, .. } = big;
    let mut size = bytes(largest.size_in_bytes);
    if data_type != "string" && largest.num_elements > 0 {
        size = format!("{size} with {}", counted(largest.num_elements, "element"));
    }
    match weight.keys {
        1 => format!("A {data_type} of {size}."),
        keys => {
            let keys = counted(keys, &format!("{data_type} key"));
            format!("{keys} of {} in all; the largest is {size}.", bytes(weight.size_in_bytes))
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
