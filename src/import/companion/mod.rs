//! Problems from the Competitive Companion browser extension.

mod batch;
mod existing;
mod http;
mod id;
mod server;

use anyhow::{Result, anyhow};
use serde::Deserialize;

pub use self::batch::Batches;
pub use self::existing::Existing;
pub use self::server::{Event, Server};
use super::package::{Case, Content, Package};
use super::settings;

/// The format's name in reports.
pub const FORMAT: &str = "Competitive Companion";

/// The JSON that the extension sends for one problem. None of its text is trusted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    name: String,
    /// The judge, then ` - ` and the contest if there is one.
    group: Option<String>,
    url: Option<String>,
    interactive: Option<bool>,
    /// In milliseconds.
    time_limit: Option<f64>,
    /// In mebibytes.
    memory_limit: Option<f64>,
    tests: Vec<Sample>,
    input: Option<Stream>,
    output: Option<Stream>,
    batch: Option<Batch>,
}

#[derive(Deserialize)]
struct Sample {
    input: String,
    output: String,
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
struct Batch {
    id: String,
    size: usize,
}

impl Problem {
    /// Reads the extension's JSON.
    pub fn parse(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json)
            .map_err(|error| anyhow!("this is not a problem from {FORMAT}: {error}"))
    }

    /// The problem, ready to be written.
    pub fn package(&self) -> Package {
        let mut package = Package::new(FORMAT);
        package.title = Some(self.name.clone());
        package.url = self.url().map(Into::into);
        package.interactive = self.interactive == Some(true);
        let time = self.time_limit.and_then(|ms| settings::time_limit(ms / 1000.0));
        package.limit_time(time, Package::USUAL_TIME_LIMIT);
        package.settings.memory_limit = self.memory_limit.and_then(settings::size);
        if self.memory_limit.is_some() && package.settings.memory_limit.is_none() {
            package.note(format!(
                "the memory limit was left out, as it is not {}",
                settings::SIZE_RANGE
            ));
        }
        for (index, Sample { input, output }) in self.tests.iter().enumerate() {
            let name = format!("sample/{}", index + 1);
            package.cases.push(Case::new(name, Content::text(input), Some(Content::text(output))));
        }

        if self.input.as_ref().is_some_and(|input| input.kind == "regex") {
            // The contestant downloads an input and uploads an output, so any stream will do.
            package.note("the judge exchanges files; here the solution uses the standard streams");
            return package;
        }
        for (stream, standard) in [(&self.input, "stdin"), (&self.output, "stdout")] {
            if let Some(stream) = stream.as_ref().filter(|stream| stream.kind != standard) {
                let name = stream.file_name.as_deref().unwrap_or("that the statement names");
                package
                    .cannot_judge(format!("solutions use the file {name} in place of {standard}"));
            }
        }
        package
    }

    /// The address of its statement.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref().filter(|url| !url.is_empty())
    }
}
