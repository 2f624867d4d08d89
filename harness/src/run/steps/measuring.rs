//! The step `measure`: warms a client up under a load, and samples it round by round.

mod loads;
mod meter;
mod subject;

use std::time::{Duration, Instant};

use super::clients::OpenClients;
use super::{Ctx, Done};
use crate::base::locked;
use crate::machine::load;
use crate::model::scenario::{LoadClass, MeasureStep};
use loads::Workload;
use meter::Meter;
use subject::MeasuredClients;

const LEAST_ROUNDS: u16 = 3;
const MOST_WARMING_ROUNDS: u32 = 10;
const LONGEST_WARM_UP: Duration = Duration::from_millis(1500);
/// Longer than any wait for a turn, as each round of the other side has a deadline.
const NO_DEADLINE: Duration = Duration::from_secs(3600);

pub async fn measure(ctx: Ctx<'_>, clients: &mut OpenClients, step: &MeasureStep) -> Done {
    let driver = clients.driver(ctx, &ctx.cell.client).await?;
    let mut workload = Workload::start(MeasuredClients::new(ctx, clients, step), step).await?;
    let mut meter = Meter::new(ctx, driver, step.load);
    let warming = Instant::now();
    for round in 1..=MOST_WARMING_ROUNDS {
        let is_overdue = round > 2 && warming.elapsed() > LONGEST_WARM_UP.mul_f64(load::slowdown().clamp(1.0, 4.0));
        if is_overdue || !workload.warm_up(&meter, round).await? {
            break;
        }
    }
    meter.begin().await?;
    locked(&ctx.warming).take();

    let is_steady = step.load.class() == LoadClass::Steady;
    let (usual_rounds, budget) = workload.extent();
    let mut spent = Duration::ZERO;
    for round in 0..step.rounds.unwrap_or(usual_rounds) {
        if step.rounds.is_none() && round >= LEAST_ROUNDS && spent > budget {
            break;
        }
        ctx.recorder.await_harness();
        ctx.recorder.allow(NO_DEADLINE);
        let _turn = if is_steady { Some(ctx.runner.turns.write().await) } else { None };
        let began = Instant::now();
        ctx.recorder.state().grace = Some(began);
        workload.prepare().await?;
        let before = meter.read();
        let work = workload.round().await?;
        meter.note(&before, &work).await?;
        spent += began.elapsed();
    }
    let (situation, round) = workload.in_words();
    ctx.recorder.state().cost = Some(meter.finish(situation, round));
    Ok(())
}
