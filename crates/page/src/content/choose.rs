//! Turns ratings into the set of blocks, and then of items, to write.

use super::blocks::{Block, Blocks, Landmark};
use crate::view::{Role, View};

const THRESHOLD: f32 = 0.42;

fn is_frame(block: &Block) -> bool {
    let has = |landmark| block.landmarks.has(landmark);
    let in_content = has(Landmark::Main) || has(Landmark::Article);
    has(Landmark::Navigation)
        || has(Landmark::Dialog)
        || (!in_content && (has(Landmark::Footer) || has(Landmark::Aside)))
        || (!in_content && has(Landmark::Header) && block.heading != 1)
}

pub(super) fn is_simple(blocks: &Blocks) -> bool {
    blocks.list.len() < 3
}

pub(super) fn by_landmarks(blocks: &Blocks) -> Vec<bool> {
    blocks.list.iter().map(|block| !is_frame(block)).collect()
}

pub(super) fn by_ratings(_view: &View, _blocks: &Blocks, ratings: &[f32]) -> Vec<bool> {
    ratings.iter().map(|&rating| rating > THRESHOLD).collect()
}

pub(super) fn is_enough(blocks: &Blocks, chosen: &[bool]) -> bool {
    let total: usize = blocks.list.iter().map(|block| block.length).sum();
    let kept: usize =
        blocks.list.iter().zip(chosen).filter(|(_, chosen)| **chosen).map(|(b, _)| b.length).sum();
    kept >= 100 || kept * 10 >= total
}

/// Marks the items of the chosen blocks, the pictures and rules among them, and their ancestors.
pub(super) fn items(view: &View, blocks: &Blocks, chosen: &[bool]) -> Vec<bool> {
    let mut kept = vec![chosen.is_empty(); view.items.len()];
    for (index, block) in blocks.list.iter().enumerate().filter(|(index, _)| chosen[*index]) {
        let previous =
            index.checked_sub(1).map(|previous| (chosen[previous], blocks.list[previous].items.end));
        let next = blocks.list.get(index + 1).map(|next| (chosen[index + 1], next.items.start));
        // Towards a dropped block or the page's edge, only what shares this block's container comes along.
        let alone = blocks.within(view, block.owner).len() == 1;
        let container = if alone { view.items[block.owner].parent } else { block.owner };
        let start = previous.map_or(container, |(_, end)| end.max(block.owner.min(block.items.start)));
        let end = match next {
            Some((true, start)) => start,
            Some((false, start)) => start.min(view.items[container].end),
            None => view.items[container].end,
        };
        kept[start..end].fill(true);
    }
    for (index, item) in view.items.iter().enumerate().rev() {
        // A line break counts wherever it is, or the text around a dropped block would run together.
        kept[index] |= item.role == Role::Break;
        if kept[index] && item.role != Role::Break {
            kept[item.parent] = true;
        }
    }
    kept
}
