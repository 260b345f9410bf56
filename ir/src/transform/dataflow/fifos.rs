//! Turns each array that `to` marked into FIFOs: a load gets a token, and a store puts one.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::order_check::{OrderCheck, Tags};
use super::picks::{Pick, Picker, Sweep};
use super::streams::NewStreams;
use crate::analysis::Netlist;
use crate::build::Build;
use crate::transform::Emitter;
use crate::{
    Access, Binding, Block, Design, Expr, IntOp, IntPredicate, Memory, MemoryId, Op, OpKind,
    Storage, StreamId, Target, Token, Type, UnitId, Value, quote, subscripts_of,
};

#[derive(Clone, Debug)]
pub struct FifoArray {
    /// For each dimension, whether it chooses a FIFO. The subscripts of the others mean nothing to hardware.
    pub spatial: Vec<bool>,
    pub depth: usize,
}

struct Converter<'a> {
    arrays: &'a BTreeMap<MemoryId, FifoArray>,
    /// The FIFOs of each array, in row-major order.
    fifos: BTreeMap<MemoryId, Vec<StreamId>>,
    /// The pick of each access of each unit, in program order.
    picks: SecondaryMap<UnitId, Vec<Pick>>,
}

impl FifoArray {
    /// The extents of an array of this `shape` that choose a FIFO.
    pub fn extents(&self, shape: &[usize]) -> Vec<usize> {
        shape
            .iter()
            .zip(&self.spatial)
            .filter(|(_, chooses)| **chooses)
            .map(|(&extent, _)| extent)
            .collect()
    }
}

pub(super) fn convert(
    design: &mut Design,
    arrays: &BTreeMap<MemoryId, FifoArray>,
    streams: &mut NewStreams,
) -> Option<OrderCheck> {
    let mut converter = Converter { arrays, fifos: BTreeMap::new(), picks: SecondaryMap::new() };
    let netlist = Netlist::of(design);
    let dimensions = |memory| {
        let (array, shape) = (arrays.get(&memory)?, &design.memories[memory].shape);
        Some(shape.iter().copied().zip(array.spatial.iter().copied()).collect())
    };
    let mut declared = Vec::new();
    for (id, unit) in &design.units {
        if netlist.units[id].memories.iter().any(|memory| arrays.contains_key(memory)) {
            converter.picks[id] = Picker::new(design, &netlist, id).picks(&dimensions);
        }
        unit.body.walk(&mut |op| {
            declared.extend(op.declares().filter(|it| arrays.contains_key(it)).map(|it| (id, it)))
        });
    }
    for (unit, memory) in declared {
        let Memory { name, ty, shape, unsigned, fixed, origin, .. } =
            design.memories[memory].clone();
        let (array, extents) = (&arrays[&memory], arrays[&memory].extents(&shape));
        let fifos = (0..extents.iter().product()).map(|index| {
            let subscripts = subscripts_of(&extents, index).into_iter();
            let own =
                subscripts.fold(name.clone(), |name, subscript| format!("{name}_{subscript}"));
            let stream = streams.add(design, unit, &own, ty, array.depth, origin.position);
            design.streams[stream].unsigned = unsigned;
            design.streams[stream].fixed = fixed;
            stream
        });
        converter.fifos.insert(memory, fifos.collect());
    }
    let unproved = converter.unproved(design);
    let check = (!unproved.is_empty()).then(|| {
        let mut tagged = design.clone();
        let mut tags = Tags::new(&mut tagged, &unproved, streams);
        converter.rewrite(&mut tagged, Some(&mut tags));
        tags.finish(tagged)
    });
    converter.rewrite(design, None);
    check
}

impl Converter<'_> {
    /// The FIFOs that are not proved to be read in the order in which they are written.
    fn unproved(&self, design: &Design) -> BTreeSet<StreamId> {
        let mut sweeps = BTreeMap::<StreamId, [Vec<Option<&Sweep>>; 2]>::new();
        for (id, unit) in &design.units {
            let mut picks = self.picks[id].iter();
            unit.body.walk(&mut |op| {
                if let Some(fifos) = op.memory().and_then(|memory| self.fifos.get(&memory)) {
                    let pick = picks.next().expect("each access has a pick");
                    for &index in &pick.fifos {
                        let [reads, writes] = sweeps.entry(fifos[index]).or_default();
                        if op.writes().is_some() { writes } else { reads }
                            .push(pick.sweep.as_ref());
                    }
                }
            });
        }
        sweeps.retain(|_, [reads, writes]| match (&reads[..], &writes[..]) {
            ([], _) | (_, []) => false,
            ([Some(read)], [Some(write)]) => read != write,
            _ => true,
        });
        sweeps.into_keys().collect()
    }

    fn rewrite(&self, design: &mut Design, mut tags: Option<&mut Tags>) {
        for id in design.units.keys() {
            let (mut body, mut picks) =
                (std::mem::take(&mut design.units[id].body), self.picks[id].iter());
            let memories = &design.memories;
            Emitter::new(&mut design.units[id]).rebuild(&mut body, &mut |mut op, emitter| {
                for claim in op.loop_info_mut().into_iter().flat_map(|info| &mut info.claims) {
                    claim.memory.take_if(|memory| self.arrays.contains_key(memory));
                }
                let Some(fifos) =
                    op.declares().or(op.memory()).and_then(|memory| self.fifos.get(&memory))
                else {
                    return emitter.ops.push(op);
                };
                let (OpKind::Load(access) | OpKind::Store(access, _)) = &op.kind else {
                    let tags = fifos.iter().filter_map(|&fifo| tags.as_ref()?.stream(fifo));
                    return fifos
                        .iter()
                        .copied()
                        .chain(tags)
                        .for_each(|stream| emitter.effect(OpKind::Open(stream)));
                };
                let (pick, array) =
                    (picks.next().expect("each access has a pick"), &memories[access.memory]);
                let index = self.index(emitter, access, array, pick.may_miss);
                let mut transfer =
                    |emitter: &mut Emitter<'_>, index: usize, result: Option<Value>| {
                        let stream = fifos[index];
                        let kind = match op.kind {
                            OpKind::Store(_, value) => {
                                OpKind::Put { stream, token: Token::Value(value), blocking: true }
                            }
                            _ => OpKind::Get { stream, into: None, blocking: true },
                        };
                        emitter.ops.push(Op::new(kind, result, op.origin));
                        if let Some(tags) = &mut tags {
                            tags.follow(emitter, id, stream, &op, array);
                        }
                    };
                branch(
                    emitter,
                    index,
                    &Vec::from_iter(pick.fifos.iter().copied()),
                    op.results.first().copied(),
                    &mut transfer,
                );
            });
            design.units[id].body = body;
        }
        self.rebind(design);
        for &memory in self.arrays.keys() {
            let unused = &mut design.memories[memory];
            *unused =
                Memory::new(String::new(), unused.ty, Vec::new(), Storage::Local, unused.origin);
        }
    }

    /// The place of the FIFO that `access` picks among those of its array.
    fn index(
        &self,
        emitter: &mut Emitter<'_>,
        access: &Access,
        array: &Memory,
        may_miss: bool,
    ) -> Option<Value> {
        let dimensions =
            access.subscripts.iter().zip(&array.shape).zip(&self.arrays[&access.memory].spatial);
        let mut index = None;
        for ((&subscript, &extent), _) in dimensions.filter(|(_, chooses)| **chooses) {
            let bound = emitter.constant(extent as i128, Type::INDEX);
            if may_miss {
                let condition =
                    emitter.expr(Expr::Compare(IntPredicate::Ult, subscript, bound), Type::BOOL);
                let message =
                    format!("a subscript must choose one of the FIFOs of {}", quote(&array.name));
                emitter.effect(OpKind::Assert { condition, message: message.into() });
            }
            index = Some(index.map_or(subscript, |outer| {
                let first = emitter.int(IntOp::Mul, outer, bound);
                emitter.int(IntOp::Add, first, subscript)
            }));
        }
        index
    }

    /// Hands each unit the FIFOs that it or a unit under it uses, in place of their arrays.
    fn rebind(&self, design: &mut Design) {
        let netlist = Netlist::of(design);
        let mut used = SecondaryMap::<UnitId, BTreeSet<StreamId>>::new();
        for (stream, uses) in netlist.streams.iter() {
            for unit in uses.users.iter().flat_map(|&user| design.lineage(user)) {
                used[unit].insert(stream);
            }
        }
        for (id, unit) in &mut design.units {
            for binding in std::mem::take(&mut unit.bindings) {
                let Target::Memory(memory) = binding.target else {
                    unit.bindings.push(binding);
                    continue;
                };
                match self.fifos.get(&memory).and_then(|fifos| fifos.first().zip(fifos.last())) {
                    Some((first, last)) => {
                        let own = Vec::from_iter(used[id].extract_if(first..=last, |_| true));
                        unit.bindings.extend(
                            own.into_iter()
                                .map(|it| Binding { target: Target::Stream(it), name: None }),
                        );
                    }
                    None if self.arrays.contains_key(&memory) => {}
                    None => unit.bindings.push(binding),
                }
            }
        }
    }
}

/// Emits `transfer` for the one of the sorted `choices` that `index` is, by a search that halves them. A
/// load has a `result`.
fn branch(
    emitter: &mut Emitter<'_>,
    index: Option<Value>,
    choices: &[usize],
    result: Option<Value>,
    transfer: &mut impl FnMut(&mut Emitter<'_>, usize, Option<Value>),
) {
    let (low, high) = match (choices, index) {
        ([], _) => {
            let zero = result.map(|result| {
                Op::new(OpKind::Expr(Expr::Const(Default::default())), [result], emitter.origin)
            });
            return emitter.ops.extend(zero);
        }
        (&[only, ..], None) | (&[only], _) => return transfer(emitter, only, result),
        _ => choices.split_at(choices.len() / 2),
    };
    let pivot = emitter.constant(high[0] as i128, Type::INDEX);
    let test = Expr::Compare(IntPredicate::Slt, index.expect("there is a choice"), pivot);
    let condition = emitter.expr(test, Type::BOOL);
    let [then, otherwise] = [low, high].map(|choices| {
        let outer = std::mem::take(&mut emitter.ops);
        let token = result.map(|result| emitter.unit.values.push(emitter.unit.values[result]));
        branch(emitter, index, choices, token, transfer);
        Box::new(Block {
            params: Vec::new(),
            ops: std::mem::replace(&mut emitter.ops, outer),
            yields: Vec::from_iter(token),
        })
    });
    emitter.ops.push(Op::new(OpKind::If { condition, then, otherwise }, result, emitter.origin));
}
