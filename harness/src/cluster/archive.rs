//! Class-data archives, which spare a broker the parsing of its classes.
//!
//! A release's first broker and ZooKeeper list the classes that they load. One archive is then made from both lists at
//! the lowest priority, and nothing waits for it: a run that ends first leaves the work to the next.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use tokio::sync::Mutex;
use tokio_util::task::TaskTracker;

use super::Metadata;
use super::jvm_setup::JvmSetup;
use super::recipe::jvm::{self, JavaProgram};
use super::runtime::JavaCommand;
use crate::base::{Version, fingerprint};

const CLASS_LIST: &str = "classes.txt";
const ARCHIVE: &str = "classes.jsa";

/// The archives that are being made, one at a time.
#[derive(Clone, Default)]
pub struct Backlog {
    tasks: TaskTracker,
    turn: Arc<Mutex<()>>,
    awaited: bool,
}

impl Backlog {
    /// For a caller that waits for it, and so would wait long on a busy machine at the lowest priority.
    pub fn awaited() -> Self {
        Self { awaited: true, ..Self::default() }
    }

    pub async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// The archive for brokers of one release on one JVM.
pub struct Archive {
    setup: JvmSetup,
    class_path: String,
    key: String,
}

impl Archive {
    pub async fn of(setup: &JvmSetup, release: &Version, metadata: Metadata) -> Result<Self> {
        let class_path = setup.class_path(release).await?;
        let inputs = [setup.runtime.java(), &class_path, &format!("{metadata:?}")];
        let key = format!("classes/{release}-{}", fingerprint(inputs));
        Ok(Self { setup: setup.clone(), class_path, key })
    }

    pub fn file(&self) -> Option<PathBuf> {
        Some(self.setup.machine.cache.existing(&self.key)?.join(ARCHIVE))
    }

    /// Makes a JVM use the archive, or else list its classes. A JVM ignores an archive that does not suit it.
    pub fn flag(&self) -> Option<String> {
        (!self.setup.stock).then(|| match self.file() {
            Some(file) => format!("-XX:SharedArchiveFile={}", file.display()),
            None => format!("-XX:DumpLoadedClassList={CLASS_LIST}"),
        })
    }

    /// Begins to make the archive, if the JVMs in these folders have listed their classes.
    pub fn learn_from<'a>(self, folders: impl IntoIterator<Item = &'a Path>) {
        let lists = folders.into_iter().map(|folder| fs::read_to_string(folder.join(CLASS_LIST)));
        let Ok(lists) = lists.collect::<Result<Vec<_>, _>>() else { return };
        let classes = merged(&lists);
        let backlog = self.setup.archives.clone();
        backlog.tasks.spawn(async move {
            let _turn = backlog.turn.lock().await;
            if let Err(error) = self.setup.machine.cache.built(&self.key, |dir| self.make(dir, classes)).await {
                tracing::info!("brokers will start without {}: {error:#}", self.key);
            }
        });
    }

    async fn make(&self, dir: PathBuf, classes: String) -> Result<()> {
        fs::write(dir.join(CLASS_LIST), classes)?;
        let mut args = jvm::flags(JavaProgram::Broker, false);
        args.extend([format!("-XX:SharedClassListFile={CLASS_LIST}"), format!("-XX:SharedArchiveFile={ARCHIVE}")]);
        args.extend(["-Xshare:dump".into(), "-cp".into(), self.class_path.clone()]);
        self.setup.run_to_end(JavaCommand { args, dir, small: true, background: !self.setup.archives.awaited }).await
    }
}

fn merged(lists: &[String]) -> String {
    // The JVMs are still writing, and from Java 18 each numbers its classes in its own way.
    let lines = lists.iter().flat_map(|list| list.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')));
    let names = lines.filter(|line| !line.contains(" source: ")).filter_map(|line| line.split(" id: ").next());
    names.collect::<IndexSet<_>>().into_iter().flat_map(|name| [name, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn two_lists_become_one_of_whole_names() {
        let lists =
            ["a/A id: 0\nb/B id: 1\nc/C id: 2 super: 0 source: c.jar\nd/Ha", "b/B id: 0\n@lambda-proxy e/E run\n"];
        assert_eq!(super::merged(&lists.map(String::from)), "a/A\nb/B\n@lambda-proxy e/E run\n");
    }
}
