//! Each variable's writes, sorted by the number of their block.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, Range};

use super::def::Def;
use super::growth::make_room;
use super::scattered::Scattered;
use crate::graph::dominators::NONE;

#[derive(Clone, Default)]
pub(super) struct Variables {
    variables: Vec<Variable>,
    /// All variables' lists. One that is full moves to the end, with twice the room.
    writes: Vec<Write>,
    /// The writes that would have moved more than `most_moved` others. None is a variable's last.
    scattered: Scattered,
    most_moved: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) cache: Cache,
    /// The host's value for this variable when unwritten, once it has been asked for.
    pub(super) unwritten_value: u32,
    first_write: u32,
    write_count: u32,
    capacity: u32,
    search_hint: u32,
    /// The largest number of a block that writes it, or 0.
    pub(super) last_number: u32,
    /// Whether a read is, or can be, without a write. A write in the entry rules that out.
    pub(super) needs_watching: bool,
    pub(super) has_reached_entry: bool,
}

/// What the latest read or write found at the end of one block.
#[derive(Clone, Copy)]
pub(super) struct Cache {
    pub(super) block: u32,
    /// The block's number, or 0 if a later block writes the variable. If none does, the cache also
    /// holds in every block that closed regions lead to from there.
    pub(super) number: u32,
    pub(super) def: Def,
    pub(super) value: u32,
}

impl Cache {
    pub(super) const EMPTY: Self = Self {
        block: NONE,
        number: 0,
        def: Def::DEAD,
        value: NONE,
    };
}

/// The last value that one block wrote.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) number: u32,
    pub(super) value: u32,
}

impl Write {
    const BEFORE_ALL: Self = Self {
        number: 0,
        value: NONE,
    };
}

const FIRST_CAPACITY: u32 = 4;

impl Variable {
    const NEW: Self = Self {
        cache: Cache::EMPTY,
        unwritten_value: NONE,
        first_write: 0,
        write_count: 0,
        capacity: FIRST_CAPACITY,
        search_hint: 0,
        last_number: 0,
        needs_watching: true,
        has_reached_entry: false,
    };

    #[inline]
    fn slots(&self) -> Range<usize> {
        self.first_write as usize..(self.first_write + self.write_count) as usize
    }
}

impl Variables {
    pub(super) fn reset(&mut self) {
        self.scattered.clear();
        self.variables.clear();
        self.writes.clear();
    }

    pub(super) fn set_most_moved(&mut self, count: usize) {
        self.most_moved = count;
    }

    #[inline]
    pub(super) fn include(&mut self, variable: u32) {
        while self.variables.len() <= variable as usize {
            let first_write = self.writes.len() as u32;
            self.variables.push(Variable {
                first_write,
                ..Variable::NEW
            });
            self.writes
                .extend([Write::BEFORE_ALL; FIRST_CAPACITY as usize]);
        }
    }

    /// In no particular order.
    pub(super) fn writes(&self, variable: u32) -> impl Iterator<Item = Write> {
        let listed = self.writes[self[variable].slots()].iter().copied();
        listed.chain(self.scattered.all(variable))
    }

    /// Records a write in `block`.
    #[inline]
    pub(super) fn record(&mut self, variable: u32, write: Write, block: u32) {
        let data = &mut self.variables[variable as usize];
        let Write { number, value } = write;
        data.cache = Cache {
            block,
            number,
            def: Def::written(value),
            value,
        };
        let count = data.write_count + u32::from(number != data.last_number);
        if number >= data.last_number && count <= data.capacity {
            (data.write_count, data.last_number) = (count, number);
            self.writes[data.slots().end - 1] = write;
        } else {
            self.insert(variable, write);
        }
    }

    fn insert(&mut self, variable: u32, write: Write) {
        let data = &mut self.variables[variable as usize];
        if write.number < data.last_number {
            data.cache.number = 0;
        }
        data.last_number = data.last_number.max(write.number);
        let position =
            match self.writes[data.slots()].binary_search_by_key(&write.number, |it| it.number) {
                Ok(position) => return self.writes[data.slots()][position] = write,
                Err(position) => position,
            };
        // The list only grows, so another write in the same block is scattered too.
        if data.write_count as usize - position > self.most_moved {
            return self.scattered.insert(variable, write);
        }
        if data.write_count == data.capacity {
            let first = self.writes.len();
            make_room(&mut self.writes, 2 * data.capacity as usize);
            self.writes.extend_from_within(data.slots());
            (data.first_write, data.capacity) = (first as u32, data.capacity * 2);
            self.writes.resize(first + data.capacity as usize, write);
        }
        data.write_count += 1;
        let writes = &mut self.writes[data.slots()];
        if position + 1 < writes.len() {
            writes.copy_within(position..writes.len() - 1, position + 1);
        }
        writes[position] = write;
    }

    /// The last write at or before `number`, which has number 0 if there is none, and the number of
    /// the next one, or `NONE`.
    #[inline(always)]
    pub(super) fn around(&mut self, variable: u32, number: u32) -> (Write, u32) {
        /// The edges into a join tend to come in order, so a search ends near the last one.
        const WINDOW: usize = 8;
        let data = &mut self.variables[variable as usize];
        let writes = &self.writes[data.slots()];
        if number >= data.last_number {
            return (writes.last().copied().unwrap_or(Write::BEFORE_ALL), NONE);
        }
        let is_before = |write: &Write| write.number <= number;
        let near = data.search_hint as usize;
        let next = match writes.get(near..near + WINDOW) {
            Some(window) if is_before(&window[0]) & !is_before(&window[WINDOW - 1]) => {
                near + window.iter().filter(|write| is_before(write)).count()
            }
            _ => writes.partition_point(is_before),
        };
        data.search_hint = next.saturating_sub(1) as u32;
        let listed = (
            writes[..next].last().copied().unwrap_or(Write::BEFORE_ALL),
            writes[next].number,
        );
        match self.scattered.is_empty() {
            true => listed,
            false => self.scattered.narrow(variable, number, listed),
        }
    }

    /// Changes the number of every write, once no more follow. Those that get 0 are dropped.
    pub(super) fn renumber(&mut self, new_number: impl Fn(u32) -> u32) {
        let scattered = core::mem::take(&mut self.scattered);
        for (data, variable) in self.variables.iter_mut().zip(0..) {
            if scattered.all(variable).next().is_some() {
                let first = self.writes.len();
                self.writes.extend_from_within(data.slots());
                self.writes.extend(scattered.all(variable));
                (data.first_write, data.write_count) =
                    (first as u32, (self.writes.len() - first) as u32);
            }
            let writes = &mut self.writes[data.slots()];
            writes
                .iter_mut()
                .for_each(|write| write.number = new_number(write.number));
            writes.sort_unstable_by_key(|write| write.number);
            let dropped = writes.partition_point(|write| write.number == 0) as u32;
            data.first_write += dropped;
            data.write_count -= dropped;
            data.last_number = writes.last().map_or(0, |write| write.number);
            data.cache = Cache::EMPTY;
        }
    }
}

impl Index<u32> for Variables {
    type Output = Variable;

    #[inline]
    fn index(&self, variable: u32) -> &Variable {
        &self.variables[variable as usize]
    }
}

impl IndexMut<u32> for Variables {
    #[inline]
    fn index_mut(&mut self, variable: u32) -> &mut Variable {
        &mut self.variables[variable as usize]
    }
}
