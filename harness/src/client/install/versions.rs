//! From a wish for a release (exact, a prefix or `latest`) to a release.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Ecosystem, Installed, Origin};
use crate::base::{Version, fingerprint};
use crate::machine::Machine;
use crate::model::client::ClientRequest;

/// How long a registry's list of releases is believed.
const FRESH: Duration = Duration::from_secs(15 * 60);

pub async fn install(
    machine: &Machine,
    ecosystem: &dyn Ecosystem,
    request: &ClientRequest,
    wish: &str,
) -> Result<Installed> {
    let library = &request.library;
    let wish = wish.strip_prefix('v').unwrap_or(wish);
    let well_formed = wish.starts_with(|c: char| c.is_ascii_digit())
        && wish.chars().all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c));
    let latest = wish.eq_ignore_ascii_case("latest");
    ensure!(well_formed || latest, "`{wish}` is not a version of {library}");

    // A whole version is tried before the registry is asked, as it may be in the cache.
    let mut failure = None;
    if !latest && wish.parse::<Version>().map_or(true, |version| version.parts().len() >= 3) {
        let cached = read_list(machine, request).map(|(releases, _)| releases).unwrap_or_default();
        let exact = match pick(&cached, wish) {
            // Early Java clients have four parts, which makes 0.10.2 a prefix.
            Some(release) if release.starts_with(&format!("{wish}.")) => release,
            _ => wish,
        };
        match ecosystem.install(machine, request, Origin::Release(exact)).await {
            Ok(installed) => return Ok(installed),
            Err(error) => failure = Some((exact.to_owned(), error)),
        }
    }
    let releases = match listed(machine, ecosystem, request).await {
        Ok(releases) => releases,
        Err(error) => return Err(failure.map_or(error, |(_, first)| first)),
    };
    match (pick(&releases, wish), failure) {
        (Some(release), Some((tried, error))) if release == tried => Err(error),
        (Some(release), _) => ecosystem.install(machine, request, Origin::Release(release)).await,
        // Lists leave out pre-releases and commits, and an offline list may be old, so the tool knows better.
        (None, Some((_, error))) if machine.cache.offline() || wish.parse::<Version>().is_err() => Err(error),
        // A list can also lack what exists: a mirror's is partial, and pip's has only what fits the interpreter.
        (None, Some((_, error))) => {
            Err(anyhow!("{error:#}\nThe registry does not list {wish}{}", nearest(&releases, wish)))
        }
        (None, None) => Err(anyhow!(
            "the registry lists no release {wish} of {library} for this runtime{}",
            nearest(&releases, wish)
        )),
    }
}

/// All that the registry lists, without a leading `v`.
pub async fn listed(machine: &Machine, ecosystem: &dyn Ecosystem, request: &ClientRequest) -> Result<Vec<String>> {
    let _one_asks = machine.cache.lock(&list_path(machine, request).to_string_lossy()).await?;
    match read_list(machine, request) {
        Some((releases, age)) if age < FRESH || machine.cache.offline() => return Ok(releases),
        None if machine.cache.offline() => bail!(
            "the releases of {} are not in the cache, and --offline forbids asking: run `kmatrix fetch` first",
            request.library
        ),
        _ => {}
    }
    let releases = ecosystem.releases(machine, request).await;
    let releases =
        releases.with_context(|| format!("cannot ask the registry for the releases of {}", request.library))?;
    let releases: Vec<_> = releases.iter().map(|release| release.trim_start_matches('v').to_owned()).collect();
    ensure!(!releases.is_empty(), "the registry lists no release of {}", request.library);
    std::fs::create_dir_all(machine.cache.root().join("releases"))?;
    crate::base::file::replace(&list_path(machine, request), releases.join("\n").as_bytes())?;
    Ok(releases)
}

/// What can be installed depends on the runtime, so each has its own list.
fn list_path(machine: &Machine, request: &ClientRequest) -> PathBuf {
    let runtime = [&request.runtime.interpreter, &request.runtime.image].map(|wish| wish.as_deref().unwrap_or(""));
    machine.cache.root().join("releases").join(format!("{}-{}", request.library, fingerprint(runtime)))
}

fn read_list(machine: &Machine, request: &ClientRequest) -> Option<(Vec<String>, Duration)> {
    let path = list_path(machine, request);
    let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or(Duration::MAX);
    Some((std::fs::read_to_string(path).ok()?.lines().map(str::to_owned).collect(), age))
}

/// The releases that are only numbers and dots, oldest first, each with its spelling.
pub fn finals(releases: &[String]) -> Vec<(Version, &str)> {
    let mut finals: Vec<_> = releases.iter().filter_map(|text| Some((text.parse().ok()?, text.as_str()))).collect();
    finals.sort();
    finals
}

fn pick<'a>(releases: &'a [String], wish: &str) -> Option<&'a str> {
    let prefix = match wish.parse::<Version>() {
        Ok(prefix) if prefix.parts().len() < 3 => prefix,
        _ if wish.eq_ignore_ascii_case("latest") => Version::new(&[]),
        _ if let Some(exact) = releases.iter().find(|release| *release == wish) => return Some(exact),
        prefix => prefix.ok()?,
    };
    finals(releases).into_iter().rev().find(|(version, _)| version.starts_with(&prefix)).map(|(_, text)| text)
}

fn nearest(releases: &[String], wish: &str) -> String {
    let finals = finals(releases);
    let place = wish.parse::<Version>().map_or(finals.len(), |wish| finals.partition_point(|(have, _)| *have < wish));
    let around: Vec<_> = finals[place.saturating_sub(2)..finals.len().min(place + 2)].iter().map(|f| f.1).collect();
    if around.is_empty() { String::new() } else { format!("; the nearest are {}", around.join(", ")) }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::machine::toolchain::Launch;

    const RELEASES: [&str; 8] = ["2.10.0", "v2.9.1", "2.9.0", "2.11.0rc1", "2.1.1", "0.10.2.1", "0.10.2.2", "2.1.0"];

    #[derive(Default)]
    struct Registry {
        asked: AtomicU32,
    }

    #[async_trait::async_trait]
    impl Ecosystem for Registry {
        async fn releases(&self, _: &Machine, _: &ClientRequest) -> Result<Vec<String>> {
            self.asked.fetch_add(1, Ordering::SeqCst);
            Ok(RELEASES.map(str::to_owned).into())
        }

        async fn install(&self, _: &Machine, _: &ClientRequest, origin: Origin<'_>) -> Result<Installed> {
            let Origin::Release(version) = origin else { bail!("not a release") };
            ensure!(version != "2.1.0", "no wheel for this Python");
            ensure!(RELEASES.iter().any(|release| release.trim_start_matches('v') == version), "404");
            Ok(Installed { launch: Launch::default(), version: Some(version.into()), packages: Default::default() })
        }
    }

    impl Registry {
        async fn get(&self, machine: &Machine, wish: &str) -> String {
            let request = ClientRequest { library: "lib".into(), ..ClientRequest::default() };
            install(machine, self, &request, wish).await.map_or_else(|e| e.to_string(), |got| got.version.unwrap())
        }
    }

    #[tokio::test]
    async fn wishes_resolve_with_one_question_to_the_registry() {
        let (cache, registry) = (tempfile::tempdir().unwrap(), Registry::default());
        let machine = Machine::for_tests(cache.path(), false);
        for (wish, outcome) in [
            ("0.10.2", "0.10.2.2"),
            ("latest", "2.10.0"),
            ("2", "2.10.0"),
            ("2.1", "2.1.1"),
            ("v2.9", "2.9.1"),
            ("2.11.0rc1", "2.11.0rc1"),
            ("2.11", "the registry lists no release 2.11 of lib for this runtime; the nearest are 2.9.1, 2.10.0"),
            ("2.5.0", "404\nThe registry does not list 2.5.0; the nearest are 2.1.0, 2.1.1, 2.9.0, 2.9.1"),
            ("2.1.0", "no wheel for this Python"),
            ("--pre", "`--pre` is not a version of lib"),
            ("1/../2", "`1/../2` is not a version of lib"),
        ] {
            assert_eq!(registry.get(&machine, wish).await, outcome);
        }
        assert_eq!(registry.asked.into_inner(), 1);
    }

    #[tokio::test]
    async fn an_exact_version_needs_no_list() {
        let (cache, registry) = (tempfile::tempdir().unwrap(), Registry::default());
        assert_eq!(registry.get(&Machine::for_tests(cache.path(), false), "2.9.0").await, "2.9.0");
        assert_eq!(registry.asked.into_inner(), 0);
    }

    #[tokio::test]
    async fn an_old_list_serves_offline_and_is_renewed_online() {
        let (cache, registry) = (tempfile::tempdir().unwrap(), Registry::default());
        let (online, offline) = (Machine::for_tests(cache.path(), false), Machine::for_tests(cache.path(), true));
        assert!(registry.get(&offline, "latest").await.contains("kmatrix fetch"));
        registry.get(&online, "latest").await;
        let list = std::fs::read_dir(cache.path().join("releases")).unwrap().next().unwrap().unwrap().path();
        std::fs::File::open(list).unwrap().set_modified(std::time::SystemTime::now() - 2 * FRESH).unwrap();
        assert_eq!(registry.get(&offline, "latest").await, "2.10.0");
        assert_eq!(registry.asked.load(Ordering::SeqCst), 1);
        registry.get(&online, "latest").await;
        assert_eq!(registry.asked.into_inner(), 2);
    }
}
