//! Decodes a saved file, and copies it only if decoding changes it.
//!
//! Many case files are large, and few are changed by decoding. The rules of decoding are all in
//! [`text::copy_normalized`]. This module only compares the decoder's output with the saved bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use crate::support::{Blob, os, text};

/// The saved file is read in pieces of at most this many bytes for the comparison.
const MAX_BUFFER_SIZE: u64 = 64 * 1024;

/// The result of decoding a saved file.
pub(super) struct DecodedText {
    /// The text, which ends with a newline unless it is empty.
    pub text: Blob,
    /// The length that the text had before a missing final newline was added.
    pub len_without_added_newline: u64,
}

/// Decodes `saved`, and adds a final newline if the text lacks one. If neither step changes any
/// byte, the result is the same open file as `saved`.
pub(super) fn decode(saved: Blob) -> io::Result<DecodedText> {
    let buffer_size = saved.len().min(MAX_BUFFER_SIZE) as usize;
    let mut output = CopyIfChanged {
        saved: &saved,
        unmatched: BufReader::with_capacity(buffer_size, saved.reader()),
        copy: None,
        written_len: 0,
        last_byte: None,
    };
    text::copy_normalized(saved.reader(), &mut output)?;

    let len_without_added_newline = output.written_len;
    if output.last_byte.is_some_and(|byte| byte != b'\n') {
        output.write_all(b"\n")?;
    }
    Ok(DecodedText {
        text: output.into_blob()?,
        len_without_added_newline,
    })
}

/// A writer that stores nothing as long as the written bytes equal those of `saved`. At the first
/// difference it starts a copy, which then gets everything that is written.
struct CopyIfChanged<'a, R> {
    saved: &'a Blob,
    /// Reads the part of `saved` that has not been matched with written bytes yet.
    unmatched: R,
    /// All written bytes, in a file without a name. It is `None` until there is a difference.
    copy: Option<BufWriter<File>>,
    written_len: u64,
    last_byte: Option<u8>,
}

impl<R: BufRead> CopyIfChanged<'_, R> {
    /// Returns whether the saved file continues with `bytes`, and if so moves past them.
    fn match_saved(&mut self, mut bytes: &[u8]) -> io::Result<bool> {
        while !bytes.is_empty() {
            let saved_bytes = self.unmatched.fill_buf()?;
            let len = saved_bytes.len().min(bytes.len());
            if saved_bytes.is_empty() || saved_bytes[..len] != bytes[..len] {
                return Ok(false);
            }
            self.unmatched.consume(len);
            bytes = &bytes[len..];
        }
        Ok(true)
    }

    /// Returns a reader of the bytes written so far, provided that they all matched the saved file.
    fn matched_bytes(&self) -> impl Read + use<R> {
        self.saved.reader().take(self.written_len)
    }

    /// Returns all written bytes, without copying them if they are exactly the saved file.
    fn into_blob(self) -> io::Result<Blob> {
        if let Some(copy) = self.copy {
            return Blob::from_file(copy.into_inner()?);
        }
        if self.written_len == self.saved.len() {
            Ok(self.saved.clone())
        } else {
            // The written bytes are only the start of the saved file.
            Blob::from_reader(self.matched_bytes())
        }
    }
}

impl<R: BufRead> Write for CopyIfChanged<'_, R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.copy.is_none() && !self.match_saved(bytes)? {
            let mut copy = BufWriter::new(os::nameless_file()?);
            io::copy(&mut self.matched_bytes(), &mut copy)?;
            self.copy = Some(copy);
        }
        if let Some(copy) = &mut self.copy {
            copy.write_all(bytes)?;
        }

        self.written_len += bytes.len() as u64;
        if let Some(&byte) = bytes.last() {
            self.last_byte = Some(byte);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.copy {
            Some(copy) => copy.flush(),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn decode_bytes(saved: &[u8]) -> DecodedText {
        decode(Blob::from_reader(saved).unwrap()).unwrap()
    }

    #[test]
    fn a_clean_file_is_not_copied() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("1.in");
        let clean_text = "1 2\n".repeat(50_000);
        fs::write(&path, &clean_text).unwrap();
        let saved = Blob::open(&path, clean_text.len() as u64).unwrap();

        let decoded = decode(saved).unwrap();

        // A copy would not show a later change of the file.
        fs::write(&path, "new").unwrap();
        assert_eq!(decoded.text.head(3).unwrap(), b"new");
    }

    #[test]
    fn a_late_difference_keeps_the_text_before_it() {
        let clean_start = "1 2\n".repeat(50_000);
        let decoded = decode_bytes(format!("{clean_start}3\r\n4").as_bytes());

        let expected = format!("{clean_start}3\n4\n");
        assert!(decoded.text.head(usize::MAX).unwrap() == expected.as_bytes());
        assert_eq!(decoded.len_without_added_newline + 1, decoded.text.len());
    }

    #[test]
    fn bytes_that_the_decoder_drops_at_the_end_are_gone() {
        let decoded = decode_bytes(b"a\n\r");
        assert_eq!(decoded.text.head(usize::MAX).unwrap(), b"a\n");

        let only_a_byte_order_mark = decode_bytes("\u{feff}".as_bytes());
        assert_eq!(only_a_byte_order_mark.text.len(), 0);
    }
}
