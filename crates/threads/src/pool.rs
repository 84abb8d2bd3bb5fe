//! The workers, and how a caller hands them a task.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread spins before it sleeps: about the Python between two phases of a frame.
const SPIN: Duration = Duration::from_micros(200);
/// Large batches have more Python between them, so a worker may also spin for as long as it has
/// worked, up to this. That at most doubles what it takes of its core.
const MOST_CREDIT: Duration = Duration::from_millis(2);
/// How many others each thread wakes. Waking is a system call, so it is shared out too.
const FAN_OUT: usize = 4;

/// A value with a pair of cache lines to itself.
#[repr(align(128))]
#[derive(Default)]
struct Padded<T>(T);

struct Task<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    /// For each thread that takes part, the next job of its share and the end of that share.
    shares: Vec<Padded<(AtomicUsize, usize)>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Task<'_> {
    /// Does the thread's own share, and then what is left of the others'.
    fn work_as(&self, thread: usize) {
        let (before, own) = self.shares.split_at(thread);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for Padded((next, end)) in own.iter().chain(before) {
                while next.load(Relaxed) < *end {
                    let job = next.fetch_add(1, Relaxed);
                    if job < *end {
                        (self.work)(job);
                    }
                }
            }
        }));
        if let Err(panic) = outcome {
            *self.panic.lock().expect("nothing panics while it is held") = Some(panic);
        }
    }
}

#[derive(Default)]
struct Pool {
    process: u32,
    /// The caller counts as thread 0, so these are threads 1 onward.
    workers: OnceLock<Vec<Thread>>,
    busy: AtomicBool,
    /// On the caller's stack, which stays until this is null again and nobody is `inside`.
    task: AtomicPtr<Task<'static>>,
    inside: Padded<AtomicUsize>,
    /// How many tasks there have been.
    posted: Padded<AtomicUsize>,
}

/// Spins until `done`, and calls `sleep` between tries from `drowsy` on.
fn wait(drowsy: Instant, done: impl Fn() -> bool, sleep: impl Fn()) {
    for tries in 1usize.. {
        if done() {
            return;
        } else if !tries.is_multiple_of(64) {
            std::hint::spin_loop();
        } else if Instant::now() < drowsy {
            // On a machine with more threads than cores, one with work may be waiting for this core.
            thread::yield_now();
        } else {
            sleep();
        }
    }
}

impl Pool {
    /// This process's. A forked child inherits its parent's without the threads, and makes another.
    fn current() -> &'static Self {
        static POOL: AtomicPtr<Pool> = AtomicPtr::new(null_mut());
        let (known, process) = (POOL.load(SeqCst), std::process::id());
        // SAFETY: it is null or a leaked box.
        if let Some(pool) = unsafe { known.as_ref() }.filter(|pool| pool.process == process) {
            return pool;
        }
        let made = Box::into_raw(Box::new(Self { process, ..Self::default() }));
        // If another thread has just made one, that one stands.
        _ = POOL.compare_exchange(known, made, SeqCst, SeqCst);
        Self::current()
    }

    /// As many as the system allows.
    fn spawn(&'static self) -> Vec<Thread> {
        let spawn = |index| {
            let builder = thread::Builder::new().name(format!("amble-{index}"));
            Some(builder.spawn(move || self.serve(index)).ok()?.thread().clone())
        };
        (1..crate::count()).map_while(spawn).collect()
    }

    /// Does a thread's part of `task`, after waking the threads that it answers for.
    fn join(&self, task: &Task, index: usize) {
        let workers = self.workers.get().expect("they are made before a task is posted");
        let helpers = &workers[..task.shares.len() - 1];
        helpers.iter().skip(index * FAN_OUT).take(FAN_OUT).for_each(Thread::unpark);
        task.work_as(index);
    }

    fn serve(&self, index: usize) {
        let (mut seen, mut drowsy) = (0, Instant::now() + SPIN);
        loop {
            wait(drowsy, || self.posted.0.load(SeqCst) != seen, thread::park);
            seen = self.posted.0.load(SeqCst);
            self.inside.0.fetch_add(1, SeqCst);
            // SAFETY: this thread counts as inside before it looks, so the caller waits for it.
            let task = unsafe { self.task.load(SeqCst).as_ref() };
            if task.is_none_or(|task| index < task.shares.len()) {
                let start = Instant::now();
                task.inspect(|task| self.join(task, index));
                let (now, saved) = (Instant::now(), drowsy.saturating_duration_since(start + SPIN));
                drowsy = now + SPIN + MOST_CREDIT.min(saved + (now - start));
            }
            self.inside.0.fetch_sub(1, SeqCst);
        }
    }
}

/// Does the jobs on the pool and returns true, unless the pool is in use.
pub fn run(jobs: usize, work: &(dyn Fn(usize) + Sync)) -> bool {
    let pool = Pool::current();
    if pool.busy.swap(true, SeqCst) {
        return false;
    }
    let threads = jobs.min(1 + pool.workers.get_or_init(|| pool.spawn()).len());
    let start = |thread: usize| jobs * thread / threads;
    let shares = (0..threads).map(|thread| Padded((start(thread).into(), start(thread + 1))));
    let task = Task { work, shares: shares.collect(), panic: Mutex::new(None) };
    pool.task.store((&raw const task).cast_mut().cast(), SeqCst);
    pool.posted.0.fetch_add(1, SeqCst);
    pool.join(&task, 0);
    // Every job is taken, so there is no need to wait for a worker that has yet to wake.
    pool.task.store(null_mut(), SeqCst);
    wait(Instant::now() + SPIN, || pool.inside.0.load(SeqCst) == 0, || thread::sleep(SPIN / 10));
    pool.busy.store(false, SeqCst);
    if let Ok(Some(panic)) = task.panic.into_inner() {
        resume_unwind(panic);
    }
    true
}
