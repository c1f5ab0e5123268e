//! Makes the code of one crate mean the same as a part of another.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::edits::Edits;
use super::{cfg, notice};
use crate::model::Edition;
use crate::workflows::bundle::imports::Import;
use crate::workflows::bundle::mentions::{is_macro_call, is_segment};
use crate::workflows::bundle::outline::find;
use crate::workflows::bundle::source::Source;
use crate::workflows::bundle::tokens::{Class, Token, after, text_at};

/// The attributes that say nothing to a judge's compiler, or only at a crate's root.
const DROPPED: [&str; 10] = [
    "doc",
    "deny",
    "forbid",
    "warn",
    "must_use",
    "no_std",
    "recursion_limit",
    "type_length_limit",
    "crate_name",
    "crate_type",
];

/// A crate that becomes a module.
#[derive(Clone)]
pub struct Home {
    pub module: String,
    pub edition: Edition,
    pub features: Vec<String>,
    /// Those that it exports. Each gets the module's name before its own, since all exported macros
    /// share the root.
    pub macros: BTreeSet<String>,
}

impl Home {
    fn renamed(&self, name: &str) -> String {
        format!("{}_{name}", self.module)
    }
}

/// How the files of one crate are rewritten. It learns from each, so the root must come first.
#[derive(Clone, Default)]
pub struct Dialect {
    /// `None` for the user's own code, which keeps its layout.
    pub home: Option<Home>,
    /// The module that takes the place of the user's root, if one does.
    pub root: Option<&'static str>,
    /// The path that stands for each crate.
    pub crates: BTreeMap<String, String>,
    /// The path of each macro that `#[macro_use]` has brought in.
    pub macros: BTreeMap<String, String>,
    /// The values of `crates` that have been used.
    pub used: BTreeSet<String>,
    /// The judge's crates whose macros it loads, which only the real root can do.
    pub hoisted: BTreeSet<String>,
    /// The notice in the root file, once that has been read.
    pub notice: Option<String>,
}

impl Dialect {
    /// The crates that `source` loads macros from, by their paths.
    pub fn macro_sources(&self, source: &Source) -> Vec<String> {
        let tokens = &source.tokens;
        let loading = (0..tokens.len()).filter_map(|at| extern_crate_after_macro_use(tokens, at));
        loading
            .filter_map(|at| self.crates.get(text_at(tokens, at + 2)).cloned())
            .collect()
    }

    /// Brings the macros of a crate into scope.
    pub fn load_macros(&mut self, home: &Home) {
        let paths = home
            .macros
            .iter()
            .map(|name| (name.clone(), format!("crate::{}", home.renamed(name))));
        self.macros.extend(paths);
    }

    pub fn rewrite(&mut self, source: Source) -> Result<Source> {
        let Some(home) = self.home.clone() else {
            let text = self.edits(&source).apply(&source);
            return Source::new(source.path, text);
        };
        let mut notice = notice::in_comments(&source);
        let source = Source::new(source.path.clone(), cfg::settled(&source, &home.features))?;
        let mut text = self.edits(&source).apply_tightly(&source, usize::MAX);
        match &self.notice {
            None => {
                let export =
                    |name: &String| format!("pub use crate::{} as {name};\n", home.renamed(name));
                text.extend(home.macros.iter().map(export));
                self.notice = Some(notice.clone());
            }
            Some(first) if *first == notice => notice.clear(),
            Some(_) => {}
        }
        // The blank line keeps it from going with the first item.
        let text = if notice.is_empty() {
            text
        } else {
            format!("{notice}\n{text}")
        };
        Ok(Source {
            has_own_lines: false,
            ..Source::new(source.path, text)?
        })
    }

    fn edits(&mut self, source: &Source) -> Edits {
        let (tokens, mut edits) = (&source.tokens[..], Edits::default());
        (0..tokens.len()).for_each(|at| self.extern_crate(tokens, at, &mut edits));
        let file = File::of(tokens);
        // Whether each open bracket continues a path, as in `a::{`.
        let (mut branches, mut in_use) = (Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let before = |steps| text_at(tokens, at.wrapping_sub(steps));
            let continues = continues_a_path(tokens, at);
            match token.class {
                Class::Open { .. } => branches.push(continues),
                Class::Close => drop(branches.pop()),
                _ => in_use = (in_use || token.text == "use") && token.text != ";",
            }
            if edits.has(at) {
                continue;
            }
            let in_branch = branches.last() == Some(&true) && matches!(before(1), "{" | ",");
            if token.class == Class::Word && !continues && !in_branch && before(1) != "." {
                self.first_segment(&file, at, in_use, &mut edits);
            }
            if let Some(home) = self.home.as_ref().filter(|_| !edits.has(at)) {
                modernise(home, tokens, at, &mut edits);
            }
        }
        edits
    }

    /// Makes an import of `extern crate`.
    fn extern_crate(&mut self, tokens: &[Token], at: usize, edits: &mut Edits) {
        if let Some(item) = extern_crate_after_macro_use(tokens, at)
            && (self.home.is_some() || self.crates.contains_key(text_at(tokens, item + 2)))
        {
            edits.replace(at..after(tokens, at + 1), "");
        }
        if [text_at(tokens, at), text_at(tokens, at + 1)] != ["extern", "crate"] {
            return;
        }
        let (name, has_alias) = (text_at(tokens, at + 2), text_at(tokens, at + 3) == "as");
        let path = match (name, &self.home) {
            ("self", Some(home)) => format!("crate::{}", home.module),
            ("alloc", Some(_)) => "::std".into(),
            _ => match self.crates.get(name) {
                Some(path) => path.clone(),
                None => return,
            },
        };
        let alias = if has_alias {
            text_at(tokens, at + 4)
        } else {
            name
        };
        edits.replace(
            at..at + if has_alias { 5 } else { 3 },
            format!("use {path} as {alias}"),
        );
        self.used.insert(path.clone());
        self.crates
            .extend((alias != "_").then(|| (alias.into(), path)));
    }

    /// Rewrites a word that may start a path.
    fn first_segment(&mut self, file: &File<'_>, at: usize, in_use: bool, edits: &mut Edits) {
        let (tokens, home) = (file.tokens, self.home.as_ref());
        let near = |steps: isize| text_at(tokens, at.wrapping_add_signed(steps));
        let (word, is_global) = (near(0), near(-1) == "::");
        let whole = at - usize::from(is_global)..at + 1;
        let is_path = near(1) == "::" && near(2) != "<";
        let is_import = in_use && matches!(near(1), ";" | "," | "}" | "as") && near(-1) != "as";
        if word == "crate" {
            let root = home.map(|home| &*home.module).or(self
                .root
                .filter(|_| near(2) != "lib" || file.locals.contains("lib")));
            let keyword = if [near(-2), near(-1), near(1)] == ["pub", "(", ")"] {
                "in "
            } else {
                ""
            };
            root.filter(|_| near(-1) != "extern")
                .inspect(|root| edits.replace(at..at + 1, format!("{keyword}crate::{root}")));
        } else if let Some(home) =
            home.filter(|home| near(-2) == "macro_rules" && home.macros.contains(word))
        {
            edits.replace(at..at + 1, home.renamed(word));
        } else if is_macro_call(tokens, at) {
            let own = home.filter(|home| home.macros.contains(word));
            let loaded = self
                .macros
                .get(word)
                .filter(|_| !file.macros.contains(word))
                .cloned();
            own.map(|home| format!("crate::{}", home.renamed(word)))
                .or(loaded)
                .inspect(|path| edits.replace(whole, path));
        } else if let Some(path) = self.crates.get(word)
            && (is_path || is_import)
            && (is_global || !file.locals.contains(word))
        {
            let binding = if is_import && near(1) != "as" {
                format!(" as {word}")
            } else {
                String::new()
            };
            edits.replace(whole, format!("{path}{binding}"));
            if is_path && near(2) == "{" {
                let own = find(&tokens[..after(tokens, at + 2)], at + 3, &["self"]);
                if text_at(tokens, own) == "self" && matches!(text_at(tokens, own + 1), "," | "}") {
                    edits.replace(own..own + 1, format!("self as {word}"));
                }
            }
            self.used.insert(path.clone());
        } else if let Some(home) = home.filter(|home| home.edition == Edition::E2015)
            && (is_global || (in_use && (is_path || is_import)))
            && !matches!(word, "self" | "super" | "std" | "core" | "use")
        {
            // There, an import starts at the crate's root.
            edits.replace(whole, format!("crate::{}::{word}", home.module));
        }
    }
}

/// Whether the token follows a `::` that does not start a path.
fn continues_a_path(tokens: &[Token], at: usize) -> bool {
    let [.., last, colons] = &tokens[..at] else {
        return false;
    };
    let ends_a_type = last.text == ">"
        && text_at(tokens, at.wrapping_sub(3)) != "="
        && last.range.end == colons.range.start;
    colons.text == "::"
        && last.text != "use"
        && (is_segment(last) || last.class == Class::Variable || ends_a_type)
}

/// What one file defines that would hide a crate or its macro.
struct File<'a> {
    tokens: &'a [Token],
    locals: BTreeSet<String>,
    macros: BTreeSet<&'a str>,
}

impl<'a> File<'a> {
    fn of(tokens: &'a [Token]) -> Self {
        let mut file = Self {
            tokens,
            locals: BTreeSet::new(),
            macros: BTreeSet::new(),
        };
        for (at, token) in tokens.iter().enumerate() {
            match token.word() {
                Some("mod") => file.locals.extend([text_at(tokens, at + 1).to_owned()]),
                Some("macro_rules") => file.macros.extend([text_at(tokens, at + 2)]),
                Some("use") => {
                    // `use memoise::memoise` names a function after its crate.
                    let imports = Import::parse(&tokens[at + 1..]);
                    let names = imports
                        .iter()
                        .filter_map(|it| it.name().filter(|name| *name != it.path()[0]));
                    file.locals.extend(names.map(String::from));
                }
                _ => {}
            }
        }
        file
    }
}

/// If `#[macro_use]` starts at `at` and is on an `extern crate`: where those words are.
fn extern_crate_after_macro_use(tokens: &[Token], mut at: usize) -> Option<usize> {
    if [text_at(tokens, at), text_at(tokens, at + 2)] != ["#", "macro_use"] {
        return None;
    }
    while matches!(text_at(tokens, at), "#" | "[" | "pub") {
        at = after(tokens, at);
    }
    (text_at(tokens, at) == "extern").then_some(at)
}

/// Spells a token as every later edition reads it, and drops what only the crate's own build needs.
fn modernise(home: &Home, tokens: &[Token], at: usize, edits: &mut Edits) {
    let near = |steps: isize| text_at(tokens, at.wrapping_add_signed(steps));
    let follows = |class| at >= 1 && tokens[at - 1].class == class;
    match near(0) {
        "#" => {
            let open = at + 1 + usize::from(near(1) == "!");
            let attribute = &tokens[at..after(tokens, open).min(tokens.len())];
            let words = Vec::from_iter(
                attribute
                    .iter()
                    .skip(open + 1 - at)
                    .map(|token| &*token.text),
            );
            let is_idle = matches!(words[..], ["cfg", "(", "all", "(", ")", ")", "]"])
                || words.first().is_some_and(|name| DROPPED.contains(name));
            if is_idle && attribute.iter().all(|token| token.class != Class::Variable) {
                edits.replace(at..at + attribute.len(), "");
            }
        }
        "macro_export" if near(1) == "(" => {
            edits.replace(at..after(tokens, at + 1), "macro_export")
        }
        "gen" if home.edition < Edition::E2024 => edits.replace(at..at + 1, "r#gen"),
        word @ ("async" | "await" | "try") if home.edition == Edition::E2015 => {
            edits.replace(at..at + 1, format!("r#{word}"))
        }
        "pat" if home.edition < Edition::E2021 && near(-1) == ":" && near(-2).starts_with('$') => {
            edits.replace(at..at + 1, "pat_param")
        }
        ".." if near(1) == "." && follows(Class::Literal) => edits.replace(at..at + 2, "..="),
        "extern" if near(-1) != "unsafe" && (near(1) == "{" || near(2) == "{") => {
            edits.replace(at..at + 1, "unsafe extern")
        }
        _ => {}
    }
}
