//! The worker pool that every amble kernel shares.
//!
//! A frame is several parallel phases of some tens of microseconds each, which is less than it takes
//! to wake a thread. So the caller works too, and workers spin for a moment before they sleep.

mod pool;

use std::sync::OnceLock;

/// How many threads kernels use: every core, capped by `AMBLE_THREADS`.
pub fn count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let cap = std::env::var("AMBLE_THREADS").ok();
        let cap = cap.and_then(|text| text.trim().parse::<usize>().ok());
        cap.filter(|&cap| cap > 0).map_or(cores, |cap| cap.min(cores))
    })
}

/// Calls `work(i)` for each `i` below `jobs`, in any order. A panic in a job comes out here.
///
/// Each thread starts on the same share of the jobs in every call, so its data stays in its cache.
/// A call from inside a job, or beside another thread's, does all of its own work.
pub fn for_each(jobs: usize, work: impl Fn(usize) + Sync) {
    if jobs < 2 || count() < 2 || !pool::run(jobs, &work) {
        (0..jobs).for_each(work);
    }
}

/// Like [`for_each`], with one job for each of `items`.
pub fn for_each_mut<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    struct Items<T>(*mut T);
    // SAFETY: each item goes to one thread.
    unsafe impl<T: Send> Sync for Items<T> {}
    let start = &Items(items.as_mut_ptr());
    // SAFETY: each index below the length comes once, and `items` is borrowed throughout.
    for_each(items.len(), move |index| work(index, unsafe { &mut *start.0.add(index) }));
}

/// The items at `places`, for [`for_each_mut`]. `None` unless those rise, and are all there.
pub fn pick_mut<T>(
    items: &mut [T],
    places: impl IntoIterator<Item = usize>,
) -> Option<Vec<&mut T>> {
    let (mut rest, mut next) = (items.iter_mut(), 0);
    let pick = |place: usize| rest.nth(place.checked_sub(std::mem::replace(&mut next, place + 1))?);
    places.into_iter().map(pick).collect()
}

/// Like [`for_each`], and returns the results in the order of `i`.
pub fn map<T: Send>(jobs: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut results: Vec<Option<T>> = (0..jobs).map(|_| None).collect();
    for_each_mut(&mut results, |index, result| *result = Some(work(index)));
    results.into_iter().map(|result| result.expect("every job has run")).collect()
}
