//! Where to cut a long text.

/// The byte length of the first part of `text`: all of it, or at most `max_chars` characters and at least
/// one. The cut is at the best boundary in the part's second half, so that the next part starts with a block.
pub fn first_part(text: &str, max_chars: usize) -> usize {
    let Some((limit, _)) = text.char_indices().nth(max_chars.max(1)) else { return text.len() };
    let part = &text[..limit];
    let earliest = limit / 2;
    let after =
        |boundary: &str| part.rfind(boundary).map(|at| at + boundary.len()).filter(|&end| end > earliest);
    between_blocks(part)
        .filter(|&end| end > earliest)
        .or_else(|| after("\n"))
        .or_else(|| after(". ").max(after("。")))
        .or_else(|| after(" "))
        .unwrap_or(limit)
}

/// The end of the last blank line that is outside code and does not part a heading from its text.
fn between_blocks(text: &str) -> Option<usize> {
    let mut blocks = crate::passages::blocks(text);
    let mut cut = None;
    let mut previous = blocks.next()?;
    for block in blocks {
        if crate::passages::heading_level(&text[previous]).is_none() {
            cut = Some(block.start);
        }
        previous = block;
    }
    cut
}
