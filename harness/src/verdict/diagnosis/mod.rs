//! Why a cell did not pass.

use super::{Evidence, Symptom};
use crate::report::model::Diagnosis;
use crate::wire::trace::ApiUse;

pub struct Explained {
    pub summary: String,
    pub diagnosis: Diagnosis,
    pub definite: bool,
}

pub fn explain(_evidence: &Evidence, symptom: &Symptom<'_>) -> Explained {
    let summary = match symptom {
        Symptom::Stopped(stop) => stop.cause.to_string(),
        Symptom::Damaged(violation) => violation.sentence.clone(),
        Symptom::Dropped(dropped) => format!("{}.", dropped.what),
    };
    Explained { diagnosis: Diagnosis { title: summary.clone(), ..Diagnosis::default() }, summary, definite: false }
}

pub fn no_answer(cause: &str) -> (String, Diagnosis) {
    (cause.to_owned(), Diagnosis::default())
}

pub fn hopeless(_apis: &[ApiUse]) -> bool {
    false
}
