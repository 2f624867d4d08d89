//! Comparisons from end to end: what blocks, and what the report says of it.

use super::fixture::{observing, repeat};
use super::terminal;
use crate::judge::compare::{ALL_OLD, Comparer, compare};
use crate::model::accept::{Acceptance, Scope};
use crate::model::report::Verdict::*;
use crate::model::report::comparison::{Axis, ClientAccount, Coverage, Pair, PairOutcome};
use crate::model::report::fixture::{cell, expecting, report};
use crate::model::report::observations::{CheckProblem, Observations, Stopped};
use crate::model::report::{CellReport, CheckReport, Diagnosis, Exit, Report, StepReport, Verdict};

pub(super) const OLD: &str = "py@1";
pub(super) const NEW: &str = "py@2";

/// The checks held, but for these kinds of problem. A kind that ends in `!` is damage.
fn found(problems: &[(&str, &str)]) -> Observations {
    let mut seen = Observations::default();
    seen.checks.extend(["intact", "no-loss", "in-order", "nothing-dropped"].map(|check| (check.into(), Vec::new())));
    for (check, kind) in problems {
        let problem =
            CheckProblem { kind: kind.to_string(), sentence: format!("{kind} was seen."), damage: kind.ends_with('!') };
        seen.checks.entry(check.to_string()).or_default().push(problem);
    }
    seen
}

fn stopped(after: usize) -> Observations {
    Observations { stopped: Some(Stopped { after, step: format!("step {after}") }), ..found(&[]) }
}

fn ran(client: &str, variants: &[(&str, Verdict, Observations)]) -> CellReport {
    let worst = variants.iter().map(|(_, verdict, _)| *verdict).max().unwrap();
    let with =
        |cell, (label, verdict, seen): &(&str, Verdict, Observations)| observing(cell, label, *verdict, seen.clone());
    variants.iter().fold(cell("3.9.1", client, "subject", worst), with)
}

pub(super) fn once(client: &str, verdict: Verdict, seen: Observations) -> CellReport {
    ran(client, &[("", verdict, seen)])
}

/// Beside a cell that passes on both sides.
fn beside(subject: CellReport) -> Report {
    let client = format!("py@{}", subject.client_version);
    report([subject, cell("3.9.1", &client, "seek", Pass)])
}

pub(super) fn diff(old: CellReport, new: CellReport) -> Report {
    compare(beside(old), beside(new), Axis::Client)
}

/// Each side is asked for its first run, its second and so on.
pub(super) fn gate_with(entries: &[Scope], old: impl Fn(u32) -> CellReport, new: impl Fn(u32) -> CellReport) -> Report {
    let mut gate = Comparer::new(beside(old(0)), beside(new(0)), Axis::Client, None).with_repeats();
    for (line, scope) in entries.iter().enumerate() {
        gate.accept(
            &Acceptance { scope: scope.clone(), reason: "meant".into(), place: format!("m.yaml:{line}") },
            |_| true,
        );
    }
    let mut runs = [0, 0];
    repeat(gate, |id| {
        let side = usize::from(id.contains(NEW));
        runs[side] += 1;
        if side == 0 { old(runs[0]) } else { new(runs[1]) }
    })
}

pub(super) fn gate(old: impl Fn(u32) -> CellReport, new: impl Fn(u32) -> CellReport) -> Report {
    gate_with(&[], old, new)
}

fn passing(client: &'static str) -> impl Fn(u32) -> CellReport {
    move |_| once(client, Pass, found(&[]))
}

pub(super) fn pair(report: &Report) -> &Pair {
    &report.comparison.as_ref().unwrap().pairs[0]
}

#[track_caller]
fn blocks(old: CellReport, new: CellReport, says: &str) {
    for report in [diff(old.clone(), new.clone()), gate(|_| old.clone(), |_| new.clone())] {
        let text = terminal(&report);
        assert!(report.exit() == Exit::Incompatible && text.contains(says), "{text}");
    }
}

#[test]
fn a_worse_verdict_blocks_and_no_other() {
    let upgrade = |old: Option<Verdict>, new: Option<Verdict>| {
        let side = |client, verdict: Option<Verdict>| {
            let subject = verdict.map(|verdict| cell("2.6.3", client, "commit", verdict));
            report(subject.into_iter().chain([cell("2.6.3", client, "seek", Pass)]))
        };
        compare(side(OLD, old), side(NEW, new), Axis::Client).exit()
    };
    let answers = [Pass, Unsupported, Degraded, Fail];
    for (old, new) in answers.iter().flat_map(|&old| answers.map(|new| (old, new))) {
        assert_eq!(
            upgrade(Some(old), Some(new)),
            if new > old { Exit::Incompatible } else { Exit::Success },
            "{old} to {new}"
        );
    }
    for verdict in answers.map(Some) {
        assert_eq!(upgrade(verdict, None), Exit::Incompatible, "{verdict:?} vanished");
        assert_eq!(upgrade(None, verdict), Exit::Success, "{verdict:?} added");
        assert_eq!(upgrade(verdict, Some(Error)), Exit::NoAnswer);
        assert_eq!(upgrade(Some(Error), verdict), Exit::NoAnswer);
    }
}

#[test]
fn a_broken_cell_blocks_when_a_check_that_held_now_fails() {
    let reorders = ("in-order", "reordered!");
    let both = found(&[reorders, ("no-loss", "lost-write!")]);
    blocks(
        once(OLD, Fail, found(&[reorders])),
        once(NEW, Fail, both),
        "this is new. The check no-loss fails: lost-write!",
    );
    // One check that finds a second kind of problem.
    let (known, more) = (("intact", "empty-for-null!"), ("intact", "altered-read!"));
    blocks(once(OLD, Fail, found(&[known])), once(NEW, Fail, found(&[known, more])), "altered-read!");
    let (codec, acks) = (("nothing-dropped", "gzip"), ("nothing-dropped", "acks"));
    blocks(once(OLD, Degraded, found(&[codec])), once(NEW, Degraded, found(&[codec, acks])), "acks was seen");
}

#[test]
fn a_broken_cell_blocks_when_one_variant_gets_worse() {
    let lacking = || ("codec=zstd", Fail, stopped(0));
    let old = ran(OLD, &[("codec=gzip", Pass, found(&[])), lacking()]);
    blocks(
        old,
        ran(NEW, &[("codec=gzip", Fail, stopped(1)), lacking()]),
        "It stops at `step 1`: The sentence for fail (codec=gzip).",
    );
}

#[test]
fn a_broken_cell_blocks_when_it_stops_earlier_and_not_when_it_gets_further() {
    blocks(once(OLD, Fail, stopped(3)), once(NEW, Fail, stopped(1)), "stops at `step 1`");
    assert_eq!(diff(once(OLD, Fail, stopped(1)), once(NEW, Fail, stopped(3))).exit(), Exit::Success);
}

#[test]
fn what_could_not_be_compared_is_counted_and_shown() {
    let report = diff(once(OLD, Fail, stopped(1)), once(NEW, Degraded, found(&[("nothing-dropped", "gzip")])));
    assert_eq!(pair(&report).not_compared, ["the check nothing-dropped", "what follows `step 1`"]);
    let text = terminal(&report);
    assert!(report.exit() == Exit::Success && text.ends_with("1 of 2 cells passed; 1 not fully compared.\n"), "{text}");
}

#[test]
fn damage_is_not_called_gone_where_the_new_side_stopped_before_it() {
    let damaged = |client| once(client, Fail, found(&[("in-order", "reordered!")]));
    let report = diff(damaged(OLD), once(NEW, Fail, stopped(1)));
    assert_eq!(pair(&report).not_compared, ["the check in-order", "what follows `step 1`"]);
    blocks(once(OLD, Fail, stopped(1)), damaged(NEW), "reordered!");
}

#[test]
fn damage_that_was_seen_once_blocks_unless_the_old_side_shows_it_too() {
    let loses_in = |client, unlucky| {
        move |run| match run == unlucky {
            true => once(client, Fail, found(&[("no-loss", "lost-read!")])),
            false => once(client, Pass, found(&[])),
        }
    };
    let report = gate(passing(OLD), loses_in(NEW, 0));
    assert_eq!(report.exit(), Exit::Incompatible);
    assert!(terminal(&report).contains("Seen in 1 of 20 new runs, and in 0 of 20 old ones."));
    assert_eq!(gate(loses_in(OLD, 17), loses_in(NEW, 0)).exit(), Exit::Success);
}

#[test]
fn a_hang_blocks_only_beyond_chance() {
    let hangs = |client, when: fn(u32) -> bool| {
        move |run| if when(run) { once(client, Fail, stopped(1)) } else { once(client, Pass, found(&[])) }
    };
    let always = gate(passing(OLD), hangs(NEW, |_| true));
    assert_eq!(always.exit(), Exit::Incompatible);
    assert!(terminal(&always).contains("Seen in 5 of 5 new runs, and in 0 of 5 old ones."));
    assert_eq!(gate(passing(OLD), hangs(NEW, |run| run % 2 == 0)).exit(), Exit::Incompatible);
    let twice = gate(passing(OLD), hangs(NEW, |run| run < 2));
    assert_eq!((twice.exit(), pair(&twice).outcome), (Exit::Success, PairOutcome::Flaky));
    let on_both_sides = gate(hangs(OLD, |run| run % 2 == 1), hangs(NEW, |run| run % 2 == 0));
    assert_eq!((on_both_sides.exit(), pair(&on_both_sides).outcome), (Exit::Success, PairOutcome::Flaky));
}

#[test]
fn fewer_than_one_gate_in_a_hundred_blocks_a_flaky_client_against_itself() {
    let mut random = fastrand::Rng::with_seed(13);
    for (cells, hangs) in [(1, 0.5), (1, 0.2), (4, 0.5)] {
        let mut run = |client: &str, scenario: &str| {
            let (verdict, seen) = if random.f64() < hangs { (Fail, stopped(1)) } else { (Pass, found(&[])) };
            observing(cell("3.9.1", client, scenario, verdict), "", verdict, seen)
        };
        let mut blocked = |_: &u32| {
            let [old, new] = [OLD, NEW].map(|client| report((0..cells).map(|n| run(client, &n.to_string()))));
            let gate = repeat(Comparer::new(old, new, Axis::Client, None).with_repeats(), |id| {
                let names: Vec<_> = id.split('_').collect();
                run(names[1], names[2])
            });
            gate.comparison.unwrap().pairs.iter().any(|pair| pair.outcome == PairOutcome::Regressed)
        };
        let alarms = (0..400).filter(&mut blocked).count();
        assert!(alarms < 4, "{alarms} of 400 gates of {cells} cells that hang in {hangs} of runs");
    }
}

#[test]
fn of_many_cells_with_one_problem_only_two_are_repeated_in_full() {
    let side = |client, verdict| {
        let seen = if verdict == Pass { found(&[]) } else { stopped(1) };
        (0..10).map(move |n| observing(cell("3.9.1", client, &n.to_string(), verdict), "", verdict, seen.clone()))
    };
    let all: Vec<_> = side(OLD, Pass).chain(side(NEW, Fail)).collect();
    let gate = Comparer::new(report(side(OLD, Pass)), report(side(NEW, Fail)), Axis::Client, None).with_repeats();
    let pairs = repeat(gate, |id| all.iter().find(|cell| cell.id == id).unwrap().clone()).comparison.unwrap().pairs;
    assert!(pairs.iter().all(|pair| pair.outcome == PairOutcome::Regressed));
    assert_eq!(Vec::from_iter(pairs.iter().map(|pair| pair.differences[0].new.runs)), [7, 7, 1, 1, 1, 1, 1, 1, 1, 1]);
}

#[test]
fn flakes_that_share_a_cause_with_a_regression_do_not_hide_it() {
    let of = |client, n: u32, verdict| {
        let seen = if verdict == Pass { found(&[]) } else { stopped(1) };
        observing(cell("3.9.1", client, &n.to_string(), verdict), "", verdict, seen)
    };
    let side = |client, verdict| (0..6).map(move |n| of(client, n, verdict));
    let gate = Comparer::new(report(side(OLD, Pass)), report(side(NEW, Fail)), Axis::Client, None).with_repeats();
    let again: Vec<_> = side(OLD, Pass).chain((0..6).map(|n| of(NEW, n, if n == 5 { Fail } else { Pass }))).collect();
    let pairs = repeat(gate, |id| again.iter().find(|cell| cell.id == id).unwrap().clone()).comparison.unwrap().pairs;
    let outcomes: Vec<_> = pairs.iter().map(|pair| pair.outcome).collect();
    assert_eq!(outcomes, [&[PairOutcome::Flaky; 5][..], &[PairOutcome::Regressed]].concat());
}

#[test]
fn an_error_is_run_again_and_does_not_hide_a_regression() {
    let errs = |when: fn(u32) -> bool, verdict| {
        move |run| {
            once(NEW, if when(run) { Error } else { verdict }, if verdict == Pass { found(&[]) } else { stopped(1) })
        }
    };
    assert_eq!(gate(passing(OLD), errs(|run| run == 0, Pass)).exit(), Exit::Success);
    assert_eq!(gate(passing(OLD), errs(|run| run == 0, Fail)).exit(), Exit::Incompatible);
    assert_eq!(gate(passing(OLD), errs(|_| true, Pass)).exit(), Exit::NoAnswer);
    assert_eq!(gate(passing(OLD), errs(|run| run > 0, Fail)).exit(), Exit::NoAnswer);

    let side =
        |client, verdicts: [Verdict; 2]| report([0, 1].map(|n| cell("3.9.1", client, &n.to_string(), verdicts[n])));
    assert_eq!(compare(side(OLD, [Pass, Pass]), side(NEW, [Error, Fail]), Axis::Client).exit(), Exit::Incompatible);
    let variants = |client, first, second| ran(client, &[("a", first, found(&[])), ("b", second, found(&[]))]);
    assert_eq!(diff(variants(OLD, Pass, Pass), variants(NEW, Error, Fail)).exit(), Exit::Incompatible);
}

fn with_setting(client: &str, applied: bool) -> CellReport {
    let mut seen = found(&[]);
    if applied { &mut seen.applied } else { &mut seen.not_applied }.insert("buffer.memory".into());
    once(client, Pass, seen)
}

#[test]
fn a_setting_that_is_no_longer_applied_blocks() {
    blocks(with_setting(OLD, true), with_setting(NEW, false), "The setting buffer.memory is not applied");
    let ignoring = |client| {
        let mut cell = with_setting(client, false);
        cell.detail.attempts[0].observations.as_mut().unwrap().ignored.insert("buffer.memory".into());
        cell
    };
    blocks(with_setting(OLD, true), ignoring(NEW), "the library ignores it");
    blocks(ignoring(OLD), with_setting(NEW, false), "the library does not take it");
    assert_eq!(diff(with_setting(OLD, false), ignoring(NEW)).exit(), Exit::Success);
    let never = diff(with_setting(OLD, false), with_setting(NEW, false));
    assert!(never.exit() == Exit::Success && terminal(&never).contains("py 2, config default: buffer.memory"));
    assert_eq!(diff(with_setting(OLD, false), with_setting(NEW, true)).exit(), Exit::Success);
}

#[test]
fn an_entry_accepts_only_what_it_names() {
    let exit = |entries: &[Scope], old: &CellReport, new: &CellReport| {
        gate_with(entries, |_| old.clone(), |_| new.clone()).exit()
    };
    let (sound, hung) = (with_setting(OLD, true), once(NEW, Fail, stopped(1)));
    let (lossy, unset) = (once(NEW, Fail, found(&[("no-loss", "lost-read!")])), with_setting(NEW, false));
    let slow = once(NEW, Fail, found(&[("max-stall", "too-slow")]));
    let entries = [
        Scope::Cell,
        Scope::Check("no-loss".into()),
        Scope::Setting("buffer.memory".into()),
        Scope::Check("max-stall".into()),
    ];
    for (at, new) in [&hung, &lossy, &unset, &slow].into_iter().enumerate() {
        for (other, entry) in entries.iter().enumerate() {
            let right = if at == other || (at, other) == (3, 0) { Exit::Success } else { Exit::Incompatible };
            assert_eq!(exit(std::slice::from_ref(entry), &sound, new), right, "{entry:?} for change {at}");
        }
    }
    let report = gate_with(&entries[..2], passing(OLD), |_| hung.clone());
    assert!(terminal(&report).contains("Accepted by m.yaml:0: meant"));
    assert!(report.run.warnings.len() == 1 && report.run.warnings[0].starts_with("m.yaml:1: this `accept` entry"));
}

#[test]
fn a_client_that_changed_untested_is_no_success_unless_accepted() {
    let exit = |coverage, accepted: &str, verdict| {
        let side =
            |client| report([cell("3.9.1", client, "commit", verdict), cell("3.9.1", "other@1", "commit", Pass)]);
        let mut gate = Comparer::new(side(OLD), side(NEW), Axis::Client, None);
        gate.account(
            vec![ClientAccount { name: "py".into(), coverage, why: String::new(), accepted: None }],
            Vec::new(),
        );
        let entry = Acceptance { scope: Scope::Untested(accepted.into()), reason: "r".into(), place: "p".into() };
        gate.accept(&entry, |_| true);
        gate.conclude().exit()
    };
    assert_eq!(exit(Coverage::NotTested, "another", Pass), Exit::NoAnswer);
    assert_eq!(exit(Coverage::NotTested, "py", Pass), Exit::Success);
    assert_eq!(exit(Coverage::Compared, "another", Pass), Exit::Success);
    assert_eq!(exit(Coverage::Compared, "another", Fail), Exit::NoAnswer);
}

#[test]
fn a_report_without_observations_compares_on_what_it_holds() {
    let stored = |client, variants: &[(&str, Verdict)], failing: &[&str]| {
        let mut cell =
            ran(client, &Vec::from_iter(variants.iter().map(|&(label, verdict)| (label, verdict, found(&[])))));
        cell.detail.attempts.iter_mut().for_each(|attempt| attempt.observations = None);
        cell.detail.steps = vec![StepReport::default()];
        let check =
            |check: &str| CheckReport { check: check.into(), problem: failing.contains(&check).then(|| "Bad.".into()) };
        cell.detail.checks = vec![check("in-order"), check("no-loss")];
        cell
    };
    let exit = |old, new| diff(old, new).exit();
    let old = || stored(OLD, &[("", Fail)], &["in-order"]);
    assert_eq!(exit(old(), stored(NEW, &[("", Fail)], &["in-order", "no-loss"])), Exit::Incompatible);
    assert_eq!(exit(old(), once(NEW, Fail, found(&[("in-order", "reordered!")]))), Exit::Success);
    assert_eq!(exit(old(), once(NEW, Fail, found(&[("no-loss", "lost-read!")]))), Exit::Incompatible);
    let variants = |client, second| stored(client, &[("a", Fail), ("b", second)], &[]);
    assert_eq!(exit(variants(OLD, Pass), variants(NEW, Fail)), Exit::Incompatible);
    let unknown = diff(variants(OLD, Fail), variants(NEW, Fail));
    assert_eq!(pair(&unknown).not_compared, ["the steps and checks that a stored report lacks (b)"]);
}

#[test]
fn expect_entries_neither_block_nor_excuse() {
    let run = |client, verdict| report([expecting(cell("2.6.3", client, "commit", verdict), Fail)]);
    assert_eq!(compare(run(OLD, Fail), run(NEW, Pass), Axis::Client).exit(), Exit::Success);
    assert_eq!(compare(run(OLD, Pass), run(NEW, Fail), Axis::Client).exit(), Exit::Incompatible);
}

#[test]
fn nothing_passing_on_either_side_is_no_success() {
    let run = |client| report([cell("2.6.3", client, "commit", Fail)]);
    assert_eq!(compare(run(OLD), run(NEW), Axis::Client).exit(), Exit::Incompatible);
}

#[test]
fn two_runs_of_the_same_cells_keep_their_verdicts_apart() {
    let run = |verdict| report([cell("2.6.3", OLD, "commit", verdict)]);
    let compared = compare(run(Pass), run(Fail), Axis::Client);
    assert_eq!(compared.cells[0].id, format!("old~{}", compared.cells[1].id));
    assert_eq!(compared.cells.iter().map(|cell| cell.expected).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn the_wrong_axis_draws_a_hint() {
    let run = |broker| report([cell(broker, OLD, "commit", Pass)]);
    let wrong = compare(run("2.8.2"), run("4.0.0"), Axis::Client);
    assert!(wrong.exit() == Exit::Incompatible && wrong.run.warnings[0].ends_with("try --vary broker."));
    assert_eq!(compare(run("2.8.2"), run("4.0.0"), Axis::Broker).exit(), Exit::Success);
}

#[test]
fn old_and_new_together_block_only_where_the_old_version_alone_does_better() {
    for (all_old, exit) in [(Pass, Exit::Incompatible), (Fail, Exit::Success), (Error, Exit::NoAnswer)] {
        let run = |verdict| {
            let seen = if verdict == Pass { found(&[]) } else { stopped(1) };
            observing(cell("3.9.1", NEW, "mixed-group", verdict), "", verdict, seen)
        };
        let mut gate =
            Comparer::new(beside(passing(OLD)(0)), beside(passing(NEW)(0)), Axis::Client, None).with_repeats();
        gate.add_together(report([run(Fail)]));
        assert_eq!(
            repeat(gate, |id| run(if id.starts_with(ALL_OLD) { all_old } else { Fail })).exit(),
            exit,
            "{all_old}"
        );
    }
}

#[test]
fn a_case_whose_request_one_side_never_sends_is_not_compared_unless_records_are_damaged() {
    let untried = |client| once(client, Unsupported, Observations { untried: true, ..stopped(2) });
    for (old, new) in [(passing(OLD)(0), untried(NEW)), (untried(OLD), once(NEW, Fail, stopped(1)))] {
        let report = gate(|_| old.clone(), |_| new.clone());
        assert_eq!((pair(&report).outcome, report.exit()), (PairOutcome::NotCompared, Exit::Success));
        assert!(terminal(&report).contains("1 not compared"), "{}", terminal(&report));
    }
    blocks(untried(OLD), once(NEW, Fail, found(&[("no-loss", "lost!")])), "lost! was seen");
}

#[test]
fn a_comparison_in_which_no_cell_is_compared_gives_no_answer() {
    let untried = once(NEW, Unsupported, Observations { untried: true, ..stopped(2) });
    let report = compare(report([passing(OLD)(0)]), report([untried]), Axis::Client);
    assert_eq!(report.exit(), Exit::NoAnswer);
    assert!(terminal(&report).contains("no cell could be compared"), "{}", terminal(&report));
}

#[test]
fn the_wide_part_blocks_a_feature_that_is_lost_and_not_a_new_one_that_fails() {
    let outcome = |old: CellReport, new: CellReport| {
        let mut gate = Comparer::new(beside(old), beside(new.clone()), Axis::Client, None);
        gate.mark_wide([new.id].into());
        pair(&gate.conclude()).outcome
    };
    let lacking = |client| once(client, Unsupported, stopped(0));
    assert_eq!(outcome(lacking(OLD), once(NEW, Fail, stopped(3))), PairOutcome::NotCompared);
    assert_eq!(outcome(passing(OLD)(0), lacking(NEW)), PairOutcome::Regressed);
}

fn choosing(client: &str, fact: &str, value: &str) -> CellReport {
    once(client, Pass, Observations { facts: [(fact.into(), value.into())].into(), ..found(&[]) })
}

#[test]
fn a_weaker_default_blocks_and_a_stronger_one_does_not() {
    let weaker =
        [("acks", "all", "1", "acks=1"), ("acks", "1", "0", "acks=0"), ("idempotence", "true", "false", "idempotent")];
    for (fact, strong, weak, says) in weaker {
        blocks(choosing(OLD, fact, strong), choosing(NEW, fact, weak), says);
        for new in [weak, strong] {
            let report = diff(choosing(OLD, fact, weak), choosing(NEW, fact, new));
            assert_eq!(pair(&report).outcome, PairOutcome::StillPassing);
        }
    }
}

#[test]
fn a_weaker_promise_that_the_matrix_asks_for_or_accepts_does_not_block() {
    let (old, mut new) = (choosing(OLD, "acks", "all"), choosing(NEW, "acks", "1"));
    let accepted = gate_with(&[Scope::Setting("acks".into())], |_| old.clone(), |_| new.clone());
    assert_eq!(pair(&accepted).outcome, PairOutcome::Accepted);
    new.detail.settings.entry("producer".into()).or_default().properties.insert("acks".into(), "1".into());
    assert_eq!(diff(old, new).exit(), Exit::Success);
}

#[test]
fn a_refusal_that_only_the_new_side_makes_is_the_first_line() {
    let mut old = once(OLD, Fail, stopped(1));
    let title = "The client got in with a broker certificate for another host".to_owned();
    old.detail.diagnosis = Some(Diagnosis { cause: "got-in".into(), title, ..Diagnosis::default() });
    let report = diff(old, passing(NEW)(0));
    let first = "warning: py 2 no longer connects with a broker certificate for another host, as py 1 did.";
    assert!(terminal(&report).starts_with(first), "{}", terminal(&report));
    assert_eq!(report.exit(), Exit::Success);
}
