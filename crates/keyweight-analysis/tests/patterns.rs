//! The pattern grammar, against a real server's answers and a naive matcher.

use keyweight_analysis::{name, pattern::Pattern};
use proptest::prelude::*;

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

#[test]
fn globs_match_what_a_server_lists() {
    let mut lines = include_str!("../../../testdata/globs.txt").lines();
    let keys: Vec<_> = lines.next().unwrap().split('\t').collect();
    let mut globs = 0;
    for (glob, listed) in lines.map(|line| line.split_once('\t').unwrap()) {
        for text in [glob, pattern(glob).as_str()] {
            let compiled = pattern(text);
            let found = (0..keys.len()).filter(|&index| compiled.matches(keys[index].as_bytes()));
            assert_eq!(found.map(|index| index.to_string()).collect::<Vec<_>>().join(",") + ".", listed, "{glob}");
        }
        globs += 1;
    }
    assert!(globs > 700);
}

#[test]
fn placeholders_match_their_shapes() {
    let cases = [
        ("<int>", "0042", "4a"),
        ("<hex>", "00fF", "0g"),
        ("<uuid>", "123e4567-e89b-12d3-a456-426614174000", "123e4567-e89b-12d3-a456-42661417400"),
        ("<ulid>", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "81ARZ3NDEKTSV4RRFFQ69G5FAV"),
        ("<date>", "2027-01-31", "2027-1-31"),
        ("<ipv4>", "10.0.200.7", "10.0.2000.7"),
        ("<ipv6>", "2001:db8::7", "2001:db8"),
        ("<email>", "o'neil+x@example.test", "example.test"),
        ("<jwt>", "eyJhbGci.e30.a-_b", "eyJhbGci.e30"),
        ("<token>", "a+/-_Z9==", "a.b"),
        ("<word>", "zoë.smith_2-b", "a:b"),
        ("<text>", "a b/c", "a:b"),
        ("<bytes>", "\0:", ""),
    ];
    for (placeholder, good, bad) in cases {
        for (before, after) in [("", ""), ("a-long-prefix-of-a-key|", "|end")] {
            let compiled = pattern(&format!("{before}{placeholder}{after}"));
            assert!(compiled.matches(format!("{before}{good}{after}").as_bytes()), "{compiled} {good}");
            assert!(!compiled.matches(format!("{before}{bad}{after}").as_bytes()), "{compiled} {bad}");
        }
    }
}

#[test]
fn an_unknown_placeholder_is_located_and_the_known_ones_listed() {
    let error = "用户:<id>".parse::<Pattern>().unwrap_err().to_string();
    assert!(error.starts_with("unknown placeholder <id> at character 4; use one of <int> <hex> <uuid>"), "{error}");
    assert!(pattern(r"a\<id>:1<2").matches(b"a<id>:1<2"));
}

#[test]
fn many_stars_take_linear_time() {
    let key = vec![b'a'; 200_000];
    assert!(!pattern(&format!("{}*b*", "*a".repeat(30))).matches(&key));
    assert!(pattern(&format!("{}<word>", "*a".repeat(30))).matches(&key));
}

#[test]
fn covering_is_decided_on_the_keys_and_not_the_text() {
    for (outer, inner) in [("*", "a:<int>"), ("u:<word>", "u:<uuid>"), ("u:<hex>", "u:12"), ("<word>:*", "a_<int>:b")] {
        assert!(pattern(outer).covers(&pattern(inner)), "{outer} covers {inner}");
        assert!(!pattern(inner).covers(&pattern(outer)), "{inner} does not cover {outer}");
    }
    assert!(!pattern("u:<word>").covers(&pattern("u:<ipv6>")));
}

/// The definition of matching, by trying everything.
fn naive(parts: &[&str], key: &[u8]) -> bool {
    let Some((&part, rest)) = parts.split_first() else { return key.is_empty() };
    (0..=key.len()).map(|length| key.split_at(length)).any(|(head, tail)| {
        let all = |test: fn(&u8) -> bool| !head.is_empty() && head.iter().all(test);
        let fits = match part {
            "*" => true,
            "?" => head.len() == 1,
            "<int>" => all(u8::is_ascii_digit),
            "<hex>" => all(u8::is_ascii_hexdigit),
            "<word>" => all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)),
            literal => head == literal.as_bytes(),
        };
        fits && naive(rest, tail)
    })
}

/// Parts of a pattern, each with text that nearly always fits it.
fn parts() -> impl Strategy<Value = Vec<(&'static str, String)>> {
    let part = prop_oneof![
        (Just("*"), "[a1:_]{0,24}"),
        (Just("?"), "[a1:]"),
        (Just("<int>"), "[12]{1,20}a?"),
        (Just("<hex>"), "[a1]{0,36}"),
        (Just("<word>"), "[az1_]{1,20}"),
        (Just("a"), "a"),
        (Just(":"), ":"),
        (Just("_a1"), "_a1"),
        (Just("sixteen:bytes:a:"), "sixteen:bytes:[aaab]:"),
    ];
    prop::collection::vec(part, 1..6).prop_filter("`**` is special", |parts| parts.iter().any(|part| part.0 != "*"))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn matching_agrees_with_the_definition(parts in parts(), lost in 0..3usize) {
        let (parts, texts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let key = texts.concat().into_bytes();
        let key = &key[..key.len().saturating_sub(lost / 2)];
        prop_assert_eq!(pattern(&parts.concat()).matches(key), naive(&parts, key));
    }

    #[test]
    fn a_literal_pattern_is_printable_and_reads_back(key in prop_oneof![any::<Vec<u8>>(), r"[*?\[\]<>\\x41int]{0,9}".prop_map(String::into_bytes)]) {
        let text = Pattern::literal(&key).to_string();
        prop_assert!(!text.chars().any(name::is_hidden));
        prop_assert!(pattern(&text).matches(&key));
        prop_assert!(!pattern(&text).matches(&[&key[..], b"x"].concat()));
        prop_assert_eq!(pattern(&text).levels(b":<").concat(), text);
    }
}
