//! Reads the problem package format of Kattis and the ICPC, and the Code Jam archive's variant.

mod code_jam;
mod constants;
mod data;
mod domjudge;
mod flags;
mod judges;
mod keys;
mod legacy_scores;
mod scores;
mod sharing;
mod submissions;

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::constants::Constants;
use super::importer::{Certainty, Importer, InErrors, InHelp, Reader};
use super::limits::parse_seconds;
use super::limits::{self, SIZE_RANGE, TIME_RANGE};
use super::package::Package;
use super::source::{Entry, Source};
use super::yaml::{self, Node};
use crate::model::TimeMargins;
use crate::model::units::{Factor, Memory, Size, Time};

const DESCRIPTION_FILE: &str = "problem.yaml";

/// The memory limit that the format calls typical, for packages that state none.
const USUAL_MEMORY: Memory = Memory(2 << 30);

/// The time limit of a validator, for packages that state none.
const USUAL_VALIDATION_TIME: Time = Time(Duration::from_secs(60));

/// The number of passes of a multi-pass problem that states none.
const USUAL_PASSES: u32 = 2;

/// In the legacy format, the time limit is this many times the time of an accepted solution.
const LEGACY_ACCEPTED_MARGIN: Factor = Factor(5.0);

/// In the legacy format, a solution that is too slow must take this many times the time limit.
const LEGACY_TOO_SLOW_MARGIN: Factor = Factor(2.0);

inventory::submit! {
    Importer {
        name: "Kattis",
        readers: &[
            Reader::DescribedFolder { file: DESCRIPTION_FILE, read },
            // Every key of the description is optional, so some packages do without the file.
            Reader::Folder {
                certainty: Certainty::Certain,
                recognise: |source| Ok(source.has_folder("data/secret")),
                read: |source| Ok(Some(read(source)?)),
            },
        ],
        wins_over: &["Polygon", "CMS", "Library Checker"],
        in_errors: InErrors::FolderWith("problem.yaml (Kattis, Code Jam)"),
        in_help: InHelp::PackagesOf("Kattis/ICPC, the Code Jam archive"),
    }
}

/// The generations of the format.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    Legacy,
    /// The version 2025-09, which was called 2023-07-draft while it was written.
    Modern,
}

/// The folder of a Kattis package, and what its `problem.yaml` says of the whole problem.
struct Kattis<'a> {
    source: &'a Source,
    /// The contents of `problem.yaml`, which are null if there is no such file.
    metadata: Node,
    version: Version,
    /// The words of the keys `type` and `validation`, such as `interactive`. The versions of the
    /// format differ in which of the two keys has a word.
    kinds: Vec<String>,
    constants: Constants,
    is_code_jam: bool,
}

/// Reads the Kattis package in `source`.
fn read(source: &Source) -> Result<Package> {
    let kattis = Kattis::open(source)?;
    let mut package = Package::new(kattis.format_name());
    kattis.read_metadata(&mut package)?;
    kattis.record_unsupported_features(&mut package);

    let output_judge = judges::add_output_validator(&kattis, &mut package)?;
    domjudge::refuse_scripts(source, &mut package)?;
    let validators = judges::add_input_validators(&kattis, &mut package)?;
    judges::add_included_files(&kattis, &mut package)?;

    let data = data::read(&kattis, &output_judge, &validators, &mut package)?;
    scores::assign(&kattis, &data, &output_judge, &mut package)?;
    submissions::read(&kattis, &data, &mut package)?;
    kattis.read_limits(&mut package)?;

    sharing::share_linked_cases(&mut package.problem);
    kattis.constants.fill_programs(&mut package)?;
    ensure!(
        !package.problem.cases.is_empty() || package.problem.unsupported.is_some(),
        "{} has no cases; expected NAME.in and NAME.ans under data/sample or data/secret",
        source.display_path("")
    );
    Ok(package)
}

impl<'a> Kattis<'a> {
    /// Reads the `problem.yaml` of `source`. A missing file counts as an empty file.
    fn open(source: &'a Source) -> Result<Self> {
        let text = if source.has_file(DESCRIPTION_FILE) {
            source.text(DESCRIPTION_FILE)?
        } else {
            String::new()
        };
        let metadata = parse_metadata(&text, &source.display_path(DESCRIPTION_FILE))?;
        Ok(Self {
            source,
            version: read_version(&metadata)?,
            kinds: read_kinds(&metadata)?,
            constants: Constants::read(&metadata.get("constants"))?,
            is_code_jam: code_jam::is_from_archive(&text, &metadata),
            metadata,
        })
    }

    /// Returns what the report calls the format of this package.
    fn format_name(&self) -> &'static str {
        if self.is_code_jam {
            return "Code Jam";
        }
        match self.version {
            Version::Legacy => "Kattis legacy",
            Version::Modern => "Kattis 2025-09",
        }
    }

    /// Whether the key `type` or `validation` has the word `kind`, such as `interactive`.
    fn has_kind(&self, kind: &str) -> bool {
        self.kinds.iter().any(|word| word == kind)
    }

    /// Returns the entries of `folder`, without those that the format tells readers to ignore.
    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut entries = self.source.list(folder)?;
        entries.retain(|entry| !entry.name.starts_with('-'));
        Ok(entries)
    }

    /// Parses the YAML file at `path`, after filling in the package's constants. Returns null if
    /// there is no such file.
    fn read_yaml(&self, path: &str) -> Result<Node> {
        if !self.source.has_file(path) {
            return Ok(Node::default());
        }
        let shown = self.source.display_path(path);
        let template = self.source.text(path)?;
        let text = self.constants.fill(&template).context(shown.clone())?;
        yaml::parse(&text, &shown)
    }

    /// Gives `package` the title, URL and tags of `problem.yaml`, and notes its unknown keys.
    fn read_metadata(&self, package: &mut Package) -> Result<()> {
        self.metadata.note_ignored_keys(keys::PROBLEM, package);
        self.stated_limits()
            .note_ignored_keys(keys::LIMITS, package);
        package.problem.title = self.title();
        package.problem.url = self.url();
        package.problem.tags = self.metadata.get("keywords").words()?;
        package.problem.interactive = self.has_kind("interactive");
        Ok(())
    }

    /// Returns the name of the problem. Of names in several languages, returns the English name, or
    /// else the first.
    fn title(&self) -> Option<String> {
        let name = self.metadata.get("name");
        let title = match name.entries() {
            Ok([(_language, first_name), ..]) => name.get("en").or(first_name.clone()),
            _ => name,
        };
        title.as_text().map(String::from)
    }

    /// Returns the URL of the problem's origin, or of the first origin if several are listed.
    fn url(&self) -> Option<String> {
        let origins = self.metadata.get("source");
        let first_origin = match origins.items() {
            Ok([first, ..]) => first,
            _ => &origins,
        };
        let url = self.metadata.get("source_url").or(first_origin.get("url"));
        url.as_text().map(String::from)
    }

    /// Records each feature of the package that keeps casebook from judging it.
    fn record_unsupported_features(&self, package: &mut Package) {
        if self.has_kind("submit-answer") {
            package
                .cannot_judge("submit-answer problems, which run no solution, are not supported");
        }
        if self.source.has_folder("static_validator") {
            package.cannot_judge("a static validator judges the source code of solutions");
        }
    }

    /// Whether the cases in `data` are graded as in the legacy format. Drafts of the modern format
    /// still had the legacy keys.
    fn has_legacy_grading(&self, data: &data::Folder) -> bool {
        if self.version == Version::Legacy {
            return true;
        }
        data.with_descendants()
            .iter()
            .any(|folder| !folder.own_value("accept_score").is_null())
    }

    /// Returns the C++ standard of the package's programs. Kattis's tools have built C++23 since
    /// the modern format came. An older package gets `None`, which is casebook's default.
    fn cpp_standard(&self) -> Option<&'static str> {
        match self.version {
            Version::Modern => Some("23"),
            Version::Legacy => None,
        }
    }

    /// Returns the map `limits` of `problem.yaml`.
    fn stated_limits(&self) -> Node {
        self.metadata.get("limits")
    }

    /// Returns the size in MiB at `key` of `limits`, if one is stated.
    fn size_limit(&self, key: &str) -> Result<Option<Memory>> {
        let value = self.stated_limits().get(key);
        value.read(SIZE_RANGE, limits::parse_mib)
    }

    /// Returns the time in seconds at `key` of `limits`, if one is stated.
    fn time_limit(&self, key: &str) -> Result<Option<Time>> {
        let value = self.stated_limits().get(key);
        value.read(TIME_RANGE, limits::parse_seconds)
    }

    /// Returns the time limit and the memory limit of a validator. The time is
    /// [`USUAL_VALIDATION_TIME`] unless one is stated, and the memory is `None` unless it is
    /// stated.
    fn validation_limits(&self) -> Result<(Option<Time>, Option<Memory>)> {
        let time = self.time_limit("validation_time")?;
        let memory = self.size_limit("validation_memory")?;
        Ok((time.or(Some(USUAL_VALIDATION_TIME)), memory))
    }

    /// Returns the format's rule for deriving a time limit from the times of the solutions.
    fn time_margins(&self) -> Result<TimeMargins> {
        let mut margins = TimeMargins::default();
        if self.version == Version::Legacy {
            margins.accepted = LEGACY_ACCEPTED_MARGIN;
            margins.too_slow = LEGACY_TOO_SLOW_MARGIN;
        }
        if let Some(factor) = self.time_factor("ac_to_time_limit", "time_multiplier")? {
            margins.accepted = factor;
        }
        if let Some(factor) = self.time_factor("time_limit_to_tle", "time_safety_margin")? {
            margins.too_slow = factor;
        }
        if let Some(step) = self.time_limit("time_resolution")? {
            margins.step = step;
        }
        Ok(margins)
    }

    /// Returns the factor at `modern_key` of `time_multipliers`, or else at `legacy_key` of
    /// `limits`. Returns `None` if neither is stated.
    fn time_factor(&self, modern_key: &str, legacy_key: &str) -> Result<Option<Factor>> {
        let limits = self.stated_limits();
        let modern_value = limits.get("time_multipliers").get(modern_key);
        let value = modern_value.or(limits.get(legacy_key));
        value.read("a number from 1 to 1000", |text| text.parse().ok())
    }

    /// Gives `package` its limits. The solutions and the cases must have been read already.
    fn read_limits(&self, package: &mut Package) -> Result<()> {
        self.stated_limits().ensure_map_or_null()?;
        let time_in_yaml = self.time_limit("time_limit")?;
        let stated_time = domjudge::time_limit(self.source, time_in_yaml, package)?;
        domjudge::note_memory_file(self.source, package);
        let stated_memory = self.size_limit("memory")?;

        let settings = &mut package.problem.settings;
        settings.output_limit = self.size_limit("output")?.map(|Memory(bytes)| Size(bytes));
        if self.has_kind("multi-pass") {
            let value = self.stated_limits().get("validation_passes");
            let stated_passes = value.read("a number of passes", |text| text.parse().ok())?;
            settings.passes = stated_passes.or(NonZeroU32::new(USUAL_PASSES));
        }

        if self.is_code_jam {
            return self.set_code_jam_limits(stated_time, stated_memory, package);
        }
        settings.memory_limit = Some(stated_memory.unwrap_or(USUAL_MEMORY));
        self.set_time_limit(stated_time, package)
    }

    /// Gives a Code Jam problem its limits. What the package does not state is taken from the
    /// statement, which may give each test set a time limit of its own.
    fn set_code_jam_limits(
        &self,
        stated_time: Option<Time>,
        stated_memory: Option<Memory>,
        package: &mut Package,
    ) -> Result<()> {
        let statement = code_jam::read_lowercase_statement(self.source)?;
        let memory = stated_memory.unwrap_or_else(|| code_jam::memory_limit(&statement));
        package.problem.settings.memory_limit = Some(memory);

        let time_limits = match stated_time {
            Some(time) => vec![time],
            None => code_jam::time_limits(&statement, package),
        };
        let longest = time_limits.iter().max().copied();
        package.limit_time(longest, code_jam::USUAL_TIME_LIMIT);
        code_jam::limit_test_sets(&time_limits, &self.list("data/secret")?, package);
        Ok(())
    }

    /// Gives `package` the `stated_time` as its limit. If no time is stated but there is an
    /// accepted solution, gives the package the margins by which `verify` derives a limit. With
    /// neither, the package gets the usual limit.
    fn set_time_limit(&self, stated_time: Option<Time>, package: &mut Package) -> Result<()> {
        let margins = self.time_margins()?;
        let solutions = &package.problem.programs.solutions;
        let has_accepted_solution = solutions
            .iter()
            .any(|solution| solution.expectation.is_accepted());
        if stated_time.is_none() && has_accepted_solution {
            package.problem.time_margins = Some(margins);
            package.note(
                "the problem has no time limit, so `verify` derives it by the Kattis format's \
                 rule; add `--save-time-limit` to save it",
            );
            return Ok(());
        }

        package.limit_time(stated_time, Package::USUAL_TIME_LIMIT);
        // Only the modern format demands that a stated limit follows the rule too.
        if self.version == Version::Modern && margins != TimeMargins::default() {
            package.problem.time_margins = Some(margins);
        }
        Ok(())
    }
}

/// Parses the `text` of `problem.yaml`, which errors call `file`. A title with a colon needs quotes
/// and often lacks them, so text that does not parse is tried again with its `name` in quotes.
fn parse_metadata(text: &str, file: &str) -> Result<Node> {
    match yaml::parse(text, file) {
        Ok(metadata) => Ok(metadata),
        Err(first_error) => yaml::parse(&with_quoted_name(text), file).map_err(|_| first_error),
    }
}

/// Returns the YAML `text` with the value of its key `name` in single quotes.
fn with_quoted_name(text: &str) -> String {
    let mut new_text = String::new();
    for line in text.lines() {
        match line.strip_prefix("name: ") {
            Some(name) => new_text += &format!("name: '{}'", name.trim().replace('\'', "''")),
            None => new_text += line,
        }
        new_text.push('\n');
    }
    new_text
}

/// Returns the version of the format that `metadata` states, or else the legacy version.
fn read_version(metadata: &Node) -> Result<Version> {
    let stated = metadata.get("problem_format_version").read(
        "a version that casebook knows: legacy, legacy-icpc, 2023-07-draft or 2025-09",
        |text| match text {
            "legacy" | "legacy-icpc" => Some(Version::Legacy),
            "2023-07-draft" | "2023-07" | "2025-09" => Some(Version::Modern),
            _ => None,
        },
    )?;
    Ok(stated.unwrap_or(Version::Legacy))
}

/// Returns the words of the keys `type` and `validation`. Fails at a word that the format lacks.
fn read_kinds(metadata: &Node) -> Result<Vec<String>> {
    let known_types = "pass-fail, scoring, interactive, multi-pass, submit-answer";
    let known_validations = "default, custom, interactive, score, multi-pass";
    let mut kinds = read_known_words(&metadata.get("type"), known_types)?;
    kinds.extend(read_known_words(
        &metadata.get("validation"),
        known_validations,
    )?);
    Ok(kinds)
}

/// Returns the words of `value`. Fails unless each is in `known`, a list separated by commas.
fn read_known_words(value: &Node, known: &str) -> Result<Vec<String>> {
    let words = value.words()?;
    for word in &words {
        if !known.split(", ").any(|known_word| known_word == word) {
            return Err(value.error(format!("`{word}` is not one of {known}")));
        }
    }
    Ok(words)
}
