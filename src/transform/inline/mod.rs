//! Replacing calls by copies of their callees.

mod callees;
mod slots;
mod structure;

use alloc::{string::String, vec::Vec};
use core::cell::LazyCell;

use crate::entity::{EntityRef, EntitySet};
use crate::{Builder, Dialect, Error, Function, Inst, Kind, Module, Value};
use callees::{Callee, Callees, Positions, callees_first, calls};
use structure::{Demands, Fit};

/// A call that [`inline`] offers. Sizes are numbers of instructions.
#[non_exhaustive]
pub struct CallSite<'a, D: Dialect> {
    /// The function that holds the call.
    pub caller: &'a Function<D>,
    /// The call.
    pub inst: Inst,
    /// The function that is called, with what has been inlined into it.
    pub callee: &'a Function<D>,
    /// The size of that.
    pub callee_size: usize,
}

/// Inlines each call for which `chooses` is true, and returns how many there were.
///
/// Each function has one turn, after its callees, and the calls that it gains are not offered
/// again. So recursion is unrolled, but ends. A function takes in at most `budget` instructions. A
/// callee that brings more than 16 operands, edges and debug records for each of its instructions
/// counts as one instruction for every 16 of those.
///
/// These calls are not offered, and stay calls:
/// - one that would pass the budget;
/// - one whose callee has a side exit, since that describes only the callee's own frame;
/// - while merges are [on](Builder::set_merges), one whose copy would break the caller's
///   [structure](Function::verify_structured). That is so if the callee may end the run and the call
///   is in a continue construct, if the callee returns from a loop and no flag can be made of the
///   dialect's [selectors](Dialect::selector), or if the caller declares a merge and the callee is
///   not structured.
///
/// The [stack slots](Dialect::stack_slot) of a callee's entry go to the caller's entry.
/// Callees stay in the module; see [`Module::retain`].
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::{Builder, Module, transform};
///
/// let mut module = Module::new(Basic);
/// let mut b = Builder::new(Basic, "square");
/// let x = b.param("x", Type::Int);
/// let product = b.op(Op::Mul, [x, x]);
/// b.ret([product]);
/// module.add(b.finish()?)?;
///
/// b.restart("area");
/// let side = b.param("side", Type::Int);
/// let results: Vec<_> = b.call(&module.signature("square").unwrap(), [side]).collect();
/// b.ret(results);
/// module.add(b.finish()?)?;
///
/// assert_eq!(transform::inline(&mut b, &mut module, 1000, |call| call.callee_size < 30)?, 1);
/// assert!(module.function("area").unwrap().to_string().contains("mul %side.0, %side.0"));
/// # Ok::<(), sealant::Error>(())
/// ```
#[track_caller]
pub fn inline<D: Dialect>(
    b: &mut Builder<D>,
    module: &mut Module<D>,
    budget: usize,
    mut chooses: impl FnMut(&CallSite<'_, D>) -> bool,
) -> Result<usize, Error> {
    let names: Vec<String> = (module.functions().iter().map(|it| it.name().into())).collect();
    let positions: Positions<'_> = names.iter().map(String::as_str).zip(0..).collect();
    let mut known: Vec<_> = module.functions().iter().map(Callee::new).collect();
    let mut count = 0;
    for position in callees_first(module.functions(), &positions) {
        let callees =
            Callees { functions: module.functions(), known: &known, positions: &positions };
        let chosen = choose(b, &callees, position, budget, &mut chooses);
        if chosen.is_empty() {
            continue;
        }
        let caller = &callees.functions[position];
        b.rebuild(caller, |b, site| {
            if let (true, Kind::Call(name)) = (chosen.contains(site.inst()), site.kind()) {
                let (callee, slots) =
                    (&callees.functions[positions[name]], callees.slots(positions[name]));
                let results = copy_callee(b, callee, slots, site.operands());
                let expected = caller.results(site.inst()).map(|it| caller.ty(it));
                site.replace(widen(b, results, callee.return_types(), expected));
                count += 1;
            }
        });
        let mut grown = b.finish()?;
        grown.prune_inlined_calls();
        known[position] = Callee::new(&grown);
        let place = module
            .functions_mut()
            .nth(position)
            .expect("the module has as many functions as before");
        b.recycle(core::mem::replace(place, grown));
    }
    Ok(count)
}

/// The calls to inline into the function at `position`.
fn choose<D: Dialect>(
    b: &Builder<D>,
    callees: &Callees<'_, D>,
    position: usize,
    mut budget: usize,
    chooses: &mut dyn FnMut(&CallSite<'_, D>) -> bool,
) -> EntitySet<Inst> {
    let (caller, mut chosen) = (&callees.functions[position], EntitySet::new());
    let demands = LazyCell::new(|| Demands::of(caller));
    let has_flag = LazyCell::new(|| structure::has_flag(b));
    for (inst, index) in calls(caller, callees.positions) {
        let (callee, known) = (&callees.functions[index], &callees.known[index]);
        let has_merges = callees.known[position].declares_merge || known.declares_merge;
        let breaks_structure = || {
            let (block, fit) = (caller.inst_block(inst), known.fit(callee, *has_flag));
            fit != Fit::Anywhere && demands.as_ref().is_some_and(|it| !it.allow(block, fit))
        };
        if known.has_side_exit
            || known.cost > budget
            || b.declares_merges() && has_merges && breaks_structure()
        {
            continue;
        }
        if chooses(&CallSite { caller, inst, callee, callee_size: known.size }) {
            budget -= known.cost;
            chosen.insert(inst);
        }
    }
    chosen
}

/// Copies `callee` in, with the `slots` that it makes in the entry. Returns its results.
#[track_caller]
fn copy_callee<D: Dialect>(
    b: &mut Builder<D>,
    callee: &Function<D>,
    slots: &EntitySet<Inst>,
    args: &[Value],
) -> Vec<Value> {
    let copied = b.copy(callee, args, |b, site| {
        // The entry is the first block that a builder makes.
        if slots.contains(site.inst())
            && b.current_block().is_some_and(|it| it.index() > 0)
            && let Some(slot) = slots::slot(callee, site.inst())
        {
            site.replace(slots::hoist(b, slot, site.operands()));
        }
    });
    copied.results
}

/// Gives a callee's `results` the types that the call gave them, since an op need not take every type
/// that is assignable to the one that it had. Only a block's parameter can change a value's type.
#[track_caller]
fn widen<D: Dialect>(
    b: &mut Builder<D>,
    results: Vec<Value>,
    declared: &[D::Type],
    expected: impl Iterator<Item = D::Type> + Clone,
) -> Vec<Value> {
    // A call with handlers has the exception as a further result.
    let expected = expected.take(declared.len());
    if expected.clone().eq(declared.iter().copied()) {
        return results;
    }
    let block = b.block("returned");
    let params = expected.map(|ty| b.block_param(block, "", ty)).collect();
    b.jump(block.with(&results));
    b.seal(block);
    b.switch_to(block);
    params
}
