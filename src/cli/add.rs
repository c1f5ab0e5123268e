//! `casebook add`.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::args::OneProblem;
use crate::archive::{Archive, Overrides, store};
use crate::model::{CaseId, PartScope, Status};
use crate::render::{Reporter, text};
use crate::support::{Blob, paths, text::decoded};

/// The line between a pasted input and its answer.
const DIVIDER: &[u8] = b"---";

/// A terminal silently drops what is pasted beyond this many bytes of one line.
const TERMINAL_LINE: usize = if cfg!(target_os = "macos") {
    1023
} else {
    4095
};

/// The keys that end what is typed.
const END: &str = if cfg!(windows) {
    "Ctrl-Z and Enter"
} else {
    "Ctrl-D"
};

/// Add a case by pasting its input and its answer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook add sum                      asks for both; end each with Ctrl-D (Windows: Ctrl-Z)
  printf '1 2\\n---\\n3\\n' | casebook add sum     a line of --- parts input and answer
  casebook add sum --input big.txt --name large/1")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// The case's name [default: manual/N, with the first free number]
    #[arg(long)]
    name: Option<String>,
    /// The part that the answer is for, in a problem with parts
    #[arg(long)]
    part: Option<String>,
    /// Take the input from this file
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Take the answer from this file
    #[arg(long, value_name = "FILE", requires = "input")]
    answer: Option<PathBuf>,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let mut problem = args.problem.load(&archive, &Overrides::default())?;
    match (&args.part, problem.parts.join(", ")) {
        (Some(part), _) if problem.parts.contains(part) => {
            problem = problem.for_part(part, PartScope::All)
        }
        (None, all) if all.is_empty() || (args.input.is_some() && args.answer.is_none()) => {}
        (_, all) if all.is_empty() => bail!("the problem has no parts; leave out --part"),
        (_, all) => bail!("say which part the answer is for, with --part and one of {all}"),
    }
    let taken = |name: &str| {
        format!(
            "there is already a case `{}`; choose another --name",
            text::escape(name)
        )
    };
    // Said before anything is pasted, which would then be lost.
    if let Some(name) = &args.name {
        ensure!(
            problem.cases.iter().all(|case| case.name != *name),
            taken(name)
        );
        paths::vet(name)?
            .iter()
            .for_each(|objection| reporter.warn(objection));
    }
    let (input, answer) = match &args.input {
        Some(input) => (
            read_file(input)?,
            args.answer.as_deref().map(read_file).transpose()?,
        ),
        None => pasted(reporter)?,
    };
    let name = match &args.name {
        Some(name) => store::save(&problem, name, &input, answer.as_ref())?
            .then(|| name.clone())
            .with_context(|| taken(name))?,
        None => store::save_numbered(&problem, "manual", &input, answer.as_ref())?,
    };
    let lack = if answer.is_none() {
        ", with no answer yet"
    } else {
        ""
    };
    let id = CaseId {
        solution: problem.main().into(),
        problem: problem.id,
        case: name,
    };
    let (name, rerun) = (text::escape(&id.case), reporter.invocation.rerun(&id));
    reporter.say(format!(
        "Added the case {name}{lack}. Judge it with: {rerun}\n"
    ));
    Ok(Status::Passed)
}

fn read_file(path: &Path) -> Result<Blob> {
    std::fs::File::open(path)
        .and_then(Blob::collect)
        .with_context(|| format!("cannot read {}", path.display()))
}

fn pasted(reporter: &Reporter) -> Result<(Blob, Option<Blob>)> {
    let (input, answer) = if io::stdin().is_terminal() {
        reporter.note(format!(
            "Paste the input, then press {END} on a line of its own:"
        ));
        let input = read_to_end()?;
        reporter.note(format!("Paste the answer, or nothing, then press {END}:"));
        let answer = read_to_end()?;
        let mut lines = input
            .split(|&byte| byte == b'\n')
            .chain(answer.split(|&byte| byte == b'\n'));
        ensure!(
            lines.all(|line| line.len() < TERMINAL_LINE),
            "the terminal has cut a long line short; save the case in files, and pass --input and --answer"
        );
        (input, answer)
    } else {
        let both = decoded(io::stdin())?;
        let lines: Vec<&[u8]> = both.split_inclusive(|&byte| byte == b'\n').collect();
        let mut parts = lines
            .split(|line| line.trim_ascii_end() == DIVIDER)
            .map(<[_]>::concat);
        let both = (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        ensure!(
            parts.next().is_none(),
            "several lines are `---`, so it is not clear where the answer starts; pass --input and --answer"
        );
        both
    };
    ensure!(
        !input.is_empty() || !answer.is_empty(),
        "nothing was pasted, so no case was added"
    );
    Ok((
        Blob::collect(&input[..])?,
        (!answer.is_empty())
            .then(|| Blob::collect(&answer[..]))
            .transpose()?,
    ))
}

fn read_to_end() -> io::Result<Vec<u8>> {
    let mut part = Vec::new();
    // A console of Windows ends lines with `\r\n`.
    io::stdin()
        .read_to_end(&mut part)
        .and_then(|_| decoded(&part[..]))
}
