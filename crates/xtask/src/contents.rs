//! What is inside a key, as the server returns it.

use anyhow::Result;
use crc_fast::CrcAlgorithm;
use keyweight_analysis::name::escape;
use serde_json::{Map, Value, json};

use crate::client::{Client, Reply};

/// Elements whose JSON is longer than this are recorded as a checksum.
const BULKY_BYTES: usize = 8000;

/// The parts of one element, such as a field and its value.
type Element = Vec<Vec<u8>>;

/// A key's elements in a repeatable order, or `None` for a module's type.
pub fn elements(client: &mut Client, key: &[u8], kind: &str) -> Result<Option<Vec<Element>>> {
    let mut in_groups = |command: &str, parts: usize| -> Result<Vec<Element>> {
        Ok(client.about(key, command)?.flatten()?.chunks(parts).map(<[_]>::to_vec).collect())
    };
    let mut elements = match kind {
        "string" => in_groups("GET KEY", 1)?,
        "list" => in_groups("LRANGE KEY 0 -1", 1)?,
        "set" => in_groups("SMEMBERS KEY", 1)?,
        "hash" => in_groups("HGETALL KEY", 2)?,
        "zset" => in_groups("ZRANGE KEY 0 -1 WITHSCORES", 2)?,
        "array" => in_groups(&format!("ARSCAN KEY 0 {}", u64::MAX - 1), 2)?,
        "stream" => {
            client.about(key, "XRANGE KEY - +")?.list()?.into_iter().map(Reply::flatten).collect::<Result<_>>()?
        }
        _ => return Ok(None),
    };
    if matches!(kind, "set" | "hash") {
        elements.sort();
    }
    Ok(Some(elements))
}

/// The length of the longest field, value or member. Scores, indexes and entry IDs do not count.
pub fn longest(kind: &str, elements: &[Element]) -> usize {
    let parts = elements.iter().flat_map(|element| match kind {
        "zset" => &element[..1],
        "array" | "stream" => &element[1..],
        _ => element,
    });
    parts.map(Vec::len).max().unwrap_or(0)
}

/// One line of a `.values.jsonl` file, which testdata/README.md describes.
pub fn describe(client: &mut Client, database: u32, key: &[u8]) -> Result<Value> {
    let kind = client.about(key, "TYPE KEY")?.text()?;
    let mut line = json!({ "database": database, "key": escape(key), "type": kind });
    let Some(elements) = elements(client, key, &kind)? else { return Ok(line) };

    let printed: Value =
        elements.iter().map(|parts| parts.iter().map(|part| escape(part)).collect::<Value>()).collect();
    let text = printed.to_string();
    line["count"] = elements.len().into();
    if text.len() > BULKY_BYTES {
        line["elements_crc64"] =
            format!("{:016x}", crc_fast::checksum(CrcAlgorithm::Crc64Redis, text.as_bytes())).into();
    } else {
        line["elements"] = printed;
    }
    match kind.as_str() {
        "hash" if client.knows("HPEXPIRETIME")? => {
            let expiries = field_expiries(client, key, &elements)?;
            if !expiries.is_empty() {
                line["field_expiries"] = expiries.into();
            }
        }
        "array" => line["next_insert_index"] = client.about(key, "ARNEXT KEY")?.integer()?.into(),
        "stream" => line["stream"] = stream_state(client.about(key, "XINFO STREAM KEY FULL COUNT 0")?)?,
        _ => {}
    }
    Ok(line)
}

fn field_expiries(client: &mut Client, key: &[u8], elements: &[Element]) -> Result<Map<String, Value>> {
    let mut expiries = Map::new();
    for field in elements.iter().map(|element| element[0].as_slice()) {
        let expiry = client.call(&[b"HPEXPIRETIME", key, b"FIELDS", b"1", field])?.list()?.remove(0).integer()?;
        if expiry >= 0 {
            expiries.insert(escape(field), expiry.into());
        }
    }
    Ok(expiries)
}

/// A stream, group or consumer of an `XINFO STREAM FULL` reply as an object, without the entries.
fn stream_state(reply: Reply) -> Result<Value> {
    let mut object = Map::new();
    let mut items = reply.list()?.into_iter();
    while let (Some(name), Some(value)) = (items.next(), items.next()) {
        let name = name.text()?;
        let value = match name.as_str() {
            "entries" => continue,
            "groups" | "consumers" => value.list()?.into_iter().map(stream_state).collect::<Result<_>>()?,
            _ => to_json(value),
        };
        object.insert(name, value);
    }
    Ok(object.into())
}

fn to_json(reply: Reply) -> Value {
    match reply {
        Reply::Nil => Value::Null,
        Reply::Integer(number) => number.into(),
        Reply::Bytes(bytes) => escape(&bytes).into(),
        Reply::List(items) => items.into_iter().map(to_json).collect(),
    }
}
