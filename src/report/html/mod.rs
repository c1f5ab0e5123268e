//! A report as one page that needs no other file, no network and no script.

mod chart;
mod failures;
mod page;
mod tables;

use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

pub(crate) use self::page::Page;
use self::page::Part;
use super::markup::escape;
use crate::{files, text};

/// How every page starts, and so how one is told from a file that must not be replaced.
const START: &str = "<!DOCTYPE html>\n<!-- casebook report -->\n";

/// With more problems than this, each starts folded.
const OPEN_UP_TO: usize = 12;

/// Fails if a page could not be written at `path`, or would replace something else.
pub(crate) fn check(path: &Path) -> Result<()> {
    let check = || {
        ensure!(
            !path.is_dir() && !path.to_string_lossy().ends_with('/'),
            "it is a folder; name a file in it"
        );
        match fs::metadata(path) {
            // A device or a pipe has nothing to lose.
            Ok(metadata) if !metadata.is_file() => return Ok(()),
            Ok(_) => {
                let mut start = Vec::new();
                File::open(path)?.take(START.len() as u64).read_to_end(&mut start)?;
                ensure!(
                    start.is_empty() || start == START.as_bytes(),
                    "it exists and is not a casebook report; delete it, or choose another name"
                );
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => bail!(error),
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        ensure!(folder.is_dir(), "its folder does not exist; make that first");
        Ok(tempfile::tempfile_in(folder).map(drop)?)
    };
    check().with_context(|| format!("--html: cannot write {}", path.display()))
}

/// Writes the page in one step.
pub(crate) fn write(path: &Path, page: &Page<'_>) -> Result<()> {
    check(path)?;
    files::write_atomically(path, document(page))
}

fn document(page: &Page<'_>) -> String {
    let Page { command, word, counts, .. } = page;
    let mut out = format!(
        "{START}<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{word}: casebook {command}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
         <header><p class=\"dim\">casebook {command}</p>\
         <h1 class=\"{}\">{word}</h1><p>{}</p>",
        include_str!("page.css"),
        word.to_lowercase(),
        escape(counts),
    );
    out.extend(page.facts.iter().map(|fact| format!("<p class=\"dim\">{}</p>", escape(fact))));
    out += &tables::verdict_bar(page);
    let sections = [
        ("Errors", failures::faults(page.errors)),
        ("Overview", tables::overview(page)),
        ("Slowdowns", tables::slowdowns(page)),
        ("Failures", failures::all(page)),
        ("Warnings", failures::faults(page.warnings)),
        ("Problems", problems(page)),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    out += "<nav>";
    out.extend(sections.clone().map(|(name, _)| format!("<a href=\"#{name}\">{name}</a>")));
    out += "</nav></header>\n<main>\n";
    for (name, body) in sections {
        let _ = writeln!(out, "<section id=\"{name}\"><h2>{name}</h2>\n{body}</section>");
    }
    out + "</main>\n</body>\n</html>\n"
}

fn problems(page: &Page<'_>) -> String {
    let open = if page.problems().count() <= OPEN_UP_TO { " open" } else { "" };
    page.problems().map(|solutions| problem(page, solutions, open)).collect()
}

fn problem(page: &Page<'_>, solutions: &[Part<'_>], open: &str) -> String {
    let heading = solutions[0].heading;
    let worst = solutions.iter().map(Part::verdict).max_by_key(|&it| page::gravity(it));
    let mut out = format!(
        "<details class=\"card\"{open}><summary>{} <b>{}</b> <span class=\"dim\">{}</span>\
         </summary>\n<div id=\"p{}\" class=\"inside\">",
        worst.map(tables::badge).unwrap_or_default(),
        escape(&heading.problem),
        escape(&text::clip(heading.title.as_deref().unwrap_or_default(), 200)),
        solutions[0].number,
    );
    // Any other scheme could be code.
    let is_web = |url: &&String| url.starts_with("https://") || url.starts_with("http://");
    if let Some(url) = heading.url.as_ref().filter(is_web) {
        let _ = write!(out, "<p><a href=\"{}\" rel=\"noreferrer\">Statement</a></p>", escape(url));
    }
    out += &chart::time_by_size(solutions);
    for (place, part) in solutions.iter().enumerate() {
        if solutions.len() > 1 || part.heading.solution != crate::build::MAIN {
            let id = if place > 0 { format!(" id=\"p{}\"", part.number) } else { String::new() };
            let _ = write!(out, "<h3{id}>{}</h3>", escape(&part.heading.solution));
        }
        out += &tables::cases(page, part);
    }
    out + "</div></details>\n"
}
