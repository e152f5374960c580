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
        Self { name: name.into(), params, returns }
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
        Self { dialect, functions: Vec::new(), imports: Vec::new(), by_name: HashMap::new() }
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

    /// The functions, for editing. A function put in another's place must have the same name, or
    /// [`verify`](Self::verify) reports it.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function<D>> {
        self.functions.iter_mut()
    }

    /// The imports, in the order that they were declared.
    pub fn imports(&self) -> &[Signature<D::Type>] {
        &self.imports
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<&Function<D>> {
        Some(&self.functions[self.position(name)?])
    }

    /// The function with this name, for editing. One put in its place must have the same name, or
    /// [`verify`](Self::verify) reports it.
    ///
    /// ```
    /// # use sealant::{basic::Basic, edit::Editor, passes, text};
    /// let mut module = text::parse(Basic, "function @f() {\nentry.0:\nreturn\n}")?;
    /// let function = module.function_mut("f").unwrap();
    /// passes::remove_dead_instructions(&mut Editor::new(function)?)?;
    /// assert!(module.remove("f").is_some() && module.functions().is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn function_mut(&mut self, name: &str) -> Option<&mut Function<D>> {
        let position = self.position(name)?;
        Some(&mut self.functions[position])
    }

    /// Takes out the function with this name. Calls to it remain, and `verify` reports them.
    ///
    /// The later functions move up, so remove many at once with [`retain`](Self::retain).
    pub fn remove(&mut self, name: &str) -> Option<Function<D>> {
        let position = self.position(name)?;
        self.by_name.remove(name);
        for item in self.by_name.values_mut() {
            if let Item::Function(index) = item {
                *index -= usize::from(*index > position);
            }
        }
        Some(self.functions.remove(position))
    }

    /// Removes each function for which `keeps` is false.
    pub fn retain(&mut self, keeps: impl FnMut(&Function<D>) -> bool) {
        // `keeps` is called for every function before any is removed, so the module stays whole if
        // it panics.
        let mut kept = 0..;
        let positions: Vec<Option<usize>> = (self.functions.iter().map(keeps))
            .map(|is_kept| if is_kept { kept.next() } else { None })
            .collect();
        self.by_name.retain(|_, item| match item {
            Item::Function(index) => positions[*index].map(|new| *index = new).is_some(),
            Item::Import(_) => true,
        });
        let mut positions = positions.into_iter();
        self.functions.retain(|_| positions.next().flatten().is_some());
    }

    /// The signature of the function or import with this name.
    pub fn signature(&self, name: &str) -> Option<Signature<D::Type>> {
        Some(match *self.by_name.get(name)? {
            Item::Function(index) => self.functions[index].signature(),
            Item::Import(index) => self.imports[index].clone(),
        })
    }

    /// Whether the function at `position` has another name than the one that was added there.
    pub(crate) fn is_renamed(&self, position: usize) -> bool {
        self.position(self.functions[position].name()) != Some(position)
    }

    fn position(&self, name: &str) -> Option<usize> {
        match *self.by_name.get(name)? {
            Item::Function(index) => Some(index),
            Item::Import(_) => None,
        }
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
