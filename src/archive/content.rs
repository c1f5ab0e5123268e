//! The bytes of inputs and answers, cleaned of what editors and shells add when they save.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::execute::Blob;
use crate::plugin::input::is_blank;
use crate::text;

const MAX_SIZE: u64 = 4 << 30;
const PIECE: usize = 1 << 16;

/// Where an input or an answer is kept.
#[derive(Clone, Debug)]
pub(crate) enum Content {
    File(PathBuf),
    Inline(String),
}

impl Content {
    /// The bytes as they were saved.
    pub(crate) fn open(&self) -> Result<Blob> {
        let path = match self {
            Self::Inline(text) => return Ok(Blob::collect(text.as_bytes())?),
            Self::File(path) => path,
        };
        let open = || {
            let len = size_of_file(path)?;
            anyhow::Ok(Blob::new(File::open(path)?, len))
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// The size of a file that is fit to be read. Ask before opening: a named pipe would block.
pub(super) fn size_of_file(path: &Path) -> Result<u64> {
    let metadata = match fs::metadata(path) {
        Err(_) if path.is_symlink() => bail!("this link leads nowhere; mend or remove it"),
        metadata => metadata?,
    };
    ensure!(metadata.is_file(), "this is not a regular file");
    ensure!(metadata.len() <= MAX_SIZE, "this is over the limit of {}", text::size(MAX_SIZE));
    Ok(metadata.len())
}

/// A text as programs get it.
pub(crate) struct Cleaned {
    /// [`Decoded`], with no blank line at the end, and a final newline unless it is empty.
    pub text: Blob,
    /// The same with its blank lines, if it ended in some. They may be data: an empty string, say.
    pub with_blank_lines: Option<Blob>,
}

impl Cleaned {
    /// The text with any blank lines at its end, for when they are known to be meant.
    pub(crate) fn whole(self) -> Blob {
        self.with_blank_lines.unwrap_or(self.text)
    }

    /// Copies only if something must change.
    pub(crate) fn new(saved: Blob, raw: bool) -> io::Result<Self> {
        if raw {
            return Ok(Self { text: saved, with_blank_lines: None });
        }
        let mut shape = Shape::of(&saved)?;
        let mut text = saved;
        if shape.encoded {
            text = Blob::collect(Decoded::new(text.reader()))?;
            shape = Shape::of(&text)?;
        }
        let ended = |len| Blob::collect(text.reader().take(len).chain(&b"\n"[..]));
        Ok(match shape.body {
            Body::Through(len) if len == text.len() => Self { text, with_blank_lines: None },
            Body::Unended => Self { text: ended(text.len())?, with_blank_lines: None },
            Body::Through(len) => {
                Self { text: Blob::collect(text.reader().take(len))?, with_blank_lines: Some(text) }
            }
        })
    }
}

/// What one pass over a text shows.
struct Shape {
    /// Whether decoding could change it.
    encoded: bool,
    body: Body,
}

/// How far the lines with any token reach.
enum Body {
    /// Through the newline that ends this many bytes.
    Through(u64),
    /// To the very end, with no newline.
    Unended,
}

impl Shape {
    fn of(text: &Blob) -> io::Result<Self> {
        let mut shape = Self { encoded: false, body: Body::Through(0) };
        let mut buffer = vec![0; text.len().min(PIECE as u64) as usize];
        let (mut reader, mut offset) = (text.reader(), 0);
        while let count @ 1.. = reader.read(&mut buffer)? {
            let piece = &buffer[..count];
            shape.encoded |= memchr::memchr(b'\r', piece).is_some()
                || (offset == 0 && Encoding::of(piece).1 > 0);
            let last_token = piece.iter().rposition(|&byte| !is_blank(byte));
            if last_token.is_some() || matches!(shape.body, Body::Unended) {
                let from = last_token.unwrap_or(0);
                shape.body = memchr::memchr(b'\n', &piece[from..])
                    .map_or(Body::Unended, |at| Body::Through(offset + (from + at + 1) as u64));
            }
            offset += count as u64;
        }
        Ok(shape)
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    Bytes,
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    /// The encoding that a text's start announces, and the length of that mark.
    fn of(start: &[u8]) -> (Self, usize) {
        match start {
            [0xef, 0xbb, 0xbf, ..] => (Self::Bytes, 3),
            [0xff, 0xfe, ..] => (Self::Utf16(u16::from_le_bytes), 2),
            [0xfe, 0xff, ..] => (Self::Utf16(u16::from_be_bytes), 2),
            _ => (Self::Bytes, 0),
        }
    }
}

/// A reader that drops a byte-order mark, turns UTF-16 into UTF-8, and line endings into `\n`.
pub(crate) struct Decoded<R> {
    source: R,
    /// Known once the first piece is read.
    encoding: Option<Encoding>,
    /// The first half of a surrogate pair that a piece ended in.
    held_unit: Option<u16>,
    /// Carriage returns whose meaning depends on what follows.
    held_returns: usize,
    /// Whether lines end in a carriage return alone.
    returns_only: bool,
    ended: bool,
    ready: Vec<u8>,
    served: usize,
}

impl<R: Read> Decoded<R> {
    pub(crate) fn new(source: R) -> Self {
        Self {
            source,
            encoding: None,
            held_unit: None,
            held_returns: 0,
            returns_only: false,
            ended: false,
            ready: Vec::new(),
            served: 0,
        }
    }

    fn decode_piece(&mut self) -> io::Result<()> {
        let mut piece = std::mem::take(&mut self.ready);
        piece.clear();
        self.ended = self.source.by_ref().take(PIECE as u64).read_to_end(&mut piece)? < PIECE;
        let first = self.encoding.is_none();
        let encoding = *self.encoding.get_or_insert_with(|| {
            let (encoding, mark) = Encoding::of(&piece);
            piece.drain(..mark);
            encoding
        });
        if let Encoding::Utf16(unit) = encoding {
            let mut units: Vec<u16> = self.held_unit.take().into_iter().collect();
            units.extend(piece.as_chunks().0.iter().map(|&pair| unit(pair)));
            self.held_unit = units.pop_if(|last| !self.ended && (0xd800..0xdc00).contains(last));
            piece = String::from_utf16_lossy(&units).into();
        }
        if self.held_returns > 0 || memchr::memchr(b'\r', &piece).is_some() {
            // A return at the very end of the piece may yet be followed by a line feed.
            let known = piece.trim_ascii_end().len().max(if self.ended { piece.len() } else { 0 });
            self.returns_only |=
                first && !piece.contains(&b'\n') && piece[..known].contains(&b'\r');
            piece = self.unix_lines(&piece);
        }
        (self.ready, self.served) = (piece, 0);
        Ok(())
    }

    fn unix_lines(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut lines = Vec::with_capacity(piece.len());
        for (index, part) in piece.split(|&byte| byte == b'\r').enumerate() {
            if index > 0 && self.returns_only {
                lines.push(b'\n');
            } else if index > 0 {
                self.held_returns += 1;
            }
            if let Some(&next) = part.first() {
                let kept = if next == b'\n' { 0 } else { self.held_returns };
                lines.extend(std::iter::repeat_n(b'\r', kept));
                lines.extend_from_slice(part);
                self.held_returns = 0;
            }
        }
        lines
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.served == self.ready.len() && !self.ended {
            self.decode_piece()?;
        }
        let count = (&self.ready[self.served..]).read(buffer)?;
        self.served += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(saved: &[u8]) -> (Vec<u8>, Option<Vec<u8>>) {
        let cleaned = Cleaned::new(Blob::collect(saved).unwrap(), false).unwrap();
        let bytes = |blob: Blob| blob.head(usize::MAX).unwrap();
        (bytes(cleaned.text), cleaned.with_blank_lines.map(bytes))
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        // Each length puts another byte of the line ending or of the emoji on a piece's edge.
        for len in (PIECE / 2 - 6..PIECE / 2 + 2).chain(PIECE - 8..PIECE + 2).chain([1]) {
            let text = format!("{}🚀\n\n é \n", "x".repeat(len));
            let windows = text.replace('\n', "\r\n");
            let utf16 = |bytes: fn(u16) -> [u8; 2]| {
                format!("\u{feff}{windows}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
            };
            for saved in [
                text.clone().into(),
                windows.clone().into(),
                format!("\u{feff}{text}").into(),
                text[..text.len() - 1].into(),
                format!("{windows}\r\n  \r\n").into(),
                utf16(u16::to_le_bytes),
                utf16(u16::to_be_bytes),
            ] {
                assert!(clean(&saved).0 == text.as_bytes(), "length {len}");
            }
        }
    }

    #[test]
    fn keeps_what_may_be_data() {
        assert_eq!(clean(b"a\r\n\r\n"), (b"a\n".into(), Some(b"a\n\n".into())));
        assert_eq!(clean(b"\n"), (b"".into(), Some(b"\n".into())));
        assert_eq!(clean(b""), (b"".into(), None));
        assert_eq!(clean(b"a\rb\n").0, b"a\rb\n");
        assert_eq!(clean(b"a\rb\r").0, b"a\nb\n");
    }
}
