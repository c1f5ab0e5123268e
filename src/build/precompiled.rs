//! Precompiles `<bits/stdc++.h>`, which is most of the time that g++ takes for a contest's program.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Builder;
use super::cache::{Ingredient, read_dep_info};
use super::languages::SEARCH_PATHS;
use super::lookups::{Includes, with_lookups};
use super::sandbox::Needs;
use super::tool::Call;
use crate::archive::modules::shape::Shape;
use crate::execute::Executor;
use crate::support::Digest;

const HEADER: &str = "bits/stdc++.h";

/// g++ takes the compiled header once. A second `#include`, as in `<bits/extc++.h>`, needs a file there.
const RELAY: &str = "#pragma GCC system_header\n#include_next <bits/stdc++.h>\n";

/// Whether the header is the first thing in a source. Anything before it could change what it means.
fn starts_with_it(file: &Path) -> bool {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    let shape = Shape::of(&text);
    let start = String::from_iter((0..11).map(|at| shape.token(at)));
    [('<', '>'), ('"', '"')]
        .iter()
        .any(|(open, close)| start.starts_with(&format!("#include{open}{HEADER}{close}")))
}

impl Builder<'_> {
    /// A folder for `-I` in which g++ finds the header compiled as `build` would compile it, and what
    /// that was made from. `None` if `source` has no use for it, or it cannot be had, or a
    /// header in one of the program's `include` folders would have changed it.
    pub(super) fn precompiled(
        &self,
        executor: &dyn Executor,
        compiler: &Path,
        build: &[String],
        source: &Path,
        include: &[PathBuf],
        needs: &dyn Fn() -> Needs,
    ) -> Option<(PathBuf, Vec<Ingredient>)> {
        let is_for_compiling = |word: &&String| {
            !word.starts_with('{')
                && !matches!(word.as_str(), "-x" | "c++" | "-o" | "-MD" | "-MF" | "-")
                && !matches!(word.as_str(), "-no-pie" | "-static")
                && !word.starts_with("-l")
                && !word.starts_with("-Wl,")
        };
        let flags = Vec::from_iter(build[1..].iter().filter(is_for_compiling));
        let slot = self
            .archive
            .cache
            .join("headers")
            .join(Digest::of_value(&flags).to_string());
        let key = Digest::of_value(&(
            RELAY,
            Ingredient::stamp(compiler),
            SEARCH_PATHS.map(Ingredient::variable),
        ));
        let build = |folder: &Path| {
            let prepare = || {
                fs::create_dir(folder.join("bits"))
                    .and(fs::write(folder.join(HEADER), RELAY))
                    .and(fs::write(
                        folder.join("all.h"),
                        format!("#include <{HEADER}>\n"),
                    ))
            };
            prepare().with_context(|| format!("cannot write in {}", folder.display()))?;
            let mut argv: Vec<OsString> = vec![compiler.into()];
            argv.extend(flags.iter().map(OsString::from));
            argv.extend(
                [
                    "-x",
                    "c++-header",
                    "-MD",
                    "-MF",
                    "all.d",
                    "all.h",
                    "-o",
                    &format!("{HEADER}.gch"),
                ]
                .map(Into::into),
            );
            let confinement = self.sandbox.confine(needs);
            let ended = Call {
                confinement,
                ..self.call(argv.clone(), folder)
            }
            .run(executor)?;
            if !ended.succeeded() {
                return Err(anyhow::anyhow!(ended.words).into());
            }
            let all = read_dep_info(&folder.join("all.d"), folder);
            Ok(all
                .and_then(|read| with_lookups(read, &argv, folder))
                .map(|mut read| read.split_off(1)))
        };
        let folder = starts_with_it(source).then(|| self.cache.get(&slot, key, build).ok())??;
        let read = headers(&folder)?;
        if !include.is_empty() {
            let includes = Includes::of(&read)?;
            if include.iter().any(|folder| includes.has_any_in(folder)) {
                return None;
            }
        }
        Some((folder, read))
    }
}

fn headers(folder: &Path) -> Option<Vec<Ingredient>> {
    Some(read_dep_info(&folder.join("all.d"), folder)?.split_off(1))
}
