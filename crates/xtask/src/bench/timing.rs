//! Running the cases in rounds, so that a machine's slow spell falls on all of them alike.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use super::cases::{Case, Input, Subject};
use super::programs::Programs;
use super::shapes::Shape;

/// The results on one dump.
pub struct Timings {
    pub shape: &'static Shape,
    pub dump_bytes: u64,
    /// The highest resident memory of any run of keyweight.
    pub peak_bytes: u64,
    seconds: HashMap<Case, Vec<f64>>,
}

impl Timings {
    pub fn measure(subject: &Subject, cases: &[Case], programs: &Programs, runs: usize) -> Result<Self> {
        let dump_bytes = subject.dump.metadata()?.len();
        let mut timings = Self { shape: subject.shape, dump_bytes, peak_bytes: 0, seconds: HashMap::new() };
        for round in 0..runs {
            subject.warm()?;
            for &case in cases.iter().filter(|case| case.runs_in(round)) {
                let (seconds, memory) = run(case, subject, programs)?;
                timings.seconds.entry(case).or_default().push(seconds);
                if matches!(case, Case::Keyweight { .. }) {
                    timings.peak_bytes = timings.peak_bytes.max(memory);
                }
            }
        }
        timings.seconds.values_mut().for_each(|times| times.sort_by(f64::total_cmp));
        Ok(timings)
    }

    /// The median wall time in seconds, if the case was run.
    pub fn median(&self, case: Case) -> Option<f64> {
        self.seconds.get(&case).map(|times| times[times.len() / 2])
    }
}

/// The wall time in seconds, and the highest resident memory in bytes.
fn run(case: Case, subject: &Subject, programs: &Programs) -> Result<(f64, u64)> {
    let mut command = case.command(subject, programs)?;
    let start = Instant::now();
    let mut feeder = None;
    if let Case::Keyweight { input: Input::Pipe, .. } = case {
        let cat = feeder.insert(Command::new("cat").arg(&subject.dump).stdout(Stdio::piped()).spawn()?);
        command.stdin(cat.stdout.take().expect("the output is piped"));
    }
    let usage = command.stdout(Stdio::null()).spawn()?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(usage.status.success(), "{command:?} failed: {}", usage.status);
    feeder.map(|mut cat| cat.wait()).transpose()?;
    Ok((seconds, usage.rusage.maxrss))
}
