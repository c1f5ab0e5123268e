//! `Input` against a naive reader of the same bytes, however they arrive.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use casebook::{Input, Rng};

/// Gives at most `most` bytes at a time, and is sometimes interrupted.
struct Chunked {
    rest: io::Cursor<Vec<u8>>,
    most: usize,
    rng: Rng,
}

impl Read for Chunked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rng.chance(0.05) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let len = self.rng.range(1..=self.most).min(buffer.len());
        self.rest.read(&mut buffer[..len])
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Signed,
    Byte,
    Wide,
    Float,
    Word,
    Char,
    Line,
    AtEnd,
}

const STEPS: [Step; 8] = {
    use Step::*;
    [Signed, Byte, Wide, Float, Word, Char, Line, AtEnd]
};

fn take(input: &mut Input, step: Step) -> String {
    match step {
        Step::Signed => input.read::<i64>().to_string(),
        Step::Byte => input.read::<u8>().to_string(),
        Step::Wide => input.read::<u128>().to_string(),
        Step::Float => input.read::<f64>().to_string(),
        Step::Word => input.read(),
        Step::Char => input.read::<char>().to_string(),
        Step::Line => input.line(),
        Step::AtEnd => input.at_end().to_string(),
    }
}

const BLANKS: [char; 6] = [' ', '\t', '\n', '\x0b', '\x0c', '\r'];

/// The whole text in memory, and the standard library's parsers.
#[derive(Clone, Copy)]
struct Naive<'a> {
    rest: &'a str,
    mid_line: bool,
}

impl Naive<'_> {
    /// `None` if the step fails.
    fn take(&mut self, step: Step) -> Option<String> {
        let start = self.rest.trim_start_matches(BLANKS);
        let len = match step {
            Step::AtEnd => return Some(start.is_empty().to_string()),
            Step::Line => return self.line(),
            Step::Char => start.chars().next()?.len_utf8(),
            _ => start.find(BLANKS).unwrap_or(start.len()),
        };
        let (token, rest) = start.split_at(len);
        self.rest = rest;
        self.mid_line = true;
        Some(match step {
            Step::Signed => token.parse::<i64>().ok()?.to_string(),
            Step::Byte => token.parse::<u8>().ok()?.to_string(),
            Step::Wide => token.parse::<u128>().ok()?.to_string(),
            Step::Float => token
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())?
                .to_string(),
            _ => Some(token).filter(|token| !token.is_empty())?.into(),
        })
    }

    fn line(&mut self) -> Option<String> {
        if std::mem::take(&mut self.mid_line) {
            let rest = self
                .rest
                .trim_start_matches(|character| character != '\n' && BLANKS.contains(&character));
            self.rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        if self.rest.is_empty() {
            return None;
        }
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        self.rest = rest;
        Some(line.strip_suffix('\r').unwrap_or(line).into())
    }
}

fn random_text(rng: &mut Rng, len: usize) -> String {
    let edges = "0 -0 +7 007 - 255 256 -1 1e3 .5 nan inf é🚀 12x 999999999999999999 \
                 9223372036854775807 9223372036854775808 -9223372036854775808 18446744073709551616";
    let edges: Vec<&str> = edges.split(' ').collect();
    let mut text = String::new();
    while text.len() < len {
        match rng.range(0..=999) {
            0 => text += &"x".repeat(rng.range(1..=len)),
            1 => text += &" ".repeat(rng.range(1..=len)),
            2..400 => text += *rng.choose(&edges),
            _ => text += &(rng.range(i64::MIN..=i64::MAX) >> rng.range(0..=63_u32)).to_string(),
        }
        text += *rng.choose(&[" ", " ", " ", "\n", "\n", "\r\n", "\t", " \n\n", "\x0b\x0c"]);
    }
    if rng.chance(0.5) {
        text.trim_end().into()
    } else {
        text
    }
}

#[track_caller]
fn failure<T>(read: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(read))
        .err()
        .expect("the read fails");
    *panic.downcast().unwrap()
}

#[test]
fn the_rest_is_all_that_remains_however_it_arrives() {
    for seed in 0..20 {
        let mut rng = Rng::new(seed);
        let len = *rng.choose(&[0, 300, 200_000]);
        let rest = random_text(&mut rng, len);
        let text = io::Cursor::new(format!("7\nline\n{rest}").into_bytes());
        let mut input = Input::new(Chunked {
            rest: text,
            most: 5000,
            rng,
        });
        assert_eq!((input.read::<u8>(), input.line()), (7, "line".into()));
        assert!(
            input.rest() == rest && input.at_end() && input.rest().is_empty(),
            "seed {seed}"
        );
    }
    let mut input = Input::from("1 2\n");
    assert_eq!((input.read::<u8>(), input.rest()), (1, " 2\n".into()));
    assert!(failure(|| Input::new(&b"a\xff"[..]).rest()).contains("expected UTF-8"));
}

#[test]
fn agrees_with_a_naive_reader_across_buffer_boundaries() {
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        // The buffer starts at 4 KiB, and doubles up to 64 KiB.
        let len = if seed % 20 == 0 {
            200_000
        } else {
            *rng.choose(&[10, 300, 4100, 13_000])
        };
        let text = random_text(&mut rng, len);
        let most = if seed % 40 == 0 {
            1 << 20
        } else {
            *rng.choose(&[1, 7, 4096, 1 << 20])
        };
        let rest = io::Cursor::new(text.clone().into_bytes());
        let mut input = Input::new(Chunked {
            rest,
            most,
            rng: Rng::new(seed),
        });
        let mut naive = Naive {
            rest: &text,
            mid_line: false,
        };

        // Steps that succeed, up to a random place; then a number that is not there.
        let stop = if rng.chance(0.5) {
            0
        } else {
            rng.range(0..=text.len() / 2)
        };
        loop {
            let step = *rng.choose(&STEPS);
            let mut next = naive;
            match next.take(step) {
                Some(value) => {
                    assert!(
                        take(&mut input, step) == value,
                        "seed {seed}: {step:?} is not {value}"
                    );
                    naive = next;
                }
                None if matches!(step, Step::Signed | Step::Byte | Step::Float)
                    && next.rest.len() <= stop =>
                {
                    let before = &text[..text.len() - naive.rest.trim_start_matches(BLANKS).len()];
                    let line = before.split('\n').count();
                    let column = before.rsplit('\n').next().unwrap().len() + 1;
                    let message = failure(|| take(&mut input, step));
                    let place = format!("input line {line}, column {column}: expected ");
                    assert!(
                        message.starts_with(&place),
                        "seed {seed}: {message}, not {place}"
                    );
                    break;
                }
                None => {}
            }
        }
    }
}

#[test]
fn reads_compound_values() {
    let mut input = Input::from("2 x 1.5\n1 2 3\n4 5\n#.\n.#\nbytes 10.0.0.1 7");
    assert_eq!(input.read::<(u8, String, f64)>(), (2, "x".into(), 1.5));
    assert_eq!(input.read::<[i8; 3]>(), [1, 2, 3]);
    assert_eq!(input.vec::<usize>(2), [4, 5]);
    assert_eq!(input.grid::<char>(2, 2), [['#', '.'], ['.', '#']]);
    assert_eq!(input.bytes(), b"bytes");
    assert_eq!(input.parse::<std::net::Ipv4Addr>().octets(), [10, 0, 0, 1]);
    assert_eq!(
        failure(|| input.read_in(1..=5)),
        "input line 6, column 16: expected a value in 1..=5, found `7`"
    );
    assert!(failure(|| input.vec::<u64>(usize::MAX)).ends_with("found the end of the input"));
}

#[test]
fn end_line_holds_a_validator_to_the_lines() {
    let validate = |text: &str| {
        let mut input = Input::from(text);
        let pairs: usize = input.read();
        let _name = input.line();
        for _ in 0..pairs {
            input.read::<(u8, u8)>();
            input.end_line();
        }
        input.at_end()
    };
    assert!(validate("2\nname\n1 2 \n3 4") && validate("1 name\r\n1 2\r\n"));
    let many = format!("30000\nname\n{}", "1 2\n".repeat(29_999));
    assert!(validate(&format!("{many}1 2\n")));
    for (text, message) in [
        (
            "1\nname\n1 2 3\n",
            "line 3, column 5: expected the end of the line, found `3`",
        ),
        (
            "1\nname\n1\n2\n",
            "line 4, column 1: expected this on line 3, which is blank or ends",
        ),
        (
            "2\nname\n1 2\n\n3 4\n",
            "line 5, column 3: expected this on line 4",
        ),
        (
            &format!("{many}1\n2\n"),
            "line 30003, column 1: expected this on line 30002",
        ),
    ] {
        let found = failure(|| validate(text));
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn a_number_of_any_length_ends_only_at_whitespace() {
    let digits = "9081726354099887766";
    for len in 1..=digits.len() {
        for byte in 0..=u8::MAX {
            let text = [b"0 ", &digits.as_bytes()[..len], &[byte], b"        "].concat();
            let token = String::from_utf8_lossy(&text[2..])
                .trim_end_matches(BLANKS)
                .to_owned();
            let mut input = Input::new(io::Cursor::new(text));
            // The first read fills the buffer, and only later ones can take the fast path.
            input.read::<u8>();
            let read = catch_unwind(AssertUnwindSafe(|| input.read::<i128>()));
            assert_eq!(read.ok(), token.parse().ok(), "{token:?}");
        }
    }
}
