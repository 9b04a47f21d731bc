//! `keyweight patterns`

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::report::PatternOrder;
use keyweight_analysis::summary::SummaryOptions;
use keyweight_report::{partial, patterns, text};

use crate::cli::Global;
use crate::options::FamilyOptions;
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight patterns dump.rdb --sort keys --top 10
  keyweight patterns dump.rdb --tree --depth 2
  keyweight patterns dump.rdb --pattern 'tenant:<word>:*'
  keyweight patterns dump.rdb --format folded | flamegraph.pl > memory.svg";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How many families to list ahead of one row for the rest [default: 50 as text, otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What to sort by, from high to low
    #[arg(long, value_name = "BY", default_value = "allocated", ignore_case = true)]
    sort: Order,
    /// Group the families by prefix
    #[arg(long)]
    tree: bool,
    /// How many levels the tree has; implies --tree
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// Name the largest key of each family; it may be a live token
    #[arg(long, conflicts_with_all = ["tree", "depth"])]
    examples: bool,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    families: FamilyOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
    Folded,
}

/// Each also answers to the name of its column.
#[derive(Clone, Copy, ValueEnum)]
enum Order {
    #[value(alias = "allocated_bytes", alias = "share")]
    Allocated,
    #[value(alias = "size_in_bytes")]
    Size,
    Keys,
    Elements,
    #[value(alias = "mean_size_in_bytes")]
    Mean,
    #[value(alias = "p99_size_in_bytes")]
    P99,
    #[value(alias = "max_size_in_bytes")]
    Largest,
    #[value(alias = "allocated_bytes_without_ttl")]
    NoTtl,
    #[value(alias = "pattern")]
    Name,
}

impl From<Order> for PatternOrder {
    fn from(order: Order) -> Self {
        match order {
            Order::Allocated => Self::Allocated,
            Order::Size => Self::Size,
            Order::Keys => Self::Keys,
            Order::Elements => Self::Elements,
            Order::Mean => Self::Mean,
            Order::P99 => Self::P99,
            Order::Largest => Self::Largest,
            Order::NoTtl => Self::WithoutTtl,
            Order::Name => Self::Name,
        }
    }
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let session = Session::new(self.selection, global)?;
        let (format, output) = self.output.open(&session.inputs)?;
        let usual = session.summary_options(self.families.resolve());
        let options = SummaryOptions { examples: self.examples, top_keys: 0, ..usual };
        let mut report = session.report(&options)?;
        session.notify(&report.notices);

        let is_tree = self.tree || self.depth.is_some();
        report.sort_patterns(self.sort.into());
        report.cut(self.top.unwrap_or(if format == Format::Text && !is_tree { 50 } else { usize::MAX }), 0);
        let tree = || report.pattern_tree(&report.family_options().separators, self.depth.map(NonZeroUsize::get));
        let (colour, failures) = (output.colour(), &report.failures);
        output.finish(|out| match (format, is_tree) {
            (Format::Text, false) => {
                partial::text(failures, out, |out| text::write_patterns(&report.patterns, colour, out))
            }
            (Format::Text, true) => partial::text(failures, out, |out| text::write_tree(&tree(), colour, out)),
            (Format::Csv, false) => partial::csv(failures, out, |out| patterns::write_rows_csv(&report.patterns, out)),
            (Format::Csv, true) => partial::csv(failures, out, |out| patterns::write_tree_csv(&tree(), out)),
            (Format::Json, false) => partial::json_rows(failures, &report.patterns, out),
            (Format::Json, true) => partial::json_rows(failures, &tree(), out),
            (Format::Folded, _) => partial::folded(failures, out, |out| patterns::write_folded(&tree(), out)),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
