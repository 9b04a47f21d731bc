//! The result of a check, with what is broken first.

use std::io::{self, Write};

use anstyle::AnsiColor;
use keyweight_analysis::budget::{BudgetResult, Check, Verdict};
use keyweight_analysis::report::KeyRef;
use keyweight_analysis::units::{bytes, count};

use super::page::Column::{Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};
use crate::markdown;

/// Writes each breach with its worst keys, and then every budget in a line.
pub fn write_verdict(verdict: &Verdict, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    write_page(verdict, &mut Page::new(out, colour, LIST_WIDTH))
}

/// Writes the same as Markdown.
pub fn write_verdict_as_markdown(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    write_page(verdict, &mut Page::markdown(out))
}

fn write_page(verdict: &Verdict, page: &mut Page<'_>) -> io::Result<()> {
    page.title(&verdict.summary)?;
    verdict.gaps.iter().try_for_each(|gap| page.paragraph("  Unread   ", gap))?;
    verdict.notices.iter().try_for_each(|notice| page.paragraph("  Notice   ", notice))?;
    for budget in verdict.budgets.iter().filter(|budget| !budget.passed) {
        headline(page, budget)?;
        let mut listed: &[KeyRef] = &[];
        for check in budget.checks.iter().filter(|check| !check.passed) {
            page.paragraph(&format!("  {}: ", check.rule.as_str()), &check.summary)?;
            if !check.worst_keys.is_empty() && std::mem::replace(&mut listed, &check.worst_keys) != check.worst_keys {
                worst_keys(page, check, verdict.sources.len() > 1)?;
            }
        }
    }

    page.heading("Budgets")?;
    let has_owners = verdict.budgets.iter().any(|budget| budget.owner.is_some());
    let mut columns = vec![Left("result"), Right("keys"), Right("size")];
    columns.extend(has_owners.then_some(Left("owner")));
    columns.push(Left("pattern"));
    let row = |budget: &BudgetResult| {
        let result = if budget.passed { "ok" } else { "BROKEN" };
        let mut cells = vec![result.into(), count(budget.weight.keys), bytes(budget.weight.size_in_bytes)];
        cells.extend(has_owners.then(|| budget.owner.clone().unwrap_or_default()));
        cells.push(visible(budget.pattern.as_str()));
        cells
    };
    page.table(&columns, verdict.budgets.iter().map(row))
}

fn headline(page: &mut Page<'_>, budget: &BudgetResult) -> io::Result<()> {
    let owner = budget.owner.as_ref().map(|owner| format!(", owner {owner}")).unwrap_or_default();
    let (pattern, origin) = (budget.pattern.as_str(), format!("(line {}{owner})", budget.line));
    if let Some(document) = page.as_markdown() {
        return document.heading(2, &format!("Broken: {} {}", markdown::code(pattern), markdown::text(&origin)));
    }
    page.line("")?;
    let broken = page.styled(AnsiColor::Red.on_default().bold(), "Broken:");
    page.line(&format!("{broken} {} {origin}", page.fit(0, &visible(pattern))))
}

fn worst_keys(page: &mut Page<'_>, check: &Check, with_source: bool) -> io::Result<()> {
    let mut columns = vec![Right("size"), Right("length"), Right("db")];
    columns.extend(with_source.then_some(Left("source")));
    columns.push(Left("key"));
    let row = |key: &KeyRef| {
        let mut cells = vec![bytes(key.size_in_bytes), count(key.num_elements), key.database.to_string()];
        cells.extend(with_source.then(|| key.source.clone()));
        cells.push(visible(&key.key));
        cells
    };
    page.table(&columns, check.worst_keys.iter().map(row))
}
