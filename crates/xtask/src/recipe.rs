//! Recipes: lists of server commands, one a line.
//!
//! - Words are separated by spaces and read by the key-name rule, so `\x20` is a space. `""` is the empty word.
//! - `<ab*3>` in a word stands for `ababab`.
//! - `repeat N COMMAND` runs a command N times, with `#` counting from 1.
//! - `with COMMAND` skips the rest of its paragraph on a server that lacks that command.
//! - A line that starts with `#` is a comment.

use anyhow::{Context, Result};
use keyweight_analysis::name::unescape;

use crate::client::Client;

pub fn run(client: &mut Client, recipe: &str) -> Result<()> {
    let mut skipping = false;
    for line in recipe.lines().map(str::trim) {
        if line.is_empty() {
            skipping = false;
        } else if skipping || line.starts_with('#') {
            continue;
        } else if let Some(command) = line.strip_prefix("with ") {
            skipping = !client.knows(command)?;
        } else if let Some(rest) = line.strip_prefix("repeat ") {
            let (times, command) = rest.split_once(' ').context("repeat needs a count and a command")?;
            for counter in 1..=times.parse::<u32>()? {
                client.call(&words(&command.replace('#', &counter.to_string()))?)?;
            }
        } else {
            client.call(&words(line)?)?;
        }
    }
    Ok(())
}

fn words(line: &str) -> Result<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    for word in line.split(' ') {
        let text = if word == "\"\"" { String::new() } else { expand(word).unwrap_or_else(|| word.to_owned()) };
        words.push(unescape(text.as_bytes())?);
    }
    Ok(words)
}

/// The word with its `<text*count>` written out, if it has one.
fn expand(word: &str) -> Option<String> {
    let (before, rest) = word.split_once('<')?;
    let (repetition, after) = rest.split_once('>')?;
    let (text, count) = repetition.split_once('*')?;
    Some([before, &text.repeat(count.parse().ok()?), after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_expanded_and_unescaped() {
        let expected: [&[u8]; 5] = [b"SET", b"", b"1abab2", b"\xff <", b">"];
        assert_eq!(words(r#"SET "" 1<ab*2>2 \xff\x20< >"#).unwrap(), expected);
    }
}
