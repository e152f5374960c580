//! Bril's memory, which catches every misuse.

use super::Datum;
use crate::Type;

/// The most cells that may be allocated at once.
const CELL_LIMIT: usize = 1 << 26;

/// An allocation and an offset, which may be out of range until it is accessed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Pointer {
    /// Its low half indexes the heap's slots. Its high half counts the slot's earlier tenants.
    pub allocation: u64,
    pub offset: i64,
}

impl Pointer {
    /// No slot has this index, since each has a cell.
    pub const NULL: Self = Self { allocation: u64::MAX, offset: 0 };
}

#[derive(Default)]
pub(super) struct Heap {
    slots: Vec<Slot>,
    vacant: Vec<usize>,
    cell_count: usize,
}

struct Slot {
    /// The allocation that lives here or, if there are no cells, the next that will.
    allocation: u64,
    cells: Vec<Option<Datum>>,
    /// What the cells may hold, whatever the type of the pointer that reaches them.
    ty: Type,
}

impl Heap {
    pub(super) fn allocate(&mut self, count: i64, ty: Type) -> Result<Pointer, String> {
        if count <= 0 {
            return Err(format!("cannot allocate {count} cells"));
        }
        if count as u64 > (CELL_LIMIT - self.cell_count) as u64 {
            return Err(format!("{count} more cells exceed the limit of {CELL_LIMIT}"));
        }
        let index = self.vacant.pop().unwrap_or_else(|| {
            let (allocation, cells) = (self.slots.len() as u64, Vec::new());
            self.slots.push(Slot { allocation, cells, ty });
            allocation as usize
        });
        self.cell_count += count as usize;
        self.slots[index].cells = vec![None; count as usize];
        self.slots[index].ty = ty;
        let allocation = self.slots[index].allocation;
        Ok(Pointer { allocation, offset: 0 })
    }

    pub(super) fn free(&mut self, pointer: Pointer) -> Result<(), String> {
        let index = self.slot_of(pointer)?;
        if pointer.offset != 0 {
            return Err(format!("`free` needs offset 0, not {}", pointer.offset));
        }
        let slot = &mut self.slots[index];
        self.cell_count -= std::mem::take(&mut slot.cells).len();
        slot.allocation = slot.allocation.wrapping_add(1 << 32);
        self.vacant.push(index);
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Pointer, datum: Datum) -> Result<(), String> {
        let ty = self.slots[self.slot_of(pointer)?].ty;
        if !datum.fits(ty) {
            return Err(format!("cannot store {datum} in a cell of type {ty}"));
        }
        *self.cell(pointer)? = Some(datum);
        Ok(())
    }

    pub(super) fn cell(&mut self, pointer: Pointer) -> Result<&mut Option<Datum>, String> {
        let (index, offset) = (self.slot_of(pointer)?, pointer.offset);
        let cells = &mut self.slots[index].cells;
        let count = cells.len();
        let cell = usize::try_from(offset).ok().and_then(|at| cells.get_mut(at));
        cell.ok_or_else(|| format!("offset {offset} is outside an allocation of size {count}"))
    }

    pub(super) fn live_allocations(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    fn slot_of(&self, pointer: Pointer) -> Result<usize, String> {
        let index = pointer.allocation as u32 as usize;
        match self.slots.get(index) {
            Some(slot) if slot.allocation == pointer.allocation => Ok(index),
            None => Err("the pointer is null".into()),
            Some(_) => Err("the allocation has been freed".into()),
        }
    }
}
