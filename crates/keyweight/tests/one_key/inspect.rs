use std::collections::HashMap;

use keyweight_analysis::inspect::{HEAD_BYTES, InspectOptions, Inspection, Inspector};
use keyweight_analysis::name::escape;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::time::rfc3339;
use serde_json::{Value, json};

use crate::{DUMPS, Recorded, bytes, id, list, recorded, testdata};

fn inspect_with(key: &Recorded, values: bool, threads: usize, batch_bytes: usize) -> Inspection {
    let mut inspector = Inspector::new(&key.name, InspectOptions { top: 5, values }, Naming::default());
    inspector.add_dump(key.scan(threads, batch_bytes)).unwrap();
    inspector.finish().unwrap()
}

fn inspect(key: &Recorded) -> Value {
    serde_json::to_value(inspect_with(key, true, 1, 1 << 16)).unwrap()
}

#[test]
fn a_key_s_facts_are_the_server_s() {
    let rows = DUMPS.into_iter().flat_map(|dump| {
        let reader = csv::Reader::from_path(testdata(&format!("{dump}.keys.csv"))).unwrap();
        reader.into_deserialize::<HashMap<String, String>>().map(Result::unwrap).map(move |row| (dump, row))
    });
    let mut exact_sizes = 0;
    for (dump, row) in rows.filter(|(_, row)| !row["num_elements"].is_empty()) {
        let answer = json!({"key": row["key"], "database": row["database"].parse::<u32>().unwrap()});
        let key = Recorded { dump, name: bytes(&answer["key"]), answer };
        let found = inspect(&key);
        let is_exact = found["estimate"] == "exact";
        let columns = ["key", "type", "num_elements", "len_largest_element", "slot"];
        // A load unpacks the long values of a server whose limit was raised.
        let sized = ["encoding", "size_in_bytes"].into_iter().filter(|_| is_exact && !row["key"].contains("16378"));
        for column in columns.into_iter().chain(sized).filter(|column| !row[*column].is_empty()) {
            let text = found[column].as_str().map_or_else(|| found[column].to_string(), str::to_owned);
            assert_eq!(text, row[column], "{column} of {}", key.label());
        }
        assert_eq!(found["expiry"], json!(row["expiry_ms"].parse().ok().map(rfc3339)), "{}", key.label());
        exact_sizes += u32::from(is_exact);
    }
    assert!(exact_sizes > 150, "{exact_sizes}");
}

#[test]
fn lengths_and_the_largest_elements_are_the_server_s() {
    let mut checked = 0;
    for key in recorded().filter(|key| key.is(&["string", "list", "set", "zset", "hash", "stream"])) {
        let Some(elements) = key.elements().filter(|elements| !elements.is_empty()) else { continue };
        let counted = |parts: &[Vec<u8>]| match key.answer["type"].as_str() {
            Some("zset") => parts[0].len(),
            Some("stream") => parts[1..].concat().len(),
            _ => parts.concat().len(),
        };
        let mut lengths: Vec<_> = elements.iter().map(|parts| counted(parts)).collect();
        lengths.sort_unstable();
        let (found, label) = (inspect(&key), key.label());
        let spread = &found["element_bytes"];
        let ends = json!([lengths[0], lengths[lengths.len() - 1], lengths.iter().sum::<usize>()]);
        assert_eq!(json!([spread["min"], spread["max"], spread["total"]]), ends, "{label}");
        for (name, percent) in [("p50", 50), ("p90", 90), ("p99", 99)] {
            let truth = lengths[(lengths.len() * percent).div_ceil(100) - 1] as u64;
            assert!((truth - truth / 32..=truth).contains(&spread[name].as_u64().unwrap()), "{name} of {label}");
        }

        let largest = list(&found["largest_elements"]);
        let top = Vec::from_iter(lengths.iter().rev().take(5));
        assert_eq!(json!(Vec::from_iter(largest.iter().map(|large| &large["bytes"]))), json!(top), "{label}");
        for large in largest {
            let head = |part: &[u8]| escape(&part[..part.len().min(HEAD_BYTES)]);
            let is_it = |parts: &Vec<Vec<u8>>| match key.answer["type"].as_str() {
                Some("hash") => large["field"] == head(&parts[0]) && large["value"] == head(&parts[1]),
                Some("stream") => large["id"] == head(&parts[0]) && large["bytes"] == counted(parts),
                _ => large["value"] == head(&parts[0]),
            };
            let is_there = match key.is(&["list", "zset"]) {
                true => is_it(&elements[large["index"].as_u64().unwrap() as usize]),
                false => elements.iter().any(is_it),
            };
            assert!(is_there, "{large} of {label}");
        }
        if !key.is(&["string"]) {
            let in_patterns: u64 = list(&found["patterns"]).iter().map(|row| row["bytes"].as_u64().unwrap()).sum();
            assert_eq!(spread["total"], in_patterns, "{label}");
        }
        checked += 1;
    }
    assert!(checked > 150, "{checked}");
}

#[test]
fn scores_and_field_ttls_are_the_server_s() {
    let number = |text: &[u8]| str::from_utf8(text).unwrap().parse::<f64>().unwrap();
    let mut with_ttls = 0;
    for key in recorded().filter(|key| key.is(&["zset", "hash"])) {
        let found = inspect(&key);
        if let Some(elements) = key.elements().filter(|_| key.is(&["zset"])) {
            let range = ["min", "max"].map(|end| number(&bytes(&found["scores"][end])));
            assert_eq!(range, [number(&elements[0][1]), number(&elements[elements.len() - 1][1])], "{}", key.label());
        }
        let expiries = key.answer["field_expiries"].as_object().into_iter().flat_map(|fields| fields.values());
        let expiries = Vec::from_iter(expiries.map(|expiry| rfc3339(expiry.as_i64().unwrap())));
        let truth =
            json!([(!expiries.is_empty()).then_some(expiries.len()), expiries.iter().min(), expiries.iter().max()]);
        assert_eq!(
            json!(["fields", "earliest", "latest"].map(|it| &found["field_ttls"][it])),
            truth,
            "{}",
            key.label()
        );
        with_ttls += u32::from(!expiries.is_empty());
    }
    assert!(with_ttls >= 4);
}

#[test]
fn groups_are_the_server_s() {
    let mut groups = 0;
    for key in recorded().filter(|key| key.is(&["stream"])) {
        let Some(entries) = key.elements() else { continue };
        let (found, truth, label) = (&inspect(&key)["stream"], &key.answer["stream"], key.label());
        let ends = [entries.first(), entries.last()].map(|entry| entry.map(|entry| escape(&entry[0])));
        assert_eq!(json!([found["first_id"], found["last_id"]]), json!(ends), "{label}");
        assert_eq!(found["last_generated_id"], truth["last-generated-id"], "{label}");
        assert_eq!(found["group_count"], list(&truth["groups"]).len(), "{label}");
        for (group, truth) in list(&found["groups"]).iter().zip(list(&truth["groups"])) {
            let pending = list(&truth["pending"]);
            let unread = entries.iter().filter(|entry| id(&entry[0]) > id(bytes(&truth["last-delivered-id"]))).count();
            assert_eq!(
                json!(["name", "lag", "pending", "oldest_pending_id", "most_deliveries"].map(|it| &group[it])),
                json!([
                    truth["name"],
                    truth["lag"].as_u64().unwrap_or(unread as u64),
                    truth["pel-count"],
                    truth["pending"][0][0],
                    pending.iter().map(|entry| entry[3].as_u64()).max(),
                ]),
                "{label}"
            );
            let consumers = |group: &Value, count: &str| -> HashMap<_, _> {
                list(&group["consumers"]).iter().map(|it| (bytes(&it["name"]), it[count].as_u64())).collect()
            };
            assert_eq!(consumers(group, "pending"), consumers(truth, "pel-count"), "{label}");
            groups += 1;
        }
    }
    assert!(groups >= 12, "{groups}");
}

#[test]
fn threads_and_batches_change_nothing() {
    for key in recorded().filter(|key| key.name.contains(&b':') && key.dump != DUMPS[2]) {
        assert_eq!(inspect_with(&key, true, 2, 64), inspect_with(&key, true, 1, 1 << 20), "{}", key.label());
    }
}

#[test]
fn no_value_shows_unless_it_is_asked_for() {
    for key in recorded().filter(|key| key.dump == DUMPS[1]) {
        let contents = inspect_with(&key, false, 1, 1 << 16).contents;
        assert!(contents.largest_elements.iter().all(|large| large.value.is_none() && large.score.is_none()));
        for element in key.elements().filter(|_| key.is(&["set", "zset", "list"])).unwrap_or_default() {
            let member = escape(&element[0]);
            assert!(member.is_empty() || contents.patterns.iter().all(|row| row.pattern.as_ref() != Some(&member)));
        }
        if key.name == b"set:many" {
            assert_eq!((contents.patterns[0].pattern.as_deref(), contents.patterns[0].elements), (Some("m<int>"), 129));
        }
    }
}
