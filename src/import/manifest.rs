//! Writes a [`Package`] as `problem.toml`.

use std::fmt::Write;

use toml::Value;

use super::package::Package;
use super::program::{Judge, Program, Protocol};
use super::settings::{Compare, Comparison, Settings, Size};
use crate::plugin::verdict::Verdict;
use crate::text::is_within;

/// The text of the package's `problem.toml`.
pub fn render(package: &Package) -> String {
    let mut toml = Writer::default();
    toml.key("format", 1);
    toml.optional("title", package.title.as_deref());
    toml.optional("url", package.url.as_deref());
    toml.list("tags", &package.tags);
    toml.optional("interactive", package.interactive.then_some(true));
    if !package.unsupported.is_empty() {
        toml.key("unsupported", package.unsupported.join("; "));
    }
    levels(&mut toml, package);

    let judges = package.checker.iter().map(|judge| ("[checker]", judge));
    let judges = judges.chain(package.interactor.iter().map(|judge| ("[interactor]", judge)));
    let judges = judges.chain(package.validators.iter().map(|judge| ("[[validator]]", judge)));
    for (header, Judge { program, protocol }) in judges {
        toml.program(header, program);
        let protocol = match protocol {
            Protocol::Testlib => "testlib",
            Protocol::Kattis => "kattis",
        };
        toml.key("protocol", protocol);
    }
    for solution in &package.solutions {
        toml.program("[[solution]]", &solution.program);
        toml.key("name", solution.name.as_str());
        let names = |list: &[Verdict]| list.iter().map(Verdict::to_string).collect::<Vec<_>>();
        match solution.expect.as_slice() {
            [only] => toml.key("expect", only.to_string()),
            several => toml.list("expect", &names(several)),
        }
        toml.list("allow", &names(&solution.allow));
    }
    toml.text
}

/// Writes each setting at the outermost level where all the cases below agree on it.
/// That keeps the file short.
fn levels(toml: &mut Writer, package: &Package) {
    let cases: Vec<_> = package
        .cases
        .iter()
        .map(|case| (&case.name, case.settings.or(&package.settings)))
        .collect();
    let mut top = package.settings.clone();
    if let Some(shared) = Settings::shared(cases.iter().map(|(_, settings)| settings)) {
        top = shared.or(&top);
    }
    toml.settings(&top);

    let mut outer: Vec<(&str, Settings)> = Vec::new();
    let inherited = |outer: &[(&str, Settings)], name: &str| {
        let innermost = outer.iter().rfind(|(group, _)| is_within(name, group));
        innermost.map_or(&top, |(_, settings)| settings).clone()
    };
    for group in &package.groups {
        let members = cases.iter().filter(|(name, _)| is_within(name, &group.name));
        let Some(shared) = Settings::shared(members.map(|(_, settings)| settings)) else {
            continue;
        };
        let above = inherited(&outer, &group.name);
        let own = shared.without(&above);
        if group.points.is_some() || own != Settings::default() {
            toml.header("[[group]]");
            toml.key("name", group.name.as_str());
            if let Some(points) = group.points {
                toml.number("points", points);
            }
            toml.settings(&own);
            outer.push((&group.name, shared.or(&above)));
        }
    }
    for (name, settings) in &cases {
        let own = settings.without(&inherited(&outer, name));
        if own != Settings::default() {
            toml.header("[[case]]");
            toml.key("name", name.as_str());
            toml.settings(&own);
        }
    }
}

/// TOML in the order that it is written. Every string goes through the `toml` crate's quoting.
#[derive(Default)]
struct Writer {
    text: String,
}

impl Writer {
    fn header(&mut self, header: &str) {
        let _ = writeln!(self.text, "\n{header}");
    }

    fn key(&mut self, key: &str, value: impl Into<Value>) {
        let _ = writeln!(self.text, "{key} = {}", value.into());
    }

    fn optional(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.key(key, value);
        }
    }

    fn list(&mut self, key: &str, items: &[String]) {
        self.optional(key, (!items.is_empty()).then(|| items.to_vec()));
    }

    /// Writes `30` and `1e-6` as people do.
    fn number(&mut self, key: &str, number: f64) {
        let _ = writeln!(self.text, "{key} = {}", format!("{number:?}").trim_end_matches(".0"));
    }

    fn program(&mut self, header: &str, program: &Program) {
        self.header(header);
        self.key("file", program.file.as_str());
        self.list("include", &program.include);
    }

    fn settings(&mut self, settings: &Settings) {
        let size = |Size(bytes)| match bytes % (1 << 20) {
            0 => format!("{}MiB", bytes >> 20),
            _ => format!("{}KiB", bytes >> 10),
        };
        let time = settings.time_limit.map(|limit| match limit.subsec_millis() {
            0 => format!("{}s", limit.as_secs()),
            _ => format!("{}ms", limit.as_millis()),
        });
        self.optional("time_limit", time);
        self.optional("memory_limit", settings.memory_limit.map(size));
        self.optional("output_limit", settings.output_limit.map(size));
        if let Some(comparison) = settings.comparison {
            self.comparison(comparison);
        }
        self.optional("raw_files", settings.raw_files);
        self.optional("checker_args", settings.checker_args.clone());
        self.optional("validator_args", settings.validator_args.clone());
    }

    /// Spells out the built-in values too, so that the archive's `[defaults]` do not replace them.
    fn comparison(&mut self, comparison: Comparison) {
        let mode = match comparison.mode {
            Compare::Tokens => "tokens",
            Compare::Lines => "lines",
            Compare::Exact => "exact",
            Compare::None => "none",
        };
        self.key("compare", mode);
        self.key("ignore_case", comparison.ignore_case);
        let Comparison { absolute_tolerance: absolute, relative_tolerance: relative, .. } =
            comparison;
        let tolerances = if absolute == relative {
            vec![("tolerance", absolute)]
        } else {
            vec![("absolute_tolerance", absolute), ("relative_tolerance", relative)]
        };
        if !comparison.has_tolerance() {
            self.key("tolerance", "none");
        }
        for (key, tolerance) in tolerances {
            if let Some(tolerance) = tolerance {
                self.number(key, tolerance);
            }
        }
    }
}
