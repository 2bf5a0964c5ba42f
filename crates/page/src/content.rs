//! Finds a page's main content.
//!
//! The page is cut into blocks. A first forest of decision trees rates each from its text, its markup and its
//! place; a second rates it again, knowing how its neighbours and containers fared.

mod blocks;
mod choose;
mod context;
mod features;
mod markup;
mod model;
pub mod training;
mod wording;

use crate::head::Head;
use crate::view::View;
use blocks::Blocks;
use features::Features;
pub(crate) use model::Model;

/// A page with more blocks is judged by its landmarks alone, which bounds the memory for features.
const MAX_RATED_BLOCKS: usize = 50_000;

/// For each item of the view, whether to write it. `None` when almost nothing would be left.
pub(crate) fn main_content<'m>(
    view: &View,
    head: &Head,
    model: impl FnOnce() -> &'m Model,
) -> Option<Vec<bool>> {
    let blocks = Blocks::new(view);
    let chosen = if blocks.list.len() > MAX_RATED_BLOCKS || choose::is_simple(&blocks) {
        choose::by_landmarks(&blocks)
    } else {
        let (_, ratings) = rate(view, head, &blocks, model());
        choose::by_ratings(view, &blocks, &ratings)
    };
    choose::is_enough(&blocks, &chosen).then(|| choose::items(view, &blocks, &chosen))
}

/// Runs the forests that the model has. Returns the features for the next one, and the last one's ratings.
fn rate(view: &View, head: &Head, blocks: &Blocks, model: &Model) -> (Features, Vec<f32>) {
    let mut features = Features::new(view, head, blocks, model);
    let mut ratings = Vec::new();
    for (stage, forest) in model.forests.iter().enumerate() {
        ratings = forest.rate(&features.rows);
        if stage == 0 {
            context::add(&mut features, view, blocks, &ratings);
        }
    }
    (features, ratings)
}
