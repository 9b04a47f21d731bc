//! Pattern inference. After three bytes of options, each line is a key or a template for many.
#![no_main]

use std::collections::BTreeSet;

use keyweight_analysis::family::{self, Batch, Collector, Families, KeyCount, Options};
use keyweight_analysis::{name, pattern::Pattern};

/// Each of the bytes 1 to 4 stands for a part that varies, since most rules apply only to many keys.
fn expand(line: &[u8], copy: u64) -> Vec<u8> {
    let mut key = Vec::new();
    for (place, &byte) in line.iter().enumerate() {
        let random = (copy + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(place as u32);
        match byte {
            1 => key.extend(copy.to_string().bytes()),
            2 => key.extend(format!("{random:x}").bytes()),
            3 => key.extend(random.to_le_bytes()[..5].iter().map(|byte| b'a' + byte % 26)),
            4 => key.push(random as u8),
            _ => key.push(byte),
        }
    }
    key
}

fn collect(keys: &[Vec<u8>], options: &Options, batch_size: usize) -> Families<KeyCount> {
    let mut collector = Collector::new(options);
    let (mut worker, mut batch) = (collector.worker(), Batch::default());
    for keys in keys.chunks(batch_size) {
        keys.iter().for_each(|key| worker.add(key, (), &mut batch));
        collector.absorb(&mut batch);
    }
    collector.finish([worker])
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [switches, copies, separator, lines @ ..] = input else { return };
    let mut options = Options { redact: switches & 1 != 0, ..Options::default() };
    if switches & 2 != 0 {
        options.separators = vec![*separator];
    }
    let mut keys = Vec::new();
    for line in lines.split(|&byte| byte == b'\n') {
        let copies = if line.iter().any(|byte| (1..=4).contains(byte)) { *copies / 2 } else { 0 };
        keys.extend((0..=copies.into()).map(|copy| expand(line, copy)));
    }

    let families = collect(&keys, &options, usize::from(switches >> 2) + 1);
    assert_eq!(collect(&keys, &options, keys.len()).rows, families.rows);
    let patterns =
        Vec::<Pattern>::from_iter(families.rows.iter().map(|(pattern, _)| pattern.as_str().parse().unwrap()));
    assert_eq!(BTreeSet::from_iter(&patterns).len(), patterns.len());
    let rows = families.rows.iter().enumerate().map(|(row, (pattern, count))| (pattern.clone(), count.0, row));
    let joined = family::join(rows, &options);

    let mut counts = vec![KeyCount(0); patterns.len()];
    for key in &keys {
        let row = families.classifier.row(key).unwrap();
        assert!(patterns[row].matches(key), "{} misses {}", patterns[row], name::escape(key));
        assert!(joined.iter().any(|family| family.rows.contains(&row) && family.pattern.matches(key)));
        counts[row].0 += 1;
    }
    assert_eq!(counts, Vec::from_iter(families.rows.iter().map(|row| row.1)));
});
