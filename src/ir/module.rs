//! Functions that call each other by name.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Dialect, Function};
use crate::ir::error::{Error, ErrorKind};

/// A function's name and types: all that a call needs to know.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Signature<Type> {
    /// The name that calls refer to.
    pub name: String,
    /// The parameters' types, a receiver's included.
    pub params: Vec<Type>,
    /// The results' types.
    pub returns: Vec<Type>,
}

impl<Type> Signature<Type> {
    /// Describes the function `name`, which need not be built yet.
    pub fn new(
        name: &str,
        params: impl IntoIterator<Item = Type>,
        returns: impl IntoIterator<Item = Type>,
    ) -> Self {
        let (params, returns) = (params.into_iter().collect(), returns.into_iter().collect());
        Self {
            name: name.into(),
            params,
            returns,
        }
    }
}

/// Functions with distinct names, and the signatures of those that are defined elsewhere.
///
/// ```
/// use sealant::basic::{Basic, Type};
/// use sealant::{Builder, Module, Signature};
///
/// let exit = Signature::new("exit", [Type::Int], []);
/// let mut b = Builder::new(Basic, "main");
/// let code = b.param("code", Type::Int);
/// b.call(&exit, [code]);
/// b.ret([]);
///
/// let mut module = Module::new(Basic);
/// module.import(exit)?;
/// module.add(b.finish()?)?;
/// assert!(module.function("main").is_some());
/// # Ok::<(), sealant::Error>(())
/// ```
#[derive(Clone)]
pub struct Module<D: Dialect> {
    dialect: D,
    functions: Vec<Function<D>>,
    imports: Vec<Signature<D::Type>>,
    by_name: HashMap<String, Item>,
}

#[derive(Clone, Copy)]
enum Item {
    Function(usize),
    Import(usize),
}

impl<D: Dialect> Module<D> {
    /// An empty module.
    pub fn new(dialect: D) -> Self {
        Self {
            dialect,
            functions: Vec::new(),
            imports: Vec::new(),
            by_name: HashMap::new(),
        }
    }

    /// The dialect of the module's ops and types.
    pub fn dialect(&self) -> &D {
        &self.dialect
    }

    /// Adds a function, unless its name is taken.
    #[track_caller]
    pub fn add(&mut self, function: Function<D>) -> Result<(), Error> {
        self.claim(function.name(), Item::Function(self.functions.len()))?;
        self.functions.push(function);
        Ok(())
    }

    /// Declares a function that is defined elsewhere, unless its name is taken.
    #[track_caller]
    pub fn import(&mut self, signature: Signature<D::Type>) -> Result<(), Error> {
        self.claim(&signature.name, Item::Import(self.imports.len()))?;
        self.imports.push(signature);
        Ok(())
    }

    /// The functions, in the order that they were added.
    pub fn functions(&self) -> &[Function<D>] {
        &self.functions
    }

    /// The functions, for editing. A function put in another's place must have the same name.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function<D>> {
        self.functions.iter_mut()
    }

    /// The imports, in the order that they were declared.
    pub fn imports(&self) -> &[Signature<D::Type>] {
        &self.imports
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<&Function<D>> {
        match *self.by_name.get(name)? {
            Item::Function(index) => Some(&self.functions[index]),
            Item::Import(_) => None,
        }
    }

    /// The signature of the function or import with this name.
    pub fn signature(&self, name: &str) -> Option<Signature<D::Type>> {
        Some(match *self.by_name.get(name)? {
            Item::Function(index) => self.functions[index].signature(),
            Item::Import(index) => self.imports[index].clone(),
        })
    }

    #[track_caller]
    fn claim(&mut self, name: &str, item: Item) -> Result<(), Error> {
        if self.by_name.contains_key(name) {
            let message = format!("the module already has a function named `{name}`");
            return Err(Error::new(ErrorKind::DuplicateDefinition, message).at_caller());
        }
        self.by_name.insert(name.into(), item);
        Ok(())
    }
}
