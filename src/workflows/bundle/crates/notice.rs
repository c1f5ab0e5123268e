//! The licence notices of a crate that is written in.

use std::fs;
use std::path::PathBuf;

use crate::build::Crate;
use crate::support::text;
use crate::workflows::bundle::source::Source;

/// A licence of up to this many bytes, as MIT's and BSD's are, goes in whole.
const SHORT: usize = 2000;

/// Lints are the business of the crate's authors, those of later editions above all.
const ALLOW: &str =
    "#[allow(warnings, clippy::all, static_mut_refs, never_type_fallback_flowing_into_unsafe)]";

/// What stands above a crate's module: its name, and its licence.
pub fn heading(about: &Crate) -> String {
    let package = &about.package;
    let title = [
        Some(format!("{} {}", package.name, package.version)),
        package.license.clone(),
        package.repository.clone(),
    ];
    let folder = package.manifest_path.with_file_name("");
    let mut files = Vec::from_iter(
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path()),
    );
    files.sort();
    let texts = |starts: &[&str], more: Option<PathBuf>| {
        let is_one = |file: &&PathBuf| {
            let name = file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .to_uppercase();
            starts.iter().any(|start| name.starts_with(start))
        };
        let read = |file| {
            Some(
                String::from_utf8_lossy(&text::decoded(fs::File::open(file).ok()?).ok()?)
                    .into_owned(),
            )
        };
        Vec::from_iter(
            files
                .iter()
                .filter(is_one)
                .cloned()
                .chain(more)
                .filter_map(read),
        )
    };
    let mut licences = texts(
        &["LICENSE", "LICENCE", "COPYING"],
        package.license_file.as_ref().map(|it| folder.join(it)),
    );
    licences.sort_by_key(String::len);
    licences.dedup();
    if package
        .license
        .as_ref()
        .is_some_and(|it| (it.contains(" OR ") || it.contains('/')) && !it.contains(" AND "))
    {
        licences.truncate(1);
    }
    let is_holder =
        |line: &&str| line.trim_start().starts_with("Copyright") && line.contains(char::is_numeric);
    let lines = licences.iter().flat_map(|it| {
        it.lines()
            .filter(|line| it.len() <= SHORT || is_holder(line))
    });
    let (title, notices) = (
        Vec::from_iter(title.into_iter().flatten()).join(", "),
        texts(&["NOTICE"], None),
    );
    let lines = title
        .lines()
        .chain(lines)
        .chain(notices.iter().flat_map(|it| it.lines()));
    comment(lines) + ALLOW + "\n"
}

/// The notices among the comments of a file.
pub(super) fn in_comments(source: &Source) -> String {
    let ends = std::iter::once(0).chain(source.tokens.iter().map(|token| token.range.end));
    let starts = source
        .tokens
        .iter()
        .map(|token| token.range.start)
        .chain([source.text.len()]);
    let comments = ends
        .zip(starts)
        .flat_map(|(end, start)| source.text[end..start].split("\n\n"));
    let is_notice = |it: &&str| {
        ["copyright", "spdx-license", "licensed under", "license:"]
            .iter()
            .any(|mark| it.to_lowercase().contains(mark))
    };
    let lines = comments.filter(is_notice).flat_map(str::lines);
    comment(lines.map(|line| {
        line.trim()
            .trim_start_matches(['/', '*', '!'])
            .trim_end_matches("*/")
    }))
}

fn comment<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(|line| {
        line.trim()
            .replace(|it: char| it.is_control() || text::is_invisible(it), " ")
    });
    lines
        .filter(|line| !line.is_empty())
        .map(|line| format!("// {line}\n"))
        .collect()
}
