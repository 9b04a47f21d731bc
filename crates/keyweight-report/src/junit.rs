//! The result of a check as JUnit XML, which CI systems show as tests.

use std::io::{self, Write};

use keyweight_analysis::budget::{BudgetResult, Check, Rule, Verdict};
use keyweight_analysis::name;
use keyweight_analysis::report::KeyRef;
use keyweight_analysis::units::{bytes, count};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

struct Case {
    class: String,
    name: String,
    outcome: Outcome,
}

enum Outcome {
    Passed,
    Skipped(String),
    Failed { message: String, details: String },
}

/// Writes a test case for each limit of each budget, and a failed one for any data that went unread.
pub fn write_verdict(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    let limits =
        verdict.budgets.iter().flat_map(|budget| budget.checks.iter().map(|check| case(budget, check, verdict)));
    let gaps = (1..).zip(&verdict.gaps).map(|(number, gap)| Case {
        class: "inputs".into(),
        name: format!("unread data {number}"),
        outcome: Outcome::Failed { message: gap.clone(), details: gap.clone() },
    });
    let cases: Vec<_> = limits.chain(gaps).collect();
    let number = |is_counted: fn(&Outcome) -> bool| cases.iter().filter(|case| is_counted(&case.outcome)).count();
    let [tests, failures, skipped] = [
        cases.len(),
        number(|outcome| matches!(outcome, Outcome::Failed { .. })),
        number(|outcome| matches!(outcome, Outcome::Skipped(_))),
    ]
    .map(|number| number.to_string());
    let totals = [("name", "keyweight"), ("tests", &tests), ("failures", &failures), ("errors", "0")];

    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals).with_attribute(("skipped", &*skipped));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(case, xml))).map(drop)
    })?;
    writeln!(xml.into_inner())
}

fn case(budget: &BudgetResult, check: &Check, verdict: &Verdict) -> Case {
    let key = |key: &KeyRef| {
        let (size, length) = (bytes(key.size_in_bytes), count(key.num_elements));
        format!("\n{size}, length {length}, db {} of {}: {}", key.database, key.source, key.key)
    };
    let outcome = match (check.passed, check.rule) {
        (true, Rule::MatchesKeys) => Outcome::Skipped(check.summary.clone()),
        (true, _) => Outcome::Passed,
        (false, _) => Outcome::Failed {
            message: check.summary.clone(),
            details: check.summary.clone() + &String::from_iter(check.worst_keys.iter().map(key)),
        },
    };
    // CI systems show only one of the cases that have the same name.
    let is_repeat = verdict.budgets.iter().any(|other| other.pattern == budget.pattern && other.line < budget.line);
    let line = if is_repeat { format!(" (line {})", budget.line) } else { String::new() };
    let name = format!("{} {}{line}", budget.pattern, check.rule.as_str());
    Case { class: budget.owner.clone().unwrap_or_else(|| "budgets".into()), name, outcome }
}

fn write_case(case: &Case, xml: &mut Writer<&mut dyn Write>) -> io::Result<()> {
    let element = xml.create_element("testcase").with_attributes([("classname", &*case.class), ("name", &*case.name)]);
    match &case.outcome {
        Outcome::Passed => element.write_empty(),
        Outcome::Skipped(cause) => element.write_inner_content(|xml| {
            xml.create_element("skipped").with_attribute(("message", &**cause)).write_empty().map(drop)
        }),
        Outcome::Failed { message, details } => element.write_inner_content(|xml| {
            let failure = xml.create_element("failure").with_attribute(("message", &*legal(message)));
            failure.write_text_content(BytesText::new(&legal(details))).map(drop)
        }),
    }
    .map(drop)
}

/// XML has no way to write control characters. Printed names have none, but the text of a saved report may.
fn legal(text: &str) -> String {
    text.replace(|character| character != '\n' && name::is_hidden(character), "\u{fffd}")
}
