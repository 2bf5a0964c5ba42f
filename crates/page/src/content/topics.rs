//! Families of class names that sites everywhere use for the same parts of a page.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::model::fingerprint;

const FAMILIES: [&str; TOPICS] = [
    "comment comments commentlist disqus respond replies",
    "review reviews rating ratings feedback testimonial testimonials",
    "related recommended recommendations recommendation similar popular trending upsell upsells recent",
    "share sharing social newsletter subscribe signup ad ads advert advertisement sponsored promo banner",
    "cookie cookies consent gdpr onetrust modal popup popover dialog drawer",
    "nav navbar navigation menu breadcrumb breadcrumbs pagination pager skip",
    "footer copyright",
    "sidebar aside rail",
    "signature sig",
    "filter filters facet facets sort",
    "faq faqs accordion",
    "description details features specs specifications overview",
    "card tile teaser",
    "product products",
    "carousel slider swiper slick gallery",
    "author byline date time meta username",
    "message thread topic forum reply answer",
    "article entry post story prose markdown",
    "caption figcaption credit",
];

pub(super) const TOPICS: usize = 19;
pub(super) const COMMENTS: usize = 0;
pub(super) const REVIEWS: usize = 1;
pub(super) const PRODUCT: usize = 13;
pub(super) const DISCUSSION: usize = 16;

/// A set of families, as bits in the order above.
#[derive(Clone, Copy, Default)]
pub(super) struct Topics(pub u32);

impl Topics {
    pub fn of(fingerprint_of_word: u64) -> Self {
        static BY_WORD: LazyLock<HashMap<u64, u32>> = LazyLock::new(|| {
            let words = |(bit, family): (usize, &'static str)| family.split(' ').map(move |word| (word, bit));
            FAMILIES
                .into_iter()
                .enumerate()
                .flat_map(words)
                .map(|(word, bit)| (fingerprint(word), 1 << bit))
                .collect()
        });
        Self(BY_WORD.get(&fingerprint_of_word).copied().unwrap_or(0))
    }

    pub fn has(self, topic: usize) -> bool {
        self.0 >> topic & 1 == 1
    }

    /// From related links to filters: what surrounds content on any kind of page.
    pub fn is_furniture(self) -> bool {
        self.0 & 0b11_1111_1100 != 0
    }
}
