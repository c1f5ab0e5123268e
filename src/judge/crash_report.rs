//! Parses the crash report that the address sanitizer or Rust's runtime has left on standard error.
//!
//! A program can print anything. So a report only explains an `RE` that the program's exit has
//! already decided, and never changes a verdict.

/// The first line of a sanitizer's report has this marker, followed by the kind of error.
const SANITIZER_ERROR_MARKER: &str = "==ERROR: AddressSanitizer: ";

/// The sanitizer prints about 250 calls at most, so a longer list than this was probably cut off.
const MAX_COMPLETE_SANITIZER_CALLS: usize = 240;

/// Rust prints about 100 calls at most, each on one or two lines. So a backtrace with more lines
/// than this was probably cut off.
const MAX_COMPLETE_BACKTRACE_LINES: usize = 170;

/// The reason for an abort is looked for in this many lines before the sanitizer's report.
const ABORT_MESSAGE_LINES: usize = 6;

/// One call of a call stack.
#[derive(Debug, PartialEq)]
pub(crate) struct Call {
    pub function: String,
    /// Where the call is in the source, as `FILE:LINE`.
    pub place: String,
}

/// What a crash report says.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct CrashReport {
    /// How many lines of standard error come before the report.
    pub lines_before: usize,
    /// What a sanitizer found wrong. This is `None` for a backtrace of Rust.
    pub reason: Option<String>,
    /// Whether the sanitizer reports a stack overflow.
    pub is_stack_overflow: bool,
    /// The call stack at the crash, with the innermost call first.
    pub calls: Vec<Call>,
    /// Whether the outermost calls were probably left out.
    pub is_truncated: bool,
    /// After a use of freed memory, the call stack that freed the memory.
    pub freed_by: Vec<Call>,
}

/// Returns the crash report in these lines of standard error, or `None` if they have none.
pub(crate) fn parse(lines: &[&str]) -> Option<CrashReport> {
    parse_sanitizer_report(lines).or_else(|| parse_rust_backtrace(lines))
}

/// Returns the first report of the address sanitizer in `lines`, or `None` if there is none.
fn parse_sanitizer_report(lines: &[&str]) -> Option<CrashReport> {
    let error_index = lines
        .iter()
        .position(|line| line.contains(SANITIZER_ERROR_MARKER))?;
    let (_, error_text) = lines[error_index].split_once(SANITIZER_ERROR_MARKER)?;
    let kind = error_kind(error_text);

    let mut start = error_index;
    while start > 0 && is_sanitizer_heading(lines[start - 1]) {
        start -= 1;
    }

    // For an abort the sanitizer knows no cause, but the program may have printed one before.
    let reason = if kind != "ABRT" {
        describe_error(kind, lines.get(error_index + 1).copied())
    } else if let Some(abort) = find_abort_message(&lines[..start]) {
        // The lines in which the program says why it aborts count as part of the report.
        start -= abort.line_count;
        abort.reason
    } else {
        "aborted".to_owned()
    };

    let calls = first_sanitizer_stack(&lines[error_index..]);
    let freed_index = lines
        .iter()
        .rposition(|line| line.starts_with("freed by thread"));
    let freed_by = match freed_index {
        Some(index) => first_sanitizer_stack(&lines[index..]),
        None => Vec::new(),
    };
    Some(CrashReport {
        lines_before: start,
        reason: Some(reason),
        is_stack_overflow: kind == "stack-overflow",
        is_truncated: calls.len() > MAX_COMPLETE_SANITIZER_CALLS,
        calls,
        freed_by,
    })
}

/// Returns true for a line that the sanitizer prints just above its error line.
fn is_sanitizer_heading(line: &str) -> bool {
    line.ends_with("AddressSanitizer:DEADLYSIGNAL") || line.ends_with("========")
}

/// Returns the kind of error at the start of a sanitizer's `error_text`, without the details. For
/// `heap-buffer-overflow on address 0x602`, that is `heap-buffer-overflow`.
fn error_kind(error_text: &str) -> &str {
    let mut kind = error_text;
    for start_of_details in [" on ", ": ", " ("] {
        kind = text_before(kind, start_of_details);
    }
    kind
}

/// Returns the part of `text` before the first `separator`, or all of `text` if it has none.
fn text_before<'a>(text: &'a str, separator: &str) -> &'a str {
    match text.split_once(separator) {
        Some((before, _)) => before,
        None => text,
    }
}

/// Puts a sanitizer's `kind` of error into plain words. `next_line` is the line after the error
/// line, which may describe a bad memory access.
fn describe_error(kind: &str, next_line: Option<&str>) -> String {
    match kind {
        "SEGV" | "BUS" => "invalid memory access".to_owned(),
        "FPE" => "arithmetic error, such as a division by zero".to_owned(),
        "ILL" => "illegal instruction".to_owned(),
        // Any other kind is already in words, such as `heap-buffer-overflow`.
        _ => {
            let mut description = kind.replace('-', " ");
            if let Some(access) = next_line.and_then(describe_access) {
                description.push_str(&access);
            }
            description
        }
    }
}

/// Turns a sanitizer's line such as `READ of size 4 at 0x602` into `, in a read of 4 bytes`.
/// Returns `None` for any other line.
fn describe_access(line: &str) -> Option<String> {
    let (operation, size) = text_before(line, " at ").split_once(" of size ")?;
    let description = format!(", in a {} of {size} bytes", operation.to_lowercase());
    Some(description.replace(" 1 bytes", " 1 byte"))
}

/// Returns the calls of the first call stack that the sanitizer printed in `lines`.
fn first_sanitizer_stack(lines: &[&str]) -> Vec<Call> {
    let mut calls = Vec::new();
    for line in lines {
        if let Some(call) = parse_sanitizer_call(line) {
            calls.push(call);
        } else if !calls.is_empty() {
            break;
        }
    }
    calls
}

/// Parses a line of the form `    #NUMBER FUNCTION<tab>FILE:LINE`, which is how casebook tells the
/// sanitizer to print a call. Returns `None` for any other line.
fn parse_sanitizer_call(line: &str) -> Option<Call> {
    let (_number, function_and_place) = line.strip_prefix("    #")?.split_once(' ')?;
    let (function, place) = function_and_place.split_once('\t')?;
    Some(Call {
        function: function.to_owned(),
        place: place.to_owned(),
    })
}

/// What a program printed about why it aborts.
struct AbortMessage {
    reason: String,
    /// How many lines the message takes, from its first line up to the sanitizer's report.
    line_count: usize,
}

/// Looks in the last few of `lines` for a message that says why the program aborted.
fn find_abort_message(lines: &[&str]) -> Option<AbortMessage> {
    let last_line = lines.last()?;
    let lines_from_last = lines.iter().rev().take(ABORT_MESSAGE_LINES);
    for (lines_after, line) in lines_from_last.enumerate() {
        let Some(cause) = parse_abort_cause(line) else {
            continue;
        };
        let mut reason = cause.trim_end_matches('.').to_owned();
        // C++ prints the text of an uncaught exception on a last line of its own.
        if let Some(exception_text) = last_line.trim().strip_prefix("what():") {
            reason += &format!(": {}", exception_text.trim());
        }
        return Some(AbortMessage {
            reason,
            line_count: lines_after + 1,
        });
    }
    None
}

/// Returns the cause of an abort if `line` reports undefined behaviour, an uncaught C++ exception
/// or a failed assertion.
fn parse_abort_cause(line: &str) -> Option<String> {
    if let Some((_, undefined_behaviour)) = line.split_once(": runtime error: ") {
        return Some(undefined_behaviour.to_owned());
    }
    if let Some((_, exception_type)) =
        line.split_once("terminate called after throwing an instance of ")
    {
        return Some(format!("uncaught {}", exception_type.trim_matches('\'')));
    }
    // The cause is shown inside a sentence, so it starts with a small letter.
    let assertion_start = line.rfind("Assertion ")?;
    Some(line[assertion_start..].replacen('A', "a", 1))
}

/// Returns the first backtrace of Rust in `lines`, or `None` if there is none. The first backtrace
/// belongs to the first panic, and any later panics are consequences of that one.
fn parse_rust_backtrace(lines: &[&str]) -> Option<CrashReport> {
    let heading_index = lines
        .iter()
        .position(|line| line.ends_with("stack backtrace:"))?;
    let backtrace_lines: Vec<&str> = lines[heading_index + 1..]
        .iter()
        .copied()
        .take_while(|line| line.starts_with(' '))
        .collect();
    let calls: Vec<Call> = backtrace_lines
        .windows(2)
        .filter_map(|two_lines| parse_rust_call(two_lines[0], two_lines[1]))
        .collect();
    Some(CrashReport {
        lines_before: heading_index,
        calls,
        is_truncated: backtrace_lines.len() > MAX_COMPLETE_BACKTRACE_LINES,
        ..CrashReport::default()
    })
}

/// Parses two lines of a Rust backtrace, such as `3: sum::solve` and `at src/sum.rs:10:5`. Returns
/// `None` if the second line gives no place.
fn parse_rust_call(function_line: &str, place_line: &str) -> Option<Call> {
    let place = place_line.trim().strip_prefix("at ")?;
    let function = function_line
        .trim()
        .trim_start_matches(|character: char| character.is_ascii_digit())
        .trim_start_matches(": ");
    Some(Call {
        function: function.to_owned(),
        place: without_column(place).to_owned(),
    })
}

/// Turns `FILE:LINE:COLUMN` into `FILE:LINE`. A place that has no column is returned unchanged.
fn without_column(place: &str) -> &str {
    let Some((before_last_colon, _)) = place.rsplit_once(':') else {
        return place;
    };
    let second_last_field = before_last_colon.rsplit(':').next().unwrap_or_default();
    let is_line_number = second_last_field.parse::<u32>().is_ok();
    if is_line_number {
        before_last_colon
    } else {
        place
    }
}
