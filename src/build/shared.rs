//! Compiles many problems as one plug-in. Most of a small build is start-up, linking and the same
//! few collections, so that costs a fraction of one build each, in time and on disk.
//!
//! It is only ever a short cut. Whatever could reach a neighbour, or is blamed for a failure, is left
//! out, and is then built alone as if this had not been tried.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;

use super::Builder;
use super::cache::{Ingredient, read_dep_info};
use super::plugin::Listing;
use super::root::Roots;
use super::rustc::has_large_thread_locals;
use crate::archive::modules::shape::Shape;
use crate::execute::Executor;
use crate::model::{BuildError, Edition, Problem};
use crate::support::{Digest, paths};

/// Fewer than this gain too little, and more than that would hold up the other cores.
const LEAST: usize = 8;
const MOST: usize = 64;

/// What acts on a whole crate, or shows in which one it is.
const UNSOCIABLE: [&str; 14] = [
    "extern",
    "macro_export",
    "global_allocator",
    "no_mangle",
    "export_name",
    "link_section",
    "# [ used",
    "asm !",
    "global_asm",
    "module_path",
    "type_name",
    "type_name_of_val",
    "super :: super",
    "inventory",
];

/// The attributes of a file that mean the same on a module.
const LINTS: [&str; 6] = ["allow", "expect", "warn", "deny", "forbid", "rustfmt"];

/// A problem that can share a crate.
pub(crate) struct Member<'a> {
    problem: &'a Problem,
    file: &'a Path,
    text: String,
    is_program: bool,
}

/// Problems of one edition that all have the library, or all do without.
pub(crate) struct Company<'a> {
    members: Vec<Member<'a>>,
    has_library: bool,
}

/// Whether a source means the same beside others as alone, and leaves them their meaning.
fn is_sociable(shape: &Shape<'_>) -> bool {
    let is_lint = |at| LINTS.contains(&shape.token(at + 3));
    // A neighbour would see what it adds to a type or a trait of the library.
    let is_own = |name: &str| {
        ["struct", "enum", "trait"].iter().any(|it| shape.has(&format!("{it} {name}")))
    };
    let adds_to_its_own =
        |at| shape.subject_of_impl(at).is_none_or(|names| names.into_iter().any(is_own));
    shape.is_whole
        && shape.references().is_empty()
        && !UNSOCIABLE.iter().any(|run| shape.has(run))
        && shape.find("# ! [").all(is_lint)
        && shape.find("crate ::").all(|at| shape.token(at + 2) == "lib" && shape.wants_library())
        && (!shape.has("lib") || shape.find("impl").all(adds_to_its_own))
        && !(shape.is_program() && shape.has("register"))
}

impl Builder<'_> {
    /// Those of `problems` that need a build and can share one, for so many `jobs` at once.
    pub(crate) fn companies<'a>(
        &self,
        executor: &dyn Executor,
        problems: &[&'a Problem],
        jobs: usize,
    ) -> Vec<Company<'a>> {
        let mut kinds = BTreeMap::<_, Vec<Member<'a>>>::new();
        let own = problems.chunk_by(|a, b| a.id == b.id).map(|parts| parts[0]);
        for problem in own.filter(|_| self.shares && problems.len() >= LEAST) {
            let Some(file) = problem.module.as_deref() else { continue };
            if problem.edition == Some(Edition::E2015) || !self.lacks_plugin(executor, problem) {
                continue;
            }
            let Ok(text) = fs::read_to_string(file) else { continue };
            let shape = Shape::of(&text);
            let is_program = shape.is_program();
            if is_sociable(&shape) && (!is_program || problem.parts.is_empty()) {
                let kind = (problem.edition, !is_program || shape.wants_library(), is_program);
                kinds.entry(kind).or_default().push(Member { problem, file, text, is_program });
            }
        }
        let mut companies = Vec::new();
        for ((_, has_library, _), mut members) in kinds.into_iter().filter(|it| it.1.len() >= LEAST)
        {
            let count =
                members.len().div_ceil(MOST).next_multiple_of(jobs).min(members.len() / LEAST);
            for left in (1..=count).rev() {
                let members = members.split_off(members.len() - members.len() / left);
                companies.push(Company { members, has_library });
            }
        }
        companies
    }

    /// Builds as many of a company as can be built together.
    pub(crate) fn build_together(&self, executor: &dyn Executor, company: &Company<'_>) {
        let mut waiting = vec![Vec::from_iter(&company.members)];
        while let Some(mut members) = waiting.pop().filter(|members| members.len() > 1) {
            let Err(BuildError::Compile(error)) =
                self.attempt(executor, &members, company.has_library)
            else {
                continue;
            };
            let all = members.len();
            members.retain(|member| self.lines_about(member, &error.log, "error").next().is_none());
            if members.len() < all {
                waiting.push(members);
            } else if all >= 2 * LEAST {
                waiting.extend([members.split_off(all / 2), members]);
            }
        }
    }

    fn lines_about<'l>(
        &self,
        member: &Member<'_>,
        log: &'l str,
        level: &str,
    ) -> impl Iterator<Item = &'l str> {
        let (start, level) = (self.archive.show(member.file) + ":", format!(": {level}"));
        log.lines()
            .filter(move |line| paths::slashed(line).starts_with(&start) && line.contains(&level))
    }

    fn attempt(
        &self,
        executor: &dyn Executor,
        members: &[&Member<'_>],
        has_library: bool,
    ) -> Result<(), BuildError> {
        let (start, archive) = (SystemTime::now(), &self.archive.root);
        let temporary = self.cache.new_product(&self.shared_folder())?;
        let folder = temporary.path();
        let mut roots = Roots::new(archive, folder, &self.archive.problems_dir());
        roots.library.retain(|_| has_library);
        let sources = members.iter().map(|it| (it.file, &*it.text, it.is_program));
        let root = roots.of_all(sources)?;
        let flags = root.flags.into_iter().chain(members[0].problem.edition.map(Edition::flag));
        let compilation = self.compilation(executor, &root.file, folder)?.with(flags);
        let warnings = compilation.with(["--error-format=short", "-Ccodegen-units=1"]).link()?;
        // They would count as the memory of every member.
        if has_large_thread_locals(folder)? {
            return Ok(());
        }
        let offers = self.offers(executor, folder)?;
        let mut common = read_dep_info(&folder.join("plugin.d"), archive)
            .context("rustc's list of sources is unreadable")?;
        common.retain(|it| it.source().is_none_or(|file| !file.starts_with(folder)));
        let owner = |file: &str| members.iter().position(|it| self.archive.show(it.file) == file);
        let owners = offers.iter().map(|offer| owner(&offer.file)).collect::<Option<Vec<_>>>();
        let Some(owners) = owners.filter(|_| !common.iter().any(|it| it.changed_since(start)))
        else {
            return Ok(());
        };
        fs::remove_dir_all(folder.join("copies")).context("cannot clear up after a build")?;

        let shared = Some(temporary.keep());
        for (index, member) in members.iter().enumerate() {
            let own =
                offers.iter().cloned().enumerate().filter(|(entry, _)| owners[*entry] == index);
            let listing = Listing { shared: shared.clone(), offers: own.collect() };
            let source = Ingredient::Content(member.file.into(), Some(Digest::of(&member.text)));
            self.keep_plugin(
                executor,
                member.problem,
                &listing,
                common.iter().cloned().chain([source]).collect(),
            )?;
            let warnings =
                Vec::from_iter(self.lines_about(member, &warnings, "warning")).join("\n");
            self.warn_of(member.problem, &warnings);
        }
        Ok(())
    }

    pub(super) fn shared_folder(&self) -> PathBuf {
        self.archive.cache.join("shared")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_reach_a_neighbour_is_built_alone() {
        for text in [
            "#![allow(x)] use crate::lib::*; struct A; impl<T: B<u8>> From<T> for A {} fn f(_: impl B) {}",
            "impl Ext for u8 {} mod a { use super::*; } fn main() {}",
            "use crate::lib::P; trait Own {} impl Own for P {}",
        ] {
            assert!(is_sociable(&Shape::of(text)), "{text}");
        }
        for text in [
            "#[global_allocator] static A: B = B;",
            "#![recursion_limit = \"9\"]",
            "use crate::lib::P; impl P { pub fn len(&self) {} }",
            "use crate::lib::*; struct A; impl<T: Into<A>> Monoid for T where A: Sized {}",
            "fn main() { crate::f() }",
            "mod other;",
            "fn main() {",
        ] {
            assert!(!is_sociable(&Shape::of(text)), "{text}");
        }
    }
}
