//! Who is calling.

use std::sync::Arc;

use accounts::{AuthError, Identity, Operation};
use base64::prelude::*;
use contract::Tool;
use sha2::{Digest, Sha256};

use crate::admission::service;

#[derive(Clone)]
pub enum Caller {
    /// Whoever started the process: standard input or the command line.
    Local,
    Account(Arc<Identity>),
    /// Someone whose key is passed on, for the upstream API to judge.
    Guest {
        key: String,
        name: String,
    },
    /// Someone whose credential did not pass. They may list the tools but not use them.
    Refused(AuthError),
}

impl Caller {
    pub fn guest(key: &str) -> Caller {
        let name = format!("guest_{}", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(key)));
        Caller::Guest { key: key.to_owned(), name }
    }

    pub fn identity(&self) -> Option<&Arc<Identity>> {
        match self {
            Caller::Account(identity) => Some(identity),
            _ => None,
        }
    }

    /// Who owns what this caller stores. It is no secret.
    pub fn owner(&self) -> &str {
        match self {
            Caller::Local => "local",
            Caller::Account(identity) => identity.credential(),
            Caller::Guest { name, .. } => name,
            Caller::Refused(_) => "nobody",
        }
    }

    pub fn account(&self) -> &str {
        self.identity().map_or(self.owner(), |identity| identity.account_name())
    }

    pub(crate) fn may_call(&self, tool: Tool) -> bool {
        self.identity().is_none_or(|identity| identity.allows(service(tool)))
    }

    pub(crate) fn may_use(&self, operation: Operation) -> bool {
        self.identity().is_none_or(|identity| identity.may_use(operation))
    }
}
