//! The one tool table. MCP, REST, OpenAPI and the tool reference are all made from it.

use serde_json::{Value, json};

use crate::{Field, fields, schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    Single,
    Proxy,
    Browser,
    Auto,
}

impl Tool {
    pub const ALL: [Tool; 4] = [Tool::Single, Tool::Proxy, Tool::Browser, Tool::Auto];

    pub fn name(self) -> &'static str {
        match self {
            Tool::Single => "foura_single",
            Tool::Proxy => "foura_proxy",
            Tool::Browser => "foura_browser",
            Tool::Auto => "foura_auto",
        }
    }

    /// The name without its prefix, as in an error's `service`.
    pub fn service(self) -> &'static str {
        &self.name()["foura_".len()..]
    }

    pub fn named(name: &str) -> Option<Tool> {
        Tool::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub fn for_service(service: &str) -> Option<Tool> {
        Tool::ALL.into_iter().find(|tool| tool.service() == service)
    }

    /// The member of a reply that holds the page.
    pub fn body_field(self) -> &'static str {
        if self == Tool::Browser { "body" } else { "data" }
    }

    pub fn title(self) -> &'static str {
        match self {
            Tool::Single => "One HTTP request",
            Tool::Proxy => "HTTP request through proxies",
            Tool::Browser => "Render in a browser",
            Tool::Auto => "Read a web page",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Tool::Single => {
                "Send one HTTP request and get the raw, whole body. For APIs and exact control; to read a page, \
                 use foura_auto. On an error, do what `next` says."
            }
            Tool::Proxy => {
                "Send an HTTP request through the proxy pool, changing exit until one gets an answer. \
                 The returned `proxy` id pins that exit in later calls. On an error, do what `next` says."
            }
            Tool::Browser => {
                "Load a page in Chromium, run its scripts and get the rendered HTML, Markdown or a screenshot. \
                 On an error, do what `next` says."
            }
            Tool::Auto => {
                "Read a web page or PDF as Markdown. Start here: it uses a proxy or a browser when the site \
                 needs one. For more of a long page, repeat the call with `cursor`, or narrow it with `query`. \
                 On an error, do what `next` says."
            }
        }
    }

    pub fn inputs(self) -> &'static [&'static [Field]] {
        match self {
            Tool::Single => fields::SINGLE,
            Tool::Proxy => fields::PROXY,
            Tool::Browser => fields::BROWSER,
            Tool::Auto => fields::AUTO,
        }
    }

    pub fn input_schema(self) -> Value {
        schema::object(self.inputs())
    }

    pub fn output_schema(self) -> Value {
        schema::output(self)
    }

    /// The tool as `tools/list` shows it.
    pub fn listing(self) -> Value {
        // Only the browser cannot be told to send a POST or a DELETE.
        let read_only = self == Tool::Browser;
        json!({
            "name": self.name(),
            "title": self.title(),
            "description": self.description(),
            "inputSchema": self.input_schema(),
            "outputSchema": self.output_schema(),
            "annotations": {"readOnlyHint": read_only, "destructiveHint": !read_only, "openWorldHint": true},
            "execution": {"taskSupport": "forbidden"},
        })
    }
}
