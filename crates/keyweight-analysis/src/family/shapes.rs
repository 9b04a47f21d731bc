//! Finding what looks like an identifier in one key. The data has the last word: a shape that was missed, or found in
//! a constant, is put right when keys are compared.

use std::ops::{Range, RangeInclusive};

use super::{alphabet::is_mark, outline::Kind};

/// A stretch of text and the shape that it has.
pub(super) type Shape = (Range<usize>, Kind);

/// Appends the shapes in `text`, from left to right.
pub(super) fn find(text: &[u8], shapes: &mut Vec<Shape>) {
    let mut start = 0;
    for raw in raw_stretches(text) {
        Scanner { text: &text[..raw.start], floor: start, shapes }.scan();
        start = raw.end;
        shapes.push((raw, Kind::Bytes));
    }
    Scanner { text, floor: start, shapes }.scan();
}

fn count(text: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| test(byte)).count()
}

fn count_back(text: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    text.iter().rev().take_while(|byte| test(byte)).count()
}

/// Stretches of binary data. Many random bytes are printable, so a stretch grows up to a colon or a word.
fn raw_stretches(text: &[u8]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    if !text.iter().any(u8::is_ascii_control) && str::from_utf8(text).is_ok() {
        return stretches;
    }
    let is_text = str::from_utf8(text).is_ok();
    let is_raw = |byte: &u8| byte.is_ascii_control() || !is_text && !byte.is_ascii();
    let is_word = |part: &[u8]| {
        part.windows(3).any(|three| three.iter().all(|byte| byte.is_ascii_lowercase() || !byte.is_ascii()))
            || part.windows(4).any(|four| four.iter().all(u8::is_ascii_alphabetic))
    };
    let mut at = 0;
    while let Some(offset) = text[at..].iter().position(is_raw) {
        let (start, gap) = (at + offset, &text[at..at + offset]);
        let end = start + count(&text[start..], is_raw);
        // Serializers put the length of a string in front of it, and that byte may be printable.
        let end = end + usize::from(text.get(end).is_some_and(|&length| end + 1 + usize::from(length) == text.len()));
        let after = &text[end..end + count(&text[end..], |byte| !is_raw(byte) && *byte != b':')];
        let end = if is_word(after) { end } else { end + after.len() };
        match stretches.last_mut() {
            Some(last) if !is_word(gap) => last.end = end,
            _ => {
                let before = &gap[gap.len() - count_back(gap, |byte| *byte != b':')..];
                stretches.push(if is_word(before) { start } else { start - before.len() }..end);
            }
        }
        at = end;
    }
    stretches
}

struct Scanner<'a> {
    text: &'a [u8],
    /// Everything before this offset is settled.
    floor: usize,
    shapes: &'a mut Vec<Shape>,
}

impl Scanner<'_> {
    fn scan(&mut self) {
        let mut at = self.floor;
        while let Some(&byte) = self.text.get(at) {
            at = match byte {
                _ if byte.is_ascii_alphanumeric() => self.alphanumeric(at),
                b'@' => self.email(at).unwrap_or(at + 1),
                b':' if let Some(length) = ipv6_from_colons(&self.text[..at], &self.text[at..]) => {
                    self.push(at..at + length, Kind::Ipv6)
                }
                _ => at + 1,
            };
        }
    }

    /// Records a shape in place of any that it overlaps, and returns its end.
    fn push(&mut self, mut range: Range<usize>, kind: Kind) -> usize {
        while let Some((last, _)) = self.shapes.pop_if(|(last, _)| last.end > range.start) {
            range.start = range.start.min(last.start);
        }
        self.shapes.push((range.clone(), kind));
        range.end
    }

    fn email(&mut self, sign: usize) -> Option<usize> {
        let in_name = |byte: &u8| !is_mark(*byte) || b"._-+%'".contains(byte);
        let floor =
            self.shapes.iter().rev().take(16).find(|(_, kind)| *kind == Kind::Email).map_or(0, |last| last.0.end);
        let before = &self.text[floor.max(self.floor)..sign];
        let name = &before[before.len() - count_back(before, in_name)..];
        let name = name.len() - count(name, |byte| is_mark(*byte));
        let after = &self.text[sign + 1..];
        let domain = &after[..count(after, |byte| !is_mark(*byte) || b".-".contains(byte))];
        let is_top_level = |dot: &usize| domain[*dot] == b'.' && count(&domain[dot + 1..], u8::is_ascii_alphabetic) > 1;
        let dot = (1..domain.len()).rfind(is_top_level)?;
        let end = sign + dot + 2 + count(&domain[dot + 1..], u8::is_ascii_alphabetic);
        let splits_a_shape =
            self.shapes.iter().rev().take(16).any(|(range, _)| range.start < sign - name && range.end > sign - name);
        (name > 0 && !splits_a_shape).then(|| self.push(sign - name..end, Kind::Email))
    }

    /// Reads the letters and digits at `start`, with whatever shape they begin, and returns where to go on.
    fn alphanumeric(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        let run = &rest[..count(rest, u8::is_ascii_alphanumeric)];
        let end = start + run.len();
        if let Some(length) = jwt(rest) {
            return self.push(start..start + length, Kind::Jwt);
        }
        if let Some(length) = ipv6(rest) {
            return self.push(start..start + length, Kind::Ipv6);
        }
        if is_mac_address(rest) {
            return (0..6).map(|pair| start + 3 * pair).fold(end, |_, at| self.push(at..at + 2, Kind::Hex));
        }
        // These may be glued to a word, so they are sought from the end of the run.
        let digits = count_back(run, u8::is_ascii_digit);
        let from = |back: usize| rest.get(run.len().checked_sub(back)?..);
        let glued = match self.text.get(end) {
            Some(b'-') if from(8).is_some_and(is_uuid) => Some((8, 36, Kind::Uuid)),
            Some(b'-') if digits == 4 && from(4).is_some_and(is_date) => Some((4, 10, Kind::Date)),
            Some(b'.') => from(digits).and_then(ipv4).map(|length| (digits, length, Kind::Ipv4)),
            _ => None,
        };
        if let Some((back, length, kind)) = glued {
            self.run(start..end - back);
            return self.push(end - back..end - back + length, kind);
        }
        self.run(start..end)
    }

    /// Judges a run of letters and digits.
    fn run(&mut self, range: Range<usize>) -> usize {
        let run = &self.text[range.clone()];
        let tail =
            |letters: RangeInclusive<u8>| count_back(run, |byte| byte.is_ascii_digit() || letters.contains(byte));
        let hex_tail = tail(b'a'..=b'f').max(tail(b'A'..=b'F'));
        if hex_tail == run.len() && is_hex(run) {
            return self.push(range, Kind::Hex);
        }
        if run.len() == 26 && run.starts_with(b"01") && !run.iter().all(u8::is_ascii_digit) && has_one_case(run) {
            return self.push(range, Kind::Ulid);
        }
        let (head, digits) = run.split_at(run.len() - hex_tail);
        let follows_word = || head.iter().all(u8::is_ascii_alphabetic) && digits.iter().any(u8::is_ascii_digit);
        if (hex_tail >= 16 || hex_tail >= 8 && follows_word()) && is_hex(digits) {
            // The word before a digest may itself end in letters up to f.
            let is_digest = |length: &usize| (*length..length + 4).contains(&hex_tail);
            let start = range.end - [16, 24, 32, 40, 64].into_iter().find(is_digest).unwrap_or(hex_tail);
            self.numbers(range.start..start);
            return self.push(start..range.end, Kind::Hex);
        }
        if looks_random(run) {
            return self.token(range);
        }
        self.numbers(range.clone());
        range.end
    }

    fn numbers(&mut self, range: Range<usize>) {
        let mut at = range.start;
        for part in self.text[range].chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
            if part[0].is_ascii_digit() {
                self.shapes.push((at..at + part.len(), Kind::Int));
            }
            at += part.len();
        }
    }

    /// Records a random run with its padding, joined to an earlier one if only more base64 lies between them.
    fn token(&mut self, mut range: Range<usize>) -> usize {
        const WIDEST_GAP: usize = 64;

        let mut nearby = self.shapes.iter().rev().take_while(|(earlier, _)| earlier.end + WIDEST_GAP > range.start);
        if let Some((earlier, _)) =
            nearby.find(|(_, kind)| ![Kind::Int, Kind::Hex].contains(kind)).filter(|shape| shape.1 == Kind::Token)
        {
            let mut pieces = self.text[earlier.end..range.start].split(is_base64_mark);
            if pieces.all(|piece| piece.iter().all(u8::is_ascii_alphanumeric) && !is_plain_word(piece)) {
                range.start = earlier.start;
            }
        }
        let padding = count(&self.text[range.end..], |byte| *byte == b'=');
        if padding <= 2 && !self.text.get(range.end + padding).is_some_and(u8::is_ascii_alphanumeric) {
            range.end += padding;
        }
        self.push(range, Kind::Token)
    }
}

pub(super) fn is_base64_mark(byte: &u8) -> bool {
    b"+/-_".contains(byte)
}

/// Three or more letters, all but the first in lower case, or four or more in upper case.
pub(super) fn is_plain_word(text: &[u8]) -> bool {
    text.len() >= 3 && text.iter().all(u8::is_ascii_lowercase)
        || text.len() >= 4
            && text[0].is_ascii_uppercase()
            && text.iter().all(u8::is_ascii_alphabetic)
            && has_one_case(&text[1..])
}

fn has_one_case(text: &[u8]) -> bool {
    !(text.iter().any(u8::is_ascii_lowercase) && text.iter().any(u8::is_ascii_uppercase))
}

/// Whether hexadecimal digits of one case are more than a number, a word such as `feed`, or a tagged number such as `c17`.
fn is_hex(digits: &[u8]) -> bool {
    let letters = count(digits, u8::is_ascii_alphabetic);
    let is_tagged = digits[letters..].iter().all(u8::is_ascii_digit);
    let is_pair = digits.len() == 2 && letters == 1;
    !is_tagged || is_pair || letters >= 8
}

/// How often a run turns from letters to digits or back, or to a capital that starts no word.
fn turns(run: &[u8]) -> usize {
    let is_turn = |index: &usize| {
        let (previous, byte) = (run[index - 1], run[*index]);
        let starts_word = || count(&run[index + 1..run.len().min(index + 3)], u8::is_ascii_lowercase) == 2;
        previous.is_ascii_digit() != byte.is_ascii_digit()
            || previous.is_ascii_lowercase() && byte.is_ascii_uppercase() && !starts_word()
    };
    (1..run.len()).filter(is_turn).count()
}

/// Whether a run turns more often than names do, even in camel case.
fn looks_random(run: &[u8]) -> bool {
    const LONGEST_WORD: usize = 64;

    run.len() >= 8
        && 5 * run.iter().filter(|byte| byte.is_ascii_alphabetic()).count() >= 2 * run.len()
        && (run.len() > LONGEST_WORD || turns(run) >= 3 + run.len() / 10)
}

/// Like [`looks_random`], for when a miss would give away a secret and a false alarm only hides a name.
pub(super) fn might_be_random(run: &[u8]) -> bool {
    let has_digit = run.iter().any(u8::is_ascii_digit);
    if has_one_case(run) {
        return turns(run) >= 3 || run.len() >= 20;
    }
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    turns(run) >= if has_digit { 2 } else { 3 } || run.len() >= 8 && 3 * capitals >= run.len()
}

/// Whether `text` starts like `form`, in which `x` is a hexadecimal digit and `9` a decimal one.
fn has_form(text: &[u8], form: &[u8]) -> bool {
    let fits = |(byte, wanted): (&u8, &u8)| match wanted {
        b'x' => byte.is_ascii_hexdigit(),
        b'9' => byte.is_ascii_digit(),
        _ => byte == wanted,
    };
    text.len() >= form.len() && text.iter().zip(form).all(fits)
}

fn is_uuid(text: &[u8]) -> bool {
    has_form(text, b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")
}

fn is_date(text: &[u8]) -> bool {
    has_form(text, b"9999-99-99")
        && matches!(text[..2], [b'1', b'9'] | [b'2', b'0'])
        && !text.get(10).is_some_and(u8::is_ascii_digit)
}

fn is_mac_address(text: &[u8]) -> bool {
    (has_form(text, b"xx:xx:xx:xx:xx:xx") || has_form(text, b"xx-xx-xx-xx-xx-xx"))
        && text[..17].iter().any(u8::is_ascii_alphabetic)
        && !text.get(17).is_some_and(u8::is_ascii_alphanumeric)
}

fn ipv4(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    for group in 0..4 {
        let digits = count(&text[at..], u8::is_ascii_digit);
        if !(1..=3).contains(&digits) || group < 3 && text.get(at + digits) != Some(&b'.') {
            return None;
        }
        at += digits + usize::from(group < 3);
    }
    Some(at)
}

/// The length of a global or local address: eight groups, or fewer with one `::`.
fn ipv6(text: &[u8]) -> Option<usize> {
    if !has_form(text, b"xxxx:")
        || !matches!(text[..2], [b'2', b'0' | b'4' | b'6' | b'8' | b'a' | b'c' | b'A' | b'C', ..] | [b'f' | b'F', _])
    {
        return None;
    }
    let (mut end, mut groups, mut compressed) = (4, 1, false);
    while groups + usize::from(compressed) < 8 && text.get(end) == Some(&b':') {
        let doubled = !compressed && text.get(end + 1) == Some(&b':');
        let start = end + 1 + usize::from(doubled);
        let group = &text[start..start + count(&text[start..], u8::is_ascii_alphanumeric)];
        compressed |= doubled;
        if !(1..=4).contains(&group.len()) || !group.iter().all(u8::is_ascii_hexdigit) {
            end = if doubled { start } else { end };
            break;
        }
        (end, groups) = (start + group.len(), groups + 1);
    }
    let is_link_local = text[..4].eq_ignore_ascii_case(b"fe80");
    (groups == 8 || compressed && (groups > 2 || is_link_local)).then_some(end)
}

/// The length of an IPv4 address mapped into IPv6, or of `::1` where a separator comes before it.
fn ipv6_from_colons(before: &[u8], text: &[u8]) -> Option<usize> {
    if let Some(mapped) = text.strip_prefix(b"::ffff:") {
        return Some(text.len() - mapped.len() + ipv4(mapped)?);
    }
    let is_loopback = text.starts_with(b"::1") && !text.get(3).is_some_and(u8::is_ascii_alphanumeric);
    (is_loopback && before.last().is_some_and(|byte| is_mark(*byte))).then_some(3)
}

fn jwt(text: &[u8]) -> Option<usize> {
    const LONGEST_HEADER: usize = 4096;

    let part = |text: &[u8]| count(text, |byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    let header = 3 + part(text[..text.len().min(LONGEST_HEADER)].strip_prefix(b"eyJ")?);
    let claims = header + 1 + part(text[header..].strip_prefix(b".")?);
    (header > 3).then_some(claims + 1 + part(text[claims..].strip_prefix(b".")?))
}
