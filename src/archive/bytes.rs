//! The one place where a saved file becomes a case's bytes.
//!
//! Decoding is all that happens to it. What a program has made never passes through here.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::model::{Content, Reason, SavedAnswer, Settings};
use crate::plugin::api::input::is_blank;
use crate::support::{Blob, Digest, text};

/// A case as every program gets it.
#[derive(Clone)]
pub(crate) struct CaseBytes {
    pub input: Blob,
    pub answer: Answer,
    /// Whether `trim_input` could apply to the input, and does not.
    trimmable: bool,
    /// Whether the input only stands in for one that the problem does not have.
    pub is_inputless: bool,
}

#[derive(Clone)]
pub(crate) enum Answer {
    /// With its length before a final newline was added, which an exact output need not have.
    Known(Blob, u64),
    Missing,
    /// It was recorded, and for this reason cannot be made again.
    Lost(Reason),
}

impl Answer {
    /// A program's output, untouched.
    pub(crate) fn made(output: Blob) -> Self {
        let len = output.len();
        Self::Known(output, len)
    }

    /// What a file with these bytes is read as.
    pub(crate) fn saved(saved: Blob, settings: &Settings) -> io::Result<Self> {
        if settings.rule().raw_files {
            return Ok(Self::made(saved));
        }
        decoded(saved).map(|(text, len)| Self::Known(text, len))
    }

    pub(crate) fn blob(&self) -> Option<&Blob> {
        if let Self::Known(blob, _) = self {
            Some(blob)
        } else {
            None
        }
    }
}

impl CaseBytes {
    /// A case whose input a generator has made.
    pub(crate) fn made(input: Blob, answer: Answer) -> Self {
        Self {
            input,
            answer,
            trimmable: false,
            is_inputless: false,
        }
    }

    pub(crate) fn saved(
        input: &Content,
        answer: &SavedAnswer,
        settings: &Settings,
    ) -> Result<Self> {
        let answer = match answer {
            SavedAnswer::Present(answer) => Answer::saved(open(answer)?, settings)?,
            SavedAnswer::Missing(_) => Answer::Missing,
        };
        if matches!(input, Content::Nothing) {
            return Ok(Self {
                is_inputless: true,
                ..Self::made(open(input)?, answer)
            });
        }
        let trimmable = settings.trim_input != Some(true);
        Ok(Self {
            trimmable,
            ..Self::made(saved_input(open(input)?, settings)?, answer)
        })
    }

    pub(crate) fn with(&self, answer: Answer) -> Self {
        Self {
            answer,
            ..self.clone()
        }
    }

    /// Whether `trim_input = true` would change the input.
    pub(crate) fn ends_in_blank_lines(&self) -> io::Result<bool> {
        let start = self.input.len().saturating_sub(1 << 12);
        Ok(self.trimmable && start + body_len(self.input.reader_from(start))? < self.input.len())
    }
}

/// What a file with these bytes gives a solution.
pub(crate) fn saved_input(saved: Blob, settings: &Settings) -> io::Result<Blob> {
    let text = if settings.rule().raw_files {
        saved
    } else {
        decoded(saved)?.0
    };
    if settings.trim_input == Some(true) {
        trimmed(text)
    } else {
        Ok(text)
    }
}

/// Tells texts apart by what no editor changes. Baselines store it, so it stays as it is.
pub(crate) fn gist(saved: Blob) -> io::Result<Digest> {
    trimmed(decoded(saved)?.0)?.digest()
}

/// The bytes as they were saved.
pub(crate) fn open(content: &Content) -> Result<Blob> {
    let file = |path: &Path| {
        let opened = check_file(path).and_then(|len| Ok(Blob::at(path, len)?));
        opened.with_context(|| format!("cannot read {}", path.display()))
    };
    match content {
        Content::File(path) => file(path),
        Content::Text(text) => Ok(Blob::collect(text.as_bytes())?),
        // A byte, so that any attempt to read it shows.
        Content::Nothing => Ok(Blob::collect(&b"\n"[..])?),
        Content::Joined(_) => bail!("only a package has a file in parts"),
    }
}

/// The length of a file that is fit to be read. Ask before opening: a named pipe would block.
pub(super) fn check_file(path: &Path) -> Result<u64> {
    let metadata = match fs::metadata(path) {
        Err(_) if path.is_symlink() => bail!("this link leads nowhere; mend or remove it"),
        metadata => metadata?,
    };
    ensure!(metadata.is_file(), "this is not a regular file");
    ensure!(metadata.len() <= 4 << 30, "this is over the limit of 4 GiB");
    Ok(metadata.len())
}

/// The decoded text with a final newline, unless it is empty, and its length without an added one.
/// Only a text that this changes is copied, since many are large and few need it.
fn decoded(saved: Blob) -> io::Result<(Blob, u64)> {
    let mut pieces = BufReader::with_capacity(saved.len().min(1 << 16) as usize, saved.reader());
    let (mut start, head) = (Vec::new(), pieces.fill_buf()?);
    let head = &head[..head.len().min(8)];
    text::utf8(head).read_to_end(&mut start)?;
    let (mut changes, mut last) = (start != head, [b'\n']);
    while !changes && let piece @ [.., end] = pieces.fill_buf()? {
        let len = piece.len();
        (changes, last) = (memchr::memchr(b'\r', piece).is_some(), [*end]);
        pieces.consume(len);
    }
    let text = if changes {
        Blob::written_by(|to| text::decode(saved.reader(), to))?
    } else {
        saved
    };
    let len = text.len();
    if changes && text.reader_from(len.saturating_sub(1)).read(&mut last)? == 0 {
        last = [b'\n'];
    }
    Ok((
        if last == *b"\n" {
            text
        } else {
            Blob::collect(text.reader().chain(&b"\n"[..]))?
        },
        len,
    ))
}

/// Without the blank lines at its end.
fn trimmed(text: Blob) -> io::Result<Blob> {
    let len = body_len(text.reader())?;
    if len == text.len() {
        Ok(text)
    } else {
        Blob::collect(text.reader().take(len))
    }
}

/// Where the last line with a token ends.
fn body_len(text: impl Read) -> io::Result<u64> {
    let (mut lines, mut line, mut offset, mut body) = (BufReader::new(text), Vec::new(), 0, 0);
    while let len @ 1.. = lines.read_until(b'\n', &mut line)? {
        offset += len as u64;
        body = if line.drain(..).all(is_blank) {
            body
        } else {
            offset
        };
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(saved: &[u8], trim: bool) -> Vec<u8> {
        let settings = Settings {
            trim_input: Some(trim),
            ..Settings::default()
        };
        saved_input(Blob::collect(saved).unwrap(), &settings)
            .unwrap()
            .head(usize::MAX)
            .unwrap()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        // Each length puts another byte of a line end or of the emoji on a buffer's edge.
        for len in (4090..4098).chain(65_528..65_538).chain([1]) {
            let text = format!("{}🚀\n\n é \n", "x".repeat(len));
            let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let utf16 =
                |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
            let others = [&text, &text[..text.len() - 1], &windows, &windows[3..]].map(Vec::from);
            for saved in others
                .into_iter()
                .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
            {
                assert!(read(&saved, false) == text.as_bytes(), "length {len}");
            }
        }
    }

    #[test]
    fn blank_lines_and_stray_bytes_are_data() {
        assert_eq!(
            [false, true].map(|trim| read(b"a \r\n \r\n", trim)),
            [&b"a \n \n"[..], b"a \n"]
        );
        assert_eq!(
            [false, true].map(|trim| read(b"\n", trim)),
            [&b"\n"[..], b""]
        );
        assert_eq!(read(b"", false), b"");
        assert_eq!(read(b"a\rb\xff\n", false), b"a\rb\xff\n");
        assert_eq!(read(b"a\rb\r\r", false), b"a\nb\n\n");
    }
}
