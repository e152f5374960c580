//! Replacing calls by copies of their callees.

use alloc::{string::String, vec, vec::Vec};

use hashbrown::HashMap;

use crate::entity::EntitySet;
use crate::{Builder, Dialect, Error, Function, Inst, Kind, Module};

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
/// again. So recursion is unrolled, but ends. A function takes in at most `budget` instructions,
/// and a call that would pass that is not offered. Nor is one whose callee has a side exit, since
/// that describes only the callee's own frame.
///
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
    let positions: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut sizes: Vec<_> = module.functions().iter().map(size_to_inline).collect();
    let mut count = 0;
    for position in callees_first(module.functions(), &positions) {
        let functions = module.functions();
        let (caller, mut room, mut chosen) = (&functions[position], budget, EntitySet::new());
        for (inst, callee) in calls(caller, &positions) {
            if let Some(callee_size) = sizes[callee].filter(|&size| size <= room)
                && chooses(&CallSite { caller, inst, callee: &functions[callee], callee_size })
            {
                room -= callee_size;
                chosen.insert(inst);
            }
        }
        if chosen.is_empty() {
            continue;
        }
        b.rebuild(caller, |b, site| {
            if let (true, Kind::Call(name)) = (chosen.contains(site.inst()), site.kind()) {
                let callee = &functions[positions[name]];
                site.replace(b.copy(callee, site.operands(), |_, _| {}).results);
                count += 1;
            }
        });
        let grown = b.finish()?;
        sizes[position] = size_to_inline(&grown);
        let place = module.function_mut(&names[position]);
        b.recycle(core::mem::replace(place.expect("it has that name"), grown));
    }
    Ok(count)
}

fn insts<D: Dialect>(function: &Function<D>) -> impl Iterator<Item = Inst> {
    function.blocks().flat_map(|block| function.insts(block))
}

/// The number of instructions, unless one is a side exit.
fn size_to_inline<D: Dialect>(function: &Function<D>) -> Option<usize> {
    insts(function).try_fold(0, |size, inst| match function.kind(inst) {
        Kind::Guard { .. } | Kind::ExitUnless { .. } | Kind::Exit { .. } => None,
        _ => Some(size + 1),
    })
}

/// Each call of one of the module's own functions, with the position of that.
fn calls<D: Dialect>(
    function: &Function<D>,
    positions: &HashMap<&str, usize>,
) -> impl Iterator<Item = (Inst, usize)> {
    insts(function).filter_map(|inst| match function.kind(inst) {
        Kind::Call(name) => Some((inst, *positions.get(name)?)),
        _ => None,
    })
}

/// A postorder of the call graph.
fn callees_first<D: Dialect>(
    functions: &[Function<D>],
    positions: &HashMap<&str, usize>,
) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; functions.len()]);
    let mut stack: Vec<_> = (0..functions.len()).rev().map(|it| (it, false)).collect();
    while let Some((position, is_done)) = stack.pop() {
        if is_done {
            order.push(position);
        } else if !core::mem::replace(&mut is_seen[position], true) {
            stack.push((position, true));
            stack.extend(calls(&functions[position], positions).map(|it| (it.1, false)));
        }
    }
    order
}
