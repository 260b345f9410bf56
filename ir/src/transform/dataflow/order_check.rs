//! Finds the first read of a FIFO whose subscripts are not those of the write that it gets.
//!
//! A FIFO ignores subscripts, and so does the design. The check is a copy of it in which each token is
//! followed, on a stream beside its own, by the address at which it was written. A reader that finds
//! another address than its own records both, in one more argument.

use std::collections::{BTreeMap, BTreeSet};

use super::streams::NewStreams;
use crate::build::Build;
use crate::transform::Emitter;
use crate::{
    Access, Code, Data, Design, Diagnostic, Element, IntOp, IntPredicate, Memory, MemoryId, Op,
    OpKind, Origin, Port, Position, Storage, StreamId, Token, Type, UnitId, quote, subscripts_of,
};

/// A record is the number of the read from 1, its address, and the address of the write.
const RECORD: usize = 3;

#[derive(Clone, Debug)]
pub struct OrderCheck {
    design: Design,
    /// Each FIFO that is checked, with the stream of its addresses.
    tags: BTreeMap<StreamId, (usize, StreamId)>,
    reads: Vec<Read>,
}

/// One load in the text.
#[derive(Clone, Debug)]
struct Read {
    unit: UnitId,
    position: Position,
    array: Memory,
}

/// The check while it is being built.
pub(super) struct Tags {
    /// For each FIFO, its place among the records and the stream of its addresses.
    tags: BTreeMap<StreamId, (usize, StreamId)>,
    reads: Vec<Read>,
    records: MemoryId,
}

impl OrderCheck {
    /// The design to run, with the depths that `checked` has now.
    pub fn design(&self, checked: &Design) -> Design {
        let mut design = self.design.clone();
        for (id, stream) in &checked.streams {
            design.streams[id].depth = stream.depth;
            if let Some(&(_, tag)) = self.tags.get(&id) {
                design.streams[tag].depth = stream.depth;
            }
        }
        design
    }

    /// The last argument of a call of that design.
    pub fn blank_records(&self) -> Data {
        Data::zeros(Type::INDEX, RECORD * self.tags.len())
    }

    /// A warning for the first FIFO of each array in which the `records` of a call show a difference.
    pub fn warnings(&self, checked: &Design, records: &Data) -> Vec<Diagnostic> {
        let (mut warnings, mut seen) = (Vec::new(), BTreeSet::new());
        for (&stream, &(place, _)) in &self.tags {
            let [read, wanted, got] =
                [0, 1, 2].map(|field| records.get(RECORD * place + field).word(0) as i64);
            let Some(Read { unit, position, array }) =
                self.reads.get((read as usize).wrapping_sub(1))
            else {
                continue;
            };
            if !seen.insert(array.origin.position) {
                continue;
            }
            let element = |address: i64| match usize::try_from(address)
                .ok()
                .filter(|&it| it < array.elements())
            {
                Some(address) => {
                    quote(&format!("{}{:?}", array.name, subscripts_of(&array.shape, address)))
                }
                None => format!("an element outside {}", quote(&array.name)),
            };
            let (unit, fifo) = (
                quote(&checked.units[*unit].name.short),
                quote(&checked.streams[stream].name.short),
            );
            let message = format!(
                "{unit} reads {} and gets {}, since {fifo} is a FIFO, which ignores subscripts",
                element(wanted),
                element(got)
            );
            let repair = "read each element once, in the order in which they are written, or do not pass this array to `to`";
            let warning = Diagnostic::warning(Code::FifoOrder, message, repair).at(*position);
            warnings.push(warning.with_note("the FIFO is declared here", array.origin.position));
        }
        warnings
    }
}

impl Tags {
    pub(super) fn new(
        design: &mut Design,
        fifos: &BTreeSet<StreamId>,
        streams: &mut NewStreams,
    ) -> Self {
        let mut tags = BTreeMap::new();
        for (place, &fifo) in fifos.iter().enumerate() {
            let own = format!("addresses of {place}");
            tags.insert(
                fifo,
                (
                    place,
                    streams.add(design, Design::TOP, &own, Type::INDEX, 0, Position::default()),
                ),
            );
        }
        let shape = vec![RECORD * fifos.len()];
        let records = design.memories.push(Memory::new(
            "records".into(),
            Type::INDEX,
            shape,
            Storage::Argument,
            Origin::default(),
        ));
        let element = Element::Int { width: 64, signed: true };
        design.arguments.push(Port { memory: records, element, scalar: false, stream: false });
        Self { tags, reads: Vec::new(), records }
    }

    /// The stream of the addresses of `fifo`, if that is checked.
    pub(super) fn stream(&self, fifo: StreamId) -> Option<StreamId> {
        self.tags.get(&fifo).map(|&(_, stream)| stream)
    }

    /// Emits what follows the transfer that `op`, an access to `array` in `unit`, has made on `fifo`.
    pub(super) fn follow(
        &mut self,
        emitter: &mut Emitter<'_>,
        unit: UnitId,
        fifo: StreamId,
        op: &Op,
        array: &Memory,
    ) {
        let (Some(&(place, stream)), OpKind::Load(access) | OpKind::Store(access, _)) =
            (self.tags.get(&fifo), &op.kind)
        else {
            return;
        };
        let mut address = emitter.constant(0, Type::INDEX);
        for (&subscript, &extent) in access.subscripts.iter().zip(&array.shape) {
            let extent = emitter.constant(extent as i128, Type::INDEX);
            let first = emitter.int(IntOp::Mul, address, extent);
            address = emitter.int(IntOp::Add, first, subscript);
        }
        if op.writes().is_some() {
            return emitter.effect(OpKind::Put {
                stream,
                token: Token::Value(address),
                blocking: true,
            });
        }
        self.reads.push(Read { unit, position: op.origin.position, array: array.clone() });
        let written =
            emitter.value(OpKind::Get { stream, into: None, blocking: true }, Type::INDEX);
        let field = |emitter: &mut Emitter<'_>, field: usize| {
            let subscript = emitter.constant((RECORD * place + field) as i128, Type::INDEX);
            Access { memory: self.records, subscripts: [subscript][..].into(), affine: true }
        };
        emitter.when(IntPredicate::Ne, [written, address], |emitter| {
            let (first, zero) = (field(emitter, 0), emitter.constant(0, Type::INDEX));
            let earlier = emitter.value(OpKind::Load(first), Type::INDEX);
            emitter.when(IntPredicate::Eq, [earlier, zero], |emitter| {
                let number = emitter.constant(self.reads.len() as i128, Type::INDEX);
                for (index, value) in [number, address, written].into_iter().enumerate() {
                    let access = field(emitter, index);
                    emitter.effect(OpKind::Store(access, value));
                }
            });
        });
    }

    pub(super) fn finish(self, mut design: Design) -> OrderCheck {
        design.number_loops();
        OrderCheck { design, tags: self.tags, reads: self.reads }
    }
}
