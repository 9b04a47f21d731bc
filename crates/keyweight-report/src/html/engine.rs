//! The templates, and how they print text and numbers.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use keyweight_analysis::{time, units};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior, Value, escape_formatter};
use sha2::{Digest, Sha256};

use super::view::View;

/// No text on the page has more characters, since a sentence can quote a name of any length.
pub(super) const LONGEST_TEXT: usize = 1200;
const LONGEST_NAME: usize = 160;

/// The extension turns escaping on.
const TEMPLATES: [(&str, &str); 8] = [
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("overview.html", include_str!("templates/overview.html")),
    ("findings.html", include_str!("templates/findings.html")),
    ("growth.html", include_str!("templates/growth.html")),
    ("names.html", include_str!("templates/names.html")),
    ("breakdown.html", include_str!("templates/breakdown.html")),
    ("cluster.html", include_str!("templates/cluster.html")),
];
const STYLES: [&str; 3] =
    [include_str!("assets/page.css"), include_str!("assets/summary.css"), include_str!("assets/figures.css")];
const SCRIPTS: [&str; 3] =
    [include_str!("assets/page.js"), include_str!("assets/tables.js"), include_str!("assets/treemap.js")];

pub(super) fn render(view: &View<'_>) -> Result<String, Error> {
    let mut engine = Environment::new();
    engine.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(out, state, &Value::from(&*clip(text, LONGEST_TEXT))),
        None => escape_formatter(out, state, value),
    });
    engine.add_filter("bytes", units::bytes);
    engine.add_filter("count", units::count);
    engine.add_filter("counted", units::counted);
    engine.add_filter("percent", units::percent);
    engine.add_filter("span", units::span);
    engine.add_filter("time", time::readable);
    engine.add_filter("short", short);

    // A browser hashes a script after it has made all line ends alike.
    let scripts = SCRIPTS.map(|script| script.replace("\r\n", "\n"));
    let hashes = scripts.iter().map(|script| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(script))));
    engine.add_global("script_hashes", Value::from_safe_string(Vec::from_iter(hashes).join(" ")));
    engine.add_global("scripts", Value::from_iter(scripts.map(Value::from_safe_string)));
    engine.add_global("style", Value::from_safe_string(STYLES.concat()));
    engine.add_global("version", env!("CARGO_PKG_VERSION"));
    engine.add_global("all_bytes", view.report.totals.weight.allocated_bytes);

    for (name, source) in TEMPLATES {
        engine.add_template(name, source)?;
    }
    engine.get_template("page.html")?.render(Serde(view))
}

/// A name at a length that suits a table.
pub(super) fn short(name: &str) -> String {
    clip(name, LONGEST_NAME).into()
}

/// Leaves out the middle, since long names often differ only at their ends.
fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let starts = || text.char_indices().map(|(start, _)| start);
    let (head, tail) = (starts().nth(most * 2 / 3).unwrap_or(0), starts().nth_back(most / 4).unwrap_or(0));
    format!("{} … {}", &text[..head], &text[tail..]).into()
}
