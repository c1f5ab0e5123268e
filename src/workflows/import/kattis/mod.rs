//! Reads the problem package format of Kattis and the ICPC, and the Code Jam archive's take on it.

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

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::constants::Constants;
use super::limits::{self, TIME_RANGE, amount};
use super::package::Package;
use super::source::{Entry, Source};
use super::yaml::{self, Node};
use crate::model::TimeMargins;
use crate::model::units::{Factor, Memory, Size, Time};

/// The memory limit that the format calls typical, for packages that state none.
const USUAL_MEMORY: Memory = Memory(2 << 30);

/// The generations of the format.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    Legacy,
    /// 2025-09, which was called 2023-07-draft while it was written.
    Modern,
}

/// A package, and what its `problem.yaml` says of the whole.
struct Kattis<'a> {
    source: &'a Source,
    metadata: Node,
    version: Version,
    /// The words of `type` and of `validation`, which took over from one another.
    kinds: Vec<String>,
    constants: Constants,
    is_code_jam: bool,
}

/// Reads the package.
pub fn read(source: &Source) -> Result<Package> {
    let kattis = Kattis::open(source)?;
    let mut package = Package::new(match kattis.version {
        _ if kattis.is_code_jam => "Code Jam",
        Version::Legacy => "Kattis legacy",
        Version::Modern => "Kattis 2025-09",
    });
    kattis
        .metadata
        .note_unknown_keys(keys::PROBLEM, &mut package);
    kattis
        .metadata
        .get("limits")
        .note_unknown_keys(keys::LIMITS, &mut package);
    package.problem.title = kattis.title();
    package.problem.url = kattis.url();
    package.problem.tags = kattis.metadata.get("keywords").words()?;
    package.problem.interactive = kattis.is("interactive");
    kattis.unsupported(&mut package)?;

    let output = judges::output(&kattis, &mut package)?;
    domjudge::refuse_scripts(source, &mut package)?;
    let validators = judges::validators(&kattis, &mut package)?;
    judges::includes(&kattis, &mut package)?;
    let data = data::read(&kattis, &output, &validators, &mut package)?;
    scores::assign(&kattis, &data, &output, &mut package)?;
    submissions::read(&kattis, &data, &mut package)?;
    kattis.limits(&mut package)?;
    sharing::share_linked_cases(&mut package.problem);
    kattis.constants.fill_programs(&mut package)?;
    ensure!(
        !package.problem.cases.is_empty() || package.problem.unsupported.is_some(),
        "{} has no cases; expected NAME.in and NAME.ans under data/sample or data/secret",
        source.show("")
    );
    Ok(package)
}

impl<'a> Kattis<'a> {
    fn open(source: &'a Source) -> Result<Self> {
        const FILE: &str = "problem.yaml";
        let text = if source.has_file(FILE) {
            source.text(FILE)?
        } else {
            String::new()
        };
        let parse = |text: &str| yaml::parse(text, &source.show(FILE));
        let metadata =
            parse(&text).or_else(|error| parse(&with_quoted_name(&text)).map_err(|_| error))?;
        let version = metadata.get("problem_format_version").read(
            "a version that casebook knows: legacy, legacy-icpc, 2023-07-draft or 2025-09",
            |version| match version {
                "legacy" | "legacy-icpc" => Some(Version::Legacy),
                "2023-07-draft" | "2023-07" | "2025-09" => Some(Version::Modern),
                _ => None,
            },
        )?;
        let mut kinds = Vec::new();
        let types = "pass-fail, scoring, interactive, multi-pass, submit-answer";
        let validations = "default, custom, interactive, score, multi-pass";
        for (key, known) in [("type", types), ("validation", validations)] {
            for word in metadata.get(key).words()? {
                if !known.split(", ").any(|known| known == word) {
                    return Err(metadata
                        .get(key)
                        .error(format!("`{word}` is none of {known}")));
                }
                kinds.push(word);
            }
        }
        Ok(Self {
            source,
            version: version.unwrap_or(Version::Legacy),
            kinds,
            constants: Constants::read(&metadata.get("constants"))?,
            is_code_jam: code_jam::recognise(&text, &metadata),
            metadata,
        })
    }

    fn is(&self, kind: &str) -> bool {
        self.kinds.iter().any(|word| word == kind)
    }

    /// The entries of `folder` that the format does not tell us to ignore.
    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut entries = self.source.list(folder)?;
        entries.retain(|entry| !entry.name.starts_with('-'));
        Ok(entries)
    }

    /// The YAML file at `path`, which is null if there is none.
    fn yaml(&self, path: &str) -> Result<Node> {
        if !self.source.has_file(path) {
            return Ok(Node::default());
        }
        let shown = self.source.show(path);
        let text = self
            .constants
            .fill(&self.source.text(path)?)
            .context(shown.clone())?;
        yaml::parse(&text, &shown)
    }

    /// The name in English, or else in the first language.
    fn title(&self) -> Option<String> {
        let name = self.metadata.get("name");
        let first = name
            .entries()
            .ok()
            .and_then(<[_]>::first)
            .map(|(_, name)| name.clone());
        name.get("en")
            .or(first.unwrap_or(name))
            .as_text()
            .map(Into::into)
    }

    /// That of the source, or of the first of several.
    fn url(&self) -> Option<String> {
        let source = self.metadata.get("source");
        let first = source
            .items()
            .ok()
            .and_then(<[_]>::first)
            .cloned()
            .unwrap_or(source);
        self.metadata
            .get("source_url")
            .or(first.get("url"))
            .as_text()
            .map(Into::into)
    }

    /// Whether `data` is graded as in the legacy format, whose keys drafts of the new one still had.
    fn has_legacy_grading(&self, data: &data::Folder) -> bool {
        self.version == Version::Legacy
            || data
                .all()
                .iter()
                .any(|it| !it.own("accept_score").is_null())
    }

    /// Kattis's tools have built C++23 since the new format came. Older packages get casebook's own.
    fn cpp_standard(&self) -> Option<&'static str> {
        (self.version == Version::Modern).then_some("23")
    }

    fn size(&self, key: &str) -> Result<Option<Memory>> {
        self.metadata
            .get("limits")
            .get(key)
            .read(limits::SIZE_RANGE, |mib| limits::memory(amount(mib)?))
    }

    fn validation_limits(&self) -> Result<(Option<Time>, Option<Memory>)> {
        let time = self
            .metadata
            .get("limits")
            .get("validation_time")
            .read(TIME_RANGE, seconds)?;
        Ok((
            time.or(Some(Time(Duration::from_secs(60)))),
            self.size("validation_memory")?,
        ))
    }

    /// The format's rule for a time limit.
    fn margins(&self) -> Result<TimeMargins> {
        let (limits, mut margins) = (self.metadata.get("limits"), TimeMargins::default());
        if self.version == Version::Legacy {
            (margins.accepted, margins.too_slow) = (Factor(5.0), Factor(2.0));
        }
        let factor = |new, old| {
            let stated = limits.get("time_multipliers").get(new).or(limits.get(old));
            stated.read("a number from 1 to 1000", |it| it.parse().ok())
        };
        Ok(TimeMargins {
            accepted: factor("ac_to_time_limit", "time_multiplier")?.unwrap_or(margins.accepted),
            too_slow: factor("time_limit_to_tle", "time_safety_margin")?
                .unwrap_or(margins.too_slow),
            step: limits
                .get("time_resolution")
                .read(TIME_RANGE, seconds)?
                .unwrap_or(margins.step),
        })
    }

    fn limits(&self, package: &mut Package) -> Result<()> {
        let limits = self.metadata.get("limits");
        limits.entries()?;
        let in_yaml = limits.get("time_limit").read(TIME_RANGE, seconds)?;
        let time = domjudge::time_limit(self.source, in_yaml, package)?;
        domjudge::note_memory_file(self.source, package);
        let (memory, settings) = (self.size("memory")?, &mut package.problem.settings);
        settings.output_limit = self.size("output")?.map(|limit| Size(limit.0));
        if self.is("multi-pass") {
            let passes = limits
                .get("validation_passes")
                .read("a number of passes", |it| it.parse().ok())?;
            settings.passes = passes.or(2.try_into().ok());
        }
        if self.is_code_jam {
            let statement = code_jam::statement(self.source)?;
            settings.memory_limit = memory.or(Some(code_jam::memory_limit(&statement)));
            let stated =
                time.map_or_else(|| code_jam::time_limits(&statement, package), |it| vec![it]);
            package.limit_time(stated.iter().max().copied(), code_jam::USUAL_TIME_LIMIT);
            code_jam::limit_test_sets(&stated, &self.list("data/secret")?, package);
            return Ok(());
        }
        settings.memory_limit = memory.or(Some(USUAL_MEMORY));
        let margins = self.margins()?;
        if time.is_none()
            && package
                .problem
                .programs
                .solutions
                .iter()
                .any(|it| it.expectation.is_accepted())
        {
            package.problem.time_margins = Some(margins);
            package.note("no time limit is stated, so `verify` derives it by the format's rule, and with `--save-time-limit` stores it");
        } else {
            package.limit_time(time, Package::USUAL_TIME_LIMIT);
            // Only the new format holds a stated limit to its rule.
            package.problem.time_margins = Some(margins)
                .filter(|it| self.version == Version::Modern && *it != TimeMargins::default());
        }
        Ok(())
    }

    fn unsupported(&self, package: &mut Package) -> Result<()> {
        if self.is("submit-answer") {
            package
                .cannot_judge("submit-answer problems, which run no solution, are not supported");
        }
        if self.source.has_folder("static_validator") {
            package.cannot_judge("a static validator judges the source code of solutions");
        }
        Ok(())
    }
}

fn seconds(text: &str) -> Option<Time> {
    limits::time(amount(text)?)
}

/// The same YAML with its `name` in quotes, which a title with a colon needs and often lacks.
fn with_quoted_name(text: &str) -> String {
    let quoted = |line: &str| {
        Some(format!(
            "name: '{}'",
            line.strip_prefix("name: ")?.trim().replace('\'', "''")
        ))
    };
    text.lines()
        .map(|line| quoted(line).unwrap_or(line.into()) + "\n")
        .collect()
}
