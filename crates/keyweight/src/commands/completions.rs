//! `keyweight completions`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, CommandFactory};
use clap_complete::{Generator, Shell};

use super::report;
use crate::cli::Cli;

const EXAMPLES: &str = "\
Examples:
  keyweight completions bash > ~/.local/share/bash-completion/completions/keyweight
  keyweight completions fish > ~/.config/fish/completions/keyweight.fish
  keyweight completions zsh > ~/.zfunc/_keyweight";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // Without a command, the options are those of `report`.
        let report = report::Arguments::augment_args(clap::Command::new("report"));
        let options = report.get_arguments().filter(|argument| !argument.is_positional()).cloned();
        let mut command = Cli::command().bin_name("keyweight").args(options);
        command.build();

        // Some generators panic if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        self.shell.try_generate(&command, &mut script)?;
        io::stdout().write_all(&script).context("stdout: cannot write")?;
        Ok(ExitCode::SUCCESS)
    }
}
