//! Writes the scenarios of the suite `fault-sweep`: each workload, once for each fault that `cases.yaml` gives it.

use include_dir::Dir;
use indexmap::IndexMap;

use super::template::Template;
use crate::base::{InputError, yaml};

pub const SUITE: &str = "fault-sweep";
/// The step of a workload that the fault takes the place of.
const PLACEHOLDER: &str = "  - inject";

/// Workload to API to faults.
type Cases = IndexMap<String, IndexMap<String, Vec<String>>>;

/// `scenarios` is the folder of all built-in scenarios.
pub fn templates(scenarios: &Dir<'_>) -> Result<Vec<Template>, InputError> {
    let text = |name: &str| {
        let text = scenarios.get_file(format!("{SUITE}/{name}.yaml")).and_then(|file| file.contents_utf8());
        text.ok_or_else(|| InputError::new(format!("the fault sweep has no file {name}.yaml")))
    };
    let cases: Cases = yaml::parse("scenarios/fault-sweep/cases.yaml", text("cases")?)?.to()?;
    let mut all = Vec::new();
    for (workload, apis) in &cases {
        for (api, fault) in apis.iter().flat_map(|(api, faults)| faults.iter().map(move |fault| (api, fault))) {
            let name = format!("{workload}.{api}.{fault}").to_lowercase().replace(['_', ' '], "-");
            all.push(Template::parse(&name, &case(&name, text(workload)?, api, fault))?);
        }
    }
    Ok(all)
}

fn case(name: &str, workload: &str, api: &str, fault: &str) -> String {
    let (verb, fields, happens) = match (fault, fault.strip_suffix(" applied")) {
        ("cut", _) => (fault, String::new(), format!("the connection closes in place of its {api}")),
        ("lose-reply", _) => (fault, String::new(), format!("the reply to its {api} is lost")),
        ("throttle", _) => (fault, ", by: 200ms".to_owned(), format!("its {api} is throttled")),
        (_, Some(error)) => {
            let happens = format!("its {api} is carried out and answered with {error}");
            ("reply-error", format!(", error: {error}, applied: true"), happens)
        }
        (error, None) => ("reply-error", format!(", error: {error}"), format!("its {api} is answered with {error}")),
    };
    let lines = workload.lines().map(|line| match line.strip_prefix(PLACEHOLDER) {
        Some(own) => {
            let own = own.trim_matches([':', ' ', '{', '}']);
            let own = if own.is_empty() { String::new() } else { format!(", {own}") };
            format!("  - {verb}: {{ api: {api}{fields}{own}, times: 1, where-possible: true }}\n")
        }
        None if line.starts_with("about:") => format!("name: {name}\n{line}, when {happens}.\nsuites: [{SUITE}]\n"),
        None => format!("{line}\n"),
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::scenario::Step;
    use crate::plan::files::template::load;

    #[test]
    fn a_case_is_an_ordinary_scenario_with_the_fault_in_place() {
        let workload =
            "about: It reads on\ntopics: { a: {} }\nsteps:\n  - inject: { client: m }\n  - join: { member: m }\n";
        let scenario = load("case", &case("w.fetch.x", workload, "Fetch", "REQUEST_TIMED_OUT applied")).unwrap();
        let script = &scenario.variants[0].script;
        assert_eq!(script.about, "It reads on, when its Fetch is carried out and answered with REQUEST_TIMED_OUT.");
        let Step::ReplyError(fault) = &script.steps[0] else { panic!("{script:?}") };
        assert_eq!((fault.client.as_deref(), fault.applied, fault.where_possible), (Some("m"), true, true));
    }
}
