//! Inference, against the templates that the keys were drawn from.

mod draw;

use std::collections::{BTreeMap, BTreeSet};

use draw::Draw;
use keyweight_analysis::{
    family::{self, Batch, Collector, Families, KeyCount, Options},
    name,
    pattern::Pattern,
};
use proptest::prelude::*;

const TEMPLATES: &str = include_str!("../../../../testdata/families.txt");

/// Deals batches to workers in turn. As many batches as there are workers are under way, so their rules are stale.
fn collect(keys: &[Vec<u8>], options: &Options, workers: usize, batch_size: usize) -> Families<KeyCount> {
    let mut collector = Collector::new(options);
    let mut workers: Vec<_> = (0..workers).map(|_| (collector.worker(), Batch::default())).collect();
    for round in keys.chunks(batch_size * workers.len()) {
        for ((worker, batch), keys) in workers.iter_mut().zip(round.chunks(batch_size)) {
            keys.iter().for_each(|key| worker.add(key, (), batch));
        }
        workers.iter_mut().for_each(|(_, batch)| collector.absorb(batch));
    }
    collector.finish(workers.into_iter().map(|(worker, _)| worker))
}

/// Also checks what must hold of any result.
fn infer(keys: &[Vec<u8>], options: &Options) -> Families<KeyCount> {
    let families = collect(keys, options, 2, 1000);
    let mut counts = vec![KeyCount(0); families.rows.len()];
    for key in keys {
        let row = families.classifier.row(key).unwrap();
        assert!(families.rows[row].0.matches(key), "{} misses {}", families.rows[row].0, name::escape(key));
        counts[row].0 += 1;
    }
    assert_eq!(counts, families.rows.iter().map(|row| row.1).collect::<Vec<_>>());
    assert_eq!(texts(&families).iter().collect::<BTreeSet<_>>().len(), counts.len());
    for (pattern, _) in &families.rows {
        assert!(pattern.as_str().len() < 2500 && !pattern.as_str().chars().any(name::is_hidden));
        assert_eq!(pattern.as_str().parse().as_ref(), Ok(pattern));
    }
    families
}

fn texts(families: &Families<KeyCount>) -> Vec<String> {
    families.rows.iter().map(|(pattern, _)| pattern.to_string()).collect()
}

fn keys(templates: &str, size: usize, seed: u64) -> Vec<Vec<u8>> {
    Draw(seed).keys(templates, size).into_iter().map(|(key, _)| key).collect()
}

fn redacting() -> Options {
    Options { redact: true, ..Options::default() }
}

fn rows(keys: &[Vec<u8>]) -> Vec<(Pattern, u64, u64)> {
    infer(keys, &Options::default()).rows.into_iter().map(|(pattern, count)| (pattern, count.0, count.0)).collect()
}

#[test]
fn each_family_gets_a_row_of_its_own_in_any_order() {
    let mut drawn = Draw(1).keys(TEMPLATES, 300);
    let mut results = BTreeSet::new();
    for is_sorted in [false, true] {
        if is_sorted {
            drawn.sort();
        }
        let families = infer(&drawn.iter().map(|(key, _)| key.clone()).collect::<Vec<_>>(), &Options::default());
        let pair =
            |(key, family): &(Vec<u8>, String)| (family.clone(), families.classifier.pattern(key).unwrap().clone());
        let pairs: BTreeSet<_> = drawn.iter().map(pair).collect();
        let is_shared =
            |pair: &&(_, _)| pairs.iter().filter(|other| other.0 == pair.0 || other.1 == pair.1).count() > 1;
        let mistakes: Vec<_> = pairs.iter().filter(is_shared).collect();
        assert!(mistakes.is_empty(), "{mistakes:?}");
        results.insert(texts(&families));
    }
    assert_eq!(results.len(), 1, "{results:#?}");
}

#[test]
fn patterns_read_as_a_developer_would_write_them() {
    let cases = [
        ("tenant:<slug>:cart:<uuid>", "tenant:<word>:cart:<uuid>"),
        ("cart:{<name>}:<int>", "cart:{<word>}:<int>"),
        ("oauth2:sha256:<hex40>", "oauth2:sha256:<hex>"),
        ("db:1:cache<hex32>", "db:1:cache<hex>"),
        ("rate:<ipv4>:<date>:<ipv6>", "rate:<ipv4>:<date>:<ipv6>"),
        ("mail:<email>", "mail:<email>"),
        ("video:<url16>", "video:<token>"),
        ("sess:<url32>", "sess:<token>"),
        ("user_<name>_posts_<int>", "user_<word>_posts_<int>"),
        (r"\xac\xed\x00\x05user_<int>", r"\xac\xed\x00\x05user_<int>"),
        ("what?[<int>]*", r"what\?\[<int>]\*"),
    ];
    for (template, expected) in cases {
        assert_eq!(texts(&infer(&keys(template, 500, 2), &Options::default())), [expected]);
    }
}

#[test]
fn hexadecimal_that_is_glued_to_letters_is_one_family() {
    let cases = [
        ("product:P<hex8>", "product:P<hex>"),
        ("order:ORD<hex12>", "order:ORD<hex>"),
        ("ring:node<hex10>:peers", "ring:node<hex>:peers"),
        ("doc:u65a3<hex20>", "doc:u<hex>"),
        ("job:<hex10>x", "job:<token>"),
    ];
    for ((template, expected), size) in cases.into_iter().flat_map(|case| [(case, 2000), (case, 30_000)]) {
        assert_eq!(texts(&infer(&keys(template, size, 2), &Options::default())), [expected]);
    }
}

#[test]
fn a_word_that_was_given_back_is_not_spelt_twice() {
    // The first id has many values in all, and few beside each word of the second.
    let mut draw = Draw(4);
    for first in ["acct<mixed14>", "node<hex10>"] {
        let mut templates = Vec::new();
        for word in ["red", "tan", "sky", "ash", "fig", "oak", "ivy", "elm"] {
            templates.extend((0..5).map(|_| format!("k:{}:{word}<mixed28>", name::escape(&draw.key(first)))));
        }
        let rows = texts(&infer(&keys(&templates.join("\n"), 20, 4), &Options::default()));
        assert!(rows.iter().all(|row| row.starts_with(&format!("k:{}", &first[..4]))), "{rows:#?}");
    }
}

#[test]
fn a_small_dump_has_sensible_rows() {
    let mut keys = keys("user:<name>:profile", 30, 3);
    keys.extend(["ann", "bo", "cy"].map(|user| format!("user:{user}:cart").into()));
    keys.extend(["user:info:all", "queue:mail", "queue:sms", "queue:push", "order:17", "s3:usage"].map(Vec::from));
    let expected =
        "order:<int> queue:mail queue:push queue:sms s3:usage user:<word>:cart user:<word>:profile user:info:all";
    assert_eq!(texts(&infer(&keys, &Options::default())).join(" "), expected);
}

#[test]
fn a_length_byte_does_not_split_a_family() {
    let serialize = |key: Vec<u8>| [b"\xac\xed\x00\x05t\x00", &[key.len() as u8][..], &key].concat();
    let keys: Vec<_> = keys("login:<email>:<hex16>", 300, 3).into_iter().map(serialize).collect();
    assert_eq!(texts(&infer(&keys, &Options::default())), ["<bytes>login:<email>:<hex>"]);
}

#[test]
fn a_few_single_keys_with_ids_are_one_family() {
    let mut draw = Draw(3);
    let keys: Vec<_> = (0..8).map(|_| draw.key("catalog:<name>:rules:v<small>")).collect();
    assert_eq!(infer(&keys, &Options::default()).rows.len(), 1);
}

#[test]
fn the_users_patterns_come_first_and_the_first_match_wins() {
    let keys = keys("t:<acme|globex>:cart:<int>\nt:acme:log:<int>\nuser:<int>", 100, 4);
    let patterns = ["unused:*", "t:<word>:cart:*", "t:*"].map(|text| text.parse().unwrap()).into();
    let families = infer(&keys, &Options { patterns, ..Options::default() });
    assert_eq!(texts(&families), ["t:<word>:cart:*", "t:*", "user:<int>"]);
}

#[test]
fn words_stop_at_the_given_separators() {
    let keys = keys("host.<lower5>\nhost.<lower5>.<lower5>", 400, 5);
    assert_eq!(texts(&infer(&keys, &Options::default())), ["host.<word>"]);
    let options = Options { separators: b".".into(), ..Options::default() };
    assert_eq!(texts(&infer(&keys, &options)), ["host.<word>", "host.<word>.<word>"]);
}

#[test]
fn hundreds_of_families_stay_apart() {
    let mut draw = Draw(6);
    let mut template =
        || String::from_utf8(draw.key("<slug>x<hex9>")).unwrap().replace(|c: char| !c.is_alphabetic(), "");
    let templates: Vec<_> = (0..300).map(|_| format!("{}:{}:<uuid>", template(), template())).collect();
    assert_eq!(infer(&keys(&templates.join("\n"), 120, 6), &Options::default()).rows.len(), 300);
}

#[test]
fn huge_keys_do_not_cost_later_families_their_rows() {
    let mut draw = Draw(7);
    let mut all: Vec<_> = (0..70).map(|_| draw.key("<slug>/<name>:<name>,").repeat(2500)).collect();
    all.extend(keys("user:<int>", 100, 7));
    assert!(texts(&infer(&all, &Options::default())).contains(&"user:<int>".into()));
}

#[test]
fn keys_that_share_nothing_end_in_few_rows() {
    let mut draw = Draw(8);
    let mut key = |_| (0..1 + draw.below(40)).map(|_| b' ' + draw.below(95) as u8).collect();
    assert!(infer(&(0..40_000).map(&mut key).collect::<Vec<_>>(), &Options::default()).rows.len() <= 2000);
}

#[test]
fn shards_join_into_the_families_of_the_whole() {
    let mut keys = keys("tenant:<slug>:cart:<uuid>\napi:<v1|v2>:<int>\nbull:mail:<id|meta>\nuser:<int>", 400, 9);
    let whole: BTreeMap<_, _> = rows(&keys).into_iter().map(|(pattern, keys, _)| (pattern, keys)).collect();
    keys.sort();
    let joined = family::join(keys.chunks(64).flat_map(rows), &Options::default());
    assert_eq!(joined.into_iter().map(|row| (row.pattern, row.rows.iter().sum())).collect::<BTreeMap<_, _>>(), whole);
}

#[test]
fn a_family_that_was_cut_differently_is_not_new() {
    let old = rows(&keys("t:<acme|globex>:cart:<int>\nv1:<int>\nuser:<int>\ngone:<int>", 100, 10));
    let new = rows(&keys("t:<slug>:cart:<int>\nv<small>:<int>\nuser:<lower3>\nfresh:<uuid>", 400, 11));
    let aligned = family::align(old.clone(), new, &Options::default());
    let sides: Vec<_> = aligned.iter().map(|row| (row.pattern.as_str(), row.old.len(), row.new.len())).collect();
    let expected = [
        ("fresh:<uuid>", 0, 1),
        ("gone:<int>", 1, 0),
        ("t:<word>:cart:<int>", 2, 1),
        ("user:<word>", 1, 1),
        ("v<int>:<int>", 1, 1),
    ];
    assert_eq!(sides, expected);
    assert!(family::align(old.clone(), old, &Options::default()).iter().all(|row| row.old == row.new));
}

#[test]
fn codes_that_looked_random_on_one_day_only_are_not_new() {
    let day = |text: &str| [(text.parse().unwrap(), 500, ())];
    let aligned = family::align(day("code:<word>"), day("code:<token>"), &Options::default());
    assert_eq!(aligned.iter().map(|row| row.pattern.as_str()).collect::<Vec<_>>(), ["code:<text>"]);
}

#[test]
fn redaction_keeps_shared_structure_and_nothing_else() {
    let mut all = keys("tenant:<slug>:cart:<uuid>\ntenant:bigcorp:export:<int>\nuser:<int>:cart", 200, 12);
    all.extend(keys(
        "mail:ceo@bigcorp.test:<int>\nlive:ab-Xk3fQ9aZ7pLm2Rt8:<int>\n<name>:sites\nacqzme:log:<int>",
        200,
        12,
    ));
    all.extend(["user:7:diagnosis", "merger-plan"].map(Vec::from));
    let expected = [
        "<word>",
        "<word>:log:<int>",
        "<word>:sites",
        "live:<token>:<int>",
        "mail:<email>:<int>",
        "tenant:<word>:cart:<uuid>",
        "tenant:<word>:export:<int>",
        "user:<int>:<word>",
        "user:<int>:cart",
    ];
    assert_eq!(texts(&infer(&all, &redacting())), expected);
}

#[test]
fn a_token_is_redacted_however_many_keys_share_it() {
    let mut draw = Draw(13);
    for template in ["<mixed16>", "<lower32>", "<url22>", "<base43>"].repeat(40) {
        let token = String::from_utf8(draw.key(template)).unwrap();
        let keys: Vec<_> = (0..30).map(|field| format!("live:{token}:{field}").into()).collect();
        let pattern = texts(&infer(&keys, &redacting())).concat();
        assert!((0..token.len() - 7).all(|start| !pattern.contains(&token[start..start + 8])), "{token} in {pattern}");
    }
}

/// Keys from scraps that the shapes are made of, so that shapes nearly form, overlap and break off.
fn awkward_keys() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let scraps = "a f user Q 1 22 2001 fe80 2027-01-31 1.2.3 : :: . - _ / + = @ x.io eyJ é \\x00 \\xff * \\\\ < { ffff \
        0a1b2c3d4e5f6a7b Xk3fQ9aZ7p 01ARZ3NDEKTSV4RRFFQ69G5FAV 123e4567-e89b-12d3-a456-426614174000 0a:1b:2c:3d:4e:5f";
    let scraps: Vec<_> = scraps.split(' ').map(|scrap| name::unescape(scrap.as_bytes()).unwrap()).collect();
    let key = prop::collection::vec(prop::sample::select(scraps), 0..9).prop_map(|parts| parts.concat());
    prop::collection::vec(key, 0..600)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn each_pattern_matches_its_own_keys(keys in awkward_keys(), redact: bool, separators in "[./_@-]{0,2}") {
        let options = Options { redact, separators: separators.into(), ..Options::default() };
        let families = infer(&keys, &options);
        let rows = families.rows.into_iter().enumerate().map(|(row, (pattern, count))| (pattern, count.0, row));
        let joined = family::join(rows, &options);
        for key in &keys {
            let row = families.classifier.row(key).unwrap();
            prop_assert!(joined.iter().any(|family| family.rows.contains(&row) && family.pattern.matches(key)));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn workers_and_batch_cuts_change_nothing(seed: u64, workers in 2..=16usize, batch_size in 1..3000usize) {
        let keys = keys(TEMPLATES, 200, seed);
        let options = Options::default();
        prop_assert_eq!(collect(&keys, &options, workers, batch_size).rows, collect(&keys, &options, 1, 1).rows);
    }

    #[test]
    fn no_planted_identifier_survives_redaction(seed: u64) {
        for size in [1, 4, 12, 100] {
            let patterns = texts(&infer(&keys(TEMPLATES, size, seed), &redacting()));
            let is_private = |text: &&String| text.contains("qz") || text.contains(|c: char| c.is_ascii_digit() && c != '4' && c != '6');
            prop_assert_eq!(patterns.iter().find(is_private), None);
            prop_assert!(size < 100 || patterns.contains(&"tenant:<word>:cart:<uuid>".into()));
        }
    }
}

#[test]
fn a_family_of_very_long_names_is_not_scattered_by_the_lengths_of_its_words() {
    for (columns, most_rows) in [(14, 1), (25, 2), (60, 2)] {
        let template = format!("sql:SELECT {} FROM orders WHERE id = <int>", vec!["orders.<word>"; columns].join(", "));
        let rows = texts(&infer(&keys(&template, 3000, 1), &Options::default()));
        assert!(rows.len() <= most_rows && rows[0].starts_with("sql:SELECT orders.<word>, orders.<word>"), "{rows:#?}");
    }
}
