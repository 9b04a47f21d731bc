//! Headings, paragraphs and tables.

use std::io::{self, Write};

use anstyle::Style;
use comfy_table::{CellAlignment, Table, presets};
use unicode_truncate::UnicodeTruncateStr;

pub(super) use crate::markdown::Column;
use crate::markdown::{self, Document};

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

pub(super) struct Page<'o> {
    document: Document<'o>,
    is_markdown: bool,
    colour: Colour,
    width: usize,
}

impl<'o> Page<'o> {
    pub fn new(out: &'o mut dyn Write, colour: Colour, width: usize) -> Self {
        Self { document: Document::new(out), is_markdown: false, colour, width }
    }

    /// The same page as Markdown, so that the two forms cannot drift apart.
    pub fn markdown(out: &'o mut dyn Write) -> Self {
        Self { is_markdown: true, ..Self::new(out, Colour::Off, LIST_WIDTH) }
    }

    /// For a section that has a Markdown form of its own.
    pub fn as_markdown(&mut self) -> Option<&mut Document<'o>> {
        self.is_markdown.then_some(&mut self.document)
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
        match self.as_markdown() {
            Some(_) if text.is_empty() => Ok(()),
            Some(document) => document.paragraph(&markdown::text(text)),
            None => writeln!(self.document.out(), "{text}"),
        }
    }

    pub fn title(&mut self, text: &str) -> io::Result<()> {
        if let Some(document) = self.as_markdown() {
            return document.heading(1, &markdown::text(text));
        }
        self.line(&self.styled(Style::new().bold(), &self.fit(0, text)))
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        if let Some(document) = self.as_markdown() {
            return document.heading(2, &markdown::text(text));
        }
        self.line("")?;
        self.title(text)
    }

    /// Wrapped text. `lead` starts the first line, and the others are indented as far.
    pub fn paragraph(&mut self, lead: &str, text: &str) -> io::Result<()> {
        if let Some(document) = self.as_markdown() {
            return match lead.trim().trim_end_matches(':') {
                "" => document.paragraph(&markdown::text(text)),
                lead => document.item(&format!("**{}:** {}", markdown::text(lead), markdown::text(text))),
            };
        }
        let indent = " ".repeat(lead.len());
        let options = textwrap::Options::new(REPORT_WIDTH).initial_indent(lead).subsequent_indent(&indent);
        self.line(&textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
    }

    /// The same as [`table`](Self::table), without the columns that are empty in every row.
    pub fn sparse_table(&mut self, columns: &[Column], rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
        let rows = Vec::from_iter(rows);
        let used = Vec::from_iter((0..columns.len()).filter(|&place| rows.iter().any(|row| !row[place].is_empty())));
        let rows = rows.iter().map(|row| used.iter().map(|&place| row[place].clone()).collect());
        self.table(&Vec::from_iter(used.iter().map(|&place| columns[place])), rows)
    }

    /// A table without rules. Only the last column is cut to fit.
    pub fn table(&mut self, columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
        if self.is_markdown {
            let rows: Vec<_> = rows.into_iter().map(|row| self.markdown_cells(columns, &row)).collect();
            return self.document.table(columns, rows);
        }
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

    /// Names go in a code span whole, since their spaces count.
    fn markdown_cells(&self, columns: &[Column], row: &[String]) -> Vec<String> {
        let cell = |(column, cell): (&Column, &String)| match column {
            Column::Left("key" | "pattern" | "prefix" | "source" | "tag" | "hash tag") if !cell.is_empty() => {
                markdown::code(&self.fit(0, cell))
            }
            _ => markdown::text(&self.fit(0, cell)),
        };
        columns.iter().zip(row).map(cell).collect()
    }
}

/// A key's name for a table, where the empty name would look like a fault.
pub(super) fn visible(name: &str) -> String {
    if name.is_empty() { "(the empty name)".into() } else { name.into() }
}
