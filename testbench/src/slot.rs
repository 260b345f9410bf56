//! The arguments and results of a design, as files see them.

use std::collections::BTreeSet;
use std::fmt;

use allo_sim_ir::{Code, Data, Design, Element, Failure, Port, subscripts_of};

use crate::format::invalid;

/// One argument or result of the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// `arg0`, `ret1` and so on.
    pub key: String,
    /// What the author calls it, where the IR tells. Files may use this in place of the key.
    pub name: Option<String>,
    pub element: Element,
    /// `None` is an extent that the call chooses.
    pub shape: Vec<Option<usize>>,
    pub role: Role,
    /// True if the IR does not give the sign of its integers, so that values of either sign fit.
    pub either_sign: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An argument passed by value, which is no output.
    Scalar,
    /// An array argument that the design is not known to write.
    Array,
    WrittenArray,
    Result,
}

/// The contents of a [`Slot`] in one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub data: Data,
}

impl Role {
    /// True if the design gives it its value.
    pub fn is_computed(self) -> bool {
        matches!(self, Role::WrittenArray | Role::Result)
    }
}

impl Slot {
    /// Argument `index` of a top that has not been lowered yet.
    pub fn argument(
        index: usize,
        name: Option<String>,
        element: Element,
        shape: Vec<Option<usize>>,
    ) -> Self {
        Self {
            key: format!("arg{index}"),
            name,
            element,
            shape,
            role: Role::Array,
            either_sign: false,
        }
    }

    /// Every argument of `design`, then every result. `names` has the arguments' names.
    pub fn all(design: &Design, names: &[Option<String>]) -> Vec<Slot> {
        let mut written = BTreeSet::new();
        for unit in design.units.values() {
            unit.body.walk(&mut |op| written.extend(op.writes()));
        }
        let slot = |key, name, port: &Port, role| {
            let shape = design.memories[port.memory].shape.iter().copied().map(Some).collect();
            Slot { key, name, element: port.element, shape, role, either_sign: false }
        };
        let arguments = design.arguments.iter().enumerate().map(|(index, port)| {
            let role = match (port.scalar, written.contains(&port.memory)) {
                (true, _) => Role::Scalar,
                (false, true) => Role::WrittenArray,
                (false, false) => Role::Array,
            };
            slot(format!("arg{index}"), names.get(index).cloned().flatten(), port, role)
        });
        let results = design.results.iter().enumerate();
        let results = results.map(|(k, port)| slot(format!("ret{k}"), None, port, Role::Result));
        arguments.chain(results).collect()
    }

    /// The slot that `key` stands for: by its key, or else by a name that only one has.
    pub fn find(slots: &[Slot], key: &str) -> Option<usize> {
        slots.iter().position(|slot| slot.key == key).or_else(|| {
            let mut named = (0..slots.len()).filter(|&k| slots[k].name.as_deref() == Some(key));
            named.next().filter(|_| named.next().is_none())
        })
    }

    /// The output that a file with one unnamed array stands for: the only result, or else the only
    /// array that the design writes.
    pub(crate) fn sole_output(slots: &[Slot], file: &str) -> Result<usize, Failure> {
        let found = [Role::Result, Role::WrittenArray, Role::Array]
            .into_iter()
            .map(|role| Slot::having(slots, |it| it == role))
            .find(|found| !found.is_empty());
        match found.as_deref() {
            Some(&[only]) => Ok(only),
            _ => Err(invalid(
                Code::AmbiguousArray,
                format!("{file} has room for one array, and {}", Slot::list_outputs(slots)),
                "say which it is, as in arg1=FILE, or use an .npz or .json file, which has keys",
            )),
        }
    }

    pub(crate) fn having(slots: &[Slot], wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        (0..slots.len()).filter(|&index| wanted(slots[index].role)).collect()
    }

    pub(crate) fn list_outputs(slots: &[Slot]) -> String {
        let outputs = slots.iter().filter(|slot| slot.role != Role::Scalar);
        format!("the design's outputs are: {}", list(outputs))
    }

    /// The slot's type as Allo's Python spells it, such as `int32[4, ?]`.
    pub(crate) fn ty(&self) -> String {
        format!("{}{}", self.element, subscript(self.extents()))
    }

    pub(crate) fn extents(&self) -> impl Iterator<Item = String> {
        self.shape.iter().map(|extent| extent.map_or("?".into(), |extent| extent.to_string()))
    }

    /// The shape of a slot of a lowered design. An extent that nothing has chosen is 1.
    pub(crate) fn fixed_shape(&self) -> Vec<usize> {
        self.shape.iter().map(|extent| extent.unwrap_or(1)).collect()
    }

    /// How many `uint64` words hold each element in a file, if it is too wide for a numpy type.
    pub(crate) fn words(&self) -> Option<usize> {
        matches!(self.element, Element::Int { width: 65.., .. }).then(|| self.element.ty().words())
    }

    /// Element `flat` of an array of this `shape`, as in `arg1[2, 3]`.
    pub fn element_name(&self, shape: &[usize], flat: usize) -> String {
        let index = subscripts_of(shape, flat);
        format!("{}{}", self.key, subscript(index.iter().map(usize::to_string)))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) if *name != self.key => write!(out, "{} ({name})", self.key),
            _ => out.write_str(&self.key),
        }
    }
}

/// The first few of `items`, separated by commas.
pub(crate) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        _ if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The items as Python prints a tuple.
pub(crate) fn tuple(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

fn subscript(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!("[{}]", items.join(", ")) }
}
