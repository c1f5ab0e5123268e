//! Each folder of `src/` imports only from those before it.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

use crate::support::REPOSITORY;

const LAYERS: [&str; 12] = [
    "plugin",
    "support",
    "model",
    "archive",
    "execute",
    "build",
    "judge",
    "engine",
    "workflows",
    "render",
    "cli",
    "runner",
];

/// What reaches outside the process, and so has no place in the model.
const EFFECTS: [&str; 5] = ["fs", "process", "files", "os", "Blob"];

/// The uses of `std::env`. The bare word is the name of a setting too.
const ENVIRONMENT: [&str; 2] = ["env::", "::env"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    });
    all.filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .collect()
}

/// The names that follow `crate::`, or as many `super::` as lead there from a module at `depth`.
fn imports(tokens: TokenStream, depth: usize) -> Vec<String> {
    let tokens = Vec::from_iter(tokens.into_iter().filter(|it| it.to_string() != ":"));
    let is =
        |at: usize, back: usize, word: &str| at >= back && tokens[at - back].to_string() == word;
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let at_root = is(at, 1, "crate") || (1..=depth).all(|back| is(at, back, "super"));
        match token {
            TokenTree::Ident(name) if at_root => found.push(name.to_string()),
            TokenTree::Group(group) if at_root => {
                let paths = group.stream().to_string();
                found.extend(
                    paths
                        .split(',')
                        .filter_map(|it| it.split(':').next())
                        .map(|it| it.trim().to_owned()),
                );
            }
            TokenTree::Group(group) => found.extend(imports(
                group.stream(),
                depth + usize::from(is(at, 2, "mod")),
            )),
            _ => {}
        }
    }
    found
}

#[test]
fn imports_are_found_however_they_are_spelt() {
    let source = "use crate::{cli::x, render}; // crate::no
        fn f() { m!(crate::judge::y); super::super::build::z; super::sibling; }
        mod inner { use super::super::own; use super::super::super::engine; }";
    assert_eq!(
        imports(source.parse().unwrap(), 2),
        ["cli", "render", "judge", "build", "engine"]
    );
}

#[test]
fn no_layer_imports_a_later_one() {
    let (src, mut breaches) = (Path::new(REPOSITORY).join("src"), Vec::new());
    for file in sources(&src) {
        let path = file.strip_prefix(&src).unwrap();
        let Some(folder) = path.parent().unwrap().iter().next() else {
            continue;
        };
        let layer = LAYERS
            .iter()
            .position(|it| folder == *it)
            .expect("each folder is a layer");
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let later = imports(fs::read_to_string(&file).unwrap().parse().unwrap(), depth)
            .into_iter()
            .filter(|name| LAYERS[layer + 1..].contains(&&**name));
        breaches.extend(later.map(|name| format!("{} imports {name}", path.display())));
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn the_model_does_no_input_or_output() {
    for file in sources(&Path::new(REPOSITORY).join("src/model")) {
        let source = fs::read_to_string(&file).unwrap();
        let code = source
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let mut words =
            code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        assert_eq!(
            words.find(|word| EFFECTS.contains(word)),
            None,
            "{}",
            file.display()
        );
        assert!(
            !ENVIRONMENT.iter().any(|path| source.contains(path)),
            "{}",
            file.display()
        );
    }
}
