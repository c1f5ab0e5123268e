//! The files that steer cargo and rustup, so that a change to any of them renews the recipe.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

#[derive(Default)]
pub(super) struct CargoConfig {
    /// Most do not exist.
    pub files: Vec<PathBuf>,
    /// The keys of `[env]`.
    pub variables: Vec<String>,
}

impl CargoConfig {
    pub(super) fn of(root: &Path) -> Self {
        let home = |variable, default| {
            env::var_os(variable)
                .map(PathBuf::from)
                .or_else(|| Some(env::home_dir()?.join(default)))
        };
        let mut config = Self::default();
        for folder in root
            .ancestors()
            .map(|it| it.join(".cargo"))
            .chain(home("CARGO_HOME", ".cargo"))
        {
            ["config.toml", "config"]
                .iter()
                .for_each(|name| config.read(folder.join(name), 0));
        }
        let others = ["Cargo.toml", "rust-toolchain.toml", "rust-toolchain"];
        config.files.extend(
            root.ancestors()
                .flat_map(|folder| others.map(|name| folder.join(name))),
        );
        config
            .files
            .extend(home("RUSTUP_HOME", ".rustup").map(|it| it.join("settings.toml")));
        config
    }

    /// cargo itself reports a file that is broken or includes itself.
    fn read(&mut self, file: PathBuf, depth: usize) {
        let table: Table = fs::read_to_string(&file)
            .ok()
            .and_then(|it| it.parse().ok())
            .unwrap_or_default();
        self.variables.extend(
            table
                .get("env")
                .and_then(Value::as_table)
                .into_iter()
                .flat_map(Table::keys)
                .cloned(),
        );
        let included = table
            .get("include")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        for path in included
            .filter_map(|it| it.get("path").unwrap_or(it).as_str())
            .filter(|_| depth < 8)
        {
            self.read(file.with_file_name("").join(path), depth + 1);
        }
        self.files.push(file);
    }
}
