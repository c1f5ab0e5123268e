//! The tree of folders under `data/`, from which the scoring is worked out.

use std::ops::Range;

use crate::workflows::import::yaml::Node;

/// `data/` itself, or a folder of cases below it.
pub struct Folder {
    /// The path under `data/`, which is also the name of the folder's group. It is empty for
    /// `data/` itself.
    pub name: String,
    /// The folder's own `test_group.yaml` or `testdata.yaml`, and then those of the folders above,
    /// from the nearest outwards. A folder without such a file has a null node in the list.
    pub(super) configs: Vec<Node>,
    /// The indices, among the problem's cases, of the cases that lie directly in the folder.
    pub case_indices: Range<usize>,
    /// The subfolders that have cases at some depth.
    pub subfolders: Vec<Folder>,
}

impl Folder {
    /// Whether the folder has a YAML file of its own that is not empty.
    pub fn has_own_config(&self) -> bool {
        !self.configs[0].is_null()
    }

    /// Returns the value of `key` in the folder's own YAML file, or null if the key is not there.
    pub fn own_value(&self, key: &str) -> Node {
        self.configs[0].get(key)
    }

    /// Returns the value of `key` in the folder's own YAML file, or else in the nearest file above
    /// that has the key. Returns null if no file has the key.
    pub fn inherited_value(&self, key: &str) -> Node {
        let mut value = Node::default();
        for config in &self.configs {
            value = config.get(key);
            if !value.is_null() {
                break;
            }
        }
        value
    }

    /// Returns this folder and every folder below it. A folder comes before its subfolders.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let mut folders = vec![self];
        for subfolder in &self.subfolders {
            folders.extend(subfolder.with_descendants());
        }
        folders
    }

    /// Returns the direct subfolder whose path under `data/` is `name`, if it has cases.
    pub fn subfolder(&self, name: &str) -> Option<&Self> {
        self.subfolders.iter().find(|folder| folder.name == name)
    }

    /// Returns how many cases and subfolders lie directly in the folder.
    pub fn child_count(&self) -> usize {
        self.case_indices.len() + self.subfolders.len()
    }

    /// Returns how many cases the folder has at any depth.
    pub fn total_case_count(&self) -> usize {
        let in_subfolders: usize = self.subfolders.iter().map(Self::total_case_count).sum();
        self.case_indices.len() + in_subfolders
    }
}
