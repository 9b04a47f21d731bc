//! The names of the keys that replace a big one, and how names are written into commands.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{name, slot};

/// Finds a prefix that no existing key starts with: `NAME:shard:`, or else `NAME:shard2:` and so on.
pub(super) struct FreePrefix {
    stem: Vec<u8>,
    /// The highest number seen after the stem. No number counts as 1.
    taken: AtomicU64,
}

impl FreePrefix {
    /// A hash tag would pin every shard to one slot, so its braces become parentheses unless it is to be kept.
    pub fn new(name: &[u8], keeps_tag: bool) -> Self {
        let drops_tag = !keeps_tag && slot::hash_tag(name).is_some();
        let untagged = name.iter().map(|&byte| match byte {
            b'{' if drops_tag => b'(',
            b'}' if drops_tag => b')',
            other => other,
        });
        Self { stem: untagged.chain(*b":shard").collect(), taken: AtomicU64::new(0) }
    }

    #[inline]
    pub fn see(&self, name: &[u8]) {
        let Some(rest) = name.strip_prefix(&*self.stem) else { return };
        let number = match rest.iter().position(|&byte| byte == b':') {
            Some(0) => Some(1),
            Some(end) => str::from_utf8(&rest[..end]).ok().and_then(|digits| digits.parse::<u32>().ok()),
            None => None,
        };
        self.taken.fetch_max(number.map_or(0, u64::from), Ordering::Relaxed);
    }

    /// The first that is free among the names so far.
    pub fn so_far(&self) -> Vec<u8> {
        let number = match self.taken.load(Ordering::Relaxed) {
            0 => String::new(),
            taken => (taken + 1).to_string(),
        };
        [&self.stem, number.as_bytes(), b":"].concat()
    }
}

/// The name of shard number `index`.
pub(super) fn shard_name(prefix: &[u8], index: u64) -> Vec<u8> {
    [prefix, index.to_string().as_bytes()].concat()
}

/// A name in double quotes, as `redis-cli` reads it at its prompt and Python after a `b`.
///
/// Every byte that means something there or inside a shell's quotes of either kind is spelt `\xNN`.
///
/// ```
/// use keyweight_analysis::plan::quoted;
///
/// assert_eq!(quoted(b"cart:{42}"), r#""cart:{42}""#);
/// assert_eq!(quoted(b"$(id) \"'\n"), r#""\x24\x28id\x29\x20\x22\x27\x0a""#);
/// ```
pub fn quoted(name: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in name {
        if byte.is_ascii_alphanumeric() || b":_-./{}@=+,".contains(&byte) {
            text.push(byte.into());
        } else {
            name::push_byte(byte, &mut text);
        }
    }
    text + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prefix(name: &str, keeps_tag: bool, existing: &[&str]) -> String {
        let prefix = FreePrefix::new(name.as_bytes(), keeps_tag);
        existing.iter().for_each(|name| prefix.see(name.as_bytes()));
        String::from_utf8(prefix.so_far()).unwrap()
    }

    #[test]
    fn a_prefix_in_use_is_passed_over() {
        assert_eq!(prefix("k", false, &["k", "k:shard", "k:shards:1", "k:7"]), "k:shard:");
        assert_eq!(prefix("k", false, &["k:shard:9000"]), "k:shard2:");
        assert_eq!(prefix("k", false, &["k:shard2:x", "k:shard:0"]), "k:shard3:");
        assert_eq!(prefix("{k}", false, &["(k):shard:0"]), "(k):shard2:");
    }

    #[test]
    fn a_hash_tag_goes_unless_it_is_to_be_kept() {
        assert_eq!(prefix("a{b}c{d}", false, &[]), "a(b)c(d):shard:");
        assert_eq!(prefix("a{b}c", true, &[]), "a{b}c:shard:");
        assert_eq!(prefix("a{}b", false, &[]), "a{}b:shard:");
    }
}
