//! What can be wrapped around a run of text.

#[derive(Clone, PartialEq)]
pub(super) enum Mark {
    Strong,
    Emphasis,
    Struck,
    Superscript,
    Subscript,
    Ruby,
    Link(String),
}

impl Mark {
    pub fn is_link(&self) -> bool {
        matches!(self, Mark::Link(_))
    }

    pub fn delimiters(&self, plain: bool) -> (&'static str, &'static str) {
        match self {
            Mark::Strong => ("**", "**"),
            Mark::Emphasis => ("*", "*"),
            Mark::Struck => ("~~", "~~"),
            Mark::Superscript if plain => ("^", ""),
            Mark::Subscript if plain => ("_", ""),
            Mark::Superscript => ("<sup>", "</sup>"),
            Mark::Subscript => ("<sub>", "</sub>"),
            Mark::Ruby => ("(", ")"),
            Mark::Link(_) => ("[", "]("),
        }
    }
}
