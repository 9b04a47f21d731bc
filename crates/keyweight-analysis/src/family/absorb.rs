//! Moving strays into the family that covers them: the hexadecimal id that happens to be all digits, the user name with
//! a dot, the token that starts with a dash. A group with evidence of its own stays apart.

use std::{cmp::Reverse, ops::Range};

use foldhash::{HashMap, HashMapExt};

use super::{
    alphabet::{Classes, is_mark},
    infer::{Group, Settings},
    outline::{Kind, Slot, Symbol, View},
    shapes::is_plain_word,
};

/// Keeps the search linear. Only the largest families with one literal prefix take in strays.
const MOST_HOSTS_PER_PREFIX: usize = 48;

pub(super) fn strays(groups: &mut Vec<Group>, settings: &Settings) {
    let mut order: Vec<_> = (0..groups.len()).collect();
    order.sort_by_key(|&index| Reverse(groups[index].keys));
    let mut hosts: HashMap<Vec<Symbol>, Vec<usize>> = HashMap::new();
    for &index in &order {
        let outline = groups[index].outline.view();
        if [Kind::Hex, Kind::Token, Kind::Word, Kind::Bytes].into_iter().any(|kind| outline.has(kind)) {
            let peers = hosts.entry(outline.literal_prefix().to_vec()).or_default();
            peers.extend((peers.len() < MOST_HOSTS_PER_PREFIX).then_some(index));
        }
    }
    let mut lengths: Vec<_> = hosts.keys().map(Vec::len).collect();
    lengths.sort_unstable_by_key(|&length| Reverse(length));
    lengths.dedup();

    order.reverse();
    order.sort_by_cached_key(|&index| groups[index].outline.generality());
    let mut spans = Vec::new();
    for guest in order {
        let prefix = groups[guest].outline.view().literal_prefix();
        let mut candidates = lengths.iter().filter_map(|&length| hosts.get(prefix.get(..length)?)).flatten();
        let host = candidates.find(|&&host| {
            let pair = Pair { host: &groups[host], guest: &groups[guest], settings };
            host != guest && !pair.host.members.is_empty() && pair.belong_together(&mut spans)
        });
        if let Some(&host) = host {
            let guest = std::mem::take(&mut groups[guest]);
            for (slot, span) in groups[host].outline.slots.iter_mut().zip(&spans) {
                let stretch = guest.outline.view().slice(span.clone());
                let mut values = stretch.summary(slot.kind, settings.alphabet);
                // The sum of several ranges of lengths is wider than any key was.
                if stretch.slots.len() > 1 && has_usual_length(stretch, &values, slot) {
                    (values.shortest, values.longest) = (slot.shortest, slot.longest);
                }
                slot.include(&values);
            }
            groups[host].adopt(guest);
        }
    }
    groups.retain(|group| !group.members.is_empty());
}

fn has_usual_length(stretch: View, values: &Slot, slot: &Slot) -> bool {
    if stretch.slots.len() > 1 {
        values.shortest <= slot.longest && slot.shortest <= values.longest
    } else {
        slot.shortest <= values.shortest && values.longest <= slot.longest
    }
}

/// How many letters suggest a name. Those up to `f` count only side by side, since numbers in hexadecimal have them too.
fn telling_letters(stretch: View) -> usize {
    let longest_word = stretch.symbols.split(|symbol| !symbol.is_letter()).map(<[_]>::len).max().unwrap_or(0);
    let is_beyond_f = |symbol: &&Symbol| symbol.is_letter() && !symbol.byte().is_some_and(|it| it.is_ascii_hexdigit());
    longest_word.max(stretch.symbols.iter().filter(is_beyond_f).count())
}

struct Pair<'a> {
    host: &'a Group,
    guest: &'a Group,
    settings: &'a Settings<'a>,
}

impl Pair<'_> {
    fn belong_together(&self, spans: &mut Vec<Range<usize>>) -> bool {
        let (host, guest) = (self.host.outline.view(), self.guest.outline.view());
        host.align(guest, self.settings.alphabet, spans)
            && host.slots.iter().zip(spans).all(|(slot, span)| {
                let stretch = guest.slice(span.clone());
                stretch.symbols == [Symbol::Slot(slot.kind)]
                    || match slot.kind {
                        Kind::Word => self.is_a_word(stretch, slot),
                        Kind::Hex | Kind::Token | Kind::Bytes => self.is_chance(stretch, slot),
                        _ => false,
                    }
            })
    }

    /// Whether the guest has more than a few keys, and at least one for every `ratio` of the host's.
    fn stands_out(&self, ratio: u64) -> bool {
        let (fewest, ratio) = if self.settings.is_provisional() { (4, 2 * ratio) } else { (8, ratio) };
        self.guest.keys >= fewest && self.guest.keys.saturating_mul(ratio) >= self.host.keys
    }

    /// Whether the stretch is as long as the slot's values. A saved pattern does not say, so only a stray may fit.
    fn fits(&self, stretch: View, values: &Slot, slot: &Slot) -> bool {
        if slot.longest == u16::MAX {
            return !self.stands_out(2000) && (self.is_anchored() || stretch.has(slot.kind));
        }
        has_usual_length(stretch, values, slot)
    }

    fn is_anchored(&self) -> bool {
        self.host.outline.view().letters() > 0
    }

    /// Whether a stretch is one more value of a word slot.
    fn is_a_word(&self, stretch: View, slot: &Slot) -> bool {
        if !stretch.varies() {
            // However frequent a value is, unless it is all that tells `profile:<word>` from `<word>:<word>`.
            let is_only_name = !self.is_anchored() && self.guest.outline.view().has(Kind::Word);
            return self.settings.redact || !(is_only_name && self.stands_out(50));
        }
        if stretch.letters() > 0 {
            let ratio = if self.is_anchored() && stretch.has(Kind::Word) { 4 } else { 50 };
            return self.settings.redact && self.is_anchored() || !self.stands_out(ratio);
        }
        let values = stretch.summary(Kind::Word, self.settings.alphabet);
        if stretch.symbols == [Symbol::Slot(Kind::Token)] {
            // Only some short codes look random. If many do, their slot takes in the words instead.
            let takes_words =
                slot.fixed_length().is_some() && slot.classes.within(Classes::TOKEN) && self.stands_out(4);
            let is_saved = slot.longest == u16::MAX && self.is_anchored();
            return is_saved || !takes_words && self.fits(stretch, &values, slot) || !self.stands_out(50);
        }
        let is_name = stretch.has(Kind::Word) && stretch.slots.iter().all(|slot| slot.kind.structured().is_none());
        let is_code = (slot.fixed_length().is_some() || stretch.has(Kind::Token)) && self.fits(stretch, &values, slot);
        is_name || is_code || !self.stands_out(50)
    }

    /// Whether a stretch is a random value that happened not to look like one.
    fn is_chance(&self, stretch: View, slot: &Slot) -> bool {
        let has_own_text = match telling_letters(stretch) {
            0 => false,
            3.. if slot.kind != Kind::Hex => self.stands_out(2000),
            _ => self.stands_out(12),
        };
        let values = stretch.summary(slot.kind, self.settings.alphabet);
        let is_akin = stretch.has(slot.kind);
        if has_own_text || !self.fits(stretch, &values, slot) {
            return !has_own_text && is_akin && self.guest.keys > 1 && !self.stands_out(50);
        }
        let most_keys =
            if slot.fixed_length().is_some() { self.host.keys.saturating_mul(8) } else { self.host.keys / 4 };
        let reads_as_text = || {
            let text: Vec<_> = stretch.symbols.iter().map(|symbol| symbol.byte().unwrap_or(b'0')).collect();
            let has_word = text.split(|&byte| is_mark(byte)).any(|word| word.len() > 3 && is_plain_word(word));
            slot.kind == Kind::Bytes && values.shortest > 8
                || slot.kind != Kind::Hex && has_word && !(self.is_anchored() && slot.fixed_length().is_some())
                || !self.is_anchored() && values.classes.has(Classes::COLON)
        };
        is_akin || self.guest.keys <= most_keys && !reads_as_text()
    }
}
