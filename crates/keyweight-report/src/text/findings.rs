//! What is wrong.

use std::collections::BTreeMap;
use std::io;

use anstyle::AnsiColor;
use keyweight_analysis::findings::{Finding, Kind, Severity, shortlist};
use keyweight_analysis::units::{count, counted};

use super::page::{Page, visible};
use crate::markdown;

const INDENT: &str = "           ";

/// Writes one finding of each kind, up to twice `usual`, and then others up to `usual`.
pub(super) fn write(page: &mut Page<'_>, findings: &[Finding], usual: usize) -> io::Result<()> {
    page.heading("Findings")?;
    if findings.is_empty() {
        return page.line("  None.");
    }
    let (shown, others) = shortlist(findings, kinds(findings).len().clamp(usual, usual.saturating_mul(2)));
    for (place, finding) in shown.iter().enumerate() {
        let colour = match finding.severity {
            Severity::Severe => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Info => AnsiColor::Blue,
        };
        let severity = page.styled(colour.on_default().bold(), &format!("{:7}", finding.severity.as_str()));
        let subject = finding.pattern.as_ref().map(|pattern| format!(": {}", visible(pattern.as_str())));
        let headline = page.fit(INDENT.len(), &format!("{}{}", finding.kind.as_str(), subject.unwrap_or_default()));
        match page.as_markdown() {
            Some(document) => document.heading(3, &markdown_headline(finding))?,
            None => page.line(&format!("  {severity}  {headline}"))?,
        }
        page.paragraph(INDENT, &finding.summary)?;
        if shown[..place].iter().all(|earlier| earlier.remedy != finding.remedy) {
            page.paragraph(INDENT, &finding.remedy)?;
        }
    }
    if others.is_empty() {
        return Ok(());
    }
    let more = counted(others.len() as u64, "more finding");
    let kinds: Vec<_> =
        kinds(others).into_iter().map(|(kind, number)| format!("{} {}", count(number), kind.as_str())).collect();
    page.paragraph("  ", &format!("And {more} ({}): see --top or --format json.", kinds.join(", ")))
}

/// How many findings there are of each kind.
fn kinds<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> BTreeMap<Kind, u64> {
    let mut kinds = BTreeMap::new();
    findings.into_iter().for_each(|finding| *kinds.entry(finding.kind).or_default() += 1);
    kinds
}

fn markdown_headline(finding: &Finding) -> String {
    let subject = finding.pattern.as_ref().map(|pattern| format!(" in {}", markdown::code(pattern.as_str())));
    format!("{}: {}{}", finding.severity.as_str(), finding.kind.as_str(), subject.unwrap_or_default())
}
