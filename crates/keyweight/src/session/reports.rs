//! One report from any mix of dumps and saved reports.

use keyweight_analysis::copies::Fingerprint;
use keyweight_analysis::family;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::report::{Choice, Merged, Report};
use keyweight_analysis::summary::{Summary, SummaryOptions, summarize_with_census};

use super::Session;
use super::pass::{Opened, require_keys};

/// What one input gave.
pub(super) struct Part {
    pub report: Report,
    pub is_saved: bool,
    naming: Option<Naming>,
    fingerprints: Vec<Fingerprint>,
}

impl Session {
    /// The report on all inputs, which may be saved reports. It has the session's notices and failures.
    pub fn report(&self, options: &SummaryOptions) -> anyhow::Result<Report> {
        self.report_agreeing_on(&Choice::TO_MERGE, options)
    }

    /// The same for a baseline, where a saved report's thresholds and examples do not matter.
    pub fn report_to_compare(&self, options: &SummaryOptions) -> anyhow::Result<Report> {
        self.report_agreeing_on(&Choice::TO_COMPARE, &SummaryOptions { examples: false, ..options.clone() })
    }

    /// How to name each input's keys in a later pass. Patterns and redaction cost a pass of their own.
    pub fn namings(&mut self, families: family::Options, with_patterns: bool) -> anyhow::Result<Vec<Naming>> {
        if !with_patterns && self.settings.redactor.is_none() {
            return Ok(self.inputs.iter().map(|_| Naming::default()).collect());
        }
        let options = self.summary_options(families);
        Ok(self.report_and_namings(&options)?.1)
    }

    /// The report on all inputs, which must be dumps, and how to name each one's keys in a later pass.
    pub fn report_and_namings(&mut self, options: &SummaryOptions) -> anyhow::Result<(Report, Vec<Naming>)> {
        self.inputs.iter().try_for_each(|input| input.form.map_or(Ok(()), |form| require_keys(input, form)))?;
        self.pin()?;
        let mut parts = self.open_all(|opened| self.summarize(opened, options, true))?;
        let mut namings: Vec<_> = self.inputs.iter().map(|_| Naming::default()).collect();
        parts.iter_mut().for_each(|(number, part)| namings[*number] = part.naming.take().unwrap_or_default());
        let merged = self.merge(parts, options)?;
        namings.iter_mut().for_each(|naming| merged.rename(naming));
        Ok((merged.report, namings))
    }

    fn report_agreeing_on(&self, choices: &[Choice], options: &SummaryOptions) -> anyhow::Result<Report> {
        let mut parts = self.open_all(|opened| match opened.is_saved_report() {
            true => {
                let name = &opened.input.name;
                let report = opened.read_report()?;
                self.refuse_other_options(name, &report, choices, options)?;
                Ok(Part { fingerprints: Fingerprint::of_report(&report), report, is_saved: true, naming: None })
            }
            false => self.summarize(opened, options, false),
        })?;
        self.adopt_saved(&mut parts, options)?;
        Ok(self.merge(parts, options)?.report)
    }

    fn summarize(&self, opened: Opened<'_>, options: &SummaryOptions, keeps_naming: bool) -> anyhow::Result<Part> {
        opened.scan(|mut scan| {
            let taken = self.wants_fingerprints().then(|| scan.take_fingerprint());
            let Summary { report, naming } = summarize_with_census(scan, options, self.census().as_deref_mut())?;
            let mut fingerprints = Fingerprint::of_report(&report);
            fingerprints
                .iter_mut()
                .zip(taken.and_then(|taken| taken.get().cloned()))
                .for_each(|(own, more)| own.refine(more));
            Ok(Part { report, is_saved: false, naming: keeps_naming.then_some(naming), fingerprints })
        })
    }

    fn merge(&self, parts: Vec<(usize, Part)>, options: &SummaryOptions) -> anyhow::Result<Merged> {
        let (reports, fingerprints): (Vec<_>, Vec<_>) =
            parts.into_iter().map(|(_, part)| (part.report, part.fingerprints)).unzip();
        // One saved report has already said which of its dumps are copies.
        self.surveyed(&if reports.len() > 1 { fingerprints.concat() } else { Vec::new() })?;
        let mut merged = Report::merge(reports, options);
        let report = &mut merged.report;
        report.failures = self.failures();
        report.partial |= !report.failures.is_empty();
        let mut said = std::collections::HashSet::new();
        report.notices.splice(..0, self.notices());
        report.notices.retain(|notice| said.insert(notice.clone()));
        Ok(merged)
    }
}
