//! Settings, sizes and configuration files.

use std::fs;

use keyweight_analysis::memory::{Settings, parse_size};

fn changed(settings: &Settings) -> String {
    settings.changed().iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn read(text: impl AsRef<[u8]>) -> Result<String, String> {
    let mut settings = Settings::default();
    settings.read_config(text.as_ref()).map(|()| changed(&settings)).map_err(|error| error.to_string())
}

#[test]
fn sizes_are_read_as_redis_reads_them() {
    let sizes = [
        ("0", 0),
        ("7b", 7),
        ("1k", 1000),
        ("1KB", 1024),
        (" 2 MiB", 2 << 20),
        ("1g", 1_000_000_000),
        (".5gb", 1 << 29),
    ];
    for (text, bytes) in sizes {
        assert_eq!(parse_size(text), Ok(bytes), "{text}");
    }
    for text in ["", "kb", "-1", "1.000", "1,000", "1.2.3k", "1kbit", "1e3", "99999999999tb", "１"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}

#[test]
fn a_wrong_setting_is_named_with_what_would_do() {
    let error = |name, value| Settings::default().set(name, value).unwrap_err().to_string();
    assert!(error("port", "1").contains("hash-max-listpack-entries, hash-max-listpack-value"));
    assert_eq!(error("ZSET-max-ziplist-entries", "-1"), "zset-max-listpack-entries takes a whole number, not \"-1\"");
    assert!(error("cluster-enabled", "true").contains("yes or no"));
    assert!(error("maxmemory-policy", "lru").contains("allkeys-lru"));
}

#[test]
fn a_config_is_read_however_it_was_saved() {
    let clean = "# hash-max-listpack-entries 1\nport 6379\nsave \"\"\nrequirepass 'a # b'\nuser default on >x ~* +@all\n\
                 hash-max-listpack-entries 128\nhash-max-listpack-entries 1024\nlist-max-ziplist-entries 512\n\n\
                 maxmemory 2gb\nlist-max-listpack-size -1\n";
    let variants = [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\n  "),
        clean.replace("listpack", "ziplist"),
        clean.replace(" 1024", "\t\"1024\"  # raised"),
        clean.replace("2gb", "'2GB'"),
        clean.to_uppercase(),
        format!("\u{feff}{}", clean.trim_end()),
    ];
    let expected = "hash-max-listpack-entries=1024 list-max-listpack-size=-1 maxmemory=2147483648";
    for variant in variants {
        assert_eq!(read(&variant).as_deref(), Ok(expected), "{variant:?}");
    }
    assert_eq!(read([b"# caf\xe9\n", clean.as_bytes()].concat()).as_deref(), Ok(expected));
}

#[test]
fn a_config_that_would_be_misread_is_refused() {
    for (text, start) in [
        ("port 1\r\nhash-max-listpack-entries lots", "line 2: hash-max-listpack-entries takes"),
        ("hash-max-listpack-entries", "line 1: hash-max-listpack-entries takes"),
        ("hash-max-listpack-entries 1 024", "line 1: hash-max-listpack-entries takes"),
        ("\nhash-max-listpack-entires 9", "line 2: \"hash-max-listpack-entires\" is not"),
        ("hash_max_listpack_entries 9", "line 1: \"hash_max_listpack_entries\" is not"),
        ("hash-max-listpack-entries=9", "line 1: expected"),
        ("1) \"hash-max-listpack-entries\"", "line 1: expected"),
        ("p\0o\0r\0t\0", "this is not a text file"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn includes_are_followed_in_order() {
    // The folder's name is no pattern.
    let folder = tempfile::TempDir::with_prefix("[prod]").unwrap();
    let read = |name: &str, text: &str| {
        let (path, mut settings) = (folder.path().join(name), Settings::default());
        fs::write(&path, text).unwrap();
        settings.read_config_file(&path).map(|_| changed(&settings)).map_err(|error| error.to_string())
    };
    read("part-1.conf", "set-max-intset-entries 1\nzset-max-listpack-value 1").unwrap();
    read("part-2.conf", "set-max-intset-entries 2").unwrap();
    read(".part-0.conf", "hash-max-listpack-value 9").unwrap();
    let main = read("main.conf", "include *part-*.conf\ninclude none/*.conf\nzset-max-listpack-value 3");
    assert_eq!(main.unwrap(), "set-max-intset-entries=2 zset-max-listpack-value=3");
    let missing = read("main.conf", "port 1\ninclude gone.conf").unwrap_err();
    assert!(missing.starts_with("line 2: include") && missing.contains("gone.conf"), "{missing}");
    assert!(read("main.conf", "include main.conf").unwrap_err().ends_with("more than 8 deep"));
}
