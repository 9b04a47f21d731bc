//! Headings, paragraphs and tables.

use std::io::{self, Write};

use anstyle::Style;
use comfy_table::{CellAlignment, Table, presets};
use unicode_truncate::UnicodeTruncateStr;

/// A report fits in this many columns.
pub(super) const REPORT_WIDTH: usize = 100;
/// Lists exist to give names, so they cut only those that would flood the screen.
pub(super) const LIST_WIDTH: usize = 300;

/// Whether to write ANSI styles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// For a terminal.
    On,
    /// Plain text.
    Off,
}

/// A column's title and side.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Left(&'static str),
    Right(&'static str),
}

pub(super) struct Page<'o> {
    out: &'o mut dyn Write,
    colour: Colour,
    width: usize,
}

impl<'o> Page<'o> {
    pub fn new(out: &'o mut dyn Write, colour: Colour, width: usize) -> Self {
        Self { out, colour, width }
    }

    /// `text` in a style, if styles are on.
    pub fn styled(&self, style: Style, text: &str) -> String {
        if self.colour == Colour::On { format!("{style}{text}{style:#}") } else { text.into() }
    }

    /// `text`, cut to what is left of a line after `used` columns.
    pub fn fit(&self, used: usize, text: &str) -> String {
        let room = self.width.saturating_sub(used).max(1);
        match text.unicode_truncate(room).0.len() == text.len() {
            true => text.into(),
            false => format!("{}…", text.unicode_truncate(room - 1).0),
        }
    }

    pub fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{text}")
    }

    pub fn title(&mut self, text: &str) -> io::Result<()> {
        self.line(&self.styled(Style::new().bold(), &self.fit(0, text)))
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        self.line("")?;
        self.title(text)
    }

    /// Wrapped text. `lead` starts the first line, and the others are indented as far.
    pub fn paragraph(&mut self, lead: &str, text: &str) -> io::Result<()> {
        let indent = " ".repeat(lead.len());
        let options = textwrap::Options::new(REPORT_WIDTH).initial_indent(lead).subsequent_indent(&indent);
        self.line(&textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
    }

    /// A table without rules. Only the last column is cut to fit.
    pub fn table(&mut self, columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(columns.iter().map(|(Column::Left(title) | Column::Right(title))| title));
        table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| self.fit(0, cell)).collect::<Vec<_>>()));
        for (cells, column) in table.column_iter_mut().zip(columns) {
            cells.set_padding((2, 0));
            if let Column::Right(_) = column {
                cells.set_cell_alignment(CellAlignment::Right);
            }
        }
        for (number, line) in table.lines().enumerate() {
            let line = self.fit(0, line.trim_end());
            self.line(&if number == 0 { self.styled(Style::new().dimmed(), &line) } else { line })?;
        }
        Ok(())
    }
}

/// A key's name for a table, where the empty name would look like a fault.
pub(super) fn visible(name: &str) -> String {
    if name.is_empty() { "(the empty name)".into() } else { name.into() }
}
