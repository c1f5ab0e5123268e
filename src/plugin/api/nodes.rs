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
    /// The value of this node.
    pub val: i32,
    /// The rest of the list.
    pub next: Option<Box<ListNode>>,
}

impl ListNode {
    /// Returns a list of one value.
    pub fn new(val: i32) -> Self {
        Self { val, next: None }
    }
}

impl Json for Box<ListNode> {
    const NONE: &'static str = "[]";

    fn read_optional_json(input: &mut Input) -> Option<Self> {
        let values: Vec<i32> = Json::read_json(input);
        let mut head = None;
        for val in values.into_iter().rev() {
            head = Some(Box::new(ListNode { val, next: head }));
        }
        head
    }

    fn read_json(input: &mut Input) -> Self {
        read_non_empty(input)
    }

    fn write_json(&self, out: &mut Output) {
        let mut values = Vec::new();
        let mut next = Some(self);
        while let Some(node) = next {
            values.push(node.val);
            next = node.next.as_ref();
        }
        values.write_json(out);
    }
}

/// A node of a binary tree. As JSON, an `Option<Rc<RefCell<TreeNode>>>` is the list of its values
/// level by level. The list has `null` for each missing child of a node, except at its end.
#[derive(Debug, PartialEq, Eq)]
pub struct TreeNode {
    /// The value of this node.
    pub val: i32,
    /// The left subtree.
    pub left: Option<Rc<RefCell<TreeNode>>>,
    /// The right subtree.
    pub right: Option<Rc<RefCell<TreeNode>>>,
}

impl TreeNode {
    /// Returns a tree of one value.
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
        let mut values = values.into_iter();

        // The queue holds the nodes that have not been given their children yet.
        let mut parents = VecDeque::new();
        let root = take_tree_node(&mut values, &mut parents);
        while let Some(parent) = parents.pop_front() {
            let mut parent = parent.borrow_mut();
            parent.left = take_tree_node(&mut values, &mut parents);
            parent.right = take_tree_node(&mut values, &mut parents);
        }

        if let Some(orphan) = values.flatten().next() {
            input.fail(format_args!("the node {orphan} of this tree has no parent"));
        }
        root
    }

    fn read_json(input: &mut Input) -> Self {
        read_non_empty(input)
    }

    fn write_json(&self, out: &mut Output) {
        let mut values = Vec::new();
        let mut queue = VecDeque::from([Some(self.clone())]);
        while let Some(subtree) = queue.pop_front() {
            let Some(node) = subtree else {
                values.push(None);
                continue;
            };
            let node = node.borrow();
            values.push(Some(node.val));
            queue.push_back(node.left.clone());
            queue.push_back(node.right.clone());
        }

        while values.last() == Some(&None) {
            values.pop();
        }
        values.write_json(out);
    }
}

/// Makes a node of the next of `values`, adds the node to `queue`, and returns it. Returns `None`
/// if that value is `null`, or if no value is left.
fn take_tree_node(
    values: &mut impl Iterator<Item = Option<i32>>,
    queue: &mut VecDeque<Rc<RefCell<TreeNode>>>,
) -> Option<Rc<RefCell<TreeNode>>> {
    let value = values.next().flatten()?;
    let node = Rc::new(RefCell::new(TreeNode::new(value)));
    queue.push_back(node.clone());
    Some(node)
}

/// Reads a linked list or a tree, and fails if it has no node.
#[track_caller]
fn read_non_empty<T: Json>(input: &mut Input) -> T {
    match T::read_optional_json(input) {
        Some(node) => node,
        None => input.fail("expected a list that is not empty"),
    }
}
