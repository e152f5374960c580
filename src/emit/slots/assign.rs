//! Lets webs share slots, in one scan along the line.

use alloc::vec::Vec;
use core::{cmp::Reverse, iter};

use cranelift_entity::{EntityRef, PrimaryMap};

use super::coalesce::Webs;
use super::places::has_slot;
use super::range_set::Range;
use super::ranges::Ranges;
use super::scan::Scan;
use super::{Line, Place, Slot};
use crate::ir::{Ty, Value};

/// Writes the slots into `places`, and returns their types.
pub(super) fn share_slots(
    line: &Line<'_>,
    mut ranges: Ranges,
    webs: &Webs,
    places: &mut [Place],
) -> PrimaryMap<Slot, Ty> {
    let function = line.function;
    let reservations = reservations(line, &ranges, webs, places);
    gather_by_web(&mut ranges, webs, reservations);
    let point_count = ranges.block_starts[line.blocks.len()] as usize;
    let mut scan = Scan::new(point_count, ranges.written.len());
    let mut assign = |web: usize| {
        let ty = function.ty(Value::new(web));
        places[web] = Place::Slot(scan.assign(ty, ranges.of(web)));
    };
    let params = function.params(function.entry());
    params.iter().for_each(|&param| assign(webs.of(param)));

    // The scan needs the webs by their starts. Values that share a slot with no phi are in that
    // order already, so only the phis' webs are sorted and merged in.
    let key = |web: usize| (ranges.of(web)[0].start, web);
    let roots = webs.members().filter(|(value, web)| value == web);
    let mut joined: Vec<_> = roots.map(|it| key(it.1)).filter(|it| it.0 > 0).collect();
    joined.sort_unstable_by_key(|&it| Reverse(it));
    let later = ranges.written[params.len()..].iter().map(|&it| it as usize);
    for value in later.filter(|&it| !webs.has(it)) {
        while let Some((_, web)) = joined.pop_if(|next| *next < key(value)) {
            assign(web);
        }
        assign(value);
    }
    joined.iter().rev().for_each(|&(_, web)| assign(web));
    for (value, web) in webs.members() {
        places[value] = places[web];
    }
    scan.types
}

/// Makes webs keep their slots at the source of an edge that copies into several of them.
///
/// In `t = x % y; x = y; y = t`, the slot of `x` is free for `t`. Taking it would turn two copies
/// into a swap, which needs three.
fn reservations(
    line: &Line<'_>,
    ranges: &Ranges,
    webs: &Webs,
    places: &[Place],
) -> Vec<(u32, Range)> {
    let function = line.function;
    let mut reservations = Vec::new();
    let with_phis = line.blocks[1..].iter().map(|&it| (it, function.params(it)));
    for (block, phis) in with_phis.filter(|(_, phis)| phis.len() > 1) {
        for edge in line.incoming(block) {
            let end = ranges.block_starts[line.position(function.source(edge)) + 1];
            let start = end - 1;
            let count = reservations.len();
            for (&phi, &arg) in phis.iter().zip(function.args(edge)) {
                let web = webs.of(phi);
                if web != webs.of(arg) && has_slot(places, phi) && has_slot(places, arg) {
                    reservations.push((web as u32, Range { start, end }));
                }
            }
            if reservations.len() == count + 1 {
                reservations.pop();
            }
        }
    }
    reservations
}

/// Gives each web's ranges and reservations to the value that stands for it.
fn gather_by_web(ranges: &mut Ranges, webs: &Webs, mut all: Vec<(u32, Range)>) {
    all.reserve(webs.members().map(|(value, _)| ranges.of(value).len()).sum());
    for (value, web) in webs.members() {
        all.extend(ranges.of(value).iter().map(|&it| (web as u32, it)));
        ranges.set(value, iter::empty());
    }
    all.sort_unstable_by_key(|&(web, range)| u64::from(web) << 32 | u64::from(range.start));
    for of_web in all.chunk_by(|a, b| a.0 == b.0) {
        ranges.set(of_web[0].0 as usize, of_web.iter().map(|it| it.1));
    }
}
