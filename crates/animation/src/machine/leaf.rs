//! Where one clip of a state is, given the state's normalised time.

/// How close, in cycles, counts as having arrived. Sixty steps of 1/60 fall just short of 1.
pub const ARRIVAL: f64 = 1e-7;

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RootMode {
    Keep,
    Extract,
    Apply,
}

/// `f64::floor` is a call on the oldest processors that amble runs on.
#[inline(always)]
fn floor(value: f64) -> f64 {
    // Adding this rounds a number to a whole one.
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;
    let whole = value + SHIFT - SHIFT;
    if value.abs() < 1e15 { whole - f64::from(whole > value) } else { value.floor() }
}

/// The timing of one use of a clip.
#[derive(serde::Deserialize)]
pub struct Leaf {
    /// The seconds that a cycle of the state would take with this clip alone.
    pub length: f64,
    pub looping: bool,
    pub reversed: bool,
    pub cycle_offset: f64,
    /// Rising pairs of the state's time and the clip's, both in cycles, from sync markers. On a
    /// loop the pattern repeats from the last pair. Empty where the two are the same.
    pub warp: Vec<(f64, f64)>,
    /// Each event's phase in the clip, from 0 to 1, and its id.
    pub events: Vec<(f64, u32)>,
    pub root_mode: RootMode,
}

impl Leaf {
    /// The clip's time in cycles. On a loop it keeps counting.
    #[inline(always)]
    pub fn cycles(&self, time: f64) -> f64 {
        let time = time + self.cycle_offset;
        let time = if self.looping { time } else { time.clamp(0.0, 1.0) };
        let time = if self.reversed { 1.0 - time } else { time };
        if self.warp.is_empty() { time } else { self.warped(time, |pair| pair) }
    }

    /// The state's time at which the clip reaches `cycles`.
    pub fn time_of(&self, cycles: f64) -> f64 {
        let time = self.warped(cycles, |(state, clip)| (clip, state));
        (if self.reversed { 1.0 - time } else { time }) - self.cycle_offset
    }

    #[inline(never)]
    fn warped(&self, value: f64, pair: impl Fn((f64, f64)) -> (f64, f64)) -> f64 {
        let [first, .., last] = self.warp[..] else { return value };
        let (first, last) = (pair(first), pair(last));
        let period = last.0 - first.0;
        let periods = if self.looping { ((value - first.0) / period).floor() } else { 0.0 };
        let value = value - periods * period;
        let after = self.warp.partition_point(|&each| pair(each).0 <= value);
        let after = after.clamp(1, self.warp.len() - 1);
        let (low, high) = (pair(self.warp[after - 1]), pair(self.warp[after]));
        low.1 + (value - low.0) / (high.0 - low.0) * (high.1 - low.1) + periods * (last.1 - first.1)
    }

    /// From 0 to 1: what to sample.
    #[inline(always)]
    pub fn phase(&self, time: f64) -> f64 {
        let cycles = self.cycles(time);
        if self.looping { (cycles - floor(cycles + 1e-12)).max(0.0) } else { cycles }
    }

    /// The cycles in which a move from `from` to `to` crosses the event at `phase`, as an inclusive
    /// range. The starting point counts only on `entering`.
    pub fn crossings(&self, phase: f64, from: f64, to: f64, entering: bool) -> (f64, f64) {
        let start = if entering { -ARRIVAL } else { ARRIVAL };
        let (mut first, last) = if to >= from {
            ((from - phase + start).floor() + 1.0, (to - phase + ARRIVAL).floor())
        } else {
            ((to - phase - ARRIVAL).ceil(), (from - phase - start).ceil() - 1.0)
        };
        if !self.looping {
            return (first.max(0.0), last.min(0.0));
        }
        if entering && to >= from {
            // Entering at a loop's start does not pass the end of the cycle before.
            first = first.max(from.floor());
        }
        (first, last)
    }
}
