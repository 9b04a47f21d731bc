//! How key families are found.

use clap::Args;
use keyweight_analysis::family::{DEFAULT_SEPARATORS, Options};
use keyweight_analysis::pattern::Pattern;

#[derive(Args, Default)]
#[command(next_help_heading = "Key families")]
pub struct FamilyOptions {
    /// A family of your own, ahead of those that are inferred (repeatable; the first match wins)
    #[arg(long = "pattern", value_name = "PATTERN")]
    own_patterns: Vec<Pattern>,

    #[arg(long, value_name = "MARKS", value_parser = marks, allow_hyphen_values = true)]
    #[arg(help = format!("The marks that no word runs over; a colon is always one [default: {DEFAULT_SEPARATORS}]"))]
    separators: Option<String>,
}

fn marks(text: &str) -> Result<String, &'static str> {
    let is_mark = |character: char| character.is_ascii() && !character.is_ascii_alphanumeric();
    text.chars().all(is_mark).then(|| text.into()).ok_or("use ASCII marks only, such as :._-")
}

impl FamilyOptions {
    pub fn is_empty(&self) -> bool {
        self.own_patterns.is_empty() && self.separators.is_none()
    }

    pub fn resolve(self) -> Options {
        let separators = format!(":{}", self.separators.as_deref().unwrap_or(DEFAULT_SEPARATORS)).into_bytes();
        Options { separators, patterns: self.own_patterns, ..Options::default() }
    }
}
