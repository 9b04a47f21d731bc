//! The one grammar of key patterns: Redis's glob, plus placeholders such as `<int>` and `<uuid>`.
//!
//! ```
//! use keyweight_analysis::pattern::Pattern;
//!
//! let carts: Pattern = "cart:{<word>}:<int>".parse()?;
//! assert!(carts.matches(b"cart:{acme}:42"));
//! assert!(!carts.matches(b"cart:{acme}:latest"));
//! assert!("cart:*".parse::<Pattern>()?.covers(&carts));
//! # Ok::<(), keyweight_analysis::pattern::PatternError>(())
//! ```

mod automaton;
mod byte_set;
mod matcher;
mod placeholder;
mod step;
mod syntax;

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
    sync::OnceLock,
};

pub(crate) use byte_set::ByteSet;
pub(crate) use matcher::{Matcher, Subject};
pub use placeholder::Placeholder;
use serde::{Deserialize, Serialize};
pub(crate) use step::Step;
pub use syntax::PatternError;

/// A set of key names. Patterns compare, sort and hash by their printed text.
#[derive(Clone, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    pieces: Box<[Piece]>,
    /// Built on first use: most inferred patterns are only printed.
    matcher: OnceLock<Matcher>,
}

/// One element of a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Literal(Vec<u8>),
    Placeholder(Placeholder),
    /// `?` or a bracketed class.
    OneOf(Box<ByteSet>),
    /// `*`
    Anything,
}

impl Pattern {
    /// Joins neighbouring literals and stars, so that equal patterns have equal pieces.
    pub(crate) fn from_pieces(parts: impl IntoIterator<Item = Piece>) -> Self {
        let mut pieces = Vec::new();
        for piece in parts {
            match (pieces.last_mut(), piece) {
                (Some(Piece::Literal(text)), Piece::Literal(more)) => text.extend(more),
                (Some(Piece::Anything), Piece::Anything) => {}
                (_, Piece::Literal(text)) if text.is_empty() => {}
                (_, piece) => pieces.push(piece),
            }
        }
        Self { text: syntax::print(&pieces), pieces: pieces.into(), matcher: OnceLock::new() }
    }

    pub(crate) fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub(crate) fn steps(&self) -> Vec<Step> {
        let of_piece = |piece: &Piece| match piece {
            Piece::Literal(text) => text.iter().copied().map(Step::Byte).collect(),
            Piece::Placeholder(placeholder) => placeholder.steps(),
            Piece::OneOf(bytes) => vec![Step::exactly(1, **bytes)],
            Piece::Anything => vec![Step::any(ByteSet::ALL)],
        };
        self.pieces.iter().flat_map(of_piece).collect()
    }

    /// The pattern that matches this name and no other.
    pub fn literal(name: &[u8]) -> Self {
        Self::from_pieces([Piece::Literal(name.to_vec())])
    }

    /// `*`, which matches every name.
    pub fn anything() -> Self {
        Self::from_pieces([Piece::Anything])
    }

    /// The printed form. It holds no control characters, and parses back to this pattern.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the whole of `key` matches, in time linear in its length.
    #[inline]
    pub fn matches(&self, key: &[u8]) -> bool {
        self.matcher.get_or_init(|| Matcher::new(&self.steps())).matches(Subject::new(key, &mut [0; _]))
    }

    /// Whether every key that `other` matches is matched by this pattern too.
    ///
    /// `true` is always right. A pair too intricate to decide quickly gives `false`.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || automaton::covers(&self.steps(), &other.steps())
    }

    /// Whether some key matches both patterns.
    pub fn overlaps(&self, other: &Self) -> bool {
        automaton::overlaps(&self.steps(), &other.steps())
    }

    /// The printed form, cut after each run of literal `separators`. The levels join to [`as_str`](Self::as_str).
    ///
    /// ```
    /// # use keyweight_analysis::pattern::Pattern;
    /// let pattern: Pattern = "shop::user:<ipv6>:cart".parse().unwrap();
    /// assert_eq!(pattern.levels(b":"), ["shop::", "user:", "<ipv6>:", "cart"]);
    /// ```
    pub fn levels(&self, separators: &[u8]) -> Vec<String> {
        let is_separator = |byte: &u8| byte.is_ascii() && separators.contains(byte);
        let mut levels = Vec::new();
        let mut level = String::new();
        for piece in &self.pieces {
            let Piece::Literal(text) = piece else {
                syntax::print_piece(piece, &mut level);
                continue;
            };
            for part in text.chunk_by(|left, right| !is_separator(left) || is_separator(right)) {
                syntax::print_literal(part, &mut level);
                let only_separators = levels.is_empty() && level.bytes().all(|byte| is_separator(&byte));
                if part.last().is_some_and(is_separator) && !only_separators {
                    levels.push(std::mem::take(&mut level));
                }
            }
        }
        if !level.is_empty() || levels.is_empty() {
            levels.push(level);
        }
        levels
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        syntax::parse(text).map(Self::from_pieces)
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Pattern({})", self.text)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Pattern {}

impl PartialOrd for Pattern {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Pattern {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
