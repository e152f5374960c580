//! One builder call of any kind, with arguments that are drawn from what earlier calls returned.

use sealant::control::{self, Breakable, Clause, Condition};
use sealant::entity::EntityRef;
use sealant::{
    Block, Builder, Error, ExitState, Function, Label, Merge, Module, Signature, Unwritten, Value,
    Var,
};
use sealant_proptests::Rng;
use sealant_proptests::all_features::{ANY, BOOL, CELL, INT, Set, Sets, multiples};
use sealant_proptests::lang::Op;

/// With a seed for its choices, this decides one call.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Setting,
    Declaration,
    Access,
    Inst,
    Narrowing,
    Placement,
    Terminator,
    Begin,
    /// Begins the next part of a construct.
    Advance,
    End,
    Leave,
    Finish,
    /// Goes to this one of the function's own blocks.
    Visit(usize),
    Unreachable,
}

#[derive(Clone)]
enum Token {
    If(control::If),
    Conditional(control::Conditional),
    ShortCircuit(control::ShortCircuit),
    Test(control::Test),
    Loop(control::Loop),
    Labelled(control::Labelled),
    Switch(control::Switch),
    Try(control::Try),
    Nested(control::Nested),
}

/// What the accepted calls have returned.
#[derive(Clone, Default)]
struct Handles {
    values: Vec<Value>,
    vars: Vec<Var>,
    blocks: Vec<Block>,
    open: Vec<Token>,
    ended: Vec<Token>,
    breakables: Vec<Breakable>,
    /// The result of the latest test, which may have been used.
    condition: Option<Condition>,
    /// For each open closure, how many values and blocks there were when it began.
    starts: Vec<(usize, usize)>,
}

pub struct Session {
    pub b: Builder<Sets>,
    pub module: Module<Sets>,
    pub was_unchecked: bool,
    pub is_finished: bool,
    handles: Handles,
    rng: Rng,
}

/// Mostly a recent item, since an arbitrary one is seldom valid.
fn recent<T: Clone>(rng: &mut Rng, items: &[T]) -> Option<T> {
    let reach = rng.pick(&[1, 1, 2, 4, 8, usize::MAX]).min(items.len());
    items.iter().rev().nth(rng.below(reach.max(1))).cloned()
}

fn recent_or_invalid<T: EntityRef>(rng: &mut Rng, items: &[T]) -> T {
    let item = recent(rng, items).filter(|_| !rng.one_in(40));
    item.unwrap_or(T::new(1 << 20))
}

/// A function to copy. No op in it can be refused, since a copy that fails half way stays so.
fn callee(dialect: Sets) -> Function<Sets> {
    let mut b = Builder::new(dialect, "callee");
    let param = b.param("n", INT);
    let input = b.op(Op::Input, []);
    b.ret([param, input]);
    b.finish().unwrap()
}

impl Session {
    pub fn new(dialect: Sets) -> Self {
        let mut b = Builder::new(dialect, "main");
        if dialect.is_precise {
            b.enable_inference();
        }
        let handles = Handles {
            values: vec![b.param("p", INT)],
            blocks: Vec::from_iter(b.current_block()),
            ..Handles::default()
        };
        Self {
            module: Module::new(dialect),
            was_unchecked: false,
            is_finished: false,
            rng: Rng::new(0),
            b,
            handles,
        }
    }

    pub fn open_count(&self) -> usize {
        self.handles.open.len()
    }

    /// The positions of this function's own blocks, if none of its constructs is open.
    pub fn blocks_to_end(&self) -> std::ops::Range<usize> {
        let Handles { open, starts, blocks, .. } = &self.handles;
        match open.last() {
            None | Some(Token::Nested(_)) => starts.last().map_or(0, |it| it.1)..blocks.len(),
            Some(_) => 0..0,
        }
    }

    /// Makes the call. If it is rejected, this takes the error and forgets what it returned.
    pub fn make(&mut self, call: Call, seed: u64) -> Result<(), Error> {
        let before = self.handles.clone();
        self.rng = Rng::new(seed);
        match call {
            Call::Setting => self.setting(),
            Call::Declaration => self.declaration(),
            Call::Access => self.access(),
            Call::Inst => self.inst(),
            Call::Narrowing => self.narrowing(),
            Call::Placement => self.placement(),
            Call::Terminator => self.terminator(),
            Call::Begin => self.begin(),
            Call::Advance => self.advance(),
            Call::End => self.end(),
            Call::Leave => self.leave(),
            Call::Finish => self.finish(),
            Call::Visit(position) => self.b.switch_to(self.handles.blocks[position]),
            Call::Unreachable => self.b.unreachable(),
        }
        self.b.take_error().map_or(Ok(()), |error| {
            self.handles = before;
            Err(error)
        })
    }

    fn value(&mut self) -> Value {
        let own = self.handles.starts.last().filter(|_| !self.rng.one_in(10));
        recent_or_invalid(&mut self.rng, &self.handles.values[own.map_or(0, |it| it.0)..])
    }

    /// Mostly none.
    fn values(&mut self) -> Vec<Value> {
        (0..self.rng.pick(&[0, 0, 0, 0, 1, 1, 2])).map(|_| self.value()).collect()
    }

    fn var(&mut self) -> Var {
        recent_or_invalid(&mut self.rng, &self.handles.vars)
    }

    fn block(&mut self) -> Block {
        recent_or_invalid(&mut self.rng, &self.handles.blocks)
    }

    fn ty(&mut self) -> Set {
        self.rng.pick(&[INT, INT, INT, INT, INT, ANY, BOOL, CELL, multiples(2)])
    }

    fn condition(&mut self) -> Condition {
        let (value, flow) = (self.value().into(), self.handles.condition.take());
        let condition = flow.clone().unwrap_or(value);
        self.handles.condition = flow.filter(|_| self.rng.one_in(8));
        if self.rng.one_in(4) { !condition } else { condition }
    }

    fn op(&mut self) -> (Op, Vec<Value>) {
        use Op::*;
        let int = Int(self.rng.below(3) as i64);
        let constants = [int, int, int, Bool(true), Input].map(|it| (it, 0));
        let others =
            [(Mix, 2), (Less, 2), (Not, 1), (Risk, 1), (Risk, 1), (Print, 1), (NewCell, 1)];
        let (op, count) = self.rng.pick(&[&constants[..], &others].concat());
        (op, (0..count).map(|_| self.value()).collect())
    }

    fn state(&mut self) -> ExitState {
        let vars: Vec<_> = (0..self.rng.below(3)).map(|_| self.var()).collect();
        ExitState::new().vars(vars).values(self.values())
    }

    /// Mostly the innermost.
    fn token(&mut self) -> Option<Token> {
        match self.rng.below(12) {
            0 => recent(&mut self.rng, &self.handles.ended),
            1 => recent(&mut self.rng, &self.handles.open),
            _ => self.handles.open.last().cloned(),
        }
    }

    fn setting(&mut self) {
        let (is_on, ty) = (!self.rng.one_in(3), self.ty());
        match self.rng.below(12) {
            0..3 => self.b.set_folding(is_on),
            3 => self.b.set_merges(is_on),
            4 | 5 => self.b.enable_inference(),
            6 => {
                self.was_unchecked |= !is_on;
                self.b.set_checks(is_on);
            }
            7 | 8 => self.b.returns(is_on.then_some(ty)),
            _ => self.b.set_span(0..ty.into()),
        }
    }

    fn declaration(&mut self) {
        let (ty, value, var, (op, _)) = (self.ty(), self.value(), self.var(), self.op());
        let (b, vars) = (&mut self.b, &mut self.handles.vars);
        match self.rng.below(11) {
            0..3 => vars.push(b.var("x", ty)),
            3 => vars.push(b.untyped_var("u")),
            4 => vars.push(b.shared_var("s", ty, value)),
            5 => b.set_unwritten(var, Unwritten::Default(op)),
            6 => b.set_unwritten(var, Unwritten::External(op)),
            7 => b.set_unwritten(var, Unwritten::Warn),
            8 => b.set_unwritten(var, Unwritten::Undefined),
            9 => _ = b.track(var),
            _ => self.handles.values.push(b.param("p", ty)),
        }
    }

    fn access(&mut self) {
        let (var, value) = (self.var(), self.value());
        match self.rng.below(8) {
            0..4 => self.b.write(var, value),
            4 => self.b.fresh_cell(var),
            _ => self.handles.values.push(self.b.read(var)),
        }
    }

    fn inst(&mut self) {
        let ((op, operands), ty) = (self.op(), self.ty());
        let (b, values) = (&mut self.b, &mut self.handles.values);
        match self.rng.below(17) {
            0..7 => values.push(b.op(op, operands)),
            7..11 => values.extend(b.emit(op, operands)),
            11 => values.extend(b.emit_array::<1>(op, operands)),
            12 => values.push(b.entry_op(op, operands)),
            13 => values.push(b.undefined(ty)),
            14 => values.extend(b.copy(&callee(*b.dialect()), operands, |_, _| {}).results),
            _ => values.extend(b.call(&Signature::new("g", [ty], [INT]), operands)),
        }
    }

    fn narrowing(&mut self) {
        let (value, ty, state) = (self.value(), self.ty(), self.state());
        let (b, values) = (&mut self.b, &mut self.handles.values);
        match self.rng.below(9) {
            0 | 1 => values.push(b.assert(value, ty)),
            2..5 => values.push(b.guard(value, ty, 0, state)),
            5 => b.exit_unless(value, 1, state),
            6 => b.exit(2, state),
            7 => b.constrain(value, true),
            _ => _ = b.would_tighten(value, true),
        }
    }

    fn placement(&mut self) {
        let (block, other, ty) = (self.block(), self.block(), self.ty());
        match self.rng.below(16) {
            0..4 => self.handles.blocks.push(self.b.block("raw")),
            4..9 => self.b.switch_to(block),
            9 => self.b.seal(block),
            10 => self.b.seal_after(block, self.rng.below(3)),
            11 => self.handles.values.push(self.b.block_param(block, "q", ty)),
            12 | 13 => {
                let handlers = [(Label::Catch(ty), block), (Label::CatchAll, other)];
                self.b.set_handlers(handlers.into_iter().skip(self.rng.below(3)));
            }
            _ => {
                let continue_target = self.rng.one_in(2).then_some(other);
                self.b.declare_merge(Merge { block, continue_target });
            }
        }
    }

    fn terminator(&mut self) {
        let (value, args) = (self.value(), self.values());
        let [first, second, third] = [(); 3].map(|()| self.block());
        let cases = [(0, second), (self.rng.below(4) as i64, third)];
        match self.rng.below(7) {
            0 | 1 => self.b.jump(first.with(&args)),
            2 | 3 => self.b.branch(value, first, second.with(&args)),
            4 => self.b.switch(value, first.with(&args), cases),
            5 => self.b.ret(args),
            _ => self.b.throw(value),
        }
    }

    fn begin(&mut self) {
        let (value, condition, ty) = (self.value(), self.condition(), self.ty());
        let clauses = [Clause::Catch(ty), Clause::CatchAll, Clause::Finally, Clause::Finally];
        let (b, rng) = (&mut self.b, &mut self.rng);
        let token = match rng.below(17) {
            0 | 1 => Token::If(b.begin_if(condition)),
            2 => Token::Conditional(b.begin_conditional(condition, rng.one_in(2).then_some(ty))),
            3 => Token::ShortCircuit(b.begin_and(value)),
            4 => Token::ShortCircuit(b.begin_or(value)),
            5 | 6 => Token::Loop(b.begin_loop()),
            7 => Token::Labelled(b.begin_labelled()),
            8 => {
                Token::Switch(b.begin_switch(value, (0..rng.below(3)).map(|_| rng.below(2) as i64)))
            }
            9 | 10 => Token::Try(b.begin_try((0..=rng.below(2)).map(|_| rng.pick(&clauses)))),
            11 => Token::Switch(b.begin_open_switch(value)),
            12 => Token::Test(b.begin_and_test(condition)),
            13 => Token::Test(b.begin_or_test(condition)),
            14 => Token::Test(b.begin_conditional_test(condition)),
            _ => Token::Nested(b.begin_closure(&format!("f{}", rng.below(30)))),
        };
        let handles = &mut self.handles;
        match &token {
            Token::Loop(it) => handles.breakables.push(it.into()),
            Token::Labelled(it) => handles.breakables.push(it.into()),
            Token::Switch(it) => handles.breakables.push(it.into()),
            Token::Nested(_) => {
                (handles.starts).push((handles.values.len(), handles.blocks.len()));
                handles.blocks.extend(b.current_block());
            }
            _ => {}
        }
        handles.open.push(token);
    }

    fn advance(&mut self) {
        let (value, token, is_last) = (self.value(), self.token(), self.rng.one_in(3));
        let (condition, b) = (self.condition(), &mut self.b);
        match token {
            Some(Token::Test(it)) => b.begin_otherwise_test(&it, condition),
            Some(Token::Conditional(it)) if is_last => b.resume_other_arm(&it, value),
            Some(Token::If(it)) => b.begin_else(&it),
            Some(Token::Conditional(it)) => b.begin_otherwise(&it, value),
            Some(Token::Loop(it)) => b.begin_update(&it),
            Some(Token::Switch(it)) if is_last => b.begin_default(&it),
            Some(Token::Switch(it)) => b.begin_case(&it, self.rng.below(2) as i64),
            Some(Token::Try(it)) if is_last => b.begin_finally(&it),
            Some(Token::Try(it)) => self.handles.values.push(b.begin_catch(&it)),
            _ => {}
        }
    }

    fn end(&mut self) {
        let (value, condition) = (self.value(), self.condition());
        let Some(token) = self.token() else { return };
        let (b, handles) = (&mut self.b, &mut self.handles);
        match token {
            Token::If(it) => b.end_if(it),
            Token::Test(it) => handles.condition = Some(b.end_test(it, condition)),
            Token::Conditional(it) => handles.values.push(b.end_conditional(it, value)),
            Token::ShortCircuit(it) => handles.values.push(b.end_short_circuit(it, value)),
            Token::Loop(it) if self.rng.one_in(2) => b.end_do_while(it, condition),
            Token::Loop(it) => b.end_loop(it),
            Token::Labelled(it) => b.end_labelled(it),
            Token::Switch(it) => b.end_switch(it),
            Token::Try(it) => b.end_try(it),
            Token::Nested(it) => {
                let (values, blocks) = handles.starts.pop().unwrap_or_default();
                handles.values.truncate(values);
                handles.blocks.truncate(blocks);
                (handles.values).extend(b.end_closure(it, &mut self.module).captures);
            }
        }
        handles.ended.extend(handles.open.pop());
    }

    fn leave(&mut self) {
        let condition = self.condition();
        let Some(construct) = recent(&mut self.rng, &self.handles.breakables) else {
            return;
        };
        match self.rng.below(3) {
            0 => self.b.break_from(construct),
            1 => self.b.continue_loop(construct),
            _ => self.b.break_unless(condition, construct),
        }
    }

    fn finish(&mut self) {
        let function = match self.rng.one_in(3) {
            true => self.b.finish_guarded().map(|it| it.function().clone()),
            false => self.b.finish(),
        };
        if let Ok(function) = function {
            self.module.add(function).unwrap();
            self.is_finished = true;
        }
    }
}
