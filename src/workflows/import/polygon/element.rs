//! The elements of `problem.xml`, with errors that name their line.

use std::fmt::Display;

use anyhow::{Error, Result, anyhow};
use roxmltree::{Document, Node};

use crate::workflows::import::limits;

/// An element of `problem.xml`. Two values are equal if they are the same element.
#[derive(Clone, Copy, PartialEq)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    /// What messages call the document.
    file: &'a str,
}

impl<'a> Element<'a> {
    /// Returns the outermost element of `document`, which messages will call `file`.
    pub fn root(document: &'a Document<'a>, file: &'a str) -> Self {
        Self {
            node: document.root_element(),
            file,
        }
    }

    /// Returns the elements at `path` below this element. `path` is tag names joined by `/`.
    pub fn find_all(self, path: &str) -> Vec<Self> {
        let mut elements = vec![self];
        for tag in path.split('/') {
            elements = elements
                .iter()
                .flat_map(|parent| parent.node.children())
                .filter(|node| node.has_tag_name(tag))
                .map(|node| Self { node, ..self })
                .collect();
        }
        elements
    }

    /// Returns the first element at `path` below this element, if there is one.
    pub fn find(self, path: &str) -> Option<Self> {
        self.find_all(path).first().copied()
    }

    /// Returns the first element at `path` below this element. Fails if there is none.
    pub fn require(self, path: &str) -> Result<Self> {
        self.find(path)
            .ok_or_else(|| self.error(format_args!("expected <{path}> in this element")))
    }

    /// Returns the value of the attribute `name`, unless it is missing or empty.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).filter(|value| !value.is_empty())
    }

    /// Returns the attribute `points` as a number, or `None` if the attribute is missing.
    pub fn points(self) -> Result<Option<f64>> {
        let Some(text) = self.attribute("points") else {
            return Ok(None);
        };
        match limits::amount(text) {
            Some(points) => Ok(Some(points)),
            None => Err(self.error("expected a number of `points`")),
        }
    }

    /// Reads the text of the child `tag` with `parse`. Returns `None` if there is no such child. If
    /// `parse` refuses the text, the error says that `wanted` was expected.
    pub fn read_child<T>(
        self,
        tag: &str,
        wanted: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(child) = self.find(tag) else {
            return Ok(None);
        };
        let text = child.node.text().unwrap_or_default().trim();
        match parse(text) {
            Some(value) => Ok(Some(value)),
            None => Err(child.error(format_args!("expected {wanted}"))),
        }
    }

    /// Returns an error that names the file and the line of this element.
    pub fn error(self, message: impl Display) -> Error {
        let start = self.node.range().start;
        let line = self.node.document().text_pos_at(start).row;
        anyhow!("{}:{line}: {message}", self.file)
    }
}
