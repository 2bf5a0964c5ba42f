//! The second forest's added features: how the first rated what lies around each block.

use std::ops::Range;

use super::blocks::Blocks;
use super::features::{Features, distance, flag, ratio};
use crate::view::View;

pub(super) fn add(features: &mut Features, view: &View, blocks: &Blocks, ratings: &[f32]) {
    let list = &blocks.list;
    // The expected length of main content, and the expected number of its blocks.
    let content = blocks.sums(|i, block| ratings[i] * block.length as f32);
    let count = blocks.sums(|i, _| ratings[i]);
    let mean =
        |features: &Features, range: &Range<usize>| ratio(content.over(range), features.lengths.over(range));
    let rating =
        |i: usize, offset| i.checked_add_signed(offset).and_then(|j| ratings.get(j)).map_or(0.0, |r| *r);

    features.add(|_, i| [0, -1, 1, -2, 2].map(|offset| rating(i, offset)));
    for reach in [4, 15] {
        features.add(|features, i| {
            [i.saturating_sub(reach)..i, i + 1..i + 1 + reach].map(|r| mean(features, &r))
        });
    }
    for level in [0, 1, 2, 4] {
        features.add(|features, i| {
            let range = blocks.within(view, blocks.containers(&list[i]).nth(level).unwrap_or(0));
            [
                mean(features, &range),
                count.over(&range) / range.len() as f32,
                content.over(&range) / content.total(),
            ]
        });
    }
    for grouping in 0..features.groups.len() {
        let groups = &features.groups[grouping];
        let (sums, counts) = (groups.sums(|i| ratings[i]), groups.sums(|_| 1.0));
        let lengths = groups.sums(|i| ratings[i] * list[i].length as f32);
        features.add(|_, i| [sums[i] / counts[i], lengths[i] / content.total()]);
    }

    // The element, and the run of blocks, that would be the best answer if taken whole.
    let gain = blocks.sums(|i, block| (ratings[i] - 0.45) * block.length as f32);
    let ranges =
        list.iter().flat_map(|block| blocks.containers(block).take(6)).map(|item| blocks.within(view, item));
    let element = ranges.max_by(|one, other| gain.over(one).total_cmp(&gain.over(other))).unwrap_or(0..0);
    let (mut run, mut start) = (0..0, 0);
    for end in 1..=list.len() {
        if gain.over(&(start..end)) <= 0.0 {
            start = end;
        } else if gain.over(&(start..end)) > gain.over(&run) {
            run = start..end;
        }
    }
    let page_mean =
        blocks.sums(|i, block| ratings[i].powi(2) * block.length as f32).total() / content.total();
    features.add(|features, i| {
        let section = &features.sections[i];
        let first_copy = features.copies.first(i);
        let gap =
            distance(&features.lengths, features.headline, i) - distance(&content, features.headline, i);
        [
            mean(features, section),
            ratings[section.start],
            if first_copy == i { -1.0 } else { ratings[first_copy] },
            content.over(&(0..i)) / content.total(),
            content.over(&(i + 1..usize::MAX)) / content.total(),
            gap,
            flag(element.contains(&i)),
            mean(features, &element),
            content.over(&element) / content.total(),
            flag(run.contains(&i)),
            (i as f32 - run.start as f32).min(run.end as f32 - 1.0 - i as f32),
            content.total(),
            page_mean,
            ratings[i] / page_mean,
            list[i].length as f32 / content.total(),
        ]
    });
}
