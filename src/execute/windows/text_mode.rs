//! Undoes what C, Python and Java do to a line end on Windows, so that a program's output is the
//! same bytes on every system.

use std::io::{self, BufRead, BufReader, Read};

const BUFFER_SIZE: usize = 1 << 16;

/// Returns a reader of the bytes that a program has written to `stream`. If the program writes in
/// `text_mode`, its runtime has put a `\r` before each `\n`, and the reader leaves those out.
pub(super) fn read_as_written(stream: impl Read + 'static, text_mode: bool) -> Box<dyn Read> {
    if text_mode {
        Box::new(CrLfToLf {
            source: BufReader::with_capacity(BUFFER_SIZE, stream),
            has_pending_cr: false,
        })
    } else {
        Box::new(stream)
    }
}

/// A reader that changes each `\r\n` of its source to `\n`.
struct CrLfToLf<R> {
    source: BufReader<R>,
    /// Whether the last byte taken from the source was a `\r`. The next byte decides whether that
    /// `\r` is passed on.
    has_pending_cr: bool,
}

impl<R: Read> Read for CrLfToLf<R> {
    /// Waits for the source only while there is nothing to return, so that a dialogue cannot get
    /// stuck on bytes that this reader holds back.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let would_wait = self.source.buffer().is_empty();
            if would_wait && filled > 0 {
                break;
            }
            let available = self.source.fill_buf()?;

            if self.has_pending_cr {
                self.has_pending_cr = false;
                // A `\r` that no `\n` follows was written by the program itself.
                if !available.starts_with(b"\n") {
                    buffer[filled] = b'\r';
                    filled += 1;
                    continue;
                }
            }
            if available.is_empty() {
                break;
            }

            // Copy the bytes before the next `\r`, as far as they fit, and hold that `\r` back.
            let room = buffer.len() - filled;
            let chunk = &available[..available.len().min(room)];
            let cr_index = memchr::memchr(b'\r', chunk);
            let copied = cr_index.unwrap_or(chunk.len());
            buffer[filled..filled + copied].copy_from_slice(&chunk[..copied]);
            filled += copied;
            self.source.consume(copied);
            if cr_index.is_some() {
                self.source.consume(1);
                self.has_pending_cr = true;
            }
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// Returns a short random text of letters, `\r` and `\n`.
    fn random_text(rng: &mut Rng) -> String {
        const CHARACTERS: [char; 3] = ['a', '\r', '\n'];
        let length = rng.range(0..12);
        let mut text = String::new();
        for _ in 0..length {
            text.push(CHARACTERS[rng.range(0..CHARACTERS.len())]);
        }
        text
    }

    /// Reads all of `stream`, with no more than `chunk_size` bytes in each read.
    fn read_in_chunks(mut stream: impl Read, chunk_size: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut chunk = vec![0; chunk_size];
        loop {
            let count = stream.read(&mut chunk).unwrap();
            if count == 0 {
                return bytes;
            }
            bytes.extend_from_slice(&chunk[..count]);
        }
    }

    #[test]
    fn text_mode_is_undone_however_the_stream_is_cut() {
        let mut rng = Rng::new(1);
        for _ in 0..2000 {
            let text = random_text(&mut rng);
            // The text arrives as a runtime in text mode writes it, in two parts.
            let mut first_part = text.replace('\n', "\r\n").into_bytes();
            let second_part = first_part.split_off(rng.range(0..=first_part.len()));
            let stream = io::Cursor::new(first_part).chain(io::Cursor::new(second_part));

            let text_mode = true;
            let reader = read_as_written(stream, text_mode);
            let chunk_size = rng.range(1..5);
            assert_eq!(read_in_chunks(reader, chunk_size), text.as_bytes());
        }
    }
}
