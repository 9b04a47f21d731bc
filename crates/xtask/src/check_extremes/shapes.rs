//! The dumps: valid extremes, single huge items, and the shapes of the `tiny` and `giants` workloads.

use std::io::Result;

use keyweight_analysis::slot::{SLOTS, slot_of};

use super::writer::*;

/// What a dump holds, as known from writing it.
pub struct Facts {
    pub keys: u64,
    /// The key to look into.
    pub subject: String,
    /// Its length.
    pub elements: u64,
    /// How many times the dump's values have [`MARK`].
    pub marks: u64,
    /// What a run may take for one item that it must hold whole, beside its usual memory.
    pub item_bytes: u64,
    pub has_stream: bool,
}

/// Writes a dump with so many of whatever it has many of.
pub type Shape = fn(&mut Writer, u64) -> Result<Facts>;

const SUBJECT: &str = "subject";
const BLOCK: &[u8; 32] = b"~a value that takes up 32 bytes.";

impl Facts {
    fn of_one_key(elements: u64, marks: u64) -> Self {
        Self { keys: 1, subject: SUBJECT.into(), elements, marks, item_bytes: 0, has_stream: false }
    }

    /// Ends a dump of strings with a small hash to look into.
    fn after_strings(dump: &mut Writer, strings: u64) -> Result<Self> {
        dump.key(HASH, SUBJECT)?.length(1)?.string("field")?.string([MARK])?;
        Ok(Self { keys: strings + 1, ..Self::of_one_key(1, strings + 1) })
    }
}

pub fn string(dump: &mut Writer, bytes: u64) -> Result<Facts> {
    let blocks = bytes / 32;
    dump.key(STRING, SUBJECT)?.length(blocks * 32)?.repeat(BLOCK, blocks)?;
    Ok(Facts::of_one_key(blocks * 32, blocks))
}

/// Each block is a literal run, and then a reference to it.
pub fn compressed_string(dump: &mut Writer, bytes: u64) -> Result<Facts> {
    let (pair, pairs) = ([&[31], &BLOCK[..], &[0xe0, 32 - 9, 31]].concat(), bytes / 64);
    dump.key(STRING, SUBJECT)?.raw(&[LZF])?.length(pairs * pair.len() as u64)?.length(pairs * 64)?;
    dump.repeat(&pair, pairs)?;
    Ok(Facts::of_one_key(pairs * 64, pairs * 2))
}

pub fn hash(dump: &mut Writer, fields: u64) -> Result<Facts> {
    dump.key(HASH, SUBJECT)?.length(fields)?;
    for _ in 0..fields {
        dump.drawn(b"????????????")?.drawn(b"~???")?;
    }
    Ok(Facts::of_one_key(fields, fields))
}

/// No two keys have a prefix, a hash tag or the second of their expiry in common.
pub fn scattered(dump: &mut Writer, keys: u64) -> Result<Facts> {
    /// A prime above any count, so that the seconds come in no order and none repeats.
    const SECONDS: u64 = 1_000_000_007;
    for number in 1..keys {
        dump.expiry(number * 618_033_989 % SECONDS)?.raw(&[STRING])?.drawn(b"?????{?????????}")?.string([MARK])?;
    }
    Facts::after_strings(dump, keys - 1)
}

pub fn pending(dump: &mut Writer, entries: u64) -> Result<Facts> {
    let entries = entries.next_multiple_of(100);
    dump.stream(SUBJECT, entries / 100, entries)?;
    Ok(Facts { has_stream: true, ..Facts::of_one_key(entries, entries) })
}

/// A cluster of one node, with keys in every slot.
pub fn slots(dump: &mut Writer, keys_in_each: u64) -> Result<Facts> {
    let mut tags = vec![0; SLOTS];
    for tag in 1..300_000u32 {
        tags[usize::from(slot_of(tag.to_string().as_bytes()))] = tag;
    }
    for (slot, tag) in tags.into_iter().enumerate() {
        dump.raw(&[SLOT_INFO])?.length(slot as u64)?.length(keys_in_each)?.length(keys_in_each)?;
        for number in 0..keys_in_each {
            dump.expiry(number + 1)?.key(STRING, format!("cart:{{{tag}}}:{number}"))?.string([MARK])?;
        }
    }
    Facts::after_strings(dump, SLOTS as u64 * keys_in_each)
}

pub fn databases(dump: &mut Writer, databases: u64) -> Result<Facts> {
    const KEYS_IN_EACH: u64 = 200;
    for database in 0..databases {
        dump.raw(&[SELECT_DB])?.length(database)?;
        for number in 0..KEYS_IN_EACH {
            let family = ["user", "cart", "order", "session"][number as usize % 4];
            dump.expiry(database + number + 1)?.key(STRING, format!("{family}:{number}"))?.string([MARK])?;
        }
    }
    Facts::after_strings(dump, databases * KEYS_IN_EACH)
}

/// Names of 4 KiB, such as queries, with values of many sizes.
pub fn long_names(dump: &mut Writer, keys: u64) -> Result<Facts> {
    for _ in 0..keys {
        let (name, len) = (dump.draw(&[b'%'; 32]), dump.random() % 2000);
        dump.raw(&[STRING])?.length(4096)?.repeat(&name, 128)?.length(len + 1)?.raw(&[MARK])?.repeat(b"v", len)?;
    }
    Facts::after_strings(dump, keys)
}

/// The huge name is among ordinary ones, which keep every thread busy. Lists, families and rows each take a copy.
pub fn huge_name(dump: &mut Writer, bytes: u64) -> Result<Facts> {
    const ORDINARY: u64 = 100_000;
    for number in 0..ORDINARY {
        if number == ORDINARY / 2 {
            dump.raw(&[STRING])?.length(bytes / 16 * 16)?.repeat(b"part:of:a:name:7", bytes / 16)?.string([MARK])?;
        }
        dump.key(STRING, format!("user:{number}"))?.string([MARK])?;
    }
    Ok(Facts { item_bytes: bytes * 8, ..Facts::after_strings(dump, ORDINARY + 1)? })
}

/// A set in one listpack, as under a raised `set-max-listpack-entries`. Its buffer grows by quarters.
pub fn huge_blob(dump: &mut Writer, bytes: u64) -> Result<Facts> {
    let members = bytes / 32;
    dump.key(SET_LISTPACK, SUBJECT)?.length(members * 32 + 7)?.raw(&listpack_header(members * 32, members))?;
    for _ in 0..members {
        dump.raw(&[0x80 | 30])?;
        let member = dump.draw(b"~member of a set: ????????????");
        dump.raw(&member)?.raw(&[31])?;
    }
    dump.raw(&[0xff])?;
    Ok(Facts { item_bytes: bytes + bytes / 4, ..Facts::of_one_key(members, members) })
}

pub fn tiny(dump: &mut Writer, rounds: u64) -> Result<Facts> {
    const YEAR: u64 = 365 * 86400;
    for _ in 0..rounds {
        let [first, second, third] = [(); 3].map(|()| YEAR + dump.random() % YEAR);
        dump.raw(&[STRING])?.drawn(b"user:1############:name")?.drawn(b"~????????")?;
        dump.raw(&[STRING])?.drawn(b"counter:views:1############")?.drawn(b"~###")?;
        dump.expiry(first)?.raw(&[STRING])?.drawn(b"session:%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%")?;
        dump.drawn(b"~%%%%%%%%%%%%%%%%%%%%%%%")?;
        dump.expiry(second)?.raw(&[STRING])?.drawn(b"rate:1##.1##.1##.1##:29######")?.drawn(b"~#")?;
        dump.expiry(third)?.raw(&[STRING])?.drawn(b"idempotency:1##:%%%%%%%%-%%%%-4%%%-a%%%-%%%%%%%%%%%%")?;
        dump.string([MARK])?;
    }
    Facts::after_strings(dump, rounds * 5)
}

pub fn giants(dump: &mut Writer, elements: u64) -> Result<Facts> {
    const DOCUMENT: &[u8; 60] = b"~{id:########,sku:%%%%%%%%%%,name:another thing,active:true}";
    let elements = elements.next_multiple_of(300);
    dump.key(HASH, SUBJECT)?.length(elements)?;
    for _ in 0..elements {
        dump.drawn(b"1##############")?.drawn(DOCUMENT)?;
    }
    dump.key(SET, "tenant:acme:eligible-products")?.length(elements)?;
    for _ in 0..elements {
        dump.drawn(b"~%%%%%%%%%%%%%%%")?;
    }
    dump.key(ZSET, "limiter:acme:events")?.length(elements)?;
    for number in 0..elements {
        dump.drawn(b"~request:##############")?.raw(&((SAVED_AT - number) as f64).to_le_bytes())?;
    }
    let mut node = Listpack::default();
    for _ in 0..100 {
        node.text(&dump.draw(DOCUMENT));
    }
    dump.key(QUICKLIST, "queue:legacy:jobs")?.length(elements / 100)?;
    for _ in 0..elements / 100 {
        const PACKED: u64 = 2;
        dump.length(PACKED)?.listpack(&node)?;
    }
    dump.stream("stream:order-events", elements / 300, elements / 60)?;
    Ok(Facts { keys: 5, has_stream: true, ..Facts::of_one_key(elements, elements * 4 + elements / 3) })
}
