//! Reports the files that lie among a package's cases but belong to none, so that no test data is
//! lost in silence.

use std::path::Path;

use anyhow::{Result, bail};

use super::names::extension;
use super::package::{Package, short_list};
use super::source::Source;
use crate::archive::layout::CaseFiles;

/// The extensions of programs, prose and pictures, which lie beside cases but are not test data.
const NOT_DATA_EXTENSIONS: &[&str] = &[
    "c", "cc", "cpp", "h", "hpp", "java", "py", "rs", "sh", "lock", "md", "desc", "hint", "pdf",
    "jpeg", "jpg", "png", "svg",
];

/// Adds a note that lists those of `unused_paths` that may be test data.
pub fn add_note(package: &mut Package, unused_paths: impl IntoIterator<Item = String>) {
    let data_paths: Vec<String> = unused_paths
        .into_iter()
        .filter(|path| !NOT_DATA_EXTENSIONS.contains(&extension(path)))
        .collect();
    package.note_all(
        "these files were left out, because they are not part of any case",
        &data_paths,
    );
}

/// Fails unless `answers_without_input` is empty. The error names those files.
pub fn refuse_answers(source: &Source, answers_without_input: &[String]) -> Result<()> {
    let Some((first, rest)) = answers_without_input.split_first() else {
        return Ok(());
    };
    let others = if rest.is_empty() {
        String::new()
    } else {
        format!("; do the same for {}", short_list(rest))
    };
    bail!(
        "{}: this answer has no input; add the input, or remove the answer{others}",
        source.display_path(first)
    )
}

/// Chooses the input and the answer among the `files` of one case, as the runner would. Returns the
/// path of the input in the package, and the path of the answer if there is one.
pub fn input_and_answer_paths(
    source: &Source,
    files: CaseFiles,
) -> Result<(String, Option<String>)> {
    // The runner's code follows any link, so links that lead outside are refused before it reads.
    for path in files.inputs.iter().chain(&files.answers) {
        source.file(&source.relative(path))?;
    }

    let pair = match files.into_pair() {
        Ok(pair) => pair,
        Err(mut error) => {
            // The error has an absolute path, which for a zip means nothing to the user.
            if let Some(file) = &mut error.place.file {
                *file = source.display_path(&source.relative(Path::new(file)));
            }
            return Err(error.into());
        }
    };
    let answer = if pair.has_answer {
        Some(source.relative(&pair.answer))
    } else {
        None
    };
    Ok((source.relative(&pair.input), answer))
}
