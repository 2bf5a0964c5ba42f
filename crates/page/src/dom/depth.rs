//! Caps the depth of a page while it is parsed. The tree builder scans its open elements at most tags, so
//! without a cap its time would grow with the square of the depth.

use std::cell::RefCell;

use html5ever::interface::{Tracer, TreeSink};
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink};
use html5ever::tree_builder::TreeBuilder;

use super::NodeId;
use super::sink::Sink;

const MAX_OPEN_ELEMENTS: usize = 256;

#[derive(Default)]
pub(super) struct DepthCap {
    /// The node count at which the open elements could first reach their bound.
    recount_at: usize,
}

impl DepthCap {
    /// At the bound, closes the inner half of what is open, so that deeper content follows it as siblings.
    /// Returns whether another element may open.
    pub fn make_room(&mut self, builder: &TreeBuilder<NodeId, Sink>) -> bool {
        let node_count = || builder.sink.0.borrow().len();
        if node_count() < self.recount_at {
            return true;
        }
        let mut open = open_elements(builder);
        if open.len() >= MAX_OPEN_ELEMENTS {
            for id in open[MAX_OPEN_ELEMENTS / 2..].iter().rev() {
                let name = builder.sink.elem_name(id).local.clone();
                let end = Tag {
                    kind: TagKind::EndTag,
                    name,
                    self_closing: false,
                    attrs: Vec::new(),
                    had_duplicate_attributes: false,
                };
                let _ = builder.process_token(Token::TagToken(end), 1);
            }
            open = open_elements(builder);
        }
        // A formatting element is held twice: as open, and as active.
        self.recount_at = node_count() + MAX_OPEN_ELEMENTS.saturating_sub(open.len()) / 2;
        open.len() <= MAX_OPEN_ELEMENTS
    }
}

fn open_elements(builder: &TreeBuilder<NodeId, Sink>) -> Vec<NodeId> {
    let handles = Handles(RefCell::new(Vec::with_capacity(MAX_OPEN_ELEMENTS)));
    builder.trace_handles(&handles);
    handles.0.into_inner()
}

struct Handles(RefCell<Vec<NodeId>>);

impl Tracer for Handles {
    type Handle = NodeId;

    fn trace_handle(&self, id: &NodeId) {
        self.0.borrow_mut().push(*id);
    }
}
