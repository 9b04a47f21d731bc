//! `keyweight man`

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Command, CommandFactory, ValueHint};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::cli::Cli;
use crate::input::printable;

const EXAMPLES: &str = "\
Examples:
  keyweight man | man -l -
  keyweight man --dir ~/.local/share/man/man1";

const DESCRIPTION: &str = "\
keyweight says which keys and key families hold the memory in a Redis or Valkey snapshot, which are dangerous, and \
what to do about them. It works from a backup alone and never connects to a server.

An INPUT is a dump, plain or compressed; a directory of them; an AOF directory; or - for stdin. Without a command, \
the arguments are those of report. Give a dump that is named like a command as ./NAME.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Write keyweight.1 and a page for each command into this directory, which is made if need be
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    dir: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut root = Cli::command().disable_help_subcommand(true);
        root.build();
        let root = root.long_about(DESCRIPTION);
        let Some(dir) = self.dir else {
            io::stdout().write_all(&page(&root)?).context("stdout: cannot write")?;
            return Ok(ExitCode::SUCCESS);
        };
        fs::create_dir_all(&dir).with_context(|| format!("{}: cannot write", printable(&dir)))?;
        for command in root.get_subcommands().chain([&root]) {
            let path = dir.join(Man::new(command.clone()).get_filename());
            fs::write(&path, page(command)?).with_context(|| format!("{}: cannot write", printable(&path)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The library's sections, less those that repeat another.
fn page(command: &Command) -> io::Result<Vec<u8>> {
    let title = command.get_display_name().unwrap_or(command.get_name()).to_uppercase();
    let usage = command.clone().render_usage().to_string().replacen("Usage:", "", 1);
    let source = concat!("keyweight ", env!("CARGO_PKG_VERSION"));
    // An empty date would be no argument at all, and shift the source into its place.
    let man = Man::new(command.clone().override_usage(usage)).title(title).date("\"\"").source(source);

    let mut page = Vec::new();
    man.render_title(&mut page)?;
    // A hyphen at the end of a line would look like part of a name.
    Roff::new().control("nh", []).control("ad", ["l"]).to_writer(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    if command.has_subcommands() {
        man.render_description_section(&mut page)?;
        man.render_subcommands_section(&mut page)?;
    }
    man.render_options_section(&mut page)?;
    examples(command).to_writer(&mut page)?;
    Ok(page)
}

/// The text that ends a command's help. The library would title it "EXTRA", and fill the lines of its examples.
fn examples(command: &Command) -> Roff {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    for line in text.lines().filter(|line| *line != "Examples:") {
        match line.strip_prefix("  ") {
            Some(example) => roff.control("nf", []).text([roman(example)]).control("fi", []),
            None if line.is_empty() => roff.control("PP", []),
            None => roff.text([roman(line)]),
        };
    }
    roff
}
