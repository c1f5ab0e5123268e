//! Chooses among the registered importers, and lists them for messages.

use std::cmp::Reverse;

use anyhow::{Result, bail};

use super::importer::{Certainty, Importer, InErrors, InHelp, Reader, SingleFile};
use super::package::Package;
use super::source::Source;

/// All importers, in the order in which messages list them.
pub struct Registry {
    importers: Vec<&'static Importer>,
}

/// An importer that has recognised an input, and the reader with which it did so.
#[derive(Clone, Copy)]
struct Candidate {
    importer: &'static Importer,
    reader: &'static Reader,
}

impl Registry {
    /// Returns the importers that have registered through `inventory`.
    pub fn new() -> Self {
        Self::from_importers(inventory::iter::<Importer>.into_iter().collect())
    }

    /// Sorts `importers`, since `inventory` promises no order. The importers that recognise a
    /// folder most surely come first, then those that win over more importers, and then the names
    /// decide.
    fn from_importers(mut importers: Vec<&'static Importer>) -> Self {
        importers.sort_by_key(|importer| {
            let best_certainty = importer.readers.iter().filter_map(Reader::certainty).min();
            (
                best_certainty.unwrap_or(Certainty::LastResort),
                Reverse(importer.wins_over.len()),
                importer.name,
            )
        });
        Self { importers }
    }

    /// Tries each of `certainties` in turn, and reads the folder `source` with the reader that
    /// recognises it first. Returns `None` if no reader does, or if that reader finds no problem.
    pub fn read_folder(
        &self,
        source: &Source,
        certainties: &[Certainty],
    ) -> Result<Option<Package>> {
        for &certainty in certainties {
            let candidates = self.find_candidates(|reader| {
                Ok(reader.certainty() == Some(certainty) && reader.recognises_folder(source)?)
            })?;
            if let Some(reader) = choose_reader(&candidates, &source.display_path(""))? {
                return reader.read_folder(source);
            }
        }
        Ok(None)
    }

    /// Reads `file` with the reader that recognises it. Returns `None` if no reader does.
    pub fn read_file(&self, file: &SingleFile) -> Result<Option<Package>> {
        let candidates = self.find_candidates(|reader| reader.recognises_file(file))?;
        match choose_reader(&candidates, &file.given_path.to_string_lossy())? {
            Some(reader) => reader.read_file(file),
            None => Ok(None),
        }
    }

    /// Returns each importer that has a reader for which `recognises` returns `true`.
    fn find_candidates(
        &self,
        recognises: impl Fn(&Reader) -> Result<bool>,
    ) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for &importer in &self.importers {
            for reader in importer.readers {
                if recognises(reader)? {
                    candidates.push(Candidate { importer, reader });
                    break;
                }
            }
        }
        Ok(candidates)
    }

    /// Returns the names of the files that make their folder a package, such as `problem.xml`.
    pub fn description_files(&self) -> Vec<&'static str> {
        let mut files = Vec::new();
        for importer in &self.importers {
            for reader in importer.readers {
                if let Reader::DescribedFolder { file, .. } = reader {
                    files.push(*file);
                }
            }
        }
        files
    }

    /// Returns the list of all formats that follows the word "give" in an error.
    pub fn list_for_errors(&self) -> String {
        let mut folder_signs = Vec::new();
        let mut phrases = Vec::new();
        for importer in &self.importers {
            match importer.in_errors {
                InErrors::FolderWith(sign) => folder_signs.push(sign),
                InErrors::Phrase(phrase) => phrases.push(phrase),
            }
        }
        let folders = format!("a folder or zip with {}", join_list(&folder_signs, " or "));
        phrases.insert(0, &folders);
        join_list(&phrases, ", or ")
    }

    /// Returns the list of all formats that follows the words "It reads" in `import --help`.
    pub fn list_for_help(&self) -> String {
        let mut tools = Vec::new();
        let mut phrases = Vec::new();
        for importer in &self.importers {
            match importer.in_help {
                InHelp::PackagesOf(tool) => tools.push(tool),
                InHelp::Phrase(phrase) => phrases.push(phrase),
            }
        }
        let packages = format!("packages of {}", join_list(&tools, " and "));
        phrases.insert(0, &packages);
        join_list(&phrases, ", and ")
    }
}

/// Returns the reader of the one candidate that no other candidate wins over, or `None` if there
/// are no candidates. A tie is an error, which calls the input `shown_input`.
fn choose_reader(candidates: &[Candidate], shown_input: &str) -> Result<Option<&'static Reader>> {
    if candidates.is_empty() {
        return Ok(None);
    }
    let is_beaten = |candidate: &Candidate| {
        let name = candidate.importer.name;
        candidates
            .iter()
            .any(|rival| rival.importer.wins_over.contains(&name))
    };
    let mut unbeaten = candidates.to_vec();
    unbeaten.retain(|candidate| !is_beaten(candidate));

    let tied = match unbeaten.as_slice() {
        [winner] => return Ok(Some(winner.reader)),
        // The candidates claim to win over each other.
        [] => candidates,
        several => several,
    };
    let names: Vec<&str> = tied.iter().map(|tied| tied.importer.name).collect();
    bail!(
        "{shown_input} fits the formats {} equally well; keep only the files of one format",
        join_list(&names, " and ")
    )
}

/// Joins `items` with commas, but puts `last_separator` before the last item.
fn join_list(items: &[&str], last_separator: &str) -> String {
    match items {
        [] => String::new(),
        [only] => only.to_string(),
        [earlier @ .., last] => format!("{}{last_separator}{last}", earlier.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// An importer that knows of no other importer, as that of a newcomer would.
    static NEWCOMER: Importer = Importer {
        name: "Newcomer",
        readers: &[Reader::DescribedFolder {
            file: "newcomer.txt",
            read: |_| Ok(Package::new("Newcomer")),
        }],
        wins_over: &[],
        in_errors: InErrors::FolderWith("newcomer.txt (Newcomer)"),
        in_help: InHelp::PackagesOf("Newcomer"),
    };

    fn registry_with_newcomer() -> Registry {
        let mut importers = Registry::new().importers;
        importers.push(&NEWCOMER);
        Registry::from_importers(importers)
    }

    /// Reads a folder with these empty files. Returns the name of its format, or else the error.
    fn format_or_error(files: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let source = Source::open(folder.path(), "package".as_ref()).unwrap();
        match registry_with_newcomer().read_folder(&source, &Certainty::REAL_SIGNS) {
            Ok(package) => package.unwrap().format.to_owned(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_folder_with_two_signs_is_read_as_if_it_had_only_the_stronger() {
        let strongest_first = [
            "problem.yaml",
            "data/secret/1.in",
            "problem.xml",
            "task.yaml",
            "info.toml",
            "test/1.in",
            "suite.yml",
        ];
        for (index, stronger) in strongest_first.into_iter().enumerate() {
            for weaker in &strongest_first[index + 1..] {
                // Both of these are signs of Kattis, and together they make another package.
                if (stronger, *weaker) == ("problem.yaml", "data/secret/1.in") {
                    continue;
                }
                assert_eq!(
                    format_or_error(&[stronger, weaker]),
                    format_or_error(&[stronger]),
                    "{stronger} beside {weaker}"
                );
            }
        }
    }

    #[test]
    fn a_new_importer_is_recognised_and_listed() {
        assert_eq!(format_or_error(&["newcomer.txt", "1.in"]), "Newcomer");
        let registry = registry_with_newcomer();
        assert!(
            registry
                .list_for_errors()
                .contains("newcomer.txt (Newcomer)")
        );
        assert!(registry.list_for_help().contains("Newcomer"));
    }

    #[test]
    fn a_tie_is_an_error_that_names_both_formats() {
        let error = format_or_error(&["newcomer.txt", "problem.xml"]);
        assert!(error.contains("formats Polygon and Newcomer"), "{error}");
    }

    #[test]
    fn names_are_unique_and_wins_over_has_only_those_names() {
        let importers = Registry::new().importers;
        let count_named = |name: &str| {
            let named = importers.iter().filter(|importer| importer.name == name);
            named.count()
        };
        for importer in &importers {
            assert_eq!(count_named(importer.name), 1, "{}", importer.name);
            for loser in importer.wins_over {
                assert_eq!(count_named(loser), 1, "{loser}");
            }
        }
    }
}
