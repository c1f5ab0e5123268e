//! Undoes what C, Python and Java do to a line end on Windows, so that a program's output is the
//! same bytes on every system.

use std::io::{self, BufRead, BufReader, Read};

/// What the program wrote. In `text_mode`, its runtime has put a `\r` before each `\n`.
pub(super) fn undone(stream: impl Read + 'static, text_mode: bool) -> Box<dyn Read> {
    if text_mode {
        Box::new(Lines {
            source: BufReader::with_capacity(1 << 16, stream),
            held: false,
        })
    } else {
        Box::new(stream)
    }
}

struct Lines<R> {
    source: BufReader<R>,
    /// Whether a `\r` has been taken, whose meaning the next byte decides.
    held: bool,
}

impl<R: Read> Read for Lines<R> {
    /// It waits for more only while it has nothing to give, so it suits a dialogue.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count < buffer.len() && (count == 0 || !self.source.buffer().is_empty()) {
            let rest = self.source.fill_buf()?;
            if std::mem::take(&mut self.held) && rest.first() != Some(&b'\n') {
                buffer[count] = b'\r';
                count += 1;
                continue;
            } else if rest.is_empty() {
                break;
            }
            let rest = &rest[..rest.len().min(buffer.len() - count)];
            let plain = memchr::memchr(b'\r', rest).unwrap_or(rest.len());
            buffer[count..][..plain].copy_from_slice(&rest[..plain]);
            (count, self.held) = (count + plain, plain < rest.len());
            self.source.consume(plain + usize::from(self.held));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn text_mode_is_undone_however_the_stream_is_cut() {
        let mut rng = Rng::new(1);
        for _ in 0..2000 {
            let text = String::from_iter(
                (0..rng.range(0..12)).map(|_| ['a', '\r', '\n'][rng.range(0..3)]),
            );
            let mut first = text.replace('\n', "\r\n").into_bytes();
            let second = first.split_off(rng.range(0..=first.len()));
            let mut stream = undone(io::Cursor::new(first).chain(io::Cursor::new(second)), true);
            let (mut read, mut piece) = (Vec::<u8>::new(), vec![0; rng.range(1..5)]);
            while let count @ 1.. = stream.read(&mut piece).unwrap() {
                read.extend(&piece[..count]);
            }
            assert_eq!(read, text.as_bytes());
        }
    }
}
