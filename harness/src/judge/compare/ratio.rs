//! How many times larger one set of samples is than another. It goes by ranks, so an outlier counts as one sample.

use crate::model::report::cost::{Ratio, median};
use crate::model::report::measure::rounded;

/// The Hodges-Lehmann estimate and its Mann-Whitney interval. Every sample must be above 0.
///
/// With four samples on each side or fewer, the interval runs from the least to the greatest ratio of any two.
pub fn ratio(old: &[f64], new: &[f64]) -> Ratio {
    let mut ratios: Vec<_> = new.iter().flat_map(|new| old.iter().map(move |old| new / old)).collect();
    ratios.sort_by(f64::total_cmp);
    let (pairs, samples) = (ratios.len() as f64, (old.len() + new.len()) as f64);
    let rank = (pairs / 2.0 - 1.96 * (pairs * (samples + 1.0) / 12.0).sqrt()).max(1.0) as usize;
    let [estimate, low, high] =
        [median(&ratios), ratios[rank - 1], ratios[ratios.len() - rank]].map(|it| rounded(it, 3));
    Ratio { estimate, low, high }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_samples_have_to_lie_wholly_apart() {
        let Ratio { low, high, .. } = ratio(&[1.0, 1.0, 1.0, 2.0], &[3.0, 4.0, 4.0, 5.0]);
        assert_eq!((low, high), (1.5, 5.0));
    }

    #[test]
    fn the_interval_holds_the_true_ratio_19_times_in_20() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [4, 6, 8, 12] {
            let mut samples = |scale: f64| Vec::from_iter((0..count).map(|_| scale * (2.0 * random.f64()).exp()));
            let held =
                (0..2000).map(|_| ratio(&samples(1.0), &samples(3.0))).filter(|it| it.low <= 3.0 && 3.0 <= it.high);
            assert!((1890..1990).contains(&held.count()), "{count}");
        }
    }
}
