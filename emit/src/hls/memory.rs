//! Arrays and variables: their declarations, and accesses to them.
//!
//! Fresh memory is set to zero, unless the first loop to touch it fills it. A subscript that may be
//! out of range is tested if its unit may leave the value unselected. Any other is trusted to stay
//! inside its dimension, which a run checks.

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{
    Access, Bits, Data, Design, IntOp, Memory, MemoryId, Op, OpKind, Storage, Target, Type, UnitId,
    Value,
};

use super::body::{Body, Effects};
use super::stream::Lanes;
use super::term::{Term, Terms};
use super::text::Text;
use super::types::{CType, Span};
use super::{Context, HlsTool};

/// The constant arrays that several units read.
pub(super) fn shared_tables(cx: &Context) -> Text {
    let mut out = Text::default();
    for (&id, name) in &cx.tables {
        out.line("");
        global(cx, id, name, &mut out);
    }
    out
}

/// The type of the elements. A port has the sign that its caller gives it.
pub(super) fn element_type(design: &Design, id: MemoryId) -> CType {
    use allo_sim_ir::Element::{Fixed, Int};
    let port = design.ports().find(|port| port.memory == id);
    let unsigned = match port.map(|port| port.element) {
        Some(Int { signed, .. } | Fixed { signed, .. }) => !signed,
        _ => design.memories[id].unsigned,
    };
    CType::of(design.memories[id].ty, unsigned)
}

/// The dimensions of an array, as they follow its name. C++ has no empty array.
pub(super) fn dimensions(memory: &Memory) -> String {
    memory.shape.iter().map(|extent| format!("[{}]", extent.max(&1))).collect()
}

impl Body<'_> {
    pub(super) fn element_type(&self, id: MemoryId) -> CType {
        element_type(self.cx.design, id)
    }

    pub(super) fn memory(&self, id: MemoryId) -> String {
        let name = self.declared.get(&Target::Memory(id)).or(self.cx.tables.get(&id));
        name.expect("a memory is declared before it is used").clone()
    }

    pub(super) fn load(&mut self, access: &Access, result: Value) {
        let is_contested = self.cx.layout.contested.contains(access.memory);
        let element = self.access(access);
        self.make_way(None, is_contested);
        let effects = Effects::reading(&self.memory(access.memory), is_contested);
        let term = Term::whole(element, self.element_type(access.memory));
        self.hold(result, term, effects, access.subscripts.is_empty());
    }

    pub(super) fn store(&mut self, access: &Access, value: Value) {
        let (id, ty) = (access.memory, self.element_type(access.memory));
        let term = self.take(value);
        let text = self.terms.assigned(term, ty);
        if !self.declared.contains_key(&Target::Memory(id)) {
            let name = self.claim(Target::Memory(id));
            return self.line(format!("{} {name} = {text};", self.terms.spell(ty)));
        }
        let element = self.access(access);
        self.make_way(Some(&self.memory(id)), self.cx.layout.contested.contains(id));
        self.line(format!("{element} = {text};"));
    }

    /// Gives an array or stream its name in this function.
    pub(super) fn claim(&mut self, target: Target) -> String {
        let design = self.cx.design;
        let name = self.names.claim(match target {
            Target::Memory(id) => design.memory_name(self.id, id),
            Target::Stream(id) => {
                design.streams[id].name.path.rsplit('/').next().unwrap_or_default()
            }
        });
        self.declared.insert(target, name.clone());
        if let Target::Stream(id) = target {
            let lane = |place| self.names.claim(&format!("{name}_lane{place}"));
            let lanes = (1..Lanes::of(self.cx, id).count).map(lane).collect();
            self.lanes.insert(id, lanes);
        }
        name
    }

    /// The variables that stand for an array or a stream that is in scope.
    pub(super) fn arguments(&self, target: Target) -> Vec<String> {
        let mut names = vec![self.declared[&target].clone()];
        if let Target::Stream(id) = target {
            names.extend_from_slice(&self.lanes[&id]);
        }
        names
    }

    /// Declares a memory, but gives a local one no contents.
    pub(super) fn declare(&mut self, id: MemoryId, initialiser: &str) {
        let (memory, name) = (&self.cx.design.memories[id], self.claim(Target::Memory(id)));
        if let Storage::Global { .. } = memory.storage {
            global(self.cx, id, &name, &mut self.out);
        } else {
            let ty = self.terms.spell(self.element_type(id));
            self.out.line(format!("{ty} {name}{}{initialiser};", dimensions(memory)));
        }
        self.array_pragmas(id);
    }

    /// Declares each fresh array and stream that `op` needs, so that none is declared before its time.
    pub(super) fn declare_touched(&mut self, op: &Op) {
        for target in self.take_fresh(op) {
            match (target, &op.kind) {
                (Target::Stream(id), _) => self.declare_stream(id),
                // The store declares it.
                (Target::Memory(id), OpKind::Store(..))
                    if self.cx.design.memories[id].shape.is_empty() => {}
                (Target::Memory(id), _) => self.refresh(id, !fills(self.cx, self.id, op, id)),
            }
        }
    }

    /// Returns the fresh arrays and streams that `op` touches, which are then fresh no longer.
    pub(super) fn take_fresh(&mut self, op: &Op) -> Vec<Target> {
        let mut touched = rustc_hash::FxHashSet::default();
        if !self.fresh.is_empty() {
            touched.extend(self.cx.layout.touched(op));
        }
        self.fresh.extract_if(.., |target| touched.contains(target)).collect()
    }

    /// At the end of a block, clears what it made for others and did not touch.
    pub(super) fn finish_fresh(&mut self) {
        for target in std::mem::take(&mut self.fresh) {
            if let (Target::Memory(id), true) = (target, self.declared.contains_key(&target)) {
                self.refresh(id, true);
            }
        }
    }

    /// Declares a local memory if that is still to do, and makes it zero if it `is_read` unwritten.
    pub(super) fn refresh(&mut self, id: MemoryId, is_read: bool) {
        let (memory, ty) = (&self.cx.design.memories[id], self.element_type(id));
        let zero = constant(self.terms, &Bits::ZERO, memory.ty, ty);
        if !self.declared.contains_key(&Target::Memory(id)) {
            // The constructor of a vendor's class sets nothing.
            let is_plain = matches!(ty, CType::Int { .. }) && !ty.is_class()
                || self.cx.tool != HlsTool::Catapult
                    && matches!(ty, CType::Float(_))
                    && ty.width() > 16;
            match (is_read, memory.shape.is_empty()) {
                (true, true) => return self.declare(id, &format!(" = {zero}")),
                (true, false) if is_plain => return self.declare(id, " = {}"),
                _ => self.declare(id, ""),
            }
        }
        if is_read {
            self.make_way(Some(&self.memory(id)), false);
            self.for_each_element(id, |element, _| format!("{element} = {zero};"));
        }
    }

    /// Prints loops around the statement made from an element and its row-major place.
    pub(super) fn for_each_element(
        &mut self,
        id: MemoryId,
        statement: impl Fn(&str, &str) -> String,
    ) {
        let (shape, entered) = (&self.cx.design.memories[id].shape, self.names.enter());
        let mut counts = Vec::new();
        for &extent in shape {
            let name = self.names.claim_count();
            self.out.open(&format!("for (int {name} = 0; {name} < {extent}; {name}++)"));
            self.pragma_inside_copy(shape.iter().product(), counts.len() + 1 == shape.len());
            counts.push(Term::whole(name, CType::INT).within(Span::between(0, extent)));
        }
        let place = self.address(shape, counts.clone());
        let element = self.element(id, counts);
        self.out.line(statement(&element, &place.text));
        shape.iter().for_each(|_| self.out.close());
        self.names.leave(entered);
    }

    fn access(&mut self, access: &Access) -> String {
        let shape = &self.cx.design.memories[access.memory].shape;
        // In C++ a subscript must stay in its own dimension. One that comes from data is trusted to.
        let is_counted =
            self.is_certain && access.subscripts.iter().all(|&it| self.usage.counted.contains(it));
        let mut subscripts: Vec<Term> =
            access.subscripts.iter().map(|&it| self.index(it)).collect();
        let may_pass_dimension =
            |(it, &extent): (&Term, &usize)| !it.span.is_natural() || it.span.max >= extent.into();
        if subscripts.len() > 1
            && is_counted
            && subscripts.iter().zip(shape).any(may_pass_dimension)
        {
            subscripts = vec![self.address(shape, subscripts)];
        }
        if subscripts.len() != shape.len() && !self.is_flat(access.memory) {
            subscripts = self.split(shape, subscripts.remove(0));
        }
        self.element(access.memory, subscripts)
    }

    /// TAPA reaches the top's arrays through pointers.
    fn is_flat(&self, id: MemoryId) -> bool {
        self.cx.tool == HlsTool::Tapa && self.cx.is_mapped(id)
    }

    fn element(&self, id: MemoryId, subscripts: Vec<Term>) -> String {
        let subscripts = match self.is_flat(id) {
            true => vec![self.address(&self.cx.design.memories[id].shape, subscripts)],
            false => subscripts,
        };
        subscripts.iter().fold(self.memory(id), |text, it| format!("{text}[{}]", it.text))
    }

    /// The row-major place of an element.
    fn address(&self, shape: &[usize], subscripts: Vec<Term>) -> Term {
        let apply = |op, a, b| self.terms.integer(op, a, b, 64, 64);
        let mut subscripts = subscripts.into_iter();
        let first = subscripts.next().unwrap_or(self.terms.number(0));
        let place =
            subscripts.zip(shape.iter().skip(1)).fold(first, |place, (subscript, &extent)| {
                apply(IntOp::Add, apply(IntOp::Mul, place, self.terms.number(extent)), subscript)
            });
        self.terms.promote(self.terms.signed(place, 64))
    }

    /// The subscripts of the element at `place`.
    fn split(&mut self, shape: &[usize], place: Term) -> Vec<Term> {
        let terms = self.terms;
        let is_name = place.text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let place = if is_name { place } else { self.name("place", place) };
        let size = shape.iter().product::<usize>().max(1);
        let place = place.within(Span::between(0, size - 1));
        let subscript = |dimension: usize| {
            let stride = shape[dimension + 1..].iter().product::<usize>().max(1);
            let apply = |op, a, by: usize| terms.integer(op, a, terms.number(by.max(1)), 64, 64);
            let row =
                if stride == 1 { place.clone() } else { apply(IntOp::DivU, place.clone(), stride) };
            if dimension == 0 { row } else { apply(IntOp::RemU, row, shape[dimension]) }
        };
        (0..shape.len()).map(subscript).collect()
    }
}

/// Whether `op`, the first in `unit` to touch a fresh memory, writes all of it and reads none.
pub(super) fn fills(cx: &Context, unit: UnitId, op: &Op, id: MemoryId) -> bool {
    match &op.kind {
        OpKind::Get { into, .. } => *into == Some(id),
        OpKind::Run(children) => {
            if children.iter().all(|&child| cx.design.units[child].is_process) {
                return !cx.maybe_uninitialised.contains(id);
            }
            let &[child] = &children[..] else { return false };
            let mut ops = cx.design.units[child].body.ops.iter();
            let first = ops.find(|op| cx.layout.touches(op, Target::Memory(id)));
            first.is_some_and(|op| fills(cx, child, op, id))
        }
        _ => {
            let may_read = op
                .inner_ops()
                .any(|op| op.reads() == Some(id) || matches!(op.kind, OpKind::Run(_)));
            !may_read && covers(op, id, &cx.design.memories[id], &cx.ranges[unit], &mut Vec::new())
        }
    }
}

/// `counts` are those of the loops around `op` that take every value below an extent, with that extent.
fn covers(
    op: &Op,
    id: MemoryId,
    memory: &Memory,
    ranges: &Ranges,
    counts: &mut Vec<(Value, i128)>,
) -> bool {
    match &op.kind {
        OpKind::Store(Access { memory: stored, subscripts, .. }, _) if *stored == id => {
            let extents = memory.extents(subscripts.len());
            subscripts.iter().zip(extents).enumerate().all(|(place, (subscript, extent))| {
                let is_count = counts.contains(&(*subscript, extent as i128));
                extent == 1 || (is_count && !subscripts[..place].contains(subscript))
            })
        }
        OpKind::For(it) => {
            let bounds = [it.lower, it.step, it.upper].map(|value| ranges.constant(value));
            let [Some(0), Some(1), Some(extent @ 1..)] = bounds else { return false };
            counts.push((it.body.params[0], extent));
            let found = it.body.ops.iter().any(|op| covers(op, id, memory, ranges, counts));
            counts.pop();
            found
        }
        _ => false,
    }
}

fn global(cx: &Context, id: MemoryId, name: &str, out: &mut Text) {
    let memory = &cx.design.memories[id];
    let Storage::Global { initial, .. } = &memory.storage else { return };
    let (terms, ty) = (Terms(cx.tool), element_type(cx.design, id));
    let qualifier = if cx.layout.is_table(cx.design, id) { "static const" } else { "static" };
    let head = format!("{qualifier} {} {name}{}", terms.spell(ty), dimensions(memory));
    let text = |place: usize| constant(terms, &initial.get(place), memory.ty, ty);
    if memory.shape.is_empty() {
        out.line(format!("{head} = {};", text(0)));
    } else if *initial == Data::zeros(memory.ty, initial.len()) {
        out.line(format!("{head} = {{}};"));
    } else {
        out.open(&format!("{head} ="));
        rows(&memory.shape, 0, &text, out);
        out.close_with("};");
    }
}

/// The inside of the braces of an array of this `shape`, whose elements start at `first`.
fn rows(shape: &[usize], first: usize, text: &impl Fn(usize) -> String, out: &mut Text) {
    const WIDTH: usize = 88;
    let (extent, inner) = (shape[0], &shape[1..]);
    if inner.is_empty() {
        let mut line = String::new();
        for item in (first..first + extent).map(text) {
            if !line.is_empty() && line.len() + item.len() > WIDTH {
                out.line(std::mem::take(&mut line).trim_end());
            }
            line += &format!("{item}, ");
        }
        return out.line(line.trim_end());
    }
    let size: usize = inner.iter().product();
    for start in (0..extent).map(|row| first + row * size) {
        let row = (inner.len() == 1)
            .then(|| (start..start + size).map(text).collect::<Vec<_>>().join(", "));
        if let Some(row) = row.filter(|row| row.len() <= WIDTH) {
            out.line(format!("{{{row}}},"));
        } else {
            out.open("");
            rows(inner, start, text, out);
            out.close_with("},");
        }
    }
}

/// The text to give a place of type `to`.
pub(super) fn constant(terms: Terms, bits: &Bits, ty: Type, to: CType) -> String {
    match ty {
        Type::Int(_) => terms.assigned(terms.number(bits.unsigned()), to),
        Type::Float(format) => terms.float_literal(bits, format).text,
    }
}
