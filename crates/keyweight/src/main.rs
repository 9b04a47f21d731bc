//! The keyweight command: arguments in, libraries called, an exit code out.

mod cli;
mod commands;
mod input;
mod options;
mod output;
mod session;
mod system;

use std::io::{self, Write};
use std::process::ExitCode;

/// A mistake in the command line that its parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

const WRONG_USAGE: u8 = 2;
const IO_FAILED: u8 = 3;

fn main() -> ExitCode {
    system::prepare();
    let cli = cli::parse();
    let log = cli.global.log.clone();
    match cli.run().or_else(|error| if is_closed_pipe(&error) { Ok(ExitCode::SUCCESS) } else { Err(error) }) {
        Ok(_) if log.is_partial() => ExitCode::from(IO_FAILED),
        Ok(code) => code,
        Err(error) => {
            // If stderr is gone too, the exit code is all that is left to tell.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(if error.is::<UsageError>() { WRONG_USAGE } else { IO_FAILED })
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
