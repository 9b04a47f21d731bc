//! Every answer in testdata/answers.json.

use std::collections::BTreeMap;

use keyweight_analysis::memory::{Estimate, Model, Quantum, SettingError, Target};
use keyweight_analysis::name::escape;
use keyweight_rdb::DataType;
use serde::Deserialize;

use crate::common::read;
use crate::measure::{Measured, dataset_bytes, measure, origin};

#[derive(Deserialize)]
struct Load {
    answers: String,
    dump: String,
    server: String,
    settings: BTreeMap<String, String>,
    cluster: bool,
    what_if: bool,
    used_memory_growth: u64,
}

#[derive(Deserialize)]
struct Answer {
    database: u32,
    key: String,
    encoding: String,
    size_in_bytes: u64,
    slot: u16,
}

/// Our keys beside the server's answers.
struct Comparison {
    load: Load,
    model: Model,
    keys: Vec<Measured>,
    answers: BTreeMap<(u32, String), Answer>,
}

impl Comparison {
    fn answer(&self, key: &Measured) -> &Answer {
        &self.answers[&(key.database, escape(&key.name))]
    }

    fn pairs(&self) -> impl Iterator<Item = (&Measured, &Answer)> {
        self.keys.iter().filter(|key| !matches!(key.data_type, DataType::Module(_))).map(|key| (key, self.answer(key)))
    }
}

/// Each load as a what-if, and also as recorded where it changed no encoding.
fn comparisons() -> Vec<Comparison> {
    let loads = || serde_json::from_slice::<Vec<Load>>(&read("answers.json")).unwrap();
    let loads = || loads().into_iter().filter(|load| load.dump.ends_with(".rdb"));
    let as_recorded = loads().filter(|load| !load.what_if).map(|load| compare(load, true));
    as_recorded.chain(loads().map(|load| compare(load, false))).collect()
}

fn compare(load: Load, as_recorded: bool) -> Comparison {
    let dump = read(&load.dump);
    let mut target = Target { server: Some(load.server.parse().unwrap()), ..Target::default() };
    for (name, value) in &load.settings {
        assert!(matches!(target.settings.set(name, value), Ok(()) | Err(SettingError::Unknown(_))), "{name}");
    }
    let model = match as_recorded {
        true => Model::recorded(&origin(&dump), Quantum::Eight),
        false => Model::loaded(&origin(&dump), Quantum::Eight, &target),
    };
    assert_eq!(model.assumptions().cluster, load.cluster, "{}", load.answers);
    let mut table = csv::Reader::from_reader(std::io::Cursor::new(read(&load.answers)));
    let answers = table.deserialize().map(Result::unwrap).map(|it: Answer| ((it.database, it.key.clone()), it));
    let comparison = Comparison { keys: measure(&dump, &model), answers: answers.collect(), model, load };
    assert_eq!(comparison.keys.len(), comparison.answers.len(), "{}", comparison.load.answers);
    comparison
}

#[test]
fn encodings_and_exact_sizes_are_the_servers() {
    let mut wrong = Vec::new();
    let mut checked = 0;
    for comparison in comparisons() {
        for (Measured { footprint, .. }, answer) in comparison.pairs() {
            let is_right = match footprint.estimate {
                Estimate::Exact => footprint.size_in_bytes == answer.size_in_bytes,
                Estimate::Expected => ["hashtable", "skiplist", "stream"].contains(&&*answer.encoding),
                Estimate::Rough if comparison.model.assumptions().what_if => false,
                Estimate::Rough => continue,
            };
            checked += 1;
            if !is_right || footprint.encoding.as_str() != answer.encoding {
                let Answer { key, encoding, size_in_bytes, .. } = answer;
                wrong.push(format!(
                    "{} {key:.40}: {encoding} {size_in_bytes}, not {footprint:?}",
                    comparison.load.answers
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{} of {checked}:\n{}", wrong.len(), wrong[..wrong.len().min(40)].join("\n"));
    assert!(checked > 10_000);
}

#[test]
fn expected_sizes_are_close_and_unbiased() {
    let mut classes = BTreeMap::<_, Vec<(f64, f64)>>::new();
    for comparison in comparisons() {
        for (key, answer) in comparison.pairs().filter(|(key, _)| key.footprint.estimate == Estimate::Expected) {
            let class = (comparison.load.server.clone(), key.footprint.encoding);
            classes.entry(class).or_default().push((key.footprint.size_in_bytes as f64, answer.size_in_bytes as f64));
        }
    }
    assert!(classes.len() >= 10);
    for (class, sizes) in classes {
        // The answers are those of one load, so they carry its noise.
        assert!(sizes.iter().all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 0.12), "{class:?}: {sizes:?}");
        let (ours, theirs) = sizes.iter().fold((0.0, 0.0), |sums, sizes| (sums.0 + sizes.0, sums.1 + sizes.1));
        assert!(theirs < 50_000.0 || (ours / theirs - 1.0).abs() < 0.01, "{class:?}: {ours} for {theirs}");
    }
}

#[test]
fn nothing_in_a_sweep_is_rough() {
    let sweeps: Vec<_> = comparisons().into_iter().filter(|it| it.load.dump.ends_with("sweep.rdb")).collect();
    assert!(sweeps.len() >= 16);
    for sweep in sweeps {
        assert!(sweep.keys.iter().all(|key| key.footprint.estimate != Estimate::Rough), "{}", sweep.load.answers);
    }
}

#[test]
fn the_dataset_is_what_used_memory_grows_by() {
    /// What a server allocates for itself on any load, and for the functions that some dumps have.
    const NOT_DATA: u64 = 3000;
    /// About what each of the fixtures' module values takes beyond its stored bytes.
    const VECTOR_SET: u64 = 3000;
    let mut wrong = Vec::new();
    for comparison in comparisons().iter().filter(|it| it.model.assumptions().what_if) {
        let ours = dataset_bytes(&comparison.keys, &comparison.model, |key| comparison.answer(key).slot);
        let theirs = comparison.load.used_memory_growth;
        let modules = (comparison.keys.len() - comparison.pairs().count()) as u64;
        if ours.abs_diff(theirs) > NOT_DATA.max(theirs / 100) + modules * VECTOR_SET {
            wrong.push(format!("{}: {theirs}, not {ours}", comparison.load.answers));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
