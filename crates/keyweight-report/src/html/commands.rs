//! Commands for the reader to paste into a POSIX shell.

use keyweight_analysis::findings::{Finding, Kind};
use keyweight_analysis::name::{is_hidden, unescape};
use keyweight_analysis::plan::quoted;
use keyweight_analysis::report::{KeyRow, Report};
use serde::Serialize;

use super::engine::LONGEST_TEXT;

/// Stands for a dump whose path is unknown or cannot be typed.
const SOME_DUMP: &str = "DUMP";

/// What to run next. A command is whole or absent.
#[derive(Default, Serialize)]
pub(super) struct Commands {
    lines: Vec<String>,
    is_too_long: bool,
}

impl Commands {
    pub fn for_finding(finding: &Finding, report: &Report) -> Self {
        match (finding.kind, &finding.worst_key, &finding.pattern) {
            (kind, Some(key), _) => {
                let has_plan = matches!(kind, Kind::BigKey | Kind::StreamBacklog);
                Self::new(on_key(&key.source, &key.key, key.database, has_plan), report)
            }
            (Kind::MissingTtl, None, Some(pattern)) => {
                let dump = if let [only] = &report.sources[..] { path(&only.name) } else { SOME_DUMP.into() };
                let line = |pattern| vec![format!("keyweight keys {dump} --ttl none --match={pattern}")];
                Self::new(word(pattern.as_str()).map(line), report)
            }
            _ => Self::default(),
        }
    }

    pub fn for_key(key: &KeyRow, report: &Report) -> Self {
        Self::new(on_key(&key.source, &key.key, key.database, key.severity.is_some()), report)
    }

    fn new(lines: Option<Vec<String>>, report: &Report) -> Self {
        // A redacted name is not a key's name.
        let lines = lines.filter(|_| !report.redacted).unwrap_or_default();
        let is_too_long = lines.iter().any(|line| line.len() > LONGEST_TEXT);
        Self { lines: if is_too_long { Vec::new() } else { lines }, is_too_long }
    }
}

fn on_key(source: &str, printed_name: &str, database: u32, has_plan: bool) -> Option<Vec<String>> {
    // Otherwise a key called --help would be read as that option.
    let key = quoted(&unescape(printed_name.as_bytes()).ok()?).replacen("\"-", r#""\x2d"#, 1);
    let verbs = ["inspect"].into_iter().chain(has_plan.then_some("plan"));
    Some(verbs.map(|verb| format!("keyweight {verb} {} {key} --db {database}", path(source))).collect())
}

fn path(source: &str) -> String {
    let path = unescape(source.as_bytes()).ok().and_then(|path| String::from_utf8(path).ok());
    let path = path.filter(|path| path != "stdin");
    let path = path.map(|path| if path.starts_with('-') { format!("./{path}") } else { path });
    path.and_then(|path| word(&path)).unwrap_or(SOME_DUMP.into())
}

/// No quotes make a control character safe to paste.
fn word(text: &str) -> Option<String> {
    shlex::try_quote(text).ok().filter(|_| !text.contains(is_hidden)).map(String::from)
}
