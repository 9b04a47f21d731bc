//! What a saved report can and cannot be asked.

use keyweight_analysis::report::{Choice, Report, Scope};
use keyweight_analysis::summary::SummaryOptions;

use super::Session;
use super::reports::Part;
use crate::UsageError;

impl Session {
    /// Says whether the user gave thresholds. If not, a saved report keeps its own.
    pub fn insist_on_thresholds(&mut self, were_given: bool) {
        self.settings.has_thresholds = were_given;
    }

    /// Whether a [`report`](Self::report) was made from any saved ones.
    pub fn has_saved_reports(&self) -> bool {
        self.learnt().has_saved_reports
    }

    /// An option must be one that the report was made with. Without an option, the report keeps its own.
    pub(super) fn refuse_other_options(
        &self,
        name: &str,
        saved: &Report,
        choices: &[Choice],
        options: &SummaryOptions,
    ) -> Result<(), UsageError> {
        let scan = &self.settings.scan;
        let refuse = |asked: &str, reason: &str| {
            Err(UsageError(format!("{name}: {asked} cannot apply to a saved report, {reason}; give the dumps instead")))
        };
        if scan.target.is_some() {
            return refuse("--server, --set and --config", "which has no keys to size again");
        }
        if self.settings.has_quantum && saved.sources.iter().any(|source| source.model.quantum != scan.quantum) {
            return refuse("--quantum", "which has no keys to size again");
        }
        if options.redactor.is_some() && !saved.redacted {
            return Err(UsageError(format!(
                "{name}: --redact cannot apply to a saved report with plain key names, nor can a format that implies \
                 it; save the report with --redact, or give the dumps instead"
            )));
        }
        if options.examples && saved.patterns.iter().any(|row| row.example.is_none()) {
            return refuse("--examples", "and this one was made without it");
        }
        let usual = Report::empty(Default::default(), false);
        let mut asked = Report::empty(options.thresholds, options.redactor.is_some());
        asked.scope = Scope::new(&scan.filter, options);
        let given = choices.iter().filter(|&&choice| {
            choice == Choice::Thresholds && self.settings.has_thresholds
                || asked.agrees_with(&usual, &[choice]).is_err()
        });
        let agreement = asked.agrees_with(saved, &Vec::from_iter(given.copied()));
        agreement.or_else(|odd| refuse(&odd.left, &format!("and this one was made with {}", odd.right)))
    }

    /// Makes sure that saved reports can be added to the other parts, and says where the sum is approximate.
    pub(super) fn adopt_saved(&self, parts: &mut [(usize, Part)], options: &SummaryOptions) -> Result<(), UsageError> {
        let name = |number: &usize| &self.inputs[*number].name;
        for pair in parts.windows(2) {
            let [(first, left), (second, right)] = pair else { continue };
            left.report
                .agrees_with(&right.report, &Choice::TO_MERGE)
                .map_err(|odd| UsageError(format!("{} and {} cannot be added up: {odd}", name(first), name(second))))?;
        }
        let is_sum = parts.len() > 1;
        for (number, Part { report, .. }) in parts.iter_mut().filter(|(_, part)| part.is_saved) {
            self.learnt().has_saved_reports = true;
            report.failures.iter().for_each(|failure| self.record(failure.clone()));
            report.largest_keys.truncate(options.top_keys);
            report.longest_keys.truncate(options.top_keys);
            if !options.examples {
                report.patterns.iter_mut().for_each(|row| row.example = None);
            }
            if let Some(rest) = report.patterns.iter().find_map(|row| row.rest_of).filter(|_| is_sum) {
                self.learnt().notices.push(format!(
                    "{}: it was saved with its {rest} lightest families in one row, so those are approximate; totals \
                     are exact",
                    name(number)
                ));
            }
        }
        Ok(())
    }
}
