//! Patterns from text and back.

use super::{ByteSet, Piece, Placeholder};
use crate::name;

/// Why a text is not a pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// `<name>` with a name that the grammar does not have.
    #[error(
        r"unknown placeholder <{name}> at character {position}; use one of {}, or write \< for a literal <",
        Placeholder::ALL.map(|known| format!("<{}>", known.name())).join(" ")
    )]
    UnknownPlaceholder {
        /// The text between the brackets.
        name: String,
        /// Where the `<` is, in characters from 1.
        position: usize,
    },
}

pub(super) fn parse(text: &str) -> Result<Vec<Piece>, PatternError> {
    let mut pieces = Vec::new();
    let mut rest = text.as_bytes();
    // In Redis only a lone star matches the empty name.
    if rest.len() > 1 && rest.iter().all(|&byte| byte == b'*') {
        pieces.push(Piece::OneOf(Box::new(ByteSet::ALL)));
    }
    while let [first, after @ ..] = rest {
        let piece;
        (piece, rest) = match first {
            b'*' => (Piece::Anything, after),
            b'?' => (Piece::OneOf(Box::new(ByteSet::ALL)), after),
            b'[' => class(after),
            b'<' if let Some(name) = bracketed_name(after) => {
                let known = Placeholder::ALL.into_iter().find(|known| known.name().as_bytes() == name);
                let known = known.ok_or_else(|| PatternError::UnknownPlaceholder {
                    name: name::escape(name),
                    position: text[..text.len() - rest.len()].chars().count() + 1,
                })?;
                (Piece::Placeholder(known), &after[name.len() + 1..])
            }
            _ => {
                let (byte, after) = escaped(rest).unwrap_or((*first, after));
                (Piece::Literal(vec![byte]), after)
            }
        };
        pieces.push(piece);
    }
    Ok(pieces)
}

/// The name in `name>...`, if that is what `text` starts with.
fn bracketed_name(text: &[u8]) -> Option<&[u8]> {
    let length = text.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte))?;
    (length > 0 && text[length] == b'>').then(|| &text[..length])
}

fn hex_escaped(text: &[u8]) -> Option<(u8, &[u8])> {
    let (escape @ [b'\\', b'x', _, _], rest) = text.split_first_chunk()? else { return None };
    Some((name::unescape(escape).ok()?[0], rest))
}

fn escaped(text: &[u8]) -> Option<(u8, &[u8])> {
    let [b'\\', byte, rest @ ..] = text else { return None };
    hex_escaped(text).or(Some((*byte, rest)))
}

/// Reads what follows a `[`, as leniently as Redis: the class may be empty or unclosed, and a range may run backwards.
fn class(text: &[u8]) -> (Piece, &[u8]) {
    fn range_end(text: &[u8]) -> Option<(u8, &[u8])> {
        let [b'-', last, rest @ ..] = text else { return None };
        hex_escaped(&text[1..]).or(Some((*last, rest)))
    }

    let negated = text.starts_with(b"^");
    let mut rest = &text[usize::from(negated)..];
    let mut set = ByteSet::NONE;
    while let [byte, after @ ..] = rest {
        if *byte == b']' {
            rest = after;
            break;
        }
        let starts_range = escaped(rest).is_none() || hex_escaped(rest).is_some();
        let (first, after) = escaped(rest).unwrap_or((*byte, after));
        let (last, after) = range_end(after).filter(|_| starts_range).unwrap_or((first, after));
        set = set.with_range(first.min(last), first.max(last));
        rest = after;
    }
    (Piece::OneOf(Box::new(if negated { set.complement() } else { set })), rest)
}

pub(super) fn print(pieces: &[Piece]) -> String {
    let mut text = String::new();
    pieces.iter().for_each(|piece| print_piece(piece, &mut text));
    text
}

pub(super) fn print_piece(piece: &Piece, text: &mut String) {
    match piece {
        Piece::Literal(bytes) => print_literal(bytes, text),
        Piece::Placeholder(placeholder) => text.extend(["<", placeholder.name(), ">"]),
        Piece::OneOf(set) if **set == ByteSet::ALL => text.push('?'),
        Piece::OneOf(set) => print_class(**set, text),
        Piece::Anything => text.push('*'),
    }
}

pub(super) fn print_literal(bytes: &[u8], text: &mut String) {
    let is_special = |byte: &u8| b"*?[<".contains(byte);
    for part in bytes.chunk_by(|_, next| !is_special(next)) {
        if is_special(&part[0]) {
            text.push('\\');
        }
        name::escape_into(part, text);
    }
}

fn print_class(set: ByteSet, text: &mut String) {
    let print_member = |byte: u8, text: &mut String| {
        if byte.is_ascii_graphic() && !br"\]^-".contains(&byte) {
            text.push(byte.into());
        } else {
            name::push_byte(byte, text);
        }
    };
    let negated = set.bytes().count() > 128;
    text.push_str(if negated { "[^" } else { "[" });
    for (first, last) in if negated { set.complement() } else { set }.ranges() {
        print_member(first, text);
        if last - first > 1 {
            text.push('-');
        }
        if last > first {
            print_member(last, text);
        }
    }
    text.push(']');
}
