use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::plan::{Plan, PlanOptions, Planner, Rule, Strategy};
use keyweight_analysis::scan::{Scan, ScanOptions};

use crate::{Recorded, bytes, id, list, recorded};

fn plan(key: &Recorded, shards: Option<u64>) -> Plan {
    let mut planner = Planner::new(&key.name, PlanOptions { shards, keep_tag: false });
    planner.add_dump(key.scan(1, 1 << 16)).unwrap();
    // Batches this small cut the longer members into chunks.
    let mut draft = planner.draft().unwrap();
    let (early, plan) = (draft.take_plan(), draft.measure(key.scan(1, 48)).unwrap());
    assert!(early.is_none_or(|early| early == plan), "one pass and two differ");
    plan
}

fn counts(plan: &Plan) -> Vec<u64> {
    plan.split.as_ref().unwrap().shards.iter().map(|shard| shard.num_elements).collect()
}

/// Bit by bit, from its definition.
fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}

#[test]
fn each_field_or_member_is_counted_in_the_shard_of_its_checksum() {
    assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
    let mut checked = 0;
    for key in recorded().filter(|key| key.is(&["hash", "set", "zset"])) {
        let Some(elements) = key.elements() else { continue };
        let mut truth = [0; 7];
        elements.iter().for_each(|parts| truth[crc32(&parts[0]) as usize % 7] += 1);
        let plan = plan(&key, Some(7));
        assert_eq!(counts(&plan), truth, "{}", key.label());
        let split = plan.split.unwrap();
        assert_eq!((split.slots, split.after.keys), (7, truth.iter().filter(|&&count| count > 0).count() as u64));
        checked += 1;
    }
    assert!(checked > 40, "{checked}");
}

#[test]
fn lists_and_strings_are_cut_in_order() {
    for key in recorded().filter(|key| key.is(&["list", "string"]) && key.name != b"string:hyperloglog") {
        let plan = plan(&key, Some(4));
        let Rule::Position { length } = plan.split.as_ref().unwrap().rule else { panic!("{}", key.label()) };
        let (counts, total) = (counts(&plan), plan.key.num_elements.unwrap());
        assert_eq!(counts.iter().sum::<u64>(), total, "{}", key.label());
        assert!(counts.len() <= 4 && counts.iter().rev().skip(1).all(|&count| count == length), "{}", key.label());
    }
}

#[test]
fn each_kind_of_value_gets_its_own_remedy() {
    let strategy = |dump: &str, name: &str| {
        plan(&recorded().find(|key| key.dump == dump && key.name == name.as_bytes()).unwrap(), None).strategy
    };
    for (name, expected) in [
        ("string:long", Strategy::Compress),
        ("string:incompressible", Strategy::Pieces),
        ("string:hyperloglog", Strategy::Delete),
        ("list:nodes", Strategy::Chunks),
        ("zset:many", Strategy::Buckets),
        ("stream:one", Strategy::Trim),
        ("vectors:int8", Strategy::Delete),
    ] {
        assert_eq!(strategy("redis-8.8.0/types", name), expected, "{name}");
    }
}

#[test]
fn a_trim_keeps_exactly_what_some_group_still_needs() {
    let mut checked = 0;
    for key in recorded().filter(|key| key.is(&["stream"])) {
        let (groups, trim) = (list(&key.answer["stream"]["groups"]), plan(&key, None).trim);
        assert_eq!(trim.is_some(), !groups.is_empty(), "{}", key.label());
        let (Some(trim), Some(entries)) = (trim, key.elements()) else { continue };
        let is_needed = |entry: (u64, u64)| {
            groups.iter().any(|group| {
                entry > id(bytes(&group["last-delivered-id"]))
                    || list(&group["pending"]).iter().any(|pending| id(bytes(&pending[0])) == entry)
            })
        };
        let done = entries.iter().take_while(|entry| !is_needed(id(&entry[0]))).count();
        let below = entries.iter().filter(|entry| id(&entry[0]) < id(trim.min_id.0.to_string())).count();
        assert_eq!((below, trim.entries_below), (done, done as u64), "{}", key.label());
        checked += 1;
    }
    assert!(checked >= 9, "{checked}");
}

/// The recorded keys are so small that their shards stay packed, and so are dealt on one thread.
#[test]
fn shards_that_are_tables_get_the_size_of_such_a_key_on_any_number_of_threads() {
    const SET: u8 = 2;
    const HASH: u8 = 4;
    const SORTED_SET: u8 = 5;
    let names = Vec::from_iter((0..9000).map(|number| format!("{}{number}", "m".repeat(1 + number % 50))));
    for type_byte in [SET, HASH, SORTED_SET] {
        let plan_of = |key: &str, names: &[&String], shards, threads: usize, batch_bytes| {
            let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
            let mut file = [&b"REDIS0003"[..], &[type_byte], &text(key), &[0x80]].concat();
            file.extend((names.len() as u32).to_be_bytes());
            for name in names {
                file.extend(text(name));
                file.extend(
                    [(HASH, text(name)), (SORTED_SET, vec![0; 8])]
                        .into_iter()
                        .filter(|it| it.0 == type_byte)
                        .flat_map(|it| it.1),
                );
            }
            file.push(0xff);
            let parallelism = Parallelism::new(threads.try_into().unwrap()).with_batch_bytes(batch_bytes);
            let mut planner = Planner::new(key.as_bytes(), PlanOptions { shards: Some(shards), keep_tag: false });
            planner
                .add_dump(Scan::open("dump", &file[..], &ScanOptions { parallelism, ..Default::default() }).unwrap())
                .unwrap();
            planner.draft().unwrap().take_plan().unwrap()
        };
        let all = Vec::from_iter(&names);
        let plan = plan_of("k", &all, 3, 2, 2000);
        assert_eq!(plan, plan_of("k", &all, 3, 1, 1 << 20));
        for (index, shard) in (0..).zip(plan.split.unwrap().shards) {
            let own = Vec::from_iter(names.iter().filter(|name| crc32(name.as_bytes()) % 3 == index));
            let alone = plan_of(&shard.key, &own, 1, 1, 1 << 20).key;
            assert_eq!((shard.num_elements, shard.size_in_bytes), (own.len() as u64, alone.size_in_bytes));
        }
    }
}
