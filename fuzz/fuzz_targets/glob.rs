//! Patterns against a naive matcher of Redis's rules. The input is a pattern and keys, a line each.
#![no_main]

use keyweight_analysis::{name, pattern::Pattern};

/// What one part of a glob takes: any run of bytes, or one byte from these ranges or from outside them.
enum Part {
    Star,
    One { ranges: Vec<(u8, u8)>, negated: bool },
}

fn parts(mut glob: &[u8]) -> Vec<Part> {
    let mut parts = Vec::new();
    loop {
        let part;
        (part, glob) = match glob {
            [] => return parts,
            [b'*', rest @ ..] => (Part::Star, rest),
            [b'?', rest @ ..] => (Part::One { ranges: Vec::new(), negated: true }, rest),
            [b'[', b'^', rest @ ..] => class(rest, true),
            [b'[', rest @ ..] => class(rest, false),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                (Part::One { ranges: vec![(*byte, *byte)], negated: false }, rest)
            }
        };
        parts.push(part);
    }
}

fn class(mut glob: &[u8], negated: bool) -> (Part, &[u8]) {
    let mut ranges = Vec::new();
    loop {
        let range;
        (range, glob) = match glob {
            [b']', rest @ ..] | rest @ [] => return (Part::One { ranges, negated }, rest),
            [b'\\', byte, rest @ ..] => ((*byte, *byte), rest),
            [first, b'-', last, rest @ ..] => ((*first.min(last), *first.max(last)), rest),
            [byte, rest @ ..] => ((*byte, *byte), rest),
        };
        ranges.push(range);
    }
}

fn naive(glob: &str, key: &[u8]) -> bool {
    if key.is_empty() {
        return glob.is_empty() || glob == "*";
    }
    // Whether the parts so far can take the first n bytes.
    let mut reached = vec![false; key.len() + 1];
    reached[0] = true;
    for part in parts(glob.as_bytes()) {
        let reaches = |end: usize| match &part {
            Part::Star => reached[..=end].contains(&true),
            Part::One { ranges, negated } => {
                let is_listed = |byte| ranges.iter().any(|&(low, high)| (low..=high).contains(byte));
                end > 0 && reached[end - 1] && is_listed(&key[end - 1]) != *negated
            }
        };
        reached = (0..=key.len()).map(reaches).collect();
    }
    reached[key.len()]
}

fn parse(line: &[u8]) -> Option<(&str, Pattern)> {
    let text = str::from_utf8(line).ok()?;
    Some((text, text.parse().ok()?))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let lines = Vec::from_iter(input.split(|&byte| byte == b'\n'));
    let Some((text, pattern)) = parse(lines[0]) else { return };
    assert!(!pattern.as_str().chars().any(name::is_hidden));
    let reread: Pattern = pattern.as_str().parse().unwrap();
    assert_eq!(reread, pattern);
    assert_eq!(pattern.levels(b":").concat(), pattern.as_str());

    // Placeholders and `\xNN` are not in Redis's grammar.
    let is_glob = !text.contains('>') && !text.contains(r"\x");
    let other = lines.get(1).and_then(|line| parse(line)).map(|(_, other)| other);
    let relation = other.map(|other| (pattern.covers(&other), pattern.overlaps(&other), other));
    for key in &lines {
        let matches = pattern.matches(key);
        assert_eq!(reread.matches(key), matches);
        assert!(!is_glob || matches == naive(text, key), "{text} on {}", name::escape(key));
        if let Some((covers, overlaps, _)) = relation.as_ref().filter(|(.., other)| other.matches(key)) {
            assert!(if matches { *overlaps } else { !covers });
        }
    }
});
