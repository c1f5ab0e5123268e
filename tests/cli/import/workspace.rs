//! Whole workspaces and packages of cargo-compete.

use super::assert_has;
use crate::support::Folder;

const SUITE: &str = "type: Batch\ntimelimit: 3s\nmatch: Exact\ncases:\n  - name: sample1\n    in: '1'\n    out: '7'\n";

fn manifest(name: &str, more: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nedition = '2018'\n[package.metadata.cargo-compete.bin]\n\
         {name}-a = {{ alias = 'a', problem = 'https://example.org/contests/{name}/a' }}\n\
         [[bin]]\nname = '{name}-a'\npath = 'src/bin/a.rs'\n{more}"
    )
}

/// A workspace whose package `one` has one binary, and the crate `seven`.
fn workspace(more: &str, source: &str) -> Folder {
    let folder = Folder::empty();
    folder.write(
        "compete.toml",
        "test-suite = '{{ manifest_dir }}/testcases/{{ bin_alias | kebabcase }}.yml'",
    );
    folder
        .write("one/Cargo.toml", manifest("one", more))
        .write("one/src/bin/a.rs", source);
    folder.write("one/testcases/a.yml", SUITE).library(
        "seven",
        "[lib]\nname = 'sev'",
        "pub const N: u8 = 7;",
    );
    folder
}

fn import(archive: &Folder, path: impl AsRef<std::path::Path>) -> crate::support::Ran {
    archive.run(&["import", path.as_ref().to_str().unwrap(), "--as", "ac"])
}

#[test]
fn sources_cases_editions_and_crates_carry_over() {
    let source = "\u{feff}fn main() {\r\n    let gen = sev::N;\r\n    println!(\"{}\", gen);\r\n}";
    let from = workspace(
        "[dependencies]\nseven = { path = '../crates/seven' }\nunheard-of = '1'",
        source,
    );
    let old_form = "[package]\nname = 'two'\nedition.workspace = true\n[package.metadata.cargo-compete.bin]\n\
        Ex = { name = 'last', problem = { url = 'https://example.org/ex' } }\n\
        b = { problem = 'https://example.org/b' }\n[dependencies]\nseven.workspace = true";
    for (file, text) in [
        (
            "Cargo.toml",
            "[workspace]\npackage.edition = '2021'\ndependencies.seven.path = 'crates/seven'",
        ),
        ("old/two/Cargo.toml", old_form),
        (
            "old/two/src/bin/last/main.rs",
            "mod part; fn main() { println!(\"{}\", part::N) }",
        ),
        ("old/two/src/bin/last/part.rs", "pub use sev::N;"),
        ("old/two/testcases/ex.yml", SUITE),
        (
            "old/two/src/bin/b.rs",
            "fn main() { include!(\"../../../x.rs\") }",
        ),
        ("old/two/src/bin/scratch.rs", ""),
        ("target/x/Cargo.toml", "not TOML"),
    ] {
        from.write(file, text);
    }
    let archive = Folder::archive();
    import(&archive, from.root())
        .exits(0)
        .says("Imported 3 problems with 2 cases")
        .says("Added to problems/Cargo.toml: seven\n")
        .says("left out: unheard-of")
        .says("left out: old/two/src/bin/scratch.rs")
        .says("no test suite, or a suite without cases: ac/two/b")
        .says("these problems refer to `../../../x.rs`");
    assert_eq!(archive.read("problems/ac/one/a.rs"), source);
    assert_has(
        &archive.read("cases/ac/one/a/problem.toml").parse().unwrap(),
        toml::toml! { url = "https://example.org/contests/one/a" edition = "2018" time_limit = "3s" },
    );
    assert_eq!(
        archive.judge(&["one/a", "Ex"]).exits(0).verdicts(),
        ["ac/one/a::sample1 AC", "ac/two/Ex::sample1 AC"]
    );
    archive.run(&["bundle", "Ex"]).exits(0);
}

#[test]
fn nothing_is_overwritten_and_each_trouble_is_named() {
    let from = workspace(
        "[dependencies]\nx = '=0.9'\ny = { version = '1', features = ['f'] }",
        "use x; use y::z;",
    );
    for name in ["two", "bad"] {
        from.write(
            &format!("{name}/Cargo.toml"),
            manifest(name, "[dependencies]\nx = '=0.10'"),
        );
        from.write(&format!("{name}/src/bin/a.rs"), "extern crate x;");
    }
    from.write("bad/testcases/a.yml", "type: Odd")
        .write("worse/Cargo.toml", "\n[package");
    let archive = Folder::archive();
    let own = archive.read("problems/Cargo.toml") + "y = '2' # mine\n";
    archive.write("problems/Cargo.toml", &own);
    import(&archive, from.root())
        .exits(2)
        .says("Imported 2 problems")
        .says("its x is \"=0.10\"; these packages ask for \"=0.9\": one")
        .says("its y is \"2\"")
        .says("add them there: f")
        .says("ac/bad/a was not imported")
        .says("worse/Cargo.toml:2");
    assert_eq!(archive.read("problems/Cargo.toml"), own + "x = \"=0.10\"\n");
    assert!(!archive.path("problems/ac/bad").exists() && !archive.path("cases/ac/bad").exists());

    archive.write("problems/ac/one/a.rs", "// edited");
    import(&archive, from.path("one"))
        .exits(0)
        .says("Imported 0 problems")
        .says("already exist, and were not changed: ac/one/a");
    assert_eq!(archive.read("problems/ac/one/a.rs"), "// edited");
}

#[test]
fn a_second_copy_of_a_path_crate_is_not_brought_in() {
    let from = workspace(
        "[dependencies]\nseven = { path = '../crates/seven' }",
        "use sev; fn main() {}",
    );
    from.write(
        "two/Cargo.toml",
        manifest("two", "[dependencies]\nseven = { path = 'seven' }"),
    );
    from.write("two/seven/Cargo.toml", "[package]\nname = 'seven'")
        .write("two/src/lib.rs", "");
    from.write("two/src/bin/a.rs", "use two;");
    let archive = Folder::archive();
    import(&archive, from.root())
        .exits(0)
        .says("two was not added")
        .says("second copy of seven");
    archive.judge(&["one/a"]).gives("WA", "");
}

#[test]
fn default_features_that_the_archive_turns_off_are_named() {
    let without_defaults = "y = { version = '1', default-features = false }\n";
    let import_with = |dependency: &str| {
        let from = workspace(&format!("[dependencies]\n{dependency}"), "use y::z;");
        let archive = Folder::archive();
        let own = archive.read("problems/Cargo.toml") + without_defaults;
        import(archive.write("problems/Cargo.toml", own), from.root())
    };
    import_with("y = '1'").says("its own y, which lacks the default features");
    import_with(without_defaults)
        .exits(0)
        .lacks("default features");
}
