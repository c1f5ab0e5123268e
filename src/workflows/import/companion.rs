//! Problems from the Competitive Companion browser extension.

use anyhow::{Result, anyhow};
use serde::Deserialize;

use super::limits;
use super::package::Package;
use crate::model::{Case, Content};

/// The format's name in reports.
pub const FORMAT: &str = "Competitive Companion";

/// The JSON that the extension sends for one problem. None of its text is trusted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub name: String,
    /// The judge, then ` - ` and the contest if there is one.
    pub group: Option<String>,
    url: Option<String>,
    interactive: Option<bool>,
    /// In milliseconds.
    time_limit: Option<f64>,
    /// In mebibytes.
    memory_limit: Option<f64>,
    pub tests: Vec<Sample>,
    input: Option<Stream>,
    output: Option<Stream>,
    pub batch: Option<Batch>,
}

#[derive(Deserialize)]
pub struct Sample {
    pub input: String,
    pub output: String,
}

/// Where a solution reads or writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stream {
    #[serde(rename = "type")]
    kind: String,
    file_name: Option<String>,
}

/// The problems of one contest share this.
#[derive(Deserialize)]
pub struct Batch {
    pub id: String,
    pub size: usize,
}

impl Page {
    /// Reads the extension's JSON.
    pub fn parse(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json)
            .map_err(|error| anyhow!("this is not a problem from {FORMAT}: {error}"))
    }

    /// The problem, ready to be written.
    pub fn package(&self) -> Package {
        let mut package = Package::new(FORMAT);
        package.problem.title = Some(self.name.clone());
        package.problem.url = self.url().map(Into::into);
        package.problem.interactive = self.interactive == Some(true);
        let time = self.time_limit.and_then(|ms| limits::time(ms / 1000.0));
        package.limit_time(time, Package::USUAL_TIME_LIMIT);
        package.problem.settings.memory_limit = self.memory_limit.and_then(limits::memory);
        if self.memory_limit.is_some() && package.problem.settings.memory_limit.is_none() {
            package.note(format!(
                "the memory limit was left out, as it is not {}",
                limits::SIZE_RANGE
            ));
        }
        for (index, Sample { input, output }) in self.tests.iter().enumerate() {
            let name = format!("sample/{}", index + 1);
            package.problem.cases.push(Case::new(
                name,
                Content::Text(input.into()),
                Some(Content::Text(output.into())),
            ));
        }

        if self
            .input
            .as_ref()
            .is_some_and(|input| input.kind == "regex")
        {
            // The contestant downloads an input and uploads an output, so any stream will do.
            package.note("the judge exchanges files; here the solution uses the standard streams");
            return package;
        }
        let [input, output] =
            [(&self.input, "stdin"), (&self.output, "stdout")].map(|(stream, standard)| {
                let name = stream
                    .as_ref()
                    .filter(|stream| stream.kind != standard)?
                    .file_name
                    .as_deref();
                if name.is_none() {
                    package.cannot_judge(format!(
                        "solutions use a file that the statement names in place of {standard}"
                    ));
                }
                name
            });
        package.use_files(input, output);
        package
    }

    /// The address of its statement.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref().filter(|url| !url.is_empty())
    }
}
