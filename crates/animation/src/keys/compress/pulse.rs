//! Letting the caller stop a long compression.

use std::cell::Cell;

/// Poses of one joint between two questions, which take some hundredths of a second.
const PERIOD: usize = 1 << 18;

/// What a stopped compression unwinds with.
struct Stopped;

pub struct Pulse<'a> {
    work: Cell<usize>,
    goes_on: &'a dyn Fn() -> bool,
}

impl<'a> Pulse<'a> {
    /// The result of `work`, or `None` once `goes_on` says no.
    pub fn during<T>(goes_on: &'a dyn Fn() -> bool, work: impl FnOnce(&Self) -> T) -> Option<T> {
        let work = std::panic::AssertUnwindSafe(|| work(&Self { work: Cell::new(0), goes_on }));
        match std::panic::catch_unwind(work) {
            Err(panic) if !panic.is::<Stopped>() => std::panic::resume_unwind(panic),
            outcome => outcome.ok(),
        }
    }

    /// Counts the work of about `poses` of one joint.
    #[inline]
    pub(super) fn beat(&self, poses: usize) {
        self.work.update(|work| work + poses);
        if self.work.get() > PERIOD {
            self.work.set(0);
            if !(self.goes_on)() {
                std::panic::resume_unwind(Box::new(Stopped));
            }
        }
    }
}
