//! Page-wide measurements that the features of single blocks are read from.

use std::ops::Range;

use foldhash::HashMap;

use super::blocks::{Block, Blocks, Sums};
use super::features::{Features, flag};
use super::markup::Markup;
use super::wording::Wording;
use crate::view::{Role, View};

/// What the features are computed from.
pub(super) struct Survey<'a> {
    pub view: &'a View<'a>,
    pub blocks: &'a Blocks,
    pub list: &'a [Block],
    pub markup: Vec<Markup>,
    pub wording: Vec<Wording>,
    pub linked: Sums,
    pub prose: Sums,
    pub prices: Sums,
    pub wordings: Sums,
    /// Over items, where the others are over blocks.
    pub images: Sums,
    /// Headings such as "Related posts" and "Comments" mark where the content has ended.
    pub worst_heading_since_headline: Vec<f32>,
}

impl<'a> Survey<'a> {
    pub fn new(
        view: &'a View,
        blocks: &'a Blocks,
        markup: Vec<Markup>,
        wording: Vec<Wording>,
        features: &Features,
    ) -> Self {
        let worst_heading = blocks.list.iter().enumerate().scan(0.0_f32, |worst, (i, block)| {
            if i > features.headline && block.heading > 0 {
                *worst = worst.min(wording[i].mean);
            }
            Some(*worst)
        });
        Self {
            view,
            blocks,
            list: &blocks.list,
            linked: blocks.sums(|_, block| block.linked as f32),
            prose: blocks.sums(|_, block| block.prose()),
            prices: blocks.sums(|i, _| flag(wording[i].has_price)),
            wordings: blocks.sums(|i, block| wording[i].mean * block.length as f32),
            images: Sums::new(view.items.iter().map(|item| flag(item.role == Role::Image))),
            worst_heading_since_headline: worst_heading.collect(),
            markup,
            wording,
        }
    }

    /// The blocks of the element that holds the most running text close under it.
    pub fn densest_container(&self) -> Range<usize> {
        let mut scores = vec![0.0_f32; self.view.items.len()];
        for block in self.list.iter().filter(|block| block.prose() > 0.0) {
            for (container, weight) in self.blocks.containers(block).zip([1.0, 0.6, 0.3]) {
                scores[container] += weight * block.prose();
            }
        }
        let best = (0..scores.len()).max_by(|&one, &other| scores[one].total_cmp(&scores[other]));
        self.blocks.within(self.view, best.unwrap_or(0))
    }

    /// How many containers up from a block another is first included, and the blocks of that container.
    pub fn shared_container(&self, block: usize, other: usize) -> (usize, Range<usize>) {
        let ranges =
            self.blocks.containers(&self.list[block]).map(|item| self.blocks.within(self.view, item));
        ranges
            .take(16)
            .enumerate()
            .find(|(_, range)| range.contains(&other))
            .unwrap_or((16, 0..self.list.len()))
    }
}

/// Blocks that share a key.
pub(super) struct Groups(Vec<usize>);

impl Groups {
    pub fn new(keys: impl Iterator<Item = u64>) -> Self {
        let mut first = HashMap::default();
        Self(keys.enumerate().map(|(block, key)| *first.entry(key).or_insert(block)).collect())
    }

    /// For each block, the sum of `value` over its group.
    pub fn sums(&self, value: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut sums = vec![0.0; self.0.len()];
        self.0.iter().enumerate().for_each(|(block, &group)| sums[group] += value(block));
        self.0.iter().map(|&group| sums[group]).collect()
    }

    pub fn first(&self, block: usize) -> usize {
        self.0[block]
    }
}

pub(super) fn sections(blocks: &[Block]) -> Vec<Range<usize>> {
    let mut sections = Vec::with_capacity(blocks.len());
    for run in blocks.chunk_by(|_, next| next.heading == 0) {
        let range = sections.len()..sections.len() + run.len();
        sections.resize(range.end, range);
    }
    sections
}

pub(super) fn headline(blocks: &[Block], wording: &[Wording]) -> usize {
    let score = |i: usize| {
        let rank = [0.0, 1.0, 0.45, 0.3, 0.2, 0.2, 0.2][usize::from(blocks[i].heading)];
        let linked = blocks[i].linked as f32 / blocks[i].length as f32;
        rank + wording[i].in_title * wording[i].of_title.sqrt()
            - 0.4 * linked
            - 0.5 * i as f32 / blocks.len() as f32
    };
    (0..blocks.len()).max_by(|&one, &other| score(one).total_cmp(&score(other))).unwrap_or(0)
}
