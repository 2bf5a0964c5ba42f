//! Describes each block in numbers. The model refers to them by position, so any change here needs a new model.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use html5ever::local_name;

use super::blocks::{Block, Blocks, LANDMARKS, Sums};
use super::markup::{self, Markup};
use super::model::{Model, fingerprint};
use super::wording::Wording;
use crate::head::Head;
use crate::measure::words;
use crate::view::{Role, View};

/// As wide as a byte can index, so that a tree needs no bounds check.
pub(super) type Row = [f32; 256];

pub(super) struct Features {
    pub rows: Vec<Row>,
    /// How many places of each row are filled.
    pub width: usize,
    pub lengths: Sums,
    /// Blocks grouped by the tags that lead to them, and by their class.
    pub groups: [Groups; 2],
    /// For each block, the run of blocks from the heading above it to the next heading.
    pub sections: Vec<Range<usize>>,
    /// The block that most looks like the page's headline.
    pub headline: usize,
    pub copies: Groups,
}

/// Blocks that share a key.
pub(super) struct Groups(Vec<usize>);

impl Groups {
    fn new(keys: impl Iterator<Item = u64>) -> Self {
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

pub(super) fn ratio(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

pub(super) fn flag(condition: bool) -> f32 {
    f32::from(u8::from(condition))
}

/// The sum over the blocks from `from` to `to`, negative when going backwards.
pub(super) fn distance(sums: &Sums, from: usize, to: usize) -> f32 {
    sums.over(&(from..to))
}

impl Features {
    pub fn new(view: &View, head: &Head, blocks: &Blocks, model: &Model) -> Self {
        let lengths = blocks.sums(|_, block| block.length as f32);
        let markup = markup::rate(view, blocks, &lengths, model);
        let set = |text| words(text).take(60).map(fingerprint).collect::<HashSet<u64>>();
        let (title, description) = (set(head.title.as_deref().unwrap_or_default()), set(head.description));
        let wording: Vec<Wording> =
            blocks.list.iter().map(|block| Wording::new(view, block, model, &title, &description)).collect();
        let mut features = Self {
            rows: vec![[0.0; 256]; blocks.list.len()],
            width: 0,
            lengths,
            groups: [
                Groups::new(blocks.list.iter().map(|block| markup[block.owner].path)),
                Groups::new(blocks.list.iter().map(|block| markup[block.longest].style)),
            ],
            sections: sections(&blocks.list),
            headline: headline(&blocks.list, &wording),
            copies: Groups::new(wording.iter().map(|wording| wording.fingerprint)),
        };
        let page = Page::new(view, blocks, markup, wording, &features);
        features.add_own(&page);
        features.add_neighbours(&page);
        features.add_containers(&page);
        features.add_groups(&page);
        features.add_whole_page(&page, head);
        features
    }

    /// Appends `N` features to every row.
    pub fn add<const N: usize>(&mut self, mut values: impl FnMut(&Self, usize) -> [f32; N]) {
        for block in 0..self.rows.len() {
            let values = values(self, block);
            self.rows[block][self.width..][..N].copy_from_slice(&values);
        }
        self.width += N;
    }

    fn add_own(&mut self, page: &Page) {
        self.add(|_, i| page.wording[i].features());
        self.add(|_, i| {
            std::array::from_fn::<_, LANDMARKS, _>(|bit| (page.list[i].landmarks.0 >> bit & 1) as f32)
        });
        self.add(|_, i| {
            let block = &page.list[i];
            let (size, owner) = (block.length as f32, &page.view.items[block.owner]);
            let (inner, outer) = (page.markup[block.longest], page.markup[block.owner]);
            [
                size,
                block.linked as f32 / size,
                block.links as f32,
                block.in_controls as f32 / size,
                block.strong as f32 / size,
                block.pieces as f32,
                f32::from(block.heading),
                flag(owner.element.is_some_and(|element| *element.tag() == local_name!("p"))),
                flag(owner.role == Role::ListItem),
                flag(owner.role == Role::Table),
                flag(owner.role == Role::Preformatted),
                flag(owner.element.is_some_and(|element| element.attributes.is_empty())),
                f32::from(inner.depth - outer.depth),
                inner.own,
                inner.worst,
                inner.best,
                inner.sum,
                inner.near,
                outer.own,
                outer.near,
            ]
        });
    }

    fn add_neighbours(&mut self, page: &Page) {
        for offset in [-1, 1] {
            self.add(|_, i| {
                let Some(j) = i.checked_add_signed(offset).filter(|&j| j < page.list.len()) else {
                    return [-1.0; 7];
                };
                let (own, other) = (&page.list[i], &page.list[j]);
                let (own_markup, other_markup) = (page.markup[own.owner], page.markup[other.owner]);
                [
                    other.length as f32,
                    other.linked as f32 / other.length as f32,
                    f32::from(other.heading),
                    page.wording[j].mean,
                    flag(own_markup.path == other_markup.path),
                    f32::from(other_markup.depth) - f32::from(own_markup.depth),
                    own.items.start.max(other.items.start).abs_diff(own.items.end.min(other.items.end))
                        as f32,
                ]
            });
        }
        for reach in [3, 12] {
            self.add(|features, i| {
                let (before, after) = (i.saturating_sub(reach)..i, i + 1..i + 1 + reach);
                let linked = |range| ratio(page.linked.over(range), features.lengths.over(range));
                [page.prose.over(&before), page.prose.over(&after), linked(&before), linked(&after)]
            });
        }
        self.add(|features, i| {
            let (section, headline) = (&features.sections[i], features.headline);
            let (heading, size) = (section.start, features.lengths.over(section));
            [
                f32::from(page.list[heading].heading),
                page.wording[heading].mean,
                page.wording[heading].worst,
                page.wording[heading].in_title,
                (i - heading) as f32,
                size,
                page.linked.over(section) / size,
                page.wordings.over(section) / size,
                i as f32 - headline as f32,
                distance(&page.prose, headline, i),
                ratio(distance(&page.prose, headline, i), page.prose.total()),
                i as f32 / page.list.len() as f32,
                ratio(page.prose.over(&(0..i)), page.prose.total()),
                page.prose.over(&(i + 1..usize::MAX)),
                page.worst_heading_since_headline[i],
            ]
        });
    }

    fn add_containers(&mut self, page: &Page) {
        for level in [0, 1, 2, 4] {
            self.add(|features, i| {
                let container = page.blocks.containers(&page.list[i]).nth(level).unwrap_or(0);
                let range = page.blocks.within(page.view, container);
                let size = features.lengths.over(&range);
                [
                    range.len() as f32,
                    size / range.len() as f32,
                    page.linked.over(&range) / size,
                    ratio(page.prose.over(&range), page.prose.total()),
                    page.wordings.over(&range) / size,
                    page.markup[container].own,
                    page.images.over(&(container..page.view.items[container].end)) / range.len() as f32,
                    page.prices.over(&range) / range.len() as f32,
                ]
            });
        }
        let densest = page.densest_container();
        self.add(|features, i| {
            let shared = |other| page.shared_container(i, other);
            let (with_headline, with_densest) = (shared(features.headline), shared(densest.start));
            [
                ratio(page.prose.over(&with_headline.1), page.prose.total()),
                features.lengths.over(&with_headline.1) / features.lengths.total(),
                with_headline.0 as f32,
                flag(densest.contains(&i)),
                ratio(page.prose.over(&with_densest.1), page.prose.total()),
                with_densest.0 as f32,
                ratio(page.prose.over(&densest), page.prose.total()),
                (i as f32 - densest.end as f32).max(0.0) + (i as f32 - densest.start as f32).min(0.0),
            ]
        });
    }

    fn add_groups(&mut self, page: &Page) {
        for grouping in 0..self.groups.len() {
            let groups = &self.groups[grouping];
            let counts = groups.sums(|_| 1.0);
            let sizes = groups.sums(|i| page.list[i].length as f32);
            let linked = groups.sums(|i| page.list[i].linked as f32);
            let prose = groups.sums(|i| page.list[i].prose());
            let repeats = groups.sums(|i| flag(self.copies.first(i) != i));
            let wording = groups.sums(|i| page.wording[i].mean);
            self.add(|features, i| {
                [
                    counts[i],
                    sizes[i] / counts[i],
                    sizes[i] / features.lengths.total(),
                    linked[i] / sizes[i],
                    ratio(prose[i], page.prose.total()),
                    repeats[i] / counts[i],
                    wording[i] / counts[i],
                ]
            });
        }
        let copies = self.copies.sums(|_| 1.0);
        let repeated = page.blocks.sums(|i, _| flag(self.copies.first(i) != i));
        self.add(|features, i| {
            [copies[i], (i - features.copies.first(i)) as f32, repeated.over(&(i.saturating_sub(3)..i + 4))]
        });
    }

    fn add_whole_page(&mut self, page: &Page, head: &Head) {
        let total = self.lengths.total();
        let share_in = |landmark| {
            let inside = page.list.iter().filter(|block| block.landmarks.has(landmark));
            ratio(inside.map(Block::prose).sum(), page.prose.total())
        };
        let values = [
            page.prose.total(),
            page.prose.total() / total,
            page.prices.total() / page.list.len() as f32,
            share_in(super::blocks::Landmark::Main),
            share_in(super::blocks::Landmark::Article),
            flag(head.kind == "article"),
            flag(head.kind.contains("product")),
        ];
        self.add(|_, _| values);
    }
}

/// What the features are computed from.
struct Page<'a> {
    view: &'a View<'a>,
    blocks: &'a Blocks,
    list: &'a [Block],
    markup: Vec<Markup>,
    wording: Vec<Wording>,
    linked: Sums,
    prose: Sums,
    prices: Sums,
    wordings: Sums,
    /// Over items, where the others are over blocks.
    images: Sums,
    /// Headings such as "Related posts" and "Comments" mark where the content has ended.
    worst_heading_since_headline: Vec<f32>,
}

impl<'a> Page<'a> {
    fn new(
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
    fn densest_container(&self) -> Range<usize> {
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
    fn shared_container(&self, block: usize, other: usize) -> (usize, Range<usize>) {
        let ranges =
            self.blocks.containers(&self.list[block]).map(|item| self.blocks.within(self.view, item));
        ranges
            .take(16)
            .enumerate()
            .find(|(_, range)| range.contains(&other))
            .unwrap_or((16, 0..self.list.len()))
    }
}

fn sections(blocks: &[Block]) -> Vec<Range<usize>> {
    let mut sections = Vec::with_capacity(blocks.len());
    for run in blocks.chunk_by(|_, next| next.heading == 0) {
        let range = sections.len()..sections.len() + run.len();
        sections.resize(range.end, range);
    }
    sections
}

fn headline(blocks: &[Block], wording: &[Wording]) -> usize {
    let score = |i: usize| {
        let rank = [0.0, 1.0, 0.45, 0.3, 0.2, 0.2, 0.2][usize::from(blocks[i].heading)];
        let linked = blocks[i].linked as f32 / blocks[i].length as f32;
        rank + wording[i].in_title * wording[i].of_title.sqrt()
            - 0.4 * linked
            - 0.5 * i as f32 / blocks.len() as f32
    };
    (0..blocks.len()).max_by(|&one, &other| score(one).total_cmp(&score(other))).unwrap_or(0)
}
