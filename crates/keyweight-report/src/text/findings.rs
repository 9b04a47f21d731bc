//! What is wrong.

use std::io;

use anstyle::AnsiColor;
use keyweight_analysis::findings::{Finding, Severity};
use keyweight_analysis::units::counted;

use super::page::{Page, visible};
use crate::markdown;

const INDENT: &str = "           ";

pub(super) fn write(page: &mut Page<'_>, findings: &[Finding], most: usize) -> io::Result<()> {
    page.heading("Findings")?;
    if findings.is_empty() {
        return page.line("  None.");
    }
    for (place, finding) in findings.iter().enumerate().take(most) {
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
        if findings[..place].iter().all(|earlier| earlier.remedy != finding.remedy) {
            page.paragraph(INDENT, &finding.remedy)?;
        }
    }
    match findings.len().saturating_sub(most) {
        0 => Ok(()),
        more => page.line(&format!("  And {}: see --top or --format json.", counted(more as u64, "more finding"))),
    }
}

fn markdown_headline(finding: &Finding) -> String {
    let subject = finding.pattern.as_ref().map(|pattern| format!(" in {}", markdown::code(pattern.as_str())));
    format!("{}: {}{}", finding.severity.as_str(), finding.kind.as_str(), subject.unwrap_or_default())
}
