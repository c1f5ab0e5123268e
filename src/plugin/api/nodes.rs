//! Linked lists and binary trees, in the form that LeetCode gives them.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::input::Input;
use super::json::Json;
use super::output::Output;

/// A node of a linked list. As JSON, an `Option<Box<ListNode>>` is the list of its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListNode {
    /// Its value.
    pub val: i32,
    /// The rest of the list.
    pub next: Option<Box<ListNode>>,
}

impl ListNode {
    /// A list of one value.
    pub fn new(val: i32) -> Self {
        Self { val, next: None }
    }
}

impl Json for Box<ListNode> {
    const NONE: &'static str = "[]";

    fn read_optional_json(input: &mut Input) -> Option<Self> {
        let values = Vec::read_json(input).into_iter();
        values.rfold(None, |next, val| Some(Box::new(ListNode { val, next })))
    }

    fn read_json(input: &mut Input) -> Self {
        read_some(input)
    }

    fn write_json(&self, out: &mut Output) {
        let nodes = std::iter::successors(Some(self), |node| node.next.as_ref());
        nodes
            .map(|node| node.val)
            .collect::<Vec<_>>()
            .write_json(out);
    }
}

/// A node of a binary tree. As JSON, an `Option<Rc<RefCell<TreeNode>>>` is the list of its values
/// level by level, with `null` for each missing child of a node and none at the end.
#[derive(Debug, PartialEq, Eq)]
pub struct TreeNode {
    /// Its value.
    pub val: i32,
    /// Its left subtree.
    pub left: Option<Rc<RefCell<TreeNode>>>,
    /// Its right subtree.
    pub right: Option<Rc<RefCell<TreeNode>>>,
}

impl TreeNode {
    /// A tree of one value.
    pub fn new(val: i32) -> Self {
        Self {
            val,
            left: None,
            right: None,
        }
    }
}

impl Json for Rc<RefCell<TreeNode>> {
    const NONE: &'static str = "[]";

    fn read_optional_json(input: &mut Input) -> Option<Self> {
        let values: Vec<Option<i32>> = Json::read_json(input);
        let mut nodes = values
            .into_iter()
            .map(|val| Some(Rc::new(RefCell::new(TreeNode::new(val?)))));
        let root = nodes.next().flatten();
        let mut parents: VecDeque<Self> = root.iter().cloned().collect();
        while let Some(parent) = parents.pop_front() {
            let parent = &mut *parent.borrow_mut();
            (parent.left, parent.right) = (nodes.next().flatten(), nodes.next().flatten());
            parents.extend(parent.left.iter().chain(&parent.right).cloned());
        }
        if let Some(orphan) = nodes.flatten().next() {
            input.fail(format_args!(
                "the node {} of this tree has no parent",
                orphan.borrow().val
            ));
        }
        root
    }

    fn read_json(input: &mut Input) -> Self {
        read_some(input)
    }

    fn write_json(&self, out: &mut Output) {
        let (mut values, mut waiting) = (Vec::new(), VecDeque::from([Some(self.clone())]));
        while let Some(node) = waiting.pop_front() {
            let node = node.as_deref().map(RefCell::borrow);
            waiting.extend(
                node.iter()
                    .flat_map(|node| [node.left.clone(), node.right.clone()]),
            );
            values.push(node.map(|node| node.val));
        }
        values.truncate(
            values
                .iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last + 1),
        );
        values.write_json(out);
    }
}

#[track_caller]
fn read_some<T: Json>(input: &mut Input) -> T {
    match T::read_optional_json(input) {
        Some(node) => node,
        None => input.fail("expected a list that is not empty"),
    }
}
