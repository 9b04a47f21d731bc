//! A blocking RESP2 client for a unix socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result, bail};
use keyweight_analysis::name::escape;

/// What a server answers. Its error replies become `Err` instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Nil,
    Integer(i64),
    Bytes(Vec<u8>),
    List(Vec<Reply>),
}

impl Reply {
    pub fn integer(self) -> Result<i64> {
        match self {
            Self::Integer(number) => Ok(number),
            other => Ok(other.text()?.parse()?),
        }
    }

    /// A string's bytes, or an integer's digits.
    pub fn bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Integer(number) => Ok(number.to_string().into_bytes()),
            other => bail!("expected a string, got {other:?}"),
        }
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8(self.bytes()?)?)
    }

    pub fn list(self) -> Result<Vec<Reply>> {
        match self {
            Self::List(items) => Ok(items),
            other => bail!("expected a list, got {other:?}"),
        }
    }

    /// Every string in the reply, however deeply nested, in order.
    pub fn flatten(self) -> Result<Vec<Vec<u8>>> {
        let Self::List(items) = self else { return Ok(vec![self.bytes()?]) };
        let mut strings = Vec::with_capacity(items.len());
        for item in items {
            strings.extend(item.flatten()?);
        }
        Ok(strings)
    }
}

pub struct Client {
    stream: BufReader<UnixStream>,
}

impl Client {
    pub fn connect(socket: &Path) -> Result<Self> {
        Ok(Self { stream: BufReader::new(UnixStream::connect(socket)?) })
    }

    pub fn call(&mut self, words: &[impl AsRef<[u8]>]) -> Result<Reply> {
        let mut request = format!("*{}\r\n", words.len()).into_bytes();
        for word in words.iter().map(AsRef::as_ref) {
            write!(request, "${}\r\n", word.len())?;
            request.extend_from_slice(word);
            request.extend_from_slice(b"\r\n");
        }
        self.stream.get_mut().write_all(&request)?;
        self.read().with_context(|| {
            let opening: Vec<_> = words.iter().take(3).map(|word| format!("{:.40}", escape(word.as_ref()))).collect();
            format!("{} failed", opening.join(" "))
        })
    }

    /// Sends a command whose words are separated by spaces.
    pub fn run(&mut self, command: &str) -> Result<Reply> {
        self.call(&command.split(' ').collect::<Vec<_>>())
    }

    /// Like [`Self::run`], with `key` in place of the word `KEY`.
    pub fn about(&mut self, key: &[u8], command: &str) -> Result<Reply> {
        self.call(&command.split(' ').map(|word| if word == "KEY" { key } else { word.as_bytes() }).collect::<Vec<_>>())
    }

    pub fn knows(&mut self, command: &str) -> Result<bool> {
        Ok(self.call(&["COMMAND", "INFO", command])?.list()? != [Reply::Nil])
    }

    /// One field of an `INFO` or `CLUSTER INFO` reply.
    pub fn field(&mut self, command: &str, name: &str) -> Result<String> {
        let text = self.run(command)?.text()?;
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        Ok(value.with_context(|| format!("{command} has no {name}"))?.to_owned())
    }

    fn read(&mut self) -> Result<Reply> {
        let mut line = String::new();
        self.stream.read_line(&mut line)?;
        Ok(match line.trim_end().split_at_checked(1).context("the server closed the connection")? {
            ("$" | "*", "-1") => Reply::Nil,
            ("+", status) => Reply::Bytes(status.into()),
            (":", number) => Reply::Integer(number.parse()?),
            ("$", length) => {
                let mut bytes = vec![0; length.parse()?];
                self.stream.read_exact(&mut bytes)?;
                self.stream.read_exact(&mut [0; 2])?;
                Reply::Bytes(bytes)
            }
            ("*", length) => Reply::List((0..length.parse::<usize>()?).map(|_| self.read()).collect::<Result<_>>()?),
            (_, message) => bail!("the server said: {message}"),
        })
    }
}
