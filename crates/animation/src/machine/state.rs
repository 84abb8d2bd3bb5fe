//! The animator's state: plain columns with one row for each character. NumPy owns the memory.

use bytemuck::{Pod, Zeroable};

use super::one_shot::OneShot;

/// Characters in one job for the thread pool.
pub const JOB_ROWS: usize = 256;
/// Entries in a frozen blend.
pub const FROZEN_CAPACITY: usize = 64;
/// No state, or no transition.
pub const ABSENT: i32 = -1;

pub mod flag {
    /// The slot's state has not moved yet, so events at its very start are still to fire.
    pub const FRESH: u32 = 1;
    /// The slot's state has been reported as entered.
    pub const REPORTED: u32 = 2;
    /// The frozen blend shows instead of the current state.
    pub const FROZEN: u32 = 4;
    /// The layer has yet to take its Entry branches.
    pub const UNSTARTED: u32 = 8;
    /// The next state shows in full, and the frozen blend is an offset from it that decays.
    pub const INERTIAL: u32 = 16;
}

/// A state that is playing.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Slot {
    pub time: f64,
    pub state: i32,
    pub flags: u32,
}

impl Slot {
    pub const EMPTY: Self = Self { time: 0.0, state: ABSENT, flags: 0 };

    pub fn entering(state: i32, time: f64) -> Self {
        Self { time, state, flags: flag::FRESH }
    }

    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LayerState {
    pub current: Slot,
    pub next: Slot,
    /// From 0 to 1.
    pub fade: f64,
    pub fade_seconds: f64,
    /// States that were left between steps, to be reported by the next one.
    pub left: [i32; 2],
    /// `ABSENT` for a fade that code started.
    pub transition: i32,
    /// How many entries of this layer's frozen blend are in use.
    pub frozen: u32,
}

impl LayerState {
    /// A layer that has not stepped yet. It shows `state` until it takes its Entry branches.
    pub fn unstarted(state: i32) -> Self {
        Self::settled(Slot { time: 0.0, state, flags: flag::FRESH | flag::UNSTARTED })
    }

    /// A layer that plays `current` and has nothing else to remember.
    #[inline]
    pub fn settled(current: Slot) -> Self {
        let (left, transition) = ([ABSENT; 2], ABSENT);
        Self { current, next: Slot::EMPTY, left, transition, ..Self::zeroed() }
    }

    #[inline]
    pub fn is_fading(&self) -> bool {
        self.next.state != ABSENT
    }

    /// How much the current state counts, and the next.
    #[inline(always)]
    pub fn shares(&self) -> [f64; 2] {
        if self.next.has(flag::INERTIAL) { [0.0, 1.0] } else { [1.0 - self.fade, self.fade] }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Frozen {
    pub leaf: u32,
    pub time: f32,
    pub weight: f32,
}

impl Frozen {
    /// In `leaf`, during an inertial fade: the entry is part of the offset's rate of change.
    pub const VELOCITY: u32 = 1 << 31;
}

pub type FrozenBlend = [Frozen; FROZEN_CAPACITY];

/// Consecutive characters.
pub struct Rows<'a> {
    /// (N, layers)
    pub frozen: &'a mut [FrozenBlend],
    /// (N, layers)
    pub layers: &'a mut [LayerState],
    /// (N, parameters)
    pub parameters: &'a mut [f64],
    pub positions: &'a mut [[f64; 3]],
    pub rotations: &'a mut [[f64; 4]],
    pub scales: &'a mut [f64],
    /// The last step's root motion: a world-space translation, and a turn in radians.
    pub travel: &'a mut [[f64; 4]],
    pub alive: &'a mut [u8],
    pub time_scales: &'a mut [f64],
    /// (N, slots), oldest first. There are no slots until one has been played.
    pub one_shots: &'a mut [OneShot],
}

/// The part of one character that its state machines use.
pub struct Character<'a> {
    pub frozen: &'a mut [FrozenBlend],
    pub layers: &'a mut [LayerState],
    pub parameters: &'a mut [f64],
}

impl<'a> Rows<'a> {
    pub fn count(&self) -> usize {
        self.alive.len()
    }

    /// Where a row's slots are in `one_shots`.
    pub fn one_shot_slots(&self, row: usize) -> std::ops::Range<usize> {
        let slots = self.one_shots.len() / self.count();
        row * slots..(row + 1) * slots
    }

    /// Removes the first `count` rows, and returns them.
    pub fn take(&mut self, count: usize) -> Rows<'a> {
        fn front<'a, T>(column: &mut &'a mut [T], count: usize, of: usize) -> &'a mut [T] {
            column.split_off_mut(..column.len() / of * count).expect("no more than there are")
        }
        let all = self.count();
        Rows {
            frozen: front(&mut self.frozen, count, all),
            layers: front(&mut self.layers, count, all),
            parameters: front(&mut self.parameters, count, all),
            positions: front(&mut self.positions, count, all),
            rotations: front(&mut self.rotations, count, all),
            scales: front(&mut self.scales, count, all),
            travel: front(&mut self.travel, count, all),
            alive: front(&mut self.alive, count, all),
            time_scales: front(&mut self.time_scales, count, all),
            one_shots: front(&mut self.one_shots, count, all),
        }
    }
}
