//! The window and twiddle tables, computed in double precision and laid out as the kernels read
//! them.

use std::f64::consts::TAU;

use super::plan::{KernelPlan, POINTS_PER_THREAD};
use crate::window_weights;

/// The window, with the scale from codes to full scale 1 folded in.
pub(super) fn window(plan: &KernelPlan) -> Vec<f32> {
    let scale = f64::from(plan.full_scale());
    let weights = window_weights(&plan.settings);
    let weight = |sample: usize| (weights[sample] / scale) as f32;
    if !plan.is_fused() {
        return (0..weights.len()).map(weight).collect();
    }
    let (group, per_point) = (plan.group(), weights.len() / plan.points());
    let in_thread_order = |index: usize| {
        let (load, lane, k) = (index / (4 * group), index / 4 % group, index % 4);
        let held = load * 4 + k;
        weight((lane + held / per_point * group) * per_point + held % per_point)
    };
    (0..weights.len()).map(in_thread_order).collect()
}

/// For real frames, the factors that untangle the bins; then each pass's after the first.
pub(super) fn twiddles(plan: &KernelPlan) -> Vec<[f32; 2]> {
    let root = |step: usize, of: usize| {
        let (sin, cos) = (-TAU * step as f64 / of as f64).sin_cos();
        [cos as f32, sin as f32]
    };
    let points = plan.points();
    let mut table = Vec::new();
    if !plan.format.is_complex() {
        table.extend((0..points).map(|bin| root(bin, 2 * points)));
    }
    let mut done = POINTS_PER_THREAD;
    while done < points {
        let size = (done * POINTS_PER_THREAD).min(points);
        table.extend((0..size).map(|index| root(index / done * (index % done), size)));
        done = size;
    }
    table
}
