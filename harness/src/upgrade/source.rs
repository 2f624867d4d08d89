//! What `gate --from` and `--to` can name: a release, a folder or a git revision.

use std::path::Path;

use crate::base::Problem;
use crate::model::client::ClientSource;
use crate::plan;

pub fn parse(word: &str) -> Result<ClientSource, Problem> {
    let hint = "write a version, a folder such as ./fork, or a repository as URL#REVISION";
    if let Some((url, rev)) = git(word) {
        // The mirror of a local repository is fetched from another folder.
        let url = Path::new(url).canonicalize().map_or(url.to_owned(), |folder| folder.display().to_string());
        return Ok(ClientSource::Git { url, rev: rev.to_owned() });
    }
    plan::library_release(word).or_else(|problem| match Path::new(word).canonicalize() {
        Ok(path) => Ok(ClientSource::Path(path)),
        Err(error) if word.contains('/') => Err(Problem::new(format!("cannot find `{word}`: {error}"), hint)),
        Err(_) => Err(Problem::new(problem.what, hint)),
    })
}

/// A repository and a revision, written as npm or pip would. Without a revision it is `HEAD`.
fn git(word: &str) -> Option<(&str, &str)> {
    let address = word.strip_prefix("git+").unwrap_or(word);
    let path_start = match address.split_once("://") {
        _ if Path::new(word).exists() => return None,
        Some((scheme, rest)) => scheme.len() + 3 + rest.find('/').unwrap_or(rest.len()),
        // git@host:path
        None if address.split('/').next().is_some_and(|first| first.contains(':')) => address.find(':')?,
        None if address != word || address.contains(['#', '@']) && address.contains(['/', '.']) => 0,
        None => return None,
    };
    // An at sign before the path follows a user's name.
    let at = address.find('#').or_else(|| Some(path_start + address[path_start..].find('@')?));
    let (url, rev) = at.map_or((address, ""), |at| (&address[..at], &address[at + 1..]));
    (path_start > 0 || Path::new(url).exists()).then_some((url, if rev.is_empty() { "HEAD" } else { rev }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_a_release_a_folder_or_a_repository() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        let local = path.to_str().unwrap();
        assert_eq!(parse("v2.6").unwrap(), ClientSource::Release("2.6".into()));
        assert_eq!(parse(local).unwrap(), ClientSource::Path(path.clone()));
        for (word, url, rev) in [
            ("https://example.com/k.git#fix/a", "https://example.com/k.git", "fix/a"),
            ("git+ssh://git@example.com/k.git@fix/a", "ssh://git@example.com/k.git", "fix/a"),
            ("git@example.com:me/k.git", "git@example.com:me/k.git", "HEAD"),
            (&format!("{local}#main"), local, "main"),
            (&format!("git+{local}"), local, "HEAD"),
        ] {
            assert_eq!(parse(word).unwrap(), ClientSource::Git { url: url.into(), rev: rev.into() });
        }
        assert!(parse("./no-such-fork").unwrap_err().what.starts_with("cannot find `./no-such-fork`"));
        assert!(parse("kafkajs@2.2.4").unwrap_err().what.contains("not a version"));
    }
}
