//! Markdown in which a user's text stays text.
//!
//! Whatever could be markup goes in a code span. Backslash escapes would not do: forges find mentions, addresses and
//! emoji after they have removed those.
//!
//! ```
//! use keyweight_report::markdown::{Column, Document, code, text};
//!
//! assert_eq!(code("a`b"), "``a`b``");
//! assert_eq!(text("Ask @all about user:<int>."), "Ask `@all` about `user:<int>`.");
//!
//! let mut out = Vec::new();
//! Document::new(&mut out).table(&[Column::Right("keys"), Column::Left("name")], [vec!["1".into(), code("a|b")]])?;
//! assert_eq!(out, b"| keys | name |\n|--:|:--|\n| 1 | `a\\|b` |\n");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::io::{self, Write};

use keyweight_analysis::name;

/// A column's title and side.
#[derive(Clone, Copy, Debug)]
pub enum Column {
    /// For words.
    Left(&'static str),
    /// For figures.
    Right(&'static str),
}

/// A printed name or pattern as a code span.
pub fn code(printed: &str) -> String {
    if printed.is_empty() {
        return "(the empty name)".into();
    }
    let printed = on_one_line(printed);
    let fence = fence(&printed, 1);
    // A reader takes one space off each end, unless there is nothing else.
    let is_padded =
        (printed.starts_with(['`', ' ']) || printed.ends_with(['`', ' '])) && printed.contains(|c| c != ' ');
    let pad = if is_padded { " " } else { "" };
    format!("{fence}{pad}{printed}{pad}{fence}")
}

/// Prose that may hold names. Each word that could be markup becomes a code span.
pub fn text(prose: &str) -> String {
    let word = |(place, word): (usize, &str)| {
        let core = word.trim_end_matches([',', '.', ';', ':']);
        if place == 0 && could_start_block(word) {
            code(word)
        } else if is_plain(core) {
            word.into()
        } else {
            code(core) + &word[core.len()..]
        }
    };
    Vec::from_iter(on_one_line(prose).split(' ').filter(|word| !word.is_empty()).enumerate().map(word)).join(" ")
}

fn is_plain(word: &str) -> bool {
    // Between letters, a point or a colon may make a link or an emoji.
    let marks = if word.contains(char::is_alphabetic) { ",;'\"()%+-/=?" } else { ",;'\"()%+-/=?.:" };
    word.chars().all(|character| !character.is_ascii_punctuation() || marks.contains(character))
        && !word.trim_start_matches(|character: char| !character.is_ascii_digit() && character != ':').starts_with(':')
}

/// Whether it could be a list's marker or a rule.
fn could_start_block(word: &str) -> bool {
    matches!(word.trim_start_matches(|character: char| character.is_ascii_digit()), "." | ")")
        || word.chars().all(|character| "+-=:".contains(character))
}

/// Printed names have no hidden characters, but a saved report or a budget's owner may.
fn on_one_line(text: &str) -> String {
    let visible = |character: char| match name::is_hidden(character) {
        true => name::escape(character.encode_utf8(&mut [0; 4]).as_bytes()),
        false => character.into(),
    };
    text.chars().map(visible).collect()
}

/// More backticks than any run in `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Writes blocks with blank lines between them. Its arguments are Markdown: give a user's text through [`code`] or
/// [`text`].
pub struct Document<'o> {
    out: &'o mut dyn Write,
    last: Option<Block>,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Item,
    Other,
}

impl<'o> Document<'o> {
    /// An empty document.
    pub fn new(out: &'o mut dyn Write) -> Self {
        Self { out, last: None }
    }

    /// Level 1 is the title.
    pub fn heading(&mut self, level: usize, markdown: &str) -> io::Result<()> {
        self.paragraph(&format!("{} {markdown}", "#".repeat(level)))
    }

    /// A paragraph.
    pub fn paragraph(&mut self, markdown: &str) -> io::Result<()> {
        self.block(Block::Other, markdown)
    }

    /// An item of a list.
    pub fn item(&mut self, markdown: &str) -> io::Result<()> {
        self.block(Block::Item, &format!("- {markdown}"))
    }

    /// Lines to copy, exactly as they are given.
    pub fn code_block(&mut self, language: &str, lines: &str) -> io::Result<()> {
        let fence = fence(lines, 3);
        self.paragraph(&format!("{fence}{language}\n{}\n{fence}", lines.trim_end_matches('\n')))
    }

    /// A table. A `|` in a cell stays in its cell.
    pub fn table(&mut self, columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
        let titles: Vec<_> = columns.iter().map(|(Column::Left(title) | Column::Right(title))| *title).collect();
        let side = |column: &Column| if matches!(column, Column::Left(_)) { ":--|" } else { "--:|" };
        self.paragraph(&format!("| {} |\n|{}", titles.join(" | "), String::from_iter(columns.iter().map(side))))?;
        rows.into_iter().try_for_each(|row| {
            let cells: Vec<_> = row.iter().map(|cell| cell.replace('|', r"\|")).collect();
            writeln!(self.out, "| {} |", cells.join(" | "))
        })
    }

    pub(crate) fn out(&mut self) -> &mut dyn Write {
        self.out
    }

    fn block(&mut self, block: Block, markdown: &str) -> io::Result<()> {
        let is_apart = self.last.replace(block).is_some_and(|last| (last, block) != (Block::Item, Block::Item));
        writeln!(self.out, "{}{markdown}", if is_apart { "\n" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_a_code_span_or_block_early() {
        assert_eq!(["`a", " a ", "  ", "a\nb"].map(code), ["`` `a ``", "`  a  `", "`  `", r"`a\x0ab`"]);
        let mut out = Vec::new();
        Document::new(&mut out).code_block("sh", "```\n").unwrap();
        assert_eq!(out, b"````sh\n```\n````\n");
    }

    #[test]
    fn only_words_that_could_be_markup_are_set_apart() {
        let plain = "1.5 MiB (12.0%) at 13:05:56: see --top.";
        assert_eq!(text(plain), plain);
        assert_eq!(text("1. *a* www.b.c :100: :x: #12"), "`1.` `*a*` `www.b.c` `:100`: `:x`: `#12`");
    }
}
