//! Reading a budget file.

use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use toml::{Spanned, Value};

use super::{Budget, Budgets, Growth};
use crate::memory::parse_size;
use crate::name;
use crate::pattern::Pattern;

/// A budget file that cannot be used. Its message does not name the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BudgetError {
    /// It would let anything pass.
    #[error("there is no [[budget]] in it, so nothing would be checked")]
    Empty,
    /// It is some other file, such as a dump.
    #[error("it has over 16 MiB, and so is no budget file")]
    TooLong,
    /// Something is wrong on one line.
    #[error("line {0}: {1}")]
    Line(usize, String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    budget: Vec<Spanned<Table>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[budget]] table")]
struct Table {
    pattern: Spanned<Pattern>,
    owner: Option<String>,
    #[serde(default)]
    optional: bool,
    max_key_size: Option<Size>,
    max_elements: Option<Count>,
    max_total_size: Option<Size>,
    max_keys: Option<Count>,
    #[serde(default)]
    require_ttl: bool,
    max_growth: Option<Growth>,
}

impl Budgets {
    /// Reads TOML in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn parse(bytes: &[u8]) -> Result<Self, BudgetError> {
        if bytes.len() > 16 << 20 {
            return Err(BudgetError::TooLong);
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let line_ends = Vec::from_iter(text.match_indices('\n').map(|(offset, _)| offset));
        let line_at = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
        if let Some(offset) = text.find(|character| character == '\0' || is_malformed && character == '\u{fffd}') {
            return Err(BudgetError::Line(line_at(offset), "this is not UTF-8 text; save the file as UTF-8".into()));
        }

        let file: File = toml::from_str(&text).map_err(|error| {
            let number = line_at(error.span().map_or(0, |span| span.start));
            let line = text.lines().nth(number - 1).unwrap_or_default();
            let message = error.message().replace(name::is_hidden, " ");
            BudgetError::Line(number, message + &hint(line).map(|hint| format!("; {hint}")).unwrap_or_default())
        })?;
        let budget = |table: Spanned<Table>| {
            let pattern = table.get_ref().pattern.span();
            if has_byte_escape(&text[pattern.clone()]) {
                let cause = r"in double quotes, \xNN is a character and not a byte; put the pattern in single quotes";
                return Err(BudgetError::Line(line_at(pattern.start), cause.into()));
            }
            let line = line_at(table.span().start);
            table.into_inner().into_budget(line)
        };
        let list: Vec<_> = file.budget.into_iter().map(budget).collect::<Result<_, _>>()?;
        if list.is_empty() { Err(BudgetError::Empty) } else { Ok(Self::new(list)) }
    }
}

impl Table {
    fn into_budget(self, line: usize) -> Result<Budget, BudgetError> {
        let budget = Budget {
            pattern: self.pattern.into_inner(),
            owner: self.owner.filter(|owner| !owner.is_empty()).map(|owner| name::escape(owner.as_bytes())),
            line,
            optional: self.optional,
            max_key_size: self.max_key_size.map(|size| size.0),
            max_elements: self.max_elements.map(|count| count.0),
            max_total_size: self.max_total_size.map(|size| size.0),
            max_keys: self.max_keys.map(|count| count.0),
            require_ttl: self.require_ttl,
            max_growth: self.max_growth,
        };
        let limits = [budget.max_key_size, budget.max_elements, budget.max_total_size, budget.max_keys];
        if limits.iter().any(Option::is_some) || budget.require_ttl || budget.max_growth.is_some() {
            return Ok(budget);
        }
        let cause = "this budget has no limit; give it max_key_size, max_elements, max_total_size, max_keys, \
                     max_growth or require_ttl = true";
        Err(BudgetError::Line(line, cause.into()))
    }
}

/// The likely cause of an error on a line, where the parser's own words would not lead to it.
fn hint(line: &str) -> Option<String> {
    let line = line.trim_matches([' ', '\t']);
    let value = line.split_once('=').map_or("", |(_, value)| value.trim_start());
    // What stands outside straight quotes and comments.
    let syntax: String = line.split(['"', '\'']).step_by(2).collect();
    let syntax = syntax.split('#').next().unwrap_or_default();
    Some(if line.contains(['“', '”', '‘', '’', '„']) {
        "the line has curly quotes, and TOML needs straight ones (\" or ')".into()
    } else if let Some(odd) = syntax.chars().find(|character| !character.is_ascii()) {
        format!("the line has the character U+{:04X} outside quotes; type it again in ASCII", u32::from(odd))
    } else if line.starts_with("```") {
        "leave out the Markdown fence around the text".into()
    } else if line.starts_with("[budget]") {
        "write [[budget]], with two pairs of brackets".into()
    } else if value.starts_with('"') && value.contains('\\') {
        "put a pattern with backslashes in single quotes".into()
    } else if line.starts_with("max_") && !value.is_empty() && value.parse::<Value>().is_err() && !value.contains('#') {
        "write a number such as 10_000, or a size or percentage in quotes, such as \"10kb\"".into()
    } else {
        return None;
    })
}

/// Whether TOML has turned a `\x80` to `\xff` of this string into two bytes.
fn has_byte_escape(quoted: &str) -> bool {
    let is_high = |rest: &str| rest.starts_with(|digit: char| digit.to_digit(16) >= Some(8));
    quoted.starts_with('"') && quoted.replace(r"\\", "").split(r"\x").skip(1).any(is_high)
}

struct Size(u64);

struct Count(u64);

fn size(value: &Value) -> Result<u64, String> {
    match value {
        Value::String(text) => parse_size(text).map_err(|error| error.to_string()),
        _ => count(value).map_err(|_| format!("{value} is not a size; write whole bytes, or text such as \"10kb\"")),
    }
}

fn count(value: &Value) -> Result<u64, String> {
    let number = match value {
        Value::String(digits) => digits.trim().parse().ok(),
        _ => value.as_integer().and_then(|number| number.try_into().ok()),
    };
    number.ok_or_else(|| format!("{value} is not a count; write a whole number, such as 10_000"))
}

fn growth(value: &Value) -> Result<Growth, String> {
    let growth = match value.as_str().and_then(|text| text.trim().strip_suffix('%')) {
        Some(number) => number.trim().parse().ok().filter(|number| (0.0..1e12).contains(number)).map(Growth::Percent),
        None => size(value).ok().map(Growth::Bytes),
    };
    growth.ok_or_else(|| format!("{value} is neither a size such as \"100mb\" nor a percentage such as \"2.5%\""))
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        size(&Value::deserialize(source)?).map(Self).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        count(&Value::deserialize(source)?).map(Self).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Growth {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        growth(&Value::deserialize(source)?).map_err(D::Error::custom)
    }
}
