//! Turns names into positions, and a list of instructions into blocks.

use std::collections::{HashMap, HashSet};

use sealant::{Signature, Span};

use super::{Action, Block, Body, Statement, Variable};
use crate::ast::{Function, Instr, Item, Program};
use crate::{Fault, Op, Opcode, Type};

/// The body of each function, still without its checks.
pub(crate) fn resolve(program: &Program) -> Result<Vec<Body>, Fault> {
    let mut functions = HashMap::new();
    for (position, function) in program.functions.iter().enumerate() {
        if functions.insert(&*function.name, position).is_some() {
            let message = format!("`@{}` is defined twice", function.name);
            return Err(Fault::at(function.span, message));
        }
    }
    let body = |function| Resolver::new(program, &functions, function)?.body(function);
    program.functions.iter().map(body).collect()
}

/// `set` and `get` reach a second set of variables, with the same names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Ordinary,
    Shadow,
}

struct Resolver<'a> {
    program: &'a Program,
    functions: &'a HashMap<&'a str, usize>,
    labels: HashMap<&'a str, usize>,
    names: HashMap<(Scope, &'a str), usize>,
    variables: Vec<Variable>,
    blocks: Vec<Block>,
    /// The block that is being filled. There is none after a terminator.
    current: Option<usize>,
}

impl<'a> Resolver<'a> {
    /// Finds the function's labels and the types of its variables.
    fn new(
        program: &'a Program,
        functions: &'a HashMap<&'a str, usize>,
        function: &'a Function,
    ) -> Result<Self, Fault> {
        let mut resolver = Self {
            program,
            functions,
            labels: HashMap::new(),
            names: HashMap::new(),
            variables: Vec::new(),
            blocks: Vec::new(),
            current: None,
        };
        resolver.current = Some(resolver.add_block("entry"));
        let mut params = HashSet::new();
        for (name, ty) in &function.params {
            if !params.insert(name) {
                let message = format!("two parameters are named `{name}`");
                return Err(Fault::at(function.span, message));
            }
            if function.name == "main" && *ty == Type::ANY {
                let message = format!("`@main` cannot take `{name}` of type any");
                return Err(Fault::at(function.span, message));
            }
            resolver.declare(Scope::Ordinary, name, *ty);
        }
        for item in &function.items {
            match item {
                Item::Label(name, span) => resolver.add_label(name, *span)?,
                Item::Instr(Instr { opcode, dest: Some((name, ty)), .. }) => {
                    resolver.declare(Scope::Ordinary, name, *ty);
                    if *opcode == Opcode::Get {
                        resolver.declare(Scope::Shadow, name, *ty);
                    }
                }
                Item::Instr(_) => {}
            }
        }
        Ok(resolver)
    }

    fn add_block(&mut self, name: &str) -> usize {
        self.blocks.push(Block { name: name.into(), ..Block::default() });
        self.blocks.len() - 1
    }

    fn add_label(&mut self, name: &'a str, span: Span) -> Result<(), Fault> {
        let block = self.add_block(name);
        match self.labels.insert(name, block) {
            Some(_) => Err(Fault::at(span, format!("`.{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    fn declare(&mut self, scope: Scope, name: &'a str, ty: Type) {
        let variable = self.variable_or(scope, name, ty);
        if self.variables[variable].ty != ty {
            self.variables[variable].ty = Type::ANY;
        }
    }

    fn variable_or(&mut self, scope: Scope, name: &'a str, ty: Type) -> usize {
        *self.names.entry((scope, name)).or_insert_with(|| {
            self.variables.push(Variable {
                name: name.into(),
                ty,
                is_in_source: scope == Scope::Ordinary,
            });
            self.variables.len() - 1
        })
    }

    /// A variable that nothing writes is no fault unless a read of it runs.
    fn variable(&mut self, scope: Scope, name: &'a str) -> usize {
        self.variable_or(scope, name, Type::ANY)
    }

    fn body(mut self, function: &'a Function) -> Result<Body, Fault> {
        for item in &function.items {
            match item {
                Item::Label(name, span) => {
                    let block = self.labels[name.as_str()];
                    self.end_block(Action::Jump(block), *span);
                    self.current = Some(block);
                }
                Item::Instr(instr) => {
                    let block = self.current.unwrap_or_else(|| self.add_block(""));
                    self.current = Some(block);
                    self.blocks[block].instr_count += 1;
                    let statement = self.statement(instr);
                    if let Some(statement) = statement.map_err(|it| Fault::at(instr.span, it))? {
                        let widening = widening(instr, &statement);
                        self.append(block, statement);
                        self.blocks[block].statements.extend(widening);
                    }
                }
            }
        }
        let end = function.returns.map_or(Action::Return, |_| Action::NoResult);
        self.end_block(end, function.span);
        let params = function.params.iter().map(|&(_, ty)| ty);
        Ok(Body {
            signature: Signature::new(&function.name, params, function.returns),
            variables: self.variables,
            blocks: self.blocks,
        })
    }

    fn end_block(&mut self, action: Action, span: Span) {
        if let Some(block) = self.current {
            let (args, dest) = (Vec::new(), None);
            self.append(block, Statement { action, args, dest, span });
        }
    }

    fn append(&mut self, block: usize, statement: Statement) {
        let targets = match statement.action {
            Action::Op(_) | Action::Copy | Action::Call(_) => None,
            Action::Jump(target) => Some(vec![target]),
            Action::Branch(yes, no) => Some(vec![yes, no]),
            Action::Return | Action::NoResult => Some(Vec::new()),
        };
        if let Some(targets) = targets {
            targets.iter().for_each(|&it| self.blocks[it].incoming += 1);
            self.current = None;
        }
        self.blocks[block].statements.push(statement);
    }

    fn statement(&mut self, instr: &'a Instr) -> Result<Option<Statement>, String> {
        check_shape(instr)?;
        let args = instr.args.iter();
        let mut args: Vec<_> = args.map(|it| self.variable(Scope::Ordinary, it)).collect();
        let (name, ty) = instr.dest.as_ref().map(|(name, ty)| (&**name, *ty)).unzip();
        let mut dest = name.map(|name| self.variable(Scope::Ordinary, name));
        let action = match instr.opcode {
            Opcode::Nop => return Ok(None),
            Opcode::Const => Action::Op(Op::Const(instr.value.ok_or("`const` needs a value")?)),
            Opcode::Id => Action::Copy,
            Opcode::Set => {
                args.remove(0);
                dest = Some(self.variable(Scope::Shadow, &instr.args[0]));
                Action::Copy
            }
            Opcode::Get => {
                args.extend(name.map(|name| self.variable(Scope::Shadow, name)));
                Action::Copy
            }
            Opcode::Jmp => Action::Jump(self.label(&instr.labels[0])?),
            Opcode::Br => {
                Action::Branch(self.label(&instr.labels[0])?, self.label(&instr.labels[1])?)
            }
            Opcode::Ret => Action::Return,
            Opcode::Call => Action::Call(self.callee(&instr.funcs[0], dest.is_some())?),
            Opcode::Alloc | Opcode::Load | Opcode::Undef => {
                Action::Op(Op::Typed(instr.opcode, ty.unwrap_or(Type::ANY)))
            }
            opcode => Action::Op(Op::Plain(opcode)),
        };
        let span = instr.span;
        Ok(Some(Statement { action, args, dest, span }))
    }

    fn label(&self, name: &str) -> Result<usize, String> {
        let block = self.labels.get(name).copied();
        block.ok_or_else(|| format!("there is no label `.{name}`"))
    }

    fn callee(&self, name: &str, needs_result: bool) -> Result<usize, String> {
        let position = self.functions.get(name);
        let &position = position.ok_or_else(|| format!("there is no function `@{name}`"))?;
        if needs_result && self.program.functions[position].returns.is_none() {
            return Err(format!("`@{name}` returns no value"));
        }
        Ok(position)
    }
}

/// An SSA value has the type that its op yields. After `x: any = const 1`, that would get `not x`
/// refused even where it never runs, so an `id` gives the value its stated type.
fn widening(instr: &Instr, statement: &Statement) -> Option<Statement> {
    let (dest, &(_, ty)) = statement.dest.zip(instr.dest.as_ref())?;
    let has_stated_type = matches!(statement.action, Action::Op(Op::Typed(..)));
    (ty.is_dynamic() && !has_stated_type).then(|| Statement {
        action: Action::Op(Op::Typed(Opcode::Id, ty)),
        args: vec![dest],
        dest: Some(dest),
        span: statement.span,
    })
}

/// Checks what the builder cannot see. It checks the operands of ops, calls and returns itself.
fn check_shape(instr: &Instr) -> Result<(), String> {
    use Opcode::*;
    let opcode = instr.opcode;
    let (args, funcs, labels) = match opcode {
        Nop | Get => (Some(0), 0, 0),
        Id => (Some(1), 0, 0),
        Set => (Some(2), 0, 0),
        Jmp => (Some(0), 0, 1),
        Br => (Some(1), 0, 2),
        Call => (None, 1, 0),
        _ => (None, 0, 0),
    };
    for (noun, given, expected) in [
        ("variable", instr.args.len(), args.unwrap_or(instr.args.len())),
        ("function", instr.funcs.len(), funcs),
        ("label", instr.labels.len(), labels),
    ] {
        if given != expected {
            let s = if expected == 1 { "" } else { "s" };
            return Err(format!("`{opcode}` takes {expected} {noun}{s}, not {given}"));
        }
    }
    let is_effect = matches!(opcode, Nop | Print | Jmp | Br | Ret | Store | Free | Set);
    match instr.dest {
        Some(_) if is_effect => Err(format!("`{opcode}` has no result")),
        None if !is_effect && opcode != Call => Err(format!("`{opcode}` needs a destination")),
        _ => Ok(()),
    }
}
