//! Recognises the inputs and answers in one folder under `data/`, including files that come in
//! several parts.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::workflows::import::kattis::{Kattis, Version};
use crate::workflows::import::source::Entry;

/// What a file is to its case.
pub(super) enum FileRole {
    Input,
    Answer,
}

/// The input or the answer of a case.
pub(super) struct CaseFile<'a> {
    /// The file's name without its extension, which the input and the answer have in common.
    pub base_name: &'a str,
    pub role: FileRole,
    /// The paths in the package of the file's parts, in order. Most files are a single part.
    pub parts: Vec<&'a str>,
}

/// Returns the inputs and the answers among `entries`, the entries of one folder, in the order of
/// their names. Fails if a part of a split file is missing.
pub(super) fn find_case_files<'a>(
    kattis: &Kattis,
    entries: &'a [Entry],
) -> Result<Vec<CaseFile<'a>>> {
    let mut case_files = Vec::new();
    for (file_name, parts) in parts_by_file_name(kattis, entries)? {
        if let Some((base_name, role)) = parse_file_name(file_name, kattis.version) {
            case_files.push(CaseFile {
                base_name,
                role,
                parts,
            });
        }
    }
    Ok(case_files)
}

/// Returns `file_name` without its extension, and the role that the extension gives the file.
/// Returns `None` if the file is neither an input nor an answer.
fn parse_file_name(file_name: &str, version: Version) -> Option<(&str, FileRole)> {
    let (base_name, extension) = file_name.rsplit_once('.')?;
    let role = match extension.to_ascii_lowercase().as_str() {
        "in" => FileRole::Input,
        "ans" => FileRole::Answer,
        // Since 2025-09, `.out` is an output to show in the statement, and need not be the answer.
        "out" if version == Version::Legacy => FileRole::Answer,
        _ => return None,
    };
    Some((base_name, role))
}

/// Maps the name of each file among `entries` to the paths of its parts. An ordinary file is its
/// own only part. Code Jam splits a large input or answer into `NAME.part00`, `NAME.part01` and so
/// on. Fails if the numbers of the parts have a gap.
fn parts_by_file_name<'a>(
    kattis: &Kattis,
    entries: &'a [Entry],
) -> Result<BTreeMap<&'a str, Vec<&'a str>>> {
    let mut files = BTreeMap::new();
    let mut split_files: BTreeMap<&str, BTreeMap<usize, &str>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| !entry.is_folder) {
        if let Some((file_name, digits)) = entry.name.rsplit_once(".part")
            && let Ok(part_number) = digits.parse()
            && parse_file_name(file_name, kattis.version).is_some()
        {
            let path_by_number = split_files.entry(file_name).or_default();
            path_by_number.insert(part_number, &entry.path);
        } else {
            files.insert(entry.name.as_str(), vec![entry.path.as_str()]);
        }
    }

    for (file_name, path_by_number) in split_files {
        // If the folder has the whole file too, the parts are not used.
        if files.contains_key(file_name) {
            continue;
        }
        for (expected, (&part_number, path)) in path_by_number.iter().enumerate() {
            ensure!(
                part_number == expected,
                "{}: part {expected:02} is missing",
                kattis.source.display_path(path)
            );
        }
        files.insert(file_name, path_by_number.into_values().collect());
    }
    Ok(files)
}
