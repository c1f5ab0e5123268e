//! Reads the report that a sanitizer or Rust's runtime has left on standard error.
//!
//! A program can print anything, so a report only ever words an `RE` that its end has settled.

/// A function's name, and its place as `FILE:LINE`.
pub(crate) type Call = (String, String);

#[derive(Debug, Default, PartialEq)]
pub(crate) struct CrashReport {
    /// How many lines of standard error come before it.
    pub start: usize,
    /// What a sanitizer found wrong.
    pub reason: Option<String>,
    pub is_overflow: bool,
    /// The innermost first.
    pub calls: Vec<Call>,
    pub is_cut: bool,
    /// Those that freed the memory which was then used.
    pub freed_by: Vec<Call>,
}

pub(crate) fn read(lines: &[&str]) -> Option<CrashReport> {
    of_sanitizer(lines).or_else(|| of_rust(lines))
}

fn of_sanitizer(lines: &[&str]) -> Option<CrashReport> {
    const ERROR: &str = "==ERROR: AddressSanitizer: ";
    const DEADLY: &str = "AddressSanitizer:DEADLYSIGNAL";
    let at = lines.iter().position(|line| line.contains(ERROR))?;
    let stack = |from: usize| {
        let call = |line: &&str| {
            let (function, place) = line
                .strip_prefix("    #")?
                .split_once(' ')?
                .1
                .split_once('\t')?;
            Some((function.to_owned(), place.to_owned()))
        };
        let calls = lines[from..].iter().map(call).skip_while(Option::is_none);
        Vec::from_iter(calls.map_while(|call| call))
    };
    let is_preamble = |line: &&&str| line.ends_with(DEADLY) || line.ends_with("========");
    let mut start = at - lines[..at].iter().rev().take_while(is_preamble).count();
    let error = lines[at].split_once(ERROR)?.1;
    let kind = [" on ", ": ", " ("]
        .iter()
        .fold(error, |it, end| it.split(end).next().unwrap_or(it));
    let access = lines.get(at + 1).and_then(|line| {
        let (verb, size) = line.split(" at ").next()?.split_once(" of size ")?;
        Some(
            format!(", in a {} of {size} bytes", verb.to_lowercase())
                .replace(" 1 bytes", " 1 byte"),
        )
    });
    let reason = match kind {
        "ABRT" => {
            let (taken, reason) = last_words(&lines[..start]).unwrap_or((0, "aborted".into()));
            start -= taken;
            reason
        }
        "SEGV" | "BUS" => "invalid memory access".into(),
        "FPE" => "arithmetic error, such as a division by zero".into(),
        "ILL" => "illegal instruction".into(),
        kind => kind.replace('-', " ") + &access.unwrap_or_default(),
    };
    let (calls, freed) = (
        stack(at),
        lines
            .iter()
            .rposition(|line| line.starts_with("freed by thread")),
    );
    Some(CrashReport {
        start,
        reason: Some(reason),
        is_overflow: kind == "stack-overflow",
        // It keeps about 250.
        is_cut: calls.len() > 240,
        calls,
        freed_by: freed.map(stack).unwrap_or_default(),
    })
}

/// Why a program aborted, as these lines end by saying, and how many of them say it.
fn last_words(lines: &[&str]) -> Option<(usize, String)> {
    let mut last = lines.iter().rev().take(6).enumerate();
    let (at, reason) = last.find_map(|(at, line)| {
        let assertion = line
            .rfind("Assertion ")
            .map(|start| line[start..].replacen('A', "a", 1));
        let thrown = line.split_once("terminate called after throwing an instance of ");
        let undefined = line.split_once(": runtime error: ").map(|it| it.1.into());
        let thrown = thrown.map(|it| format!("uncaught {}", it.1.trim_matches('\'')));
        Some((at, undefined.or(thrown).or(assertion)?))
    })?;
    let what = lines
        .last()?
        .trim()
        .strip_prefix("what():")
        .map(|what| format!(": {}", what.trim()));
    Some((
        at + 1,
        reason.trim_end_matches('.').to_owned() + &what.unwrap_or_default(),
    ))
}

/// The first backtrace is that of the first panic, of which any others are consequences.
fn of_rust(lines: &[&str]) -> Option<CrashReport> {
    let start = lines
        .iter()
        .position(|line| line.ends_with("stack backtrace:"))?;
    let frames = Vec::from_iter(
        lines[start + 1..]
            .iter()
            .take_while(|line| line.starts_with(' ')),
    );
    let call = |pair: &[&&str]| {
        let place = pair[1].trim().strip_prefix("at ")?;
        let has_column = place
            .rsplit(':')
            .nth(1)
            .is_some_and(|line| line.parse::<u32>().is_ok());
        let place = if has_column {
            place.rsplit_once(':')?.0
        } else {
            place
        };
        let function = pair[0]
            .trim()
            .trim_start_matches(|it: char| it.is_ascii_digit());
        Some((
            function.trim_start_matches(": ").to_owned(),
            place.to_owned(),
        ))
    };
    // It prints about 100.
    let (calls, is_cut) = (
        frames.windows(2).filter_map(call).collect(),
        frames.len() > 170,
    );
    Some(CrashReport {
        start,
        calls,
        is_cut,
        ..CrashReport::default()
    })
}
