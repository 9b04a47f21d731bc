//! Results for people, in a terminal or a mail.
//!
//! Names stand in the last column of a table, so that wide characters and long names never push figures out of line.

mod big;
mod check;
mod diff;
mod findings;
mod inspect;
mod page;
mod patterns;
mod report;
mod slots;

pub use big::write_big;
pub use check::{write_verdict, write_verdict_as_markdown};
pub use diff::{write_diff, write_diff_as_markdown};
pub use inspect::write_inspection;
pub use page::Colour;
pub use patterns::{write_patterns, write_tree};
pub use report::{write_report, write_report_as_markdown};
pub use slots::write_slots;
