//! Reads the problem package format of Kattis and the ICPC, and the Code Jam archive's take on it.

mod code_jam;
mod constants;
mod data;
mod domjudge;
mod flags;
mod judges;
mod keys;
mod scores;
mod submissions;

use anyhow::{Context, Result, ensure};

use self::constants::Constants;
use super::limits::{self, TIME_RANGE, amount};
use super::package::Package;
use super::source::{Entry, Source};
use super::yaml::{self, Node};
use crate::model::units::{Memory, Size, Time};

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
    kattis.metadata.note_unknown_keys(keys::PROBLEM, &mut package);
    kattis.metadata.get("limits").note_unknown_keys(keys::LIMITS, &mut package);
    package.problem.title = kattis.title();
    package.problem.url = kattis.metadata.get("source_url").as_text().map(Into::into);
    package.problem.tags = kattis.metadata.get("keywords").words()?;
    package.problem.interactive = kattis.is("interactive");
    kattis.unsupported(&mut package)?;

    let output = judges::output(&kattis, &mut package)?;
    domjudge::refuse_scripts(source, &mut package)?;
    let validators = judges::validators(&kattis, &mut package)?;
    let secret = data::read(&kattis, &output, &validators, &mut package)?;
    kattis.limits(&secret, &mut package)?;
    if kattis.is("scoring") {
        scores::assign(&kattis, &secret, &output, &mut package)?;
    }
    submissions::read(&kattis, &mut package)?;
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
        let text = if source.has_file(FILE) { source.text(FILE)? } else { String::new() };
        let metadata = yaml::parse(&text, &source.show(FILE))?;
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
                    return Err(metadata.get(key).error(format!("`{word}` is none of {known}")));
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
        let text = self.constants.fill(&self.source.text(path)?).context(shown.clone())?;
        yaml::parse(&text, &shown)
    }

    /// The name in English, or else in the first language.
    fn title(&self) -> Option<String> {
        let name = self.metadata.get("name");
        let first = name.entries().ok().and_then(<[_]>::first).map(|(_, name)| name.clone());
        name.get("en").or(first.unwrap_or(name)).as_text().map(Into::into)
    }

    fn limits(&self, secret: &data::Folder, package: &mut Package) -> Result<()> {
        let limits = self.metadata.get("limits");
        limits.entries()?;
        let size =
            |key| limits.get(key).read(limits::SIZE_RANGE, |mib| limits::memory(amount(mib)?));
        let (memory, output) = (size("memory")?, size("output")?);
        let time = match limits.get("time_limit").read(TIME_RANGE, seconds)? {
            None => domjudge::time_limit(self.source)?,
            stated => stated,
        };
        package.problem.settings.output_limit = output.map(|limit| Size(limit.0));
        if self.is_code_jam {
            package.problem.settings.memory_limit = memory.or(Some(Memory(1 << 30)));
            let stated = match time {
                Some(time) => vec![time],
                None => code_jam::time_limits(self.source)?,
            };
            package.limit_time(stated.iter().max().copied(), code_jam::USUAL_TIME_LIMIT);
            code_jam::limit_test_sets(&stated, secret, package);
        } else {
            package.problem.settings.memory_limit = memory.or(Some(USUAL_MEMORY));
            package.limit_time(time, Package::USUAL_TIME_LIMIT);
        }
        Ok(())
    }

    fn unsupported(&self, package: &mut Package) -> Result<()> {
        if self.is("multi-pass") {
            package
                .cannot_judge("multi-pass problems, which run a solution again, are not supported");
        }
        if self.is("submit-answer") {
            package
                .cannot_judge("submit-answer problems, which run no solution, are not supported");
        }
        if self.is("score") {
            package.cannot_judge(scores::FROM_CHECKER);
        }
        if !self.source.walk("include")?.is_empty() {
            package.cannot_judge("solutions are built together with the files in include/");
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
