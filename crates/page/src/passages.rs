//! Picks the passages of a text that best answer a query, by BM25.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use crate::measure::{is_unspaced, words};
use crate::paging::first_part;
use crate::{Allowance, Error};

/// A longer block is ranked in parts.
const PASSAGE_CHARS: usize = 1500;
const MAX_TERMS: usize = 64;
/// A passage with its hits and its score, in a list that doubles.
const PASSAGE_BYTES: usize = 300;
const HEADING_WEIGHT: f32 = 0.5;
/// A passage that scores below this share of the best is not worth its space.
const RELEVANT_SHARE: f32 = 0.3;
// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_BIAS: f32 = 0.6;

struct Passage {
    range: Range<usize>,
    /// The heading that it is under, or for a heading the one above it in rank.
    under: Option<usize>,
    /// The start of the table or listing that it continues: the header rows, or the opening fence.
    opening: Range<usize>,
    level: Option<usize>,
    words: usize,
    /// How often each term of the query occurs, for those that do.
    hits: Vec<(usize, f32)>,
}

/// The passages most relevant to `query`, in their own order and under their headings, in at most `max_chars`
/// characters. Empty when no word of the query occurs.
pub fn relevant(text: &str, query: &str, max_chars: usize, allowance: &Allowance) -> Result<String, Error> {
    allowance.for_stage(|| choose(text, query, max_chars, allowance))
}

fn choose(text: &str, query: &str, max_chars: usize, allowance: &Allowance) -> Result<String, Error> {
    let mut terms = HashMap::default();
    for_each_term(query, |term| {
        if terms.len() < MAX_TERMS {
            let next = terms.len();
            terms.entry(term.to_owned()).or_insert(next);
        }
    });
    let passages = split(text, &terms, PASSAGE_CHARS.min(max_chars / 3 * 2).max(40), allowance)?;
    let ranked = rank(&passages, terms.len());
    let Some(&(best, top_score)) = ranked.first() else { return Ok(String::new()) };

    let size = |index: usize| {
        let Passage { range, opening, .. } = &passages[index];
        text[range.clone()].chars().count() + 2 * opening.len() + 2
    };
    let (mut chosen, mut room) = (BTreeSet::new(), max_chars.saturating_add(2));
    for (index, _) in ranked.into_iter().take_while(|(_, score)| *score >= RELEVANT_SHARE * top_score) {
        let with_headings = std::iter::successors(Some(index), |&inner| passages[inner].under);
        let added: Vec<usize> = with_headings.take_while(|index| !chosen.contains(index)).collect();
        if let Some(left) = room.checked_sub(added.iter().copied().map(size).sum()) {
            room = left;
            chosen.extend(added);
        } else if index == best {
            // The best passage matters more than its headings.
            chosen.insert(index);
            room = room.saturating_sub(size(index));
        }
    }
    let mut joined = join(text, &passages, &chosen);
    joined.truncate(first_part(&joined, max_chars));
    Ok(joined)
}

fn join(text: &str, passages: &[Passage], chosen: &BTreeSet<usize>) -> String {
    let mut out = String::new();
    for &index in chosen {
        let Passage { range, opening, .. } = &passages[index];
        let adjoins = |left: usize| {
            let pair = passages.get(left).zip(passages.get(left.wrapping_add(1)));
            pair.is_some_and(|(left, right)| left.range.end == right.range.start)
        };
        let follows = adjoins(index.wrapping_sub(1)) && chosen.contains(&(index - 1));
        if !follows && range.start != opening.start {
            out.push_str(&text[opening.clone()]);
        }
        out.push_str(&text[range.clone()]);
        if !(adjoins(index) && chosen.contains(&(index + 1))) {
            out.truncate(out.trim_end().len());
            if let Some(fence) = fence(&text[opening.clone()]).filter(|_| adjoins(index)) {
                out.extend(["\n", fence]);
            }
            out.push_str("\n\n");
        }
    }
    out.truncate(out.trim_end().len());
    out
}

fn split(
    text: &str,
    terms: &HashMap<String, usize>,
    max_chars: usize,
    allowance: &Allowance,
) -> Result<Vec<Passage>, Error> {
    let mut passages: Vec<Passage> = Vec::new();
    let mut heading: Option<usize> = None;
    for block in blocks(text) {
        let source = &text[block.clone()];
        let level = heading_level(source).filter(|_| source.chars().count() <= max_chars);
        while level.is_some() && heading.is_some_and(|above| passages[above].level >= level) {
            heading = heading.and_then(|above| passages[above].under);
        }
        let opening_lines = if source.starts_with("| ") { 2 } else { usize::from(fence(source).is_some()) };
        let opening: usize = source.split_inclusive('\n').take(opening_lines).map(str::len).sum();
        let opening = block.start..block.start + if opening <= PASSAGE_CHARS { opening } else { 0 };
        let mut start = block.start;
        while start < block.end {
            let range = start..start + first_part(&text[start..block.end], max_chars);
            let (words, hits) = count_terms(&text[range.clone()], terms);
            allowance.spend(PASSAGE_BYTES + range.len())?;
            start = range.end;
            passages.push(Passage { range, under: heading, opening: opening.clone(), level, words, hits });
        }
        if level.is_some() {
            heading = Some(passages.len() - 1);
        }
    }
    Ok(passages)
}

fn count_terms(passage: &str, terms: &HashMap<String, usize>) -> (usize, Vec<(usize, f32)>) {
    let (mut count, mut hits) = (0, Vec::<(usize, f32)>::new());
    // Link targets are not what a passage says.
    for (index, piece) in passage.split("](").enumerate() {
        let shown = if index == 0 { piece } else { piece.split_once(')').map_or(piece, |(_, rest)| rest) };
        for_each_term(shown, |term| {
            count += 1;
            if let Some(&term) = terms.get(term) {
                match hits.iter_mut().find(|(seen, _)| *seen == term) {
                    Some((_, times)) => *times += 1.0,
                    None => hits.push((term, 1.0)),
                }
            }
        });
    }
    (count, hits)
}

/// The passages that match at all, best first. A heading's words count for the passages under it.
fn rank(passages: &[Passage], terms: usize) -> Vec<(usize, f32)> {
    let mut having = vec![0.0_f32; terms];
    passages.iter().flat_map(|passage| &passage.hits).for_each(|&(term, _)| having[term] += 1.0);
    let count = passages.len() as f32;
    let rarity: Vec<f32> = having.iter().map(|n| (1.0 + (count - n + 0.5) / (n + 0.5)).ln()).collect();
    let usual_words = passages.iter().map(|passage| passage.words).sum::<usize>().max(1) as f32 / count;
    let score = |passage: &Passage| {
        let damping = SATURATION * (1.0 - LENGTH_BIAS + LENGTH_BIAS * passage.words as f32 / usual_words);
        let own = passage.hits.iter().map(|&(term, n)| rarity[term] * n * (SATURATION + 1.0) / (n + damping));
        let headings = std::iter::successors(passage.under, |&heading| passages[heading].under);
        let inherited = headings.zip([1.0, 0.3]).flat_map(|(heading, nearness)| {
            passages[heading].hits.iter().map(move |&(term, _)| (term, nearness * HEADING_WEIGHT))
        });
        own.sum::<f32>() * if passage.level.is_some() { HEADING_WEIGHT } else { 1.0 }
            + inherited.map(|(term, weight)| rarity[term] * weight).sum::<f32>()
    };
    let mut ranked: Vec<_> =
        passages.iter().map(score).enumerate().filter(|(_, score)| *score > 0.0).collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    ranked
}

/// Visits a text's search terms: word stems, and in unspaced scripts also each pair of characters.
fn for_each_term(text: &str, mut visit: impl FnMut(&str)) {
    let mut previous = "";
    for word in words(text) {
        if word.starts_with(is_unspaced) {
            if !previous.is_empty() {
                visit(&[previous, word].concat());
            }
            visit(word);
            previous = word;
        } else {
            let lower = if word.chars().any(char::is_uppercase) {
                word.to_lowercase().into()
            } else {
                Cow::from(word)
            };
            visit(stem(&lower));
            previous = "";
        }
    }
}

/// Drops common English endings. Words in other alphabets, which mostly inflect at the end, keep five letters.
fn stem(word: &str) -> &str {
    if !word.is_ascii() {
        return word.char_indices().nth(5).map_or(word, |(end, _)| &word[..end]);
    }
    let endings = ["ations", "ation", "ings", "ing", "ies", "ied", "ed", "es", "ys", "e", "y", "s"];
    let mut stems = endings.into_iter().filter_map(|ending| word.strip_suffix(ending));
    let stem = stems.find(|stem| stem.len() >= 3 && !word.ends_with("ss")).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., one, other] if one == other && one.is_ascii_alphabetic() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// The runs of lines between blank ones. A fenced listing is never parted.
pub(crate) fn blocks(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut lines, mut at) = (text.split_inclusive('\n'), 0);
    std::iter::from_fn(move || {
        let (mut block, mut open) = (None::<Range<usize>>, None::<&str>);
        for line in lines.by_ref() {
            let start = at;
            at += line.len();
            if open.is_none() && line.trim().is_empty() {
                if block.is_some() {
                    break;
                }
                continue;
            }
            open = match (open, fence(line)) {
                (Some(opener), Some(closer)) if closer.len() >= opener.len() => None,
                (open, found) => open.or(found),
            };
            block = Some(block.map_or(start, |block| block.start)..at);
        }
        block
    })
}

fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(|c: char| matches!(c, ' ' | '-' | '.') || c.is_ascii_digit());
    let (ticks, rest) = line.split_at(line.bytes().take_while(|&byte| byte == b'`').count());
    (ticks.len() >= 3 && !rest.lines().next().is_some_and(|info| info.contains('`'))).then_some(ticks)
}

pub(crate) fn heading_level(block: &str) -> Option<usize> {
    let level = block.bytes().take_while(|&byte| byte == b'#').count();
    ((1..=6).contains(&level) && block[level..].starts_with(' ') && block.lines().nth(1).is_none())
        .then_some(level)
}
