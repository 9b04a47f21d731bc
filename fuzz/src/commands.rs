//! Runs a dump through the analysis and the writers, as each command does.

use std::num::{NonZeroU16, NonZeroUsize};

use keyweight_analysis::Error;
use keyweight_analysis::big::{BigKeys, Thresholds};
use keyweight_analysis::budget::{Budgets, Usage};
use keyweight_analysis::family::Redactor;
use keyweight_analysis::inspect::{InspectOptions, Inspector};
use keyweight_analysis::memory::{Quantum, Server, Target};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::plan::{PlanOptions, Planner};
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::slots::{DumpSlots, SlotSum};
use keyweight_analysis::summary::{SummaryOptions, summarize};
use keyweight_analysis::values::KeySet;
use keyweight_rdb::{Event, Scratch};
use keyweight_report::export::{Export, ExportFormat};
use keyweight_report::parquet::ParquetListing;
use keyweight_report::rows::{Listing, RowFormat};
use keyweight_report::text::{self, Colour};
use keyweight_report::{data, junit, plan};
use serde_json::Value;

/// So low that small dumps have big keys.
const THRESHOLDS: Thresholds =
    Thresholds { big_string_bytes: 20, severe_string_bytes: 200, big_elements: 3, severe_collection_bytes: 400 };

type Command = fn(&Job<'_>, &mut Vec<u8>) -> Result<(), Error>;
const COMMANDS: [Command; 8] = [report, keys, export, inspect, plan, slots, big, check];

/// A command and its options.
pub struct Run {
    command: Command,
    /// Each command reads these as options of its own.
    switches: [bool; 2],
    scan: ScanOptions,
    /// Whether the dump loses its end, and is salvaged.
    salvages: bool,
    /// The size of the small buffers.
    pub batch_bytes: usize,
}

struct Job<'a> {
    dump: &'a [u8],
    switches: [bool; 2],
    scan: ScanOptions,
    salvages: bool,
}

impl Run {
    /// Reads the choices from the first three bytes, and gives the rest.
    pub fn choose(input: &[u8]) -> Option<(Self, &[u8])> {
        let (&[command, model, batch_bytes], rest) = input.split_first_chunk()?;
        let server = Server::all().nth(usize::from(model & 15));
        let mut target = (model & 16 != 0).then(|| Target { server, ..Target::default() });
        if let Some(target) = target.as_mut().filter(|_| model & 32 != 0) {
            for name in ["hash-max-listpack-entries", "zset-max-listpack-entries", "set-max-intset-entries"] {
                target.settings.set(name, "2").unwrap();
            }
        }
        let quantum = if model & 64 == 0 { Quantum::Eight } else { Quantum::Sixteen };
        // Starting threads takes longer than all the rest.
        let threads = NonZeroUsize::new(if batch_bytes % 32 == 31 { 2 } else { 1 })?;
        let run = Self {
            command: COMMANDS[usize::from(command) % COMMANDS.len()],
            switches: [command & 8 != 0, command & 16 != 0],
            scan: ScanOptions { target, quantum, parallelism: Parallelism::new(threads), ..ScanOptions::default() },
            salvages: command >= 0xe0,
            batch_bytes: batch_bytes.into(),
        };
        Some((run, rest))
    }

    /// The output must be the same from small buffers as from one that holds the whole dump, or both must fail.
    pub fn check(&self, dump: &[u8]) {
        let Self { switches, salvages, .. } = *self;
        let dump = if salvages { &dump[..dump.len().saturating_sub(10)] } else { dump };
        let output = |parallelism| {
            let job = Job { dump, switches, salvages, scan: ScanOptions { parallelism, ..self.scan.clone() } };
            let mut out = Vec::new();
            (self.command)(&job, &mut out).map(|()| out).map_err(|error| error.to_string())
        };
        let cut = output(self.scan.parallelism.with_batch_bytes(self.batch_bytes));
        let whole = output(Parallelism::new(NonZeroUsize::MIN).with_batch_bytes(dump.len() + 1));
        let shown = |output: &Result<Vec<u8>, String>| output.clone().map(|out| out.escape_ascii().to_string());
        assert!(cut.as_ref().ok() == whole.as_ref().ok(), "{:?}\n{:?}", shown(&cut), shown(&whole));
    }
}

impl Job<'_> {
    fn open(&self) -> Result<Scan<&[u8]>, Error> {
        Scan::open("dump", self.dump, &self.scan).map(|scan| if self.salvages { scan.ending_early() } else { scan })
    }

    fn first_name(&self) -> Vec<u8> {
        let name = keyweight_rdb::events(self.dump).find_map(|event| match event {
            Ok(Event::Key(key)) => key.name.read(&mut Scratch::default()).ok().map(<[u8]>::to_vec),
            _ => None,
        });
        name.unwrap_or_default()
    }
}

fn assert_json_lines(bytes: &[u8]) {
    for line in str::from_utf8(bytes).unwrap().lines() {
        serde_json::from_str::<Value>(line).unwrap();
    }
}

fn report(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let redactor = job.switches[0].then(|| Redactor::from_secret(b"secret"));
    let options = SummaryOptions { thresholds: THRESHOLDS, examples: true, redactor, ..SummaryOptions::default() };
    let report = summarize(job.open()?, &options)?.report;
    data::write_json(&report, out).unwrap();
    assert_eq!(Report::read(&out[..]).unwrap().totals, report.totals);
    if job.switches[1] {
        crate::render::report(&report, None);
    }
    Ok(())
}

fn keys(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let naming = match job.switches {
        [false, true] => summarize(job.open()?, &SummaryOptions::default())?.naming,
        _ => Naming::default(),
    };
    if job.switches == [true, true] {
        let mut listing = ParquetListing::new(false, out).unwrap();
        listing.add_dump(job.open()?, &naming)?;
        listing.finish().unwrap();
        return Ok(());
    }
    let format = if job.switches[0] { RowFormat::Csv } else { RowFormat::JsonLines };
    let mut listing = Listing::new(format, job.switches[1], &mut *out);
    listing.add_dump(job.open()?, &naming)?;
    listing.finish().unwrap();
    if format == RowFormat::JsonLines {
        assert_json_lines(out);
    }
    Ok(())
}

fn export(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let format = if job.switches[0] { ExportFormat::Resp } else { ExportFormat::JsonLines };
    let mut export = Export::new(format);
    export.drops_expiries = job.switches[1];
    let whole_keys = job.salvages.then(|| KeySet::gather(job.open()?)).transpose()?;
    export.add_dump(job.open()?, whole_keys.as_ref(), out)?;
    match format {
        ExportFormat::JsonLines => assert_json_lines(out),
        ExportFormat::Resp => {
            // The last command may be cut short, so one more follows.
            let commands = [&out[..], b"*1\r\n$4\r\nPING\r\n"].concat();
            let count = |commands: &[u8]| keyweight_rdb::count_commands(commands).unwrap();
            assert_eq!(count(&commands), count(out) + 1);
        }
    }
    out.extend(export.notices().concat().bytes());
    Ok(())
}

fn inspect(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let naming = Naming::new(None, job.switches[0].then(|| Redactor::from_secret(b"secret")));
    let mut inspector = Inspector::new(&job.first_name(), InspectOptions { top: 3, values: job.switches[1] }, naming);
    inspector.add_dump(job.open()?)?;
    if let Ok(inspection) = inspector.finish() {
        text::write_inspection(&inspection, Colour::Off, out).unwrap();
        data::write_json(&inspection, out).unwrap();
    }
    Ok(())
}

fn plan(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let options = PlanOptions { shards: job.switches[0].then_some(3), keep_tag: job.switches[1] };
    let mut planner = Planner::new(&job.first_name(), options);
    planner.add_dump(job.open()?)?;
    if let Ok(mut draft) = planner.draft() {
        let plan = draft.measure(job.open()?)?;
        assert!(draft.take_plan().is_none_or(|early| early == plan), "one pass and two differ");
        plan::write_runbook(&plan, out).unwrap();
        plan::write_script(&plan, out).unwrap();
        data::write_json(&plan, out).unwrap();
    }
    Ok(())
}

fn slots(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let mut sum = SlotSum::default();
    sum.add(DumpSlots::count(job.open()?, &Naming::default())?);
    let spread = sum.finish(NonZeroU16::new(3).filter(|_| job.switches[0]));
    text::write_slots(&spread, Colour::Off, out).unwrap();
    data::write_json(&spread, out).unwrap();
    Ok(())
}

fn big(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let mut big = BigKeys::new(THRESHOLDS, job.switches[0].then_some(2), 0);
    job.open()?.run(&mut big)?;
    let (list, dumps) = (big.finish(), [("dump", &Naming::default())]);
    text::write_big(&list, &dumps, false, Colour::Off, out).unwrap();
    Listing::new(RowFormat::Json, false, out).finish_with_big_keys(&list, &dumps).unwrap();
    Ok(())
}

/// The starter file for a dump must be one that can be read.
fn check(job: &Job<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let budgets = Budgets::for_families(&summarize(job.open()?, &SummaryOptions::default())?.report);
    let starter = budgets.starter_file(&Usage::measure(job.open()?, &budgets, 0)?);
    let budgets = Budgets::parse(starter.as_bytes()).unwrap();
    let verdict = budgets.judge(Usage::measure(job.open()?, &budgets, 2)?, None, &Naming::default());
    text::write_verdict(&verdict, Colour::Off, out).unwrap();
    text::write_verdict_as_markdown(&verdict, out).unwrap();
    junit::write_verdict(&verdict, out).unwrap();
    Ok(())
}
