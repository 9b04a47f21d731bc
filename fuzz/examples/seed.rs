//! Fills `corpus/` with small inputs cut from `testdata/`. Run it in `fuzz/`.

use std::error::Error;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use keyweight_analysis::family::Redactor;
use keyweight_analysis::memory::Target;
use keyweight_analysis::pattern::Placeholder;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};
use keyweight_rdb::{Container, Event, Item, Scratch, Str};

type Outcome = Result<(), Box<dyn Error>>;

/// Larger inputs slow a fuzzer more than they help it.
const LARGEST: usize = 2000;

/// Saves `body` behind `choices` arbitrary bytes, which a target reads as its options.
fn save(target: &str, choices: usize, body: &[u8]) -> Outcome {
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let (hash, folder) = (hasher.finish(), format!("corpus/{target}"));
    fs::create_dir_all(&folder)?;
    Ok(fs::write(format!("{folder}/{hash:x}"), [&hash.to_le_bytes()[..choices], body].concat())?)
}

fn save_dump(start: &[u8]) -> Outcome {
    save("parser", 1, start)?;
    save("dump", 3, start)
}

/// Saves each small key as a dump of its own, and each small blob and compressed string.
fn cut_up(dump: &[u8]) -> Outcome {
    let (mut scratch, mut lengths) = (Scratch::default(), Vec::new());
    for event in keyweight_rdb::events(dump) {
        let string = match event? {
            Event::Item(Item::Packed(packed)) if packed.blob().len() < LARGEST as u64 => {
                let target = match packed.container() {
                    _ if packed.stream_id().is_some() => "stream_node",
                    Container::Listpack => "listpack",
                    Container::Ziplist => "ziplist",
                    Container::Intset => "intset",
                    Container::Zipmap => "zipmap",
                };
                save(target, 4, packed.blob().read(&mut scratch)?)?;
                packed.blob()
            }
            Event::Item(Item::Element(element)) => element.value,
            Event::DatabaseSize { database: 1.., .. } => break,
            Event::EndKey { stored_len } => {
                lengths.push(stored_len as usize);
                continue;
            }
            _ => continue,
        };
        if let Str::Lzf { stored, .. } = string
            && stored.len() < LARGEST
        {
            save("lzf", 1, &[&[0, 9], stored].concat())?;
        }
    }
    // The keys follow database 0's two sizes.
    let sizes = dump.windows(3).position(|bytes| bytes == b"\xfe\x00\xfb").ok_or("no database 0")? + 3;
    let first_key = (0..2).fold(sizes, |at, _| at + if dump[at] < 0x40 { 1 } else { 2 });
    let (preamble, mut rest) = (&dump[..sizes - 3], &dump[first_key..]);
    for len in lengths {
        let record = rest.split_off(..len).ok_or("a key runs past the end")?;
        if len < LARGEST {
            save_dump(&[preamble, record].concat())?;
        }
    }
    Ok(())
}

fn save_report(dump: &[u8], redactor: Option<Redactor>, target: Option<Target>) -> Outcome {
    let scan = Scan::open("dump", dump, &ScanOptions { target, ..ScanOptions::default() })?;
    let mut options = SummaryOptions { examples: true, slots: true, redactor, ..SummaryOptions::default() };
    options.thresholds.big_elements = 2;
    let mut report = summarize(scan, &options)?.report;
    report.cut(3, 2);
    report.skew.slots.truncate(2);
    report.skew.hash_tags.truncate(2);
    report.findings.dedup_by_key(|finding| finding.kind);
    save("saved_report", 0, &serde_json::to_vec(&report)?)
}

fn main() -> Outcome {
    for server in ["redis-6.2.6", "redis-8.8.0", "valkey-9.1.0"] {
        cut_up(&fs::read(format!("../testdata/{server}/types.rdb"))?)?;
    }
    for folder in ["special", "findings"] {
        for entry in fs::read_dir(format!("../testdata/{folder}"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "rdb") {
                let dump = fs::read(path)?;
                save_report(&dump, None, None)?;
                save_report(&dump, Some(Redactor::from_secret(b"")), Some(Target::default()))?;
                if dump.len() < LARGEST {
                    save_dump(&dump[..dump.len() - 9])?;
                }
            }
        }
    }
    // No server that can still be built writes a zipmap.
    save("zipmap", 4, b"\x02\x01a\x01\x00b\x03key\x05\x02value\0\0\xff")?;

    for line in fs::read_to_string("../testdata/globs.txt")?.lines().skip(1).step_by(8) {
        let glob = line.split('\t').next().unwrap_or_default();
        save("glob", 0, format!("{glob}\nab*\nab\na-b\n]").as_bytes())?;
    }
    for placeholder in Placeholder::ALL {
        save("glob", 0, format!("u:<{}>:*\nu:<word>:a\nu:12:a", placeholder.name()).as_bytes())?;
    }
    for row in fs::read_to_string("../testdata/shop.keys.csv")?.lines().step_by(40) {
        let key = row.split(',').nth(1).unwrap_or_default();
        save("families", 3, format!("{key}\n{key}:\x01\n\x03:{key}_\x02").as_bytes())?;
    }
    for shape in ["10.0.\x01.7", "2001:db8::\x01", "\x03@\x03.io", "eyJ\x02.\x03.a", "2027-01-\x01", "\x04\x04\x04"] {
        save("families", 3, format!("id:{shape}\nid:{shape}:\x03").as_bytes())?;
    }
    Ok(())
}
