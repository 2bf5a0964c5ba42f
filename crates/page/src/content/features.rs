//! Describes each block in numbers. The model refers to them by position, so any change here needs a new model.

use std::ops::Range;

use foldhash::HashSet;
use html5ever::local_name;

use super::blocks::{Block, Blocks, LANDMARKS, Landmark, Sums};
use super::markup;
use super::model::{Model, fingerprint};
use super::survey::{Groups, Survey, headline, sections};
use super::topics::{self, TOPICS, Topics};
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
    pub topics: Vec<Topics>,
    pub priced: Vec<bool>,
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
            topics: blocks.list.iter().map(|block| markup[block.longest].topics).collect(),
            priced: wording.iter().map(|wording| wording.has_price).collect(),
            copies: Groups::new(wording.iter().map(|wording| wording.fingerprint)),
        };
        let page = Survey::new(view, blocks, markup, wording, &features);
        features.add_own(&page);
        features.add_neighbours(&page);
        features.add_containers(&page);
        features.add_groups(&page);
        features.add_topics(&page);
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

    fn add_own(&mut self, page: &Survey) {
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

    fn add_neighbours(&mut self, page: &Survey) {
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

    fn add_containers(&mut self, page: &Survey) {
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

    fn add_groups(&mut self, page: &Survey) {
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

    fn add_topics(&mut self, page: &Survey) {
        self.add(|features, i| {
            std::array::from_fn::<_, TOPICS, _>(|topic| flag(features.topics[i].has(topic)))
        });
        let prose_where = |wanted: &dyn Fn(Topics) -> bool| {
            page.blocks.sums(|i, block| block.prose() * flag(wanted(self.topics[i])))
        };
        let is_response = |topics: Topics| topics.has(topics::COMMENTS) || topics.has(topics::REVIEWS);
        let responses = prose_where(&is_response);
        let body = prose_where(&|topics| !is_response(topics) && !topics.is_furniture());
        let share = |topic| ratio(prose_where(&|topics| topics.has(topic)).total(), page.prose.total());
        let (discussion, product) = (share(topics::DISCUSSION), share(topics::PRODUCT));
        self.add(|features, i| {
            let headline = features.headline;
            let article = page.markup[page.list[i].longest].article;
            let in_article = page.blocks.within(page.view, article);
            let body_before = distance(&body, headline, i);
            [
                discussion,
                product,
                // Comments are the content of a forum, but not of an article.
                if is_response(features.topics[i]) { 1.0 + body_before.max(0.0) } else { 0.0 },
                flag(is_response(features.topics[i])) * (1.0 - discussion),
                distance(&responses, headline, i),
                if article == 0 { 0.0 } else { 2.0 * flag(in_article.contains(&headline)) - 1.0 },
                if article == 0 { -1.0 } else { ratio(body.over(&in_article), body.total()) },
                ratio(body_before, body.total()),
            ]
        });
    }

    fn add_whole_page(&mut self, page: &Survey, head: &Head) {
        let total = self.lengths.total();
        let share_in = |landmark| {
            let inside = page.list.iter().filter(|block| block.landmarks.has(landmark));
            ratio(inside.map(Block::prose).sum(), page.prose.total())
        };
        let values = [
            page.prose.total(),
            page.prose.total() / total,
            page.prices.total() / page.list.len() as f32,
            share_in(Landmark::Main),
            share_in(Landmark::Article),
            flag(head.kind == "article"),
            flag(head.kind.contains("product")),
        ];
        self.add(|_, _| values);
    }
}
