//! A plan as a runbook, and as a script that carries it out.

mod runbook;

use std::io::{self, Write};

use keyweight_analysis::plan::{Plan, Strategy, quoted};
pub use runbook::write_runbook;

/// A working script by itself, so that linters can check it. Only the lines between the two marks are replaced.
const TEMPLATE: &str = include_str!("split.py");
const PLAN_START: &str = "# The plan.\n";
const PLAN_END: &str = "# End of the plan.\n";

/// Writes a stand-alone Python script that splits a hash, set or sorted set, and deletes a key of any type.
pub fn write_script(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let parts = TEMPLATE.split_once(PLAN_START).and_then(|(head, rest)| Some((head, rest.split_once(PLAN_END)?.1)));
    let (head, tail) = parts.expect("the template has both marks");
    let split = plan.split.as_ref().filter(|_| plan.strategy == Strategy::Buckets);
    write!(out, "{head}{PLAN_START}")?;
    writeln!(out, "KEY: bytes = b{}", quoted(&plan.name))?;
    writeln!(out, "KIND: str = {}", quoted(plan.key.data_type.to_string().as_bytes()))?;
    writeln!(out, "DATABASE: int = {}", plan.key.database)?;
    writeln!(out, "SHARD_PREFIX: bytes = b{}", quoted(&plan.prefix))?;
    writeln!(out, "SHARDS: int = {}", split.map_or(0, |split| split.shard_count))?;
    writeln!(out, "BATCH: int = {}", plan.batch)?;
    write!(out, "{PLAN_END}{tail}")
}
