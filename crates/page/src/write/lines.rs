//! Lays text out in lines. Gaps, markers and marks wait until text arrives, so empty elements leave no trace.

use super::escape;
use super::mark::{Mark, Marks};

/// Lists and quotes nested deeper than this are not indented further.
const MAX_INDENTS: usize = 12;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Gap {
    None,
    Space,
    Line,
    Paragraph,
}

/// A quote or a list item.
struct Container {
    marker: String,
    is_item: bool,
    started: bool,
}

pub(super) struct Lines {
    out: String,
    plain: bool,
    in_cell: bool,
    gap: Gap,
    containers: Vec<Container>,
    /// Whether the last line was part of the list that is still open.
    in_list: bool,
    headings: Vec<u8>,
    /// Whether the open heading has text yet.
    heading_started: bool,
    lead: &'static str,
    rule_pending: bool,
    marks: Marks,
}

impl Lines {
    pub fn new(plain: bool) -> Self {
        Self {
            out: String::new(),
            plain,
            in_cell: false,
            gap: Gap::Paragraph,
            containers: Vec::new(),
            in_list: false,
            headings: Vec::new(),
            heading_started: false,
            lead: "",
            rule_pending: false,
            marks: Marks::new(plain),
        }
    }

    pub fn for_cell(plain: bool) -> Self {
        Self { in_cell: true, ..Self::new(plain) }
    }

    pub fn len(&self) -> usize {
        self.out.len()
    }

    pub fn finish(mut self) -> String {
        self.marks.end_line(&mut self.out);
        self.out
    }

    pub fn is_one_line(&self) -> bool {
        self.in_cell || !self.headings.is_empty()
    }

    pub fn gap(&mut self, gap: Gap) {
        let gap = if self.heading_started { Gap::Space } else { gap };
        if gap > self.gap {
            self.gap = gap;
        }
    }

    pub fn line_break(&mut self) {
        self.gap(if self.gap >= Gap::Line { Gap::Paragraph } else { Gap::Line });
    }

    pub fn rule(&mut self) {
        self.rule_pending = !self.plain && !self.is_one_line() && !self.out.is_empty();
    }

    pub fn separate_cell(&mut self) {
        if self.gap < Gap::Line {
            self.gap(Gap::Space);
            self.text("| ");
        }
    }

    pub fn open_heading(&mut self, level: u8) {
        self.headings.push(level);
    }

    pub fn close_heading(&mut self) {
        self.headings.pop();
        self.heading_started = false;
    }

    pub fn open_quote(&mut self) {
        let marker = if self.plain || self.in_cell { "" } else { "> " }.to_owned();
        self.containers.push(Container { marker, is_item: false, started: false });
    }

    pub fn open_list_item(&mut self, marker: String) {
        self.containers.push(Container { marker, is_item: true, started: false });
    }

    pub fn close_container(&mut self) {
        self.containers.pop();
        self.lead = "";
    }

    pub fn end_list(&mut self) {
        self.in_list = false;
    }

    pub fn starts_list_item(&self) -> bool {
        self.containers.last().is_some_and(|container| container.is_item && !container.started)
    }

    pub fn lead_with(&mut self, lead: &'static str) {
        self.lead = lead;
    }

    pub fn open(&mut self, mark: Option<Mark>) {
        let is_needless = |mark: &Mark| mark.stresses() && (self.plain || !self.headings.is_empty());
        self.marks.open(mark.filter(|mark| !is_needless(mark)));
    }

    pub fn close(&mut self) {
        self.marks.close();
    }

    /// Adds text, collapsing its white space.
    pub fn text(&mut self, text: &str) {
        let mut rest = text;
        loop {
            let trimmed = rest.trim_start();
            if trimmed.len() < rest.len() {
                self.gap(Gap::Space);
            }
            if trimmed.is_empty() {
                return;
            }
            let run;
            (run, rest) = trimmed.split_at(escape::single_spaced(trimmed));
            let run = escape::without_invisible(run);
            if run.trim().is_empty() {
                continue;
            }
            let starts_line = self.begin_text();
            if self.plain {
                self.out.push_str(&run);
            } else {
                let in_link = self.marks.in_link();
                escape::push_text(&mut self.out, &run, starts_line, in_link);
            }
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        if !text.is_empty() {
            self.begin_text();
            self.out.push_str(text);
        }
    }

    pub fn inline_code(&mut self, code: &str) {
        if code.starts_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
        let line = code.trim().replace('\n', " ");
        if self.plain || line.is_empty() {
            self.verbatim(&line);
        } else {
            let ticks = escape::fence(&line, 1);
            let pad = if line.starts_with('`') || line.ends_with('`') { " " } else { "" };
            // Two spans that touch would read as one with backticks inside.
            if self.out.ends_with('`') {
                self.gap(Gap::Space);
            }
            self.verbatim(&[&ticks, pad, &line, pad, &ticks].concat());
        }
        if code.ends_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
    }

    pub fn image(&mut self, alt: &str, source: Option<&str>) {
        let linked_lines = self.marks.linked_lines;
        if let Some(source) = source {
            self.begin_text();
            self.out.push_str("![");
            escape::push_text(&mut self.out, &escape::without_invisible(alt), false, true);
            self.out.extend(["](", source, ")"]);
        } else if self.in_cell || !self.plain {
            self.gap(Gap::Space);
            self.text(alt);
            self.gap(Gap::Space);
        }
        self.marks.linked_lines = linked_lines;
    }

    pub fn code_block(&mut self, code: &str, language: &str) {
        let code = code.trim_end();
        let first_line = code.find(|c: char| !c.is_whitespace()).and_then(|at| code[..at].rfind('\n'));
        let code = &code[first_line.map_or(0, |newline| newline + 1)..];
        if self.plain || code.is_empty() {
            return self.block(code.lines());
        }
        let fence = escape::fence(code, 3);
        self.block([&*format!("{fence}{language}")].into_iter().chain(code.lines()).chain([&*fence]));
    }

    /// Adds lines that are already formatted, as a block of their own.
    pub fn block<'l>(&mut self, lines: impl Iterator<Item = &'l str>) {
        self.gap = Gap::Paragraph;
        for line in lines {
            self.begin_line();
            self.out.push_str(line);
            self.gap = Gap::Line;
        }
        self.gap = Gap::Paragraph;
    }

    /// Writes whatever was waiting for text. Returns whether that text will start its line.
    fn begin_text(&mut self) -> bool {
        let new_line = self.gap >= Gap::Line;
        if !new_line && self.marks.are_written() {
            self.out.extend((self.gap == Gap::Space).then_some(' '));
            self.gap = Gap::None;
            return false;
        }
        if new_line {
            self.begin_line();
            if let Some(&level) = self.headings.first() {
                self.heading_started = true;
                if !self.plain && !self.in_cell {
                    self.out.push_str(&"###### "[6 - usize::from(level)..]);
                }
            }
            self.out.push_str(std::mem::take(&mut self.lead));
        }
        self.marks.write(&mut self.out, self.gap == Gap::Space, !self.headings.is_empty());
        self.gap = Gap::None;
        new_line && self.marks.are_closed() && !self.is_one_line()
    }

    fn begin_line(&mut self) {
        self.marks.end_line(&mut self.out);
        let indents = self.containers.len().min(MAX_INDENTS);
        if self.in_cell && !self.out.is_empty() {
            self.out.push_str(if self.plain { " " } else { "<br>" });
        } else if !self.out.is_empty() {
            self.out.push('\n');
            let started = self.containers[..indents].iter().take_while(|container| container.started).count();
            let next_item = self.in_list && self.containers.get(started).is_some_and(|next| next.is_item);
            if self.gap == Gap::Paragraph && !next_item {
                self.indent(started);
                self.out.truncate(self.out.trim_end_matches(' ').len());
                self.out.push('\n');
                if self.rule_pending && started == 0 {
                    self.out.push_str("---\n\n");
                }
            }
        }
        self.rule_pending = false;
        self.indent(indents);
        self.in_list = self.containers[..indents].iter().any(|container| container.is_item);
    }

    fn indent(&mut self, depth: usize) {
        for container in &mut self.containers[..depth] {
            if !(container.is_item && container.started) {
                self.out.push_str(&container.marker);
            } else if !self.in_cell {
                self.out.extend(std::iter::repeat_n(' ', container.marker.len()));
            }
            container.started = true;
        }
    }
}
