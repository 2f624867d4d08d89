//! Class-data archives, which spare a broker the parsing of its classes.
//!
//! A release's first broker lists the classes that it loads. The archive is then made from that list at the lowest
//! priority, and nothing waits for it: a run that ends first leaves the work to the next.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio_util::task::TaskTracker;

use super::Metadata;
use super::recipe::jvm::{self, Program};
use super::runtime::Java;
use super::workshop::Workshop;
use crate::supply::cache::fingerprint;
use crate::version::Version;

const CLASS_LIST: &str = "classes.txt";
const ARCHIVE: &str = "classes.jsa";

/// The archives that are being made, one at a time.
#[derive(Clone, Default)]
pub struct Backlog {
    tasks: TaskTracker,
    turn: Arc<Mutex<()>>,
}

impl Backlog {
    pub async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// The archive for brokers of one release on one JVM.
pub struct Archive {
    workshop: Workshop,
    class_path: String,
    key: String,
}

impl Archive {
    pub async fn of(workshop: &Workshop, release: &Version, metadata: Metadata) -> Result<Self> {
        let class_path = workshop.class_path(release).await?;
        let inputs = [workshop.runtime.java(), &class_path, &format!("{metadata:?}")];
        let key = format!("classes/{release}-{}", fingerprint(inputs));
        Ok(Self { workshop: workshop.clone(), class_path, key })
    }

    pub fn file(&self) -> Option<PathBuf> {
        Some(self.workshop.machine.cache.existing(&self.key)?.join(ARCHIVE))
    }

    /// Makes a broker use the archive, or else list its classes. A JVM ignores an archive that does not suit it.
    pub fn flag(&self) -> Option<String> {
        (!self.workshop.stock).then(|| match self.file() {
            Some(file) => format!("-XX:SharedArchiveFile={}", file.display()),
            None => format!("-XX:DumpLoadedClassList={CLASS_LIST}"),
        })
    }

    /// Begins to make the archive, if the broker in this folder has listed its classes.
    pub fn learn_from(self, broker: &Path) {
        let Ok(mut classes) = fs::read_to_string(broker.join(CLASS_LIST)) else { return };
        // The broker is still writing.
        classes.truncate(classes.rfind('\n').unwrap_or(0));
        let backlog = self.workshop.archives.clone();
        backlog.tasks.spawn(async move {
            let _turn = backlog.turn.lock().await;
            if let Err(error) = self.workshop.machine.cache.built(&self.key, |dir| self.make(dir, classes)).await {
                tracing::info!("brokers will start without {}: {error:#}", self.key);
            }
        });
    }

    async fn make(&self, dir: PathBuf, classes: String) -> Result<()> {
        fs::write(dir.join(CLASS_LIST), classes + "\n")?;
        let mut args = jvm::flags(Program::Broker, false);
        args.extend([format!("-XX:SharedClassListFile={CLASS_LIST}"), format!("-XX:SharedArchiveFile={ARCHIVE}")]);
        args.extend(["-Xshare:dump".into(), "-cp".into(), self.class_path.clone()]);
        self.workshop.run_to_end(Java { args, dir, small: true, background: true }).await
    }
}
