//! A sorted table that many threads build at once.
//!
//! Each batch of agents groups its entries by shard, and then each shard gathers and sorts its own.
//! The number of shards never affects an answer.

#[derive(Clone, Copy, Default)]
pub struct Entry<T> {
    /// Entries whose keys differ only in their low 16 bits are in the same shard.
    pub key: u64,
    /// Sorts the entries of one key.
    pub order: u32,
    pub value: T,
}

/// One batch's entries.
#[derive(Default)]
pub struct Scatter<T> {
    added: Vec<Entry<T>>,
    grouped: Vec<Entry<T>>,
    /// Shard `i` has `grouped[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
}

#[derive(Default)]
pub struct Shard<T>(Vec<Entry<T>>);

/// `shards` is a power of two.
pub fn shard_of(key: u64, shards: usize) -> usize {
    ((key >> 16).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize & (shards - 1)
}

impl<T: Copy + Default> Scatter<T> {
    pub fn add(&mut self, key: u64, order: u32, value: T) {
        self.added.push(Entry { key, order, value });
    }

    /// Groups what was added since the last call, by a counting sort.
    pub fn group(&mut self, shards: usize) {
        self.starts.clear();
        self.starts.resize(shards + 1, 0);
        for entry in &self.added {
            self.starts[shard_of(entry.key, shards)] += 1;
        }
        for shard in 1..=shards {
            self.starts[shard] += self.starts[shard - 1];
        }
        self.grouped.resize(self.added.len(), Entry::default());
        for entry in self.added.drain(..).rev() {
            let start = &mut self.starts[shard_of(entry.key, shards)];
            *start -= 1;
            self.grouped[*start as usize] = entry;
        }
    }
}

impl<T: Copy> Shard<T> {
    pub fn gather<'a>(&mut self, shard: usize, batches: impl Iterator<Item = &'a Scatter<T>>)
    where
        T: 'a,
    {
        self.0.clear();
        for Scatter { grouped, starts, .. } in batches.filter(|batch| !batch.grouped.is_empty()) {
            self.0.extend(&grouped[starts[shard] as usize..starts[shard + 1] as usize]);
        }
        self.0.sort_unstable_by_key(|entry| u128::from(entry.key) << 32 | u128::from(entry.order));
    }

    /// Whether some key has more than `count` entries.
    pub fn repeats(&self, count: usize) -> bool {
        self.0.windows(count + 1).any(|run| run[0].key == run[count].key)
    }

    /// The entries from `key` on.
    pub fn from(&self, key: u64) -> &[Entry<T>] {
        &self.0[self.0.partition_point(|entry| entry.key < key)..]
    }
}
