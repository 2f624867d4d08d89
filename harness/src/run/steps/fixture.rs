//! A recorder, and clients whose driver is a shell script, for tests that need no broker.

use std::sync::Arc;
use std::time::Instant;

use super::clients::ClientHandle;
use super::recorder::Recorder;
use crate::client::driver::process::Driver;
use crate::client::install::Installed;
use crate::machine::Machine;
use crate::machine::toolchain::Launch;

pub fn recorder() -> Arc<Recorder> {
    Arc::new(Recorder::new(Instant::now(), 1))
}

/// `cases` are arms of a shell `case` on the request, which set `reply`. Any other request succeeds.
pub async fn client(name: &str, cases: &str) -> ClientHandle {
    let script = format!(
        r#"echo '{{"event":"hello","protocol":1,"library":"fake","version":"1","features":["assignment"]}}'
        while read -r line; do
            reply='"ok":{{}}'; id=${{line#*:}}
            case $line in {cases} esac
            echo "{{\"id\":${{id%%,*}},$reply}}"
        done"#
    );
    let cache = tempfile::tempdir().unwrap();
    // The reaper must outlive the driver.
    let machine = Box::leak(Box::new(Arc::new(Machine::for_tests(cache.path(), false))));
    let launch = Launch { program: "sh".into(), ..Launch::default() }.args(["-c", &script]);
    let installed = Installed { launch, version: None, packages: Default::default() };
    let driver = Driver::start(machine, &installed, &[]).await.unwrap();
    let _ = std::fs::remove_dir_all(machine.reaper.scratch());
    ClientHandle { name: name.to_owned(), client_id: name.to_owned(), driver, uses: Vec::new() }
}
