//! What Sealant's other features cost, beside a plain build of the same syntax in the same dialect.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use sealant::basic::Basic;
use sealant::{Builder, Function, Module, Value, Var, text};

use super::dynamic::{Dynamic, Kinds};
use super::with_helpers::{Declared, Style, WithHelpers};
use crate::engines::ours::Annotating;
use crate::engines::{Contender, Engine, Usage};
use crate::inputs::ast::{Ast, PARAMS, Type};

/// A way to get a function in the [`Basic`] dialect.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Feature {
    Plain,
    Folding,
    /// Parses what a plain build prints.
    Parsing,
}

/// A way to build in a dialect with subtypes. Each does all that the one before does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Typing {
    Plain,
    /// No variable has a declared type.
    Untyped,
    /// Each parameter and the first operand of each comparison is guarded.
    Guards,
    Relax,
}

impl Feature {
    pub const ALL: &[Self] = &[Self::Plain, Self::Folding, Self::Parsing];
}

impl Typing {
    pub const ALL: &[Self] = &[Self::Plain, Self::Untyped, Self::Guards, Self::Relax];
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::Folding => "folding",
            Self::Parsing => "parsing",
        })
    }
}

impl fmt::Display for Typing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::Untyped => "untyped",
            Self::Guards => "guards",
            Self::Relax => "guards+relax",
        })
    }
}

impl Contender<Ast> for Feature {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<Ast>>> {
        ensure!(usage == Usage::Reused, "it does not run with --kept");
        Ok(match self {
            Self::Parsing => Box::new(Parsing::new()),
            _ => Box::new(Building::basic(self == Self::Folding)),
        })
    }
}

impl Contender<Ast> for Typing {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<Ast>>> {
        ensure!(usage == Usage::Reused, "it does not run with --kept");
        Ok(Box::new(Building::typed(self)))
    }
}

/// One builder, reused for every function.
pub(in crate::engines) struct Building<S: Style> {
    builder: Builder<S::Dialect>,
    front_end: WithHelpers,
    style: S,
    pub(in crate::engines) finished: Option<Function<S::Dialect>>,
}

impl<S: Style> Building<S> {
    fn new(builder: Builder<S::Dialect>, style: S) -> Self {
        let front_end = WithHelpers::default();
        Self { builder, front_end, style, finished: None }
    }
}

impl Building<Declared> {
    pub(in crate::engines) fn basic(folds: bool) -> Self {
        let mut builder = Builder::new(Basic, "");
        builder.set_folding(folds);
        Self::new(builder, Declared)
    }
}

impl Building<Typed> {
    pub(in crate::engines) fn typed(typing: Typing) -> Self {
        let live = Vec::new();
        Self::new(Builder::new(Dynamic, ""), Typed { typing, live })
    }
}

impl<S: Style> Engine<Ast> for Building<S> {
    fn build(&mut self, ast: &Ast) -> Result<()> {
        let b = &mut self.builder;
        if let Some(function) = self.finished.take() {
            b.recycle(function);
        }
        b.restart("f");
        self.front_end.lower_in::<_, false>(&mut self.style, ast, b);
        self.finished = Some(self.style.finish(b)?);
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.finished.as_ref().map_or(0, Function::phi_count)
    }
}

pub(in crate::engines) struct Typed {
    typing: Typing,
    /// What a side exit carries: the function's first variables, which hold its parameters.
    live: Vec<Var>,
}

impl Style for Typed {
    type Dialect = Dynamic;

    fn ty(ty: Type) -> Kinds {
        ty.into()
    }

    fn param(&mut self, b: &mut Builder<Dynamic>) -> Value {
        if self.typing < Typing::Guards {
            return b.param("", Kinds::INT);
        }
        let param = b.param("", Kinds::ANY);
        self.compared(b, param, Type::Int)
    }

    fn var<const ANNOTATED: bool>(
        &mut self,
        to: &mut Annotating<Dynamic, ANNOTATED>,
        ty: Type,
    ) -> Var {
        let var = match self.typing {
            Typing::Plain => to.var(ty.into()),
            _ => to.b.untyped_var(""),
        };
        self.live.extend((self.live.len() < PARAMS).then_some(var));
        var
    }

    fn compared(&mut self, b: &mut Builder<Dynamic>, value: Value, ty: Type) -> Value {
        if self.typing < Typing::Guards {
            return value;
        }
        b.guard(value, ty.into(), 0, &self.live)
    }

    fn finish(&mut self, b: &mut Builder<Dynamic>) -> Result<Function<Dynamic>, sealant::Error> {
        self.live.clear();
        match self.typing {
            Typing::Relax => b.finish_guarded()?.relax(),
            _ => b.finish(),
        }
    }
}

pub(in crate::engines) struct Parsing {
    plain: Building<Declared>,
    pub(in crate::engines) parsed: Module<Basic>,
}

impl Parsing {
    pub(in crate::engines) fn new() -> Self {
        let (plain, parsed) = (Building::basic(false), Module::new(Basic));
        Self { plain, parsed }
    }
}

impl Engine<Ast> for Parsing {
    fn build(&mut self, ast: &Ast) -> Result<()> {
        self.time(std::slice::from_ref(ast)).map(drop)
    }

    fn phi_count(&self) -> usize {
        self.parsed.functions().iter().map(Function::phi_count).sum()
    }

    /// Building and printing are off the clock.
    fn time(&mut self, functions: &[Ast]) -> Result<Duration> {
        let print = |ast| {
            self.plain.build(ast)?;
            Ok(self.plain.finished.iter().map(ToString::to_string).collect())
        };
        let texts = functions.iter().map(print).collect::<Result<Vec<String>>>()?;
        let clock = ThreadTime::now();
        for text in &texts {
            self.parsed = text::parse(Basic, text)?;
        }
        Ok(clock.elapsed())
    }
}
