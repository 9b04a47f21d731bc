//! Times every command beside its peers, on dumps that real servers write, and prints Markdown tables.

mod cases;
mod programs;
mod shapes;
mod tables;
mod timing;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::cases::{Case, Subject};
use self::programs::Programs;
use self::shapes::SHAPES;
use self::timing::Timings;
use crate::in_repository;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these workloads, named as in the tables
    workloads: Vec<String>,
    /// How often each command runs in its first format, from a file. Slower cases run half as often, or once
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Where dumps and peers are kept between runs, about 12 GB [default: target/bench]
    #[arg(long)]
    cache: Option<PathBuf>,
    /// The keyweight program [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    for name in &arguments.workloads {
        ensure!(SHAPES.iter().any(|shape| shape.name == name), "choose from {:?}", SHAPES.map(|shape| shape.name));
    }
    let cache = arguments.cache.clone().unwrap_or_else(|| in_repository("target/bench"));
    fs::create_dir_all(&cache)?;
    let programs = Programs::install(arguments.binary.clone(), &cache)?;
    let is_wanted = |name: &str| arguments.workloads.is_empty() || arguments.workloads.iter().any(|it| it == name);
    let shapes = SHAPES.iter().filter(|shape| is_wanted(shape.name));
    let subjects = shapes.map(|shape| Subject::prepare(shape, &programs, &cache)).collect::<Result<Vec<_>>>()?;

    let mut results = Vec::new();
    for subject in &subjects {
        eprintln!("timing {}", subject.shape.name);
        results.push(Timings::measure(subject, &Case::all_for(subject.shape), &programs, arguments.runs.into())?);
    }
    print!("{}", tables::all(&results));
    Ok(())
}
