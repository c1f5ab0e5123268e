//! The one place where a saved file becomes a case's bytes.
//!
//! A saved file is decoded, and an input is trimmed if its settings ask for that. Bytes that a
//! program has made are never changed here.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::decoding::decode;
use crate::model::{Content, Reason, SavedAnswer, Settings};
use crate::plugin::api::input::is_blank;
use crate::support::{Blob, Digest};

/// The size of the largest file that is read, 4 GiB.
const MAX_FILE_SIZE: u64 = 4 << 30;

/// The search for blank lines at the end of an input reads only this many of its last bytes.
const TAIL_SIZE: u64 = 4096;

/// The input and the answer of a case, as every program gets them.
#[derive(Clone)]
pub(crate) struct CaseBytes {
    pub input: Blob,
    pub answer: Answer,
    /// Whether the input is a saved one whose settings do not have `trim_input = true`.
    can_be_trimmed: bool,
    /// Whether the problem has no input, so that `input` is only a placeholder.
    pub is_inputless: bool,
}

/// The expected output of a case.
#[derive(Clone)]
pub(crate) enum Answer {
    Known {
        blob: Blob,
        /// The length of `blob` before a missing final newline was added. An output that is
        /// compared exactly need not have the added newline.
        len_without_added_newline: u64,
    },
    Missing,
    /// The answer was recorded, but cannot be made again for this reason.
    Lost(Reason),
}

impl Answer {
    /// Takes a program's output as the answer, unchanged.
    pub(crate) fn from_output(output: Blob) -> Self {
        Self::Known {
            len_without_added_newline: output.len(),
            blob: output,
        }
    }

    /// Returns the answer that a file with the bytes `saved` holds. The bytes are decoded, unless
    /// `settings` has `raw_files`.
    pub(crate) fn from_saved(saved: Blob, settings: &Settings) -> io::Result<Self> {
        if settings.rule().raw_files {
            return Ok(Self::from_output(saved));
        }
        let decoded = decode(saved)?;
        Ok(Self::Known {
            blob: decoded.text,
            len_without_added_newline: decoded.len_without_added_newline,
        })
    }

    /// Returns the answer's bytes, or `None` if the answer is missing or lost.
    pub(crate) fn blob(&self) -> Option<&Blob> {
        match self {
            Self::Known { blob, .. } => Some(blob),
            Self::Missing | Self::Lost(_) => None,
        }
    }
}

impl CaseBytes {
    /// Returns a case whose input a program has made. The input is used unchanged.
    pub(crate) fn from_generated(input: Blob, answer: Answer) -> Self {
        Self {
            input,
            answer,
            can_be_trimmed: false,
            is_inputless: false,
        }
    }

    /// Opens and decodes a case that is saved in files or in `problem.toml`.
    pub(crate) fn from_saved(
        input: &Content,
        answer: &SavedAnswer,
        settings: &Settings,
    ) -> Result<Self> {
        let answer = match answer {
            SavedAnswer::Present(content) => Answer::from_saved(open(content)?, settings)?,
            SavedAnswer::Missing(_) => Answer::Missing,
        };
        if matches!(input, Content::Nothing) {
            return Ok(Self {
                input: open(input)?,
                answer,
                can_be_trimmed: false,
                is_inputless: true,
            });
        }
        Ok(Self {
            input: decode_input(open(input)?, settings)?,
            answer,
            can_be_trimmed: settings.trim_input != Some(true),
            is_inputless: false,
        })
    }

    /// Returns a case with the same input and another answer.
    pub(crate) fn with_answer(&self, answer: Answer) -> Self {
        Self {
            answer,
            ..self.clone()
        }
    }

    /// Returns whether the input ends in blank lines that `trim_input = true` would remove.
    pub(crate) fn ends_in_blank_lines(&self) -> io::Result<bool> {
        if !self.can_be_trimmed {
            return Ok(false);
        }
        let tail_start = self.input.len().saturating_sub(TAIL_SIZE);
        let tail = self.input.reader_from(tail_start);
        let trimmed_len = tail_start + len_without_final_blank_lines(tail)?;
        Ok(trimmed_len < self.input.len())
    }
}

/// Returns the input that a solution gets from a file with the bytes `saved`. The bytes are decoded
/// unless `settings` has `raw_files`, and trimmed if it has `trim_input`.
pub(crate) fn decode_input(saved: Blob, settings: &Settings) -> io::Result<Blob> {
    let text = if settings.rule().raw_files {
        saved
    } else {
        decode(saved)?.text
    };
    if settings.trim_input == Some(true) {
        remove_final_blank_lines(text)
    } else {
        Ok(text)
    }
}

/// Returns a digest of a saved text that ignores what an editor may change: the encoding, the line
/// ends and blank lines at the end. Baselines store this digest, so its value must not change.
pub(crate) fn normalized_digest(saved: Blob) -> io::Result<Digest> {
    let text = decode(saved)?.text;
    remove_final_blank_lines(text)?.digest()
}

/// Returns the bytes of `content` as they were saved, without decoding them.
pub(crate) fn open(content: &Content) -> Result<Blob> {
    match content {
        Content::File(path) => {
            open_file(path).with_context(|| format!("cannot read {}", path.display()))
        }
        Content::Text(text) => Ok(Blob::from_reader(text.as_bytes())?),
        // The placeholder has one byte, so that the runner notices any attempt to read it.
        Content::Nothing => Ok(Blob::from_reader(b"\n".as_slice())?),
        Content::Joined(_) => bail!("only a package can have a file that is split into pieces"),
    }
}

fn open_file(path: &Path) -> Result<Blob> {
    let len = check_file(path)?;
    Ok(Blob::open(path, len)?)
}

/// Checks that `path` is a regular file that is not too large, and returns its length. Call this
/// before opening a file, since opening a named pipe would block.
pub(super) fn check_file(path: &Path) -> Result<u64> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(_) if path.is_symlink() => bail!("this link is broken; fix or remove it"),
        Err(error) => return Err(error.into()),
    };
    ensure!(metadata.is_file(), "this is not a regular file");
    ensure!(
        metadata.len() <= MAX_FILE_SIZE,
        "this file is over the limit of 4 GiB"
    );
    Ok(metadata.len())
}

/// Returns `text` without the blank lines at its end. A text that has none is not copied.
fn remove_final_blank_lines(text: Blob) -> io::Result<Blob> {
    let trimmed_len = len_without_final_blank_lines(text.reader())?;
    if trimmed_len == text.len() {
        Ok(text)
    } else {
        Blob::from_reader(text.reader().take(trimmed_len))
    }
}

/// Returns the length of `text` up to the end of its last line that is not blank.
fn len_without_final_blank_lines(text: impl Read) -> io::Result<u64> {
    let mut reader = BufReader::new(text);
    let mut line = Vec::new();
    let mut bytes_read = 0;
    let mut trimmed_len = 0;
    while reader.read_until(b'\n', &mut line)? > 0 {
        bytes_read += line.len() as u64;
        if !line.iter().copied().all(is_blank) {
            trimmed_len = bytes_read;
        }
        line.clear();
    }
    Ok(trimmed_len)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the input that a solution gets from a file with the bytes `saved`.
    fn read_with(saved: &[u8], settings: &Settings) -> Vec<u8> {
        let input = decode_input(Blob::from_reader(saved).unwrap(), settings).unwrap();
        input.head(usize::MAX).unwrap()
    }

    fn read(saved: &[u8]) -> Vec<u8> {
        read_with(saved, &Settings::default())
    }

    fn read_trimmed(saved: &[u8]) -> Vec<u8> {
        let settings = Settings {
            trim_input: Some(true),
            ..Settings::default()
        };
        read_with(saved, &settings)
    }

    /// Returns the bytes with which different editors would save `text`.
    fn ways_of_saving(text: &str) -> Vec<Vec<u8>> {
        let without_final_newline = text.strip_suffix('\n').unwrap();
        let crlf = text.replace('\n', "\r\n");
        let marked_crlf = format!("\u{feff}{crlf}");
        let utf16_units = || marked_crlf.encode_utf16();
        vec![
            text.into(),
            without_final_newline.into(),
            crlf.as_str().into(),
            marked_crlf.as_str().into(),
            utf16_units().flat_map(u16::to_le_bytes).collect(),
            utf16_units().flat_map(u16::to_be_bytes).collect(),
        ]
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        // Each length puts another byte of a line end or of the emoji on a buffer's edge.
        for len in (4090..4098).chain(65_528..65_538).chain([1]) {
            let text = format!("{}🚀\n\n é \n", "x".repeat(len));
            for saved in ways_of_saving(&text) {
                assert!(read(&saved) == text.as_bytes(), "length {len}");
            }
        }
    }

    #[test]
    fn blank_lines_are_kept_unless_the_input_is_trimmed() {
        assert_eq!(read(b"a \r\n \r\n"), b"a \n \n");
        assert_eq!(read_trimmed(b"a \r\n \r\n"), b"a \n");
        assert_eq!(read(b"\n"), b"\n");
        assert_eq!(read_trimmed(b"\n"), b"");
        assert_eq!(read(b""), b"");
    }

    #[test]
    fn stray_bytes_are_kept() {
        assert_eq!(read(b"a\rb\xff\n"), b"a\rb\xff\n");
    }

    #[test]
    fn a_carriage_return_ends_a_line_in_a_text_without_newlines() {
        assert_eq!(read(b"a\rb\r\r"), b"a\nb\n\n");
    }
}
