//! Fits levels to pixels. A pixel shows the highest of the bins that it covers, so that a carrier
//! one bin wide is never averaged away.

/// The level of zero power.
pub(crate) const FLOOR_DB: f32 = -300.0;

/// A level that can be drawn: NaN counts as no power.
pub(crate) fn sane(db: f32) -> f32 {
    if db.is_nan() { FLOOR_DB } else { db.clamp(FLOOR_DB, -FLOOR_DB) }
}

/// `levels` in `columns` columns: the maximum where they are fewer, repeated where they are more.
pub(crate) fn resample(levels: &[f32], columns: usize) -> impl Iterator<Item = f32> {
    let edge = move |column: usize| column * levels.len() / columns;
    (0..columns).map(move |column| {
        let bins = edge(column)..edge(column + 1).max(edge(column) + 1);
        levels.get(bins).unwrap_or_default().iter().copied().map(sane).fold(FLOOR_DB, f32::max)
    })
}

/// The level that a `share` of those above the floor lie under, and the highest.
pub(crate) fn extent(levels: impl Iterator<Item = f32>, share: f32) -> (f64, f64) {
    let mut levels: Vec<f32> = levels.map(sane).filter(|db| *db > FLOOR_DB).collect();
    let Some(highest) = levels.iter().copied().reduce(f32::max) else {
        return (FLOOR_DB.into(), FLOOR_DB.into());
    };
    let rank = ((levels.len() - 1) as f32 * share) as usize;
    (f64::from(*levels.select_nth_unstable_by(rank, f32::total_cmp).1), highest.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_carrier_survives_in_any_bin() {
        for (bins, columns) in [(257, 100), (64, 100), (100, 100)] {
            for carrier in 0..bins {
                let mut levels = vec![-100.0; bins];
                levels[carrier] = -3.0;
                let column = resample(&levels, columns).position(|db| db == -3.0).unwrap();
                assert!(column.abs_diff(carrier * columns / bins) <= 1);
            }
        }
    }
}
