//! Keys too large to count exactly, and damaged ones.

use keyweight_analysis::memory::{Estimate, Model, Server};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::build::*;
use crate::common::read;
use crate::measure::measure;

/// A stream without entries or consumers, whose groups have these pending IDs.
fn stream(groups: &[Vec<u64>]) -> Vec<u8> {
    let pending = |&ms: &u64| [&ms.to_be_bytes()[..], &[0; 16], &number(1)].concat();
    let group = |(index, ids): (usize, &Vec<u64>)| {
        [string(index.to_string()), number(0), number(0), counted(ids.iter().map(pending)), number(0)].concat()
    };
    record(15, "k", [[0; 4].map(number).concat(), counted(groups.iter().enumerate().map(group))].concat())
}

#[test]
fn pending_ids_beyond_the_sample_give_a_close_estimate() {
    let model = model("redis-8.8", &[]);
    for (ids, estimate) in [(20_000, Estimate::Exact), (200_000, Estimate::Expected)] {
        // The tree of all pending IDs is the same whether one group has them, which needs no sample, or two do.
        let ids: Vec<u64> = (0..ids).map(|index| 1_700_000_000_000 + 37 * index).collect();
        let size = |groups: &[Vec<u64>]| one(&stream(groups), &model).footprint;
        let alone = size(std::slice::from_ref(&ids)).size_in_bytes;
        let halves = size(&[ids[..ids.len() / 2].to_vec(), ids[ids.len() / 2..].to_vec()]);
        assert_eq!(halves.estimate, estimate);
        assert!(halves.size_in_bytes.abs_diff(alone) < alone / 200, "{halves:?} for {alone}");
    }
}

#[test]
fn pending_ids_out_of_order_are_rough() {
    for ids in [vec![3, 2, 1], vec![1, 1]] {
        assert_eq!(one(&stream(&[ids]), &model("redis-8.8", &[])).footprint.estimate, Estimate::Rough);
    }
}

#[test]
fn absurd_counts_do_not_overflow() {
    for server in Server::all() {
        for cluster in ["yes", "no"] {
            let model = model(&server.name(), &[("cluster-enabled", cluster)]);
            assert_eq!(model.table_bytes(0, 0), 0);
            assert!(model.table_bytes(u64::MAX, u64::MAX) > model.table_bytes(1 << 40, 1 << 40));
        }
    }
}

/// Every line, with the least, the usual or the greatest limits.
fn any_model() -> impl Strategy<Value = Model> {
    let limit = prop::sample::select(vec!["0", "64", "18446744073709551615"]);
    let node = prop::sample::select(vec!["0", "-2", "-2147483648", "2147483647"]);
    (prop::sample::select(Server::all().collect::<Vec<_>>()), limit.clone(), limit, node).prop_map(
        |(server, entries, value, node)| {
            let settings = [
                ("hash-max-listpack-entries", entries),
                ("hash-max-listpack-value", value),
                ("set-max-intset-entries", entries),
                ("set-max-listpack-entries", value),
                ("zset-max-listpack-entries", entries),
                ("zset-max-listpack-value", value),
                ("list-max-listpack-size", node),
            ];
            model(&server.name(), &settings)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_key_of_a_damaged_dump_gets_a_size(
        model in any_model(),
        server in prop::sample::select(vec!["redis-6.2.6", "redis-8.8.0", "valkey-9.1.0"]),
        damage in prop::collection::vec(any::<(Index, u8)>(), 0..30),
    ) {
        let mut dump = read(&format!("{server}/types.rdb"));
        for (place, byte) in damage {
            *place.get_mut(&mut dump) = byte;
        }
        for key in measure(&dump, &model) {
            prop_assert!(key.footprint.size_in_bytes >= 16 && key.footprint.allocated_bytes >= 16);
        }
    }

    #[test]
    fn any_score_packs_into_a_short_text(model in any_model(), bits in any::<u64>(), shift in 0..64) {
        let zset = |score: u64| record(5, "k", counted([[string("m"), score.to_le_bytes().to_vec()].concat()]));
        let size = |score| one(&zset(score), &model).footprint.size_in_bytes;
        prop_assert!((size(0)..=size(0) + 32).contains(&size(bits >> shift)));
    }
}
