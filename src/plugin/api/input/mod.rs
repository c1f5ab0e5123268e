//! Reads whitespace-separated values, and stops with a precise message when they are not there.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

// Bundles leave out each line of this file that is about strict mode.
pub(crate) mod strict;

use std::any::type_name;
use std::fmt::{Debug, Display};
use std::io::{Cursor, ErrorKind, Read};
use std::ops::RangeBounds;
use std::str::FromStr;

use self::strict::{Seen, Vet};

/// The buffer starts at one page, since a tiny case pays for every page that it touches.
const FIRST_BUFFER: usize = 1 << 12;
const FULL_BUFFER: usize = 1 << 16;

/// A fast reader of tokens and lines. It never waits for more than it needs, so it suits pipes.
///
/// A failed read panics with the line and column, what was wanted and what was found.
pub struct Input {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is unread.
    start: usize,
    end: usize,
    /// Where the latest token or line begins in `buffer`.
    mark: usize,
    /// The line and column of `buffer[anchor]`, which is never past the mark.
    origin: (usize, usize),
    anchor: usize,
    /// The line after the last one that `line` or `end_line` ended.
    open_line: usize,
    /// Whether a token was taken from the current line.
    mid_line: bool,
    exhausted: bool,
    /// What messages call this stream.
    pub(crate) name: &'static str,
    /// Set by a failed read, so that a checker's panic is blamed on the right stream.
    pub(crate) failed: bool,
    strict: Option<Vet>,
}

impl Input {
    /// Reads from any source, such as `std::io::stdin()`.
    pub fn new(source: impl Read + Send + 'static) -> Self {
        Self {
            source: Box::new(source),
            buffer: Vec::new(),
            start: 0,
            end: 0,
            mark: 0,
            origin: (1, 1),
            anchor: 0,
            open_line: 1,
            mid_line: false,
            exhausted: false,
            name: "input",
            failed: false,
            strict: None,
        }
    }

    /// Reads a number, a `char`, a `String`, or a tuple or array of them.
    #[track_caller]
    pub fn read<T: Readable>(&mut self) -> T {
        T::read(self)
    }

    /// Reads a value that must lie in `range`.
    #[track_caller]
    pub fn read_in<T: Readable + PartialOrd>(&mut self, range: impl RangeBounds<T> + Debug) -> T {
        let value = T::read(self);
        if !range.contains(&value) {
            self.expected(&format!("a value in {range:?}"));
        }
        value
    }

    /// Reads one token as any type that implements [`FromStr`].
    #[track_caller]
    pub fn parse<T: FromStr>(&mut self) -> T {
        let text = std::str::from_utf8(self.token())
            .ok()
            .filter(|text| !text.is_empty());
        match text.and_then(|text| text.parse().ok()) {
            Some(value) => value,
            None => self.expected(type_name::<T>().rsplit("::").next().unwrap_or_default()),
        }
    }

    /// Reads `len` values.
    #[track_caller]
    pub fn vec<T: Readable>(&mut self, len: usize) -> Vec<T> {
        let mut values = Vec::new();
        // An absurd length is better reported by the read that runs out of input.
        let _ = values.try_reserve_exact(len);
        for _ in 0..len {
            values.push(T::read(self));
        }
        values
    }

    /// Reads `rows` rows of `columns` values. With `char`, the cells need no spaces between them.
    #[track_caller]
    pub fn grid<T: Readable>(&mut self, rows: usize, columns: usize) -> Vec<Vec<T>> {
        let mut grid = Vec::new();
        for _ in 0..rows {
            grid.push(self.vec(columns));
        }
        grid
    }

    /// Reads one token as bytes.
    #[track_caller]
    pub fn bytes(&mut self) -> Vec<u8> {
        let token = self.token().to_vec();
        if token.is_empty() {
            self.expected("a token");
        }
        token
    }

    /// Reads a line, without its line ending.
    ///
    /// After a token it gives the rest of that line, or the next line if the rest is blank.
    #[track_caller]
    pub fn line(&mut self) -> String {
        if self.mid_line && self.skip(|byte| byte != b'\n' && is_blank(byte)) == Some(b'\n') {
            self.start += 1;
            self.open_line += 1;
        }
        self.saw(Seen::Tokens);
        self.mid_line = false;
        if self.skip(|_| false).is_none() {
            self.expected("a line");
        }
        let line = self.take(|byte| byte != b'\n');
        let line = line.strip_suffix(b"\r").unwrap_or(line).to_vec();
        let Ok(line) = String::from_utf8(line) else {
            self.expected("a line of UTF-8")
        };
        self.open_line += usize::from(self.start < self.end);
        self.start = self.end.min(self.start + 1);
        self.saw(Seen::Text);
        line
    }

    /// Reads all that remains, as it is.
    #[track_caller]
    pub fn rest(&mut self) -> String {
        self.saw(Seen::Tokens);
        self.skip(|_| false);
        let rest = self.take(|_| true).to_vec();
        self.saw(Seen::Text);
        self.mid_line = false;
        match String::from_utf8(rest) {
            Ok(rest) => rest,
            Err(_) => self.expected("UTF-8"),
        }
    }

    /// Moves to the next line, and fails if this one holds anything more. For validators.
    ///
    /// It also fails if a read has passed over a line break, so a split line or a stray blank one
    /// is caught. Whoever uses it therefore ends every line, with this or with [`Input::line`].
    #[track_caller]
    pub fn end_line(&mut self) {
        (self.origin, self.anchor) = (self.position(self.mark), self.mark);
        if self.origin.0 > self.open_line {
            let line = self.open_line;
            self.fail(format_args!(
                "expected this on line {line}, which is blank or ends early"
            ));
        }
        match self.skip(|byte| byte != b'\n' && is_blank(byte)) {
            Some(b'\n') => (self.start, self.open_line) = (self.start + 1, self.open_line + 1),
            Some(_) => {
                self.token();
                self.expected("the end of the line")
            }
            None => {}
        }
        self.saw(Seen::Line);
        self.mid_line = false;
    }

    /// Whether only whitespace is left. It consumes nothing.
    pub fn at_end(&mut self) -> bool {
        let mut seen = 0;
        loop {
            if self.buffer[self.start + seen..self.end]
                .iter()
                .any(|&byte| !is_blank(byte))
            {
                return false;
            }
            seen = self.end - self.start;
            if !self.refill() {
                return true;
            }
        }
    }

    /// Stops as a failed read does, pointing at the latest token or line.
    #[cold]
    #[track_caller]
    pub fn fail(&mut self, message: impl Display) -> ! {
        self.failed = true;
        let (line, column) = self.position(self.mark);
        panic!("{} line {line}, column {column}: {message}", self.name)
    }

    /// Fails because the latest token is not what was `wanted`.
    #[cold]
    #[track_caller]
    pub(crate) fn expected(&mut self, wanted: &str) -> ! {
        let token = &self.buffer[self.mark..self.start];
        let found = match token.len() {
            0 => format!("the end of the {}", self.name),
            1..=40 => format!("`{}`", String::from_utf8_lossy(token)),
            _ => format!("`{}...`", String::from_utf8_lossy(&token[..40])),
        };
        self.fail(format_args!("expected {wanted}, found {found}"))
    }

    /// The line of the first token that was fetched from the source but never read.
    pub(crate) fn unread_line(&self) -> Option<usize> {
        let offset = self.buffer[self.start..self.end]
            .iter()
            .position(|&byte| !is_blank(byte))?;
        Some(self.position(self.start + offset).0)
    }

    /// The next token, which is empty at the end of the input.
    pub(crate) fn token(&mut self) -> &[u8] {
        self.skip(is_blank);
        self.mid_line = true;
        self.take(|byte| !is_blank(byte))
    }

    /// The fast path: a plain integer of up to 18 digits that lies wholly in the buffer.
    fn short_integer(&mut self) -> Option<i64> {
        let bytes = &self.buffer[..self.end];
        let mut at = self.start;
        while is_blank(*bytes.get(at)?) {
            at += 1;
        }
        let mark = at;
        let negative = bytes[at] == b'-';
        at += usize::from(negative);
        let first_digit = at;
        let mut value = 0_i64;
        while bytes.get(at)?.is_ascii_digit() {
            value = value
                .wrapping_mul(10)
                .wrapping_add(i64::from(bytes[at] - b'0'));
            at += 1;
        }
        let plain = is_blank(bytes[at]) && (1..=18).contains(&(at - first_digit));
        // No branch may turn on the sign, which is often random. The comparison is true of `-0`.
        let sign = i64::from(negative);
        if !plain || value < sign {
            return None;
        }
        (self.mark, self.start, self.mid_line) = (mark, at, true);
        Some((value ^ -sign) + sign)
    }

    /// Passes over whitespace, and returns the byte that comes next.
    pub(crate) fn peek(&mut self) -> Option<u8> {
        self.skip(is_blank)
    }

    /// Passes over bytes that match, marks the place, and returns the byte there.
    fn skip(&mut self, matches: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let unread = &self.buffer[self.start..self.end];
            self.start += unread.iter().take_while(|&&byte| matches(byte)).count();
            self.mark = self.start;
            if self.start < self.end || !self.refill() {
                return self.buffer[..self.end].get(self.start).copied();
            }
        }
    }

    /// Consumes bytes that match, and returns all from the mark on.
    pub(crate) fn take(&mut self, matches: impl Fn(u8) -> bool) -> &[u8] {
        loop {
            let unread = &self.buffer[self.start..self.end];
            self.start += unread.iter().take_while(|&&byte| matches(byte)).count();
            if self.start < self.end || !self.refill() {
                return &self.buffer[self.mark..self.start];
            }
        }
    }

    /// Drops what lies before the mark and fetches more. False at the end of the source.
    fn refill(&mut self) -> bool {
        if self.exhausted {
            return false;
        }
        let was_full = self.end == self.buffer.len();
        if self.mark > 0 {
            (self.origin, self.anchor) = (self.position(self.mark), 0);
            self.buffer.copy_within(self.mark..self.end, 0);
            (self.start, self.end, self.mark) = (self.start - self.mark, self.end - self.mark, 0);
        }
        if self.end == self.buffer.len() || (was_full && self.buffer.len() < FULL_BUFFER) {
            self.buffer
                .resize(FIRST_BUFFER.max(2 * self.buffer.len()), 0);
        }
        // The read may block, and the other side of a dialogue may be waiting for our output.
        super::pending::flush_pending();
        let count = loop {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(count) => break count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => panic!("cannot read the {}: {error}", self.name),
            }
        };
        self.end += count;
        self.exhausted = count == 0;
        !self.exhausted
    }

    /// The line and column, in bytes, of `buffer[at]`.
    fn position(&self, at: usize) -> (usize, usize) {
        let (before, (line, column)) = (&self.buffer[self.anchor..at], self.origin);
        // Sums that fit a byte let the compiler count many bytes in one instruction.
        let count = |chunk: &[u8]| {
            chunk
                .iter()
                .map(|&byte| u8::from(byte == b'\n'))
                .sum::<u8>()
        };
        let breaks: usize = before
            .chunks(128)
            .map(|chunk| usize::from(count(chunk)))
            .sum();
        if breaks == 0 {
            return (line, column + before.len());
        }
        (
            line + breaks,
            1 + before
                .iter()
                .rev()
                .take_while(|&&byte| byte != b'\n')
                .count(),
        )
    }
}

/// Reads from text, for a module's own tests.
impl From<&str> for Input {
    fn from(text: &str) -> Self {
        Self::new(Cursor::new(text.to_owned()))
    }
}

/// Space, tab, line feed, vertical tab, form feed or carriage return.
#[inline]
pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// A type that [`Input::read`] can produce. Implement it to read your own types.
pub trait Readable: Sized {
    /// Reads one value, or stops through [`Input::fail`].
    #[track_caller]
    fn read(input: &mut Input) -> Self;
}

macro_rules! readable_integers {
    ($($integer:ty)*) => {$(
        impl Readable for $integer {
            fn read(input: &mut Input) -> Self {
                let value = match input.short_integer().map(Self::try_from) {
                    Some(Ok(value)) => value,
                    Some(Err(_)) => input.expected(stringify!($integer)),
                    None => input.parse(),
                };
                input.saw(Seen::Number);
                value
            }
        }
    )*};
}
readable_integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! readable_floats {
    ($($float:ty)*) => {$(
        /// Only finite values: a `nan` would slip through a checker's comparisons.
        impl Readable for $float {
            fn read(input: &mut Input) -> Self {
                let value: Self = input.parse();
                input.saw(Seen::Number);
                if value.is_finite() { value } else { input.expected(stringify!($float)) }
            }
        }
    )*};
}
readable_floats!(f32 f64);

impl Readable for String {
    fn read(input: &mut Input) -> Self {
        input.parse()
    }
}

/// The next character that is not whitespace, even from the middle of a token.
impl Readable for char {
    fn read(input: &mut Input) -> Self {
        let Some(first) = input.skip(is_blank) else {
            input.expected("char")
        };
        let len = first.leading_ones().clamp(1, 4) as usize;
        while input.end - input.start < len && input.refill() {}
        (input.start, input.mid_line) = (input.end.min(input.start + len), true);
        let text = std::str::from_utf8(&input.buffer[input.mark..input.start]);
        match text.ok().and_then(|text| text.chars().next()) {
            Some(character) => character,
            None => input.expected("char"),
        }
    }
}

impl<T: Readable, const N: usize> Readable for [T; N] {
    fn read(input: &mut Input) -> Self {
        let mut values = input.vec(N).into_iter();
        std::array::from_fn(|_| values.next().expect("`vec` gives N values"))
    }
}

macro_rules! readable_tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part: Readable),*> Readable for ($($part,)*) {
            fn read(input: &mut Input) -> Self {
                ($($part::read(input),)*)
            }
        }
    )*};
}
readable_tuples!((A B) (A B C) (A B C D) (A B C D E) (A B C D E F));
