//! A saved report. Whatever opens must also merge, compare and render.
#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use keyweight_analysis::budget::{Baseline, Budgets, Usage};
use keyweight_analysis::diff::Diff;
use keyweight_analysis::report::{Choice, Report};
use keyweight_analysis::{scan::Scan, summary::summarize};
use keyweight_fuzz::render;
use serde_json::{Value, json};

static SOUND: LazyLock<Report> = LazyLock::new(|| {
    let dump = include_bytes!("../../testdata/special/lru.rdb");
    summarize(Scan::open("dump", &dump[..], &Default::default()).unwrap(), &Default::default()).unwrap().report
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(report) = Report::read(input) else { return };
    let growth = Diff::between(&SOUND, &report).ok();
    render::report(&report, growth.as_ref());
    [growth, Diff::between(&report, &SOUND).ok()].into_iter().flatten().for_each(render::diff);

    let mut parts = vec![report.clone(), report.clone()];
    parts.extend(report.agrees_with(&SOUND, &Choice::TO_MERGE).is_ok().then(|| SOUND.clone()));
    let merged = Report::merge(parts, &Default::default()).report;
    render::report(&merged, None);
    Diff::between(&report, &merged).into_iter().for_each(render::diff);

    let budgets = Budgets::parse(b"[[budget]]\npattern = '*'\nmax_growth = '10%'").unwrap();
    budgets.judge(Usage::empty(&budgets, 1), Some(Baseline::of_report(&report, &budgets)), &Default::default());
});

// Changed bytes are seldom JSON and hardly ever add up, so most changes are made to values.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut draw = Draw(DefaultHasher::new());
    seed.hash(&mut draw.0);
    let edited = serde_json::from_slice(&data[..size]).ok().filter(|_| draw.below(8) > 0).map(|mut report| {
        edit(&mut report, &mut draw);
        report.to_string()
    });
    match edited.filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});

struct Draw(DefaultHasher);

impl Draw {
    fn below(&mut self, limit: usize) -> usize {
        self.0.write_u8(0);
        self.0.finish() as usize % limit
    }

    fn among<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

fn each_value(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_value(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_value(field, visit)),
        _ => {}
    }
    visit(value);
}

/// Changes one value, or all that equal it: a sum of one row then still holds.
fn edit(report: &mut Value, draw: &mut Draw) {
    let mut values = Vec::new();
    each_value(report, &mut |value| values.push(value.clone()));
    let (chosen, changes_all) = (draw.below(values.len()), draw.below(2) == 0);
    let old = &values[chosen];
    let new = match old {
        _ if draw.below(8) == 0 => Value::Null,
        Value::Number(number) if number.is_f64() => json!(draw.among(&[0.0, -1.0, 1e-300, 1e300, f64::MAX])),
        Value::Number(_) | Value::Null => match draw.below(8) {
            0 => json!(draw.among(&[-1, i64::MIN])),
            _ => json!(draw.among(&[0, 1, 16383, 65535, 1 << 32, 1 << 59, 1 << 60, u64::MAX >> 1, u64::MAX])),
        },
        Value::String(_) if draw.below(2) == 0 => json!(draw.among(&["", "*", "<int>", r"\", "`'\"</x>|", "用:é"])),
        Value::String(_) => draw.among(&Vec::from_iter(values.iter().filter(|value| value.is_string()))).clone(),
        Value::Bool(flag) => json!(!flag),
        Value::Array(items) if draw.below(2) == 0 => json!([&items[..], items].concat()),
        Value::Array(items) => json!(items[draw.below(items.len() + 1)..]),
        Value::Object(_) => json!({}),
    };
    let mut place = 0;
    each_value(report, &mut |value| {
        if place == chosen || changes_all && value == old {
            *value = new.clone();
        }
        place += 1;
    });
}
