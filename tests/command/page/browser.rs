//! Opens a page in headless Chromium.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Folder, skip};

const ERRORS: &str = "<script>
var errors = [];
addEventListener('error', (event) => errors.push(event.error?.stack ?? event.message));
</script>";

impl Folder {
    /// What `script` returns once `page.html` is drawn, or nothing if there is no browser. No script
    /// may throw.
    #[track_caller]
    pub(super) fn browse(&self, script: &str) -> Option<Value> {
        let is_there = |name: &&str| Command::new(name).arg("--version").output().is_ok();
        let Some(browser) =
            ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_there)
        else {
            skip("Chromium is not installed");
            return None;
        };
        let probe = format!(
            "<script type=module>{}
             let value = null;
             try {{ value = await (async () => {{ {script} }})(); }} catch (it) {{ errors.push(it.stack); }}
             const found = JSON.stringify({{ value, errors }});
             document.body.replaceChildren(`FOUND ${{[...new TextEncoder().encode(found)]}} END`);
             </script>",
            include_str!("probe.js")
        );
        let page = self.read("page.html").replacen("<body>", &format!("<body>{ERRORS}"), 1);
        self.write("probed.html", page + &probe);

        let mut command = assert_cmd::Command::new(browser);
        command.args(["--headless", "--disable-gpu", "--no-first-run", "--window-size=1400,1000"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        command.args(self.is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", self.path("browser").display()));
        command.arg("--dump-dom").arg(format!("file://{}", self.path("probed.html").display()));
        let done = command.timeout(Duration::from_secs(600)).assert().success();
        let dom = String::from_utf8_lossy(&done.get_output().stdout);
        let bytes = dom.rsplit_once("<body>FOUND ").and_then(|it| it.1.split_once(" END"));
        let bytes = bytes.unwrap_or_else(|| panic!("the probe did not run: {done}")).0.split(',');
        let bytes: Vec<u8> = bytes.map(|it| it.parse().unwrap()).collect();
        let found: Value = serde_json::from_slice(&bytes).unwrap();
        assert_eq!(found["errors"], json!([]));
        Some(found["value"].clone())
    }

    /// Chromium does not start as root with its sandbox.
    fn is_root(&self) -> bool {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::uid(&self.path(".").metadata().unwrap()) == 0;
        #[cfg(not(unix))]
        false
    }
}
