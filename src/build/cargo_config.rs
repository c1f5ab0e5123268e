//! Lists the files that configure cargo and rustup, so that a change of one renews the recipe.
//!
//! cargo itself applies its configuration. Only two keys are read here: `include`, which names
//! further files, and `[env]`, whose variables a direct call of `rustc` must get too.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

/// How deeply configuration files are followed when they include each other. The limit ends a
/// cycle, which cargo itself reports.
const MAX_INCLUDE_DEPTH: usize = 8;

/// What cargo and rustup may read when they run in an archive.
#[derive(Default)]
pub(super) struct CargoConfig {
    /// Each file that they look for. Most of these files do not exist.
    pub files: Vec<PathBuf>,
    /// The names of the variables that the `[env]` tables set.
    pub variable_names: Vec<String>,
}

impl CargoConfig {
    /// Finds the configuration that applies in the folder `root`.
    pub(super) fn find(root: &Path) -> Self {
        let mut config_folders: Vec<PathBuf> = root
            .ancestors()
            .map(|folder| folder.join(".cargo"))
            .collect();
        if let Some(cargo_home) = tool_home("CARGO_HOME", ".cargo") {
            config_folders.push(cargo_home);
        }

        let mut config = Self::default();
        for folder in config_folders {
            let include_depth = 0;
            config.add_config_file(folder.join("config.toml"), include_depth);
            config.add_config_file(folder.join("config"), include_depth);
        }
        for folder in root.ancestors() {
            for name in ["Cargo.toml", "rust-toolchain.toml", "rust-toolchain"] {
                config.files.push(folder.join(name));
            }
        }
        if let Some(rustup_home) = tool_home("RUSTUP_HOME", ".rustup") {
            config.files.push(rustup_home.join("settings.toml"));
        }
        config
    }

    /// Adds a configuration `file` of cargo, the names in its `[env]`, and the files that it
    /// includes. `include_depth` counts the includes that have led to `file`. A broken file counts
    /// as empty, because cargo itself reports it.
    fn add_config_file(&mut self, file: PathBuf, include_depth: usize) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        let table: Table = text.parse().unwrap_or_default();

        if let Some(variables) = table.get("env").and_then(Value::as_table) {
            self.variable_names.extend(variables.keys().cloned());
        }
        if include_depth < MAX_INCLUDE_DEPTH
            && let Some(includes) = table.get("include").and_then(Value::as_array)
        {
            let folder = file.with_file_name("");
            for include in includes {
                // An entry is either a path or a table with the key `path`.
                if let Some(path) = include.get("path").unwrap_or(include).as_str() {
                    self.add_config_file(folder.join(path), include_depth + 1);
                }
            }
        }
        self.files.push(file);
    }
}

/// Returns the folder that `variable` names, or else the folder `default_name` in the user's home.
/// Returns `None` if the variable is not set and the home is unknown.
fn tool_home(variable: &str, default_name: &str) -> Option<PathBuf> {
    match env::var_os(variable) {
        Some(folder) => Some(folder.into()),
        None => Some(env::home_dir()?.join(default_name)),
    }
}
