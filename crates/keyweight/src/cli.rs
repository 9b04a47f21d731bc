//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::commands::{big, check, completions, diff, export, inspect, keys, man, patterns, plan, report, slots};
use crate::session::Log;

const EXAMPLES: &str = "\
Examples:
  keyweight dump.rdb                       What is wrong, and why
  keyweight big dump.rdb                   The big keys
  keyweight patterns dump.rdb --tree       Memory by key family
  keyweight diff yesterday.json backups/   What grew since a report
  keyweight keys dump.rdb -o keys.csv      One row for each key
  keyweight dump.rdb --server valkey-9.1   Memory after a migration
  redis-cli --rdb - | keyweight -          A report from a pipe

Exit codes: 0 done, 1 a budget is broken, 2 wrong usage, 3 input or output failed.";

/// Finds the big keys and key families in Redis and Valkey snapshots (RDB files), without touching a server.
#[derive(Parser)]
#[command(name = "keyweight", version, max_term_width = 100, after_help = EXAMPLES)]
#[command(override_usage = "keyweight [OPTIONS] <INPUT>...\n       keyweight <COMMAND> [OPTIONS] <INPUT>...")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Totals, findings, key families and the largest keys (the default command)
    Report(report::Arguments),
    /// One row for each key, in file order
    Keys(keys::Arguments),
    /// The keys over a threshold, largest first
    Big(big::Arguments),
    /// Fail if keys break the limits in a budget file
    Check(check::Arguments),
    /// Memory by key family
    Patterns(patterns::Arguments),
    /// What grew, shrank, came and went between two dumps or saved reports
    Diff(diff::Arguments),
    /// What is inside one key
    Inspect(inspect::Arguments),
    /// How to split, trim or remove one key without an outage
    Plan(plan::Arguments),
    /// Skew across shards, cluster slots and hash tags
    Slots(slots::Arguments),
    /// Keys with their values, as JSON Lines or as commands for a server
    Export(export::Arguments),
    /// A script that completes commands and options in a shell
    Completions(completions::Arguments),
    /// The manual page
    Man(man::Arguments),
}

/// The options of every command.
#[derive(Args)]
#[command(next_help_heading = "General", next_display_order = 900)]
pub struct Global {
    /// How many threads to use in all; results do not depend on it [default: one a core, up to 8]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Show each key as its pattern and a keyed hash (set KEYWEIGHT_REDACT_KEY for stable hashes)
    #[arg(long, global = true)]
    pub redact: bool,

    /// Print no progress bar and no notices
    #[arg(short, long, global = true)]
    pub quiet: bool,

    #[arg(skip)]
    pub log: Arc<Log>,
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Report(arguments) => arguments.run(&self.global),
            Command::Export(arguments) => arguments.run(&self.global),
            Command::Keys(arguments) => arguments.run(&self.global),
            Command::Check(arguments) => arguments.run(&self.global),
            Command::Big(arguments) => arguments.run(&self.global),
            Command::Slots(arguments) => arguments.run(&self.global),
            Command::Patterns(arguments) => arguments.run(&self.global),
            Command::Diff(arguments) => arguments.run(&self.global),
            Command::Inspect(arguments) => arguments.run(&self.global),
            Command::Plan(arguments) => arguments.run(&self.global),
            Command::Completions(arguments) => arguments.run(),
            Command::Man(arguments) => arguments.run(),
        }
    }
}

/// Reads the arguments, or exits with help or with what is wrong. Without a command, they are those of `report`.
pub fn parse() -> Cli {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    Cli::try_parse_from(&words).unwrap_or_else(|error| {
        let lenient = Cli::command().ignore_errors(true).try_get_matches_from(&words);
        let lacks_command = lenient.is_ok_and(|matches| matches.subcommand().is_none())
            && matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument);
        if !lacks_command || is_misspelt_command(&error) {
            error.exit();
        }
        words.insert(1, "report".into());
        if let Some(name) = late_command(&words) {
            let advice = format!("there is no file '{name}'; a command goes first: keyweight {name} <INPUT>...");
            Cli::command().error(ErrorKind::InvalidSubcommand, advice).exit();
        }
        Cli::parse_from(words)
    })
}

/// The name of a command among a report's inputs, as in `keyweight dump.rdb big`, unless a file has that name.
fn late_command(words: &[OsString]) -> Option<String> {
    let matches = Cli::command().ignore_errors(true).try_get_matches_from(words).ok()?;
    let mut inputs = matches.subcommand()?.1.get_raw("inputs")?.filter_map(|input| input.to_str());
    inputs.find(|input| Command::has_subcommand(input) && !Path::new(input).exists()).map(Into::into)
}

fn is_misspelt_command(error: &clap::Error) -> bool {
    let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).unwrap_or_default();
    error.get(ContextKind::SuggestedSubcommand).is_some() && !word.contains(['.', '/']) && !Path::new(&word).exists()
}
