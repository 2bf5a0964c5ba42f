//! The fetch step as a call to FourA's API or another Fetchgate's.

use accounts::Operation;
use contract::{Call, Code, Failure, Source};
use url::Url;

use crate::engines::{Fetched, Reach};
use crate::pipeline::Context;
use crate::{Caller, Gateway};

pub struct Upstream {
    pub base: Url,
    pub key: Option<String>,
}

impl Upstream {
    pub fn new(base: Url, key: Option<String>) -> Upstream {
        Upstream { base, key }
    }

    pub(crate) async fn fetch(&self, _context: &mut Context<'_>) -> Result<Fetched, Failure> {
        Err(Failure::new(Code::ServiceDisabled, Source::Gateway, "This build cannot forward calls."))
    }
}

pub(crate) fn least_operation(
    _gateway: &Gateway,
    _caller: &Caller,
    _call: &Call,
) -> Result<Operation, Failure> {
    Ok(Operation::Single)
}

pub(crate) fn reach(_failure: &Failure) -> Reach {
    Reach { has_pool: false, has_browser: false, exit_for_browser: None }
}
