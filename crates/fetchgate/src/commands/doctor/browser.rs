//! Checks the browser and its sandbox.

use gateway::Gateway;

use super::Report;
use crate::settings::Settings;

pub async fn check(gateway: &Gateway, _settings: &Settings, report: &mut Report) {
    if !gateway.browser.is_usable() {
        report.warn("browser", "none found", "Install chromium-headless-shell, or set FETCHGATE_CHROMIUM.");
    }
}
