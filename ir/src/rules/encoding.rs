//! What one instruction word of a target can carry. A band is an affine loop with all that is in it.
//! The rules pass over what lowering made, such as the loops of a `linalg` operation.
//!
//! A condition counts as changing if it comes from a loop variable, a loop-carried value, a stream,
//! or memory that the band writes.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Findings, Subject};
use crate::analysis::Ranges;
use crate::wording::{listed, loop_name};
use crate::{
    Access, Block, Code, Diagnostic, MemoryId, Op, OpKind, Severity, UnitId, Value, quote,
};

/// A field that is unset constrains nothing.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    pub name: Option<String>,
    pub has_predicated_fields: Option<bool>,
    pub requires_static_trip_counts: Option<bool>,
    pub requires_affine_addressing: Option<bool>,
    pub max_address_terms: Option<usize>,
    pub max_loop_depth: Option<usize>,
}

impl Encoding {
    /// Whether `diagnostic` comes from one of these rules.
    pub(crate) fn finds(diagnostic: &Diagnostic) -> bool {
        matches!(
            diagnostic.code,
            Code::PredicatedField
                | Code::AddressTerms
                | Code::LoopDepth
                | Code::StaticTripCount
                | Code::AffineAddressing
        )
    }
}

type Rule = fn(&Walker, &Op) -> Option<Diagnostic>;

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    let encoding = &subject.contract.encoding;
    let rules: [(bool, Rule); 5] = [
        (encoding.has_predicated_fields == Some(false), predicated_field),
        (encoding.max_address_terms.is_some(), address_terms),
        (encoding.max_loop_depth.is_some(), loop_depth),
        (encoding.requires_static_trip_counts == Some(true), static_trip_count),
        (encoding.requires_affine_addressing == Some(true), affine_addressing),
    ];
    let rules: Vec<Rule> = rules.into_iter().filter(|rule| rule.0).map(|rule| rule.1).collect();
    let target = encoding.name.as_deref().map_or("the target".into(), quote);
    // The instances of a function share one finding.
    let mut seen = FxHashSet::default();
    for (unit, body) in subject.design.units.iter().filter(|_| !rules.is_empty()) {
        let (loops, counts, band, found) = Default::default();
        let (ranges, rules, target) = (Ranges::of(body), &rules[..], &*target);
        let mut walker =
            Walker { subject, unit, ranges, rules, target, loops, counts, band, found };
        walker.block(&body.body);
        walker.found.retain(|it| seen.insert((it.code, it.position)));
        findings.diagnostics.append(&mut walker.found);
    }
}

/// A branch in a band is legal if and only if its condition is the same in every iteration.
fn predicated_field(walker: &Walker, op: &Op) -> Option<Diagnostic> {
    let OpKind::If { condition, .. } = op.kind else { return None };
    walker.band.as_ref().filter(|band| band.varying.contains(condition))?;
    let cause = match &walker.counts[condition][..] {
        [] => "from one iteration to the next".into(),
        counts => format!("with {}", walker.names(counts)),
    };
    let repair = "move the branch out of the band, peel the iterations that differ, or compute both values and select one";
    let fact = format!("this condition changes {cause}");
    walker.refuse(Code::PredicatedField, fact, "has no predicated fields", repair)
}

/// An affine access is legal if and only if it depends on at most so many counts.
fn address_terms(walker: &Walker, op: &Op) -> Option<Diagnostic> {
    let (access, most) =
        (op.access().filter(|it| it.affine)?, walker.encoding().max_address_terms?);
    let counts = walker.counts_of(&access.subscripts);
    (counts.len() > most).then_some(())?;
    let (array, names) = (walker.array(access), walker.names(&counts));
    let fact = format!("this address in {array} has {} terms ({names})", counts.len());
    let repair =
        "split fewer of these loops, fuse two of them, or copy a tile to a local array first";
    walker.refuse(Code::AddressTerms, fact, &format!("generates at most {most}"), repair)
}

/// An affine loop is legal if and only if it is at most so many affine loops deep. Any other loop
/// that is too deep is warned of.
fn loop_depth(walker: &Walker, op: &Op) -> Option<Diagnostic> {
    let (info, most) = (op.loop_info()?, walker.encoding().max_loop_depth?);
    let affine = walker.loops.iter().filter(|it| is_affine(it)).count();
    let refused = is_affine(op) && affine == most;
    (refused || walker.loops.len() == most).then_some(())?;
    let fact = format!("{} is nested {} deep", loop_name(info), walker.loops.len() + 1);
    let repair = "split fewer loops, or fuse two of them";
    let found =
        walker.refuse(Code::LoopDepth, fact, &format!("has a loop stack of {most}"), repair);
    found.map(|it| warning_unless(refused, it))
}

/// An affine loop is legal if and only if its bounds are constants. Any other loop whose bounds are
/// not is warned of.
fn static_trip_count(walker: &Walker, op: &Op) -> Option<Diagnostic> {
    let info =
        op.loop_info().filter(|_| op.as_for().and_then(|it| walker.ranges.trips(it)).is_none())?;
    let fact = format!("the bounds of {} are not constants", loop_name(info));
    let repair = "give the loop constant bounds; split by a factor that divides the trip count, after a `peel` if none does";
    let found = walker.refuse(Code::StaticTripCount, fact, "needs static trip counts", repair);
    found.map(|it| warning_unless(is_affine(op), it))
}

/// An access in a band is legal if and only if it is affine.
fn affine_addressing(walker: &Walker, op: &Op) -> Option<Diagnostic> {
    let access = op
        .access()
        .filter(|it| !it.affine && !it.subscripts.is_empty() && walker.band.is_some())?;
    let fact = format!("this access to {} is not affine", walker.array(access));
    let repair = "write each subscript as a sum of constant multiples of loop counts, with no variable or loaded index";
    walker.refuse(Code::AffineAddressing, fact, "needs affine addresses", repair)
}

struct Walker<'a> {
    subject: &'a Subject<'a>,
    unit: UnitId,
    ranges: Ranges,
    rules: &'a [Rule],
    target: &'a str,
    /// The loops that the author wrote around the current operation, the outermost first.
    loops: Vec<&'a Op>,
    /// The places in `loops` of the counts that each value is computed from.
    counts: SecondaryMap<Value, SmallVec<[usize; 2]>>,
    band: Option<Band>,
    found: Vec<Diagnostic>,
}

/// What may change from one iteration of the outermost affine loop to the next.
#[derive(Default)]
struct Band {
    varying: EntitySet<Value>,
    /// How many operations write each memory. A scalar leaves once its one store is seen to be steady.
    writers: FxHashMap<MemoryId, usize>,
    declared: FxHashSet<MemoryId>,
}

impl<'a> Walker<'a> {
    fn block(&mut self, block: &'a Block) {
        for op in &block.ops {
            let written = !op.origin.generated;
            for rule in self.rules.iter().filter(|_| written) {
                self.found.extend(rule(self, op).map(|it| it.at(op.origin.position)));
            }
            let (depth, opens_band) =
                (self.loops.len(), written && is_affine(op) && self.band.is_none());
            if opens_band {
                self.band = Some(Band::of(op));
            }
            if written && op.loop_info().is_some() {
                self.loops.push(op);
                op.as_for().inspect(|it| self.counts[it.body.params[0]].push(depth));
            }
            for block in op.blocks() {
                let params = block.params.iter().filter(|&&it| self.ranges.constant(it).is_none());
                self.band.iter_mut().for_each(|band| band.varying.extend(params.clone().copied()));
                self.block(block);
            }
            self.loops.truncate(depth);
            self.band.take_if(|_| opens_band);
            self.band.iter_mut().for_each(|band| band.follow(op));
            if let OpKind::Expr(_) | OpKind::Load(_) = op.kind {
                self.counts[op.results[0]] = self.counts_of(&op.operands());
            }
        }
    }

    fn counts_of(&self, values: &[Value]) -> SmallVec<[usize; 2]> {
        let mut counts: SmallVec<_> =
            values.iter().flat_map(|&it| &self.counts[it]).copied().collect();
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    fn refuse(&self, code: Code, fact: String, limit: &str, repair: &str) -> Option<Diagnostic> {
        let (unit, target) = (self.subject.unit(self.unit), self.target);
        Some(Diagnostic::error(code, format!("in {unit}, {fact}, but {target} {limit}"), repair))
    }

    fn encoding(&self) -> &Encoding {
        &self.subject.contract.encoding
    }

    fn array(&self, access: &Access) -> String {
        quote(self.subject.design.memory_name(self.unit, access.memory))
    }

    fn names(&self, counts: &[usize]) -> String {
        let name = |&depth: &usize| self.loops[depth].loop_info().and_then(|it| it.name.as_deref());
        listed(counts.iter().map(|depth| name(depth).unwrap_or("_")))
    }
}

impl Band {
    fn of(op: &Op) -> Self {
        let mut band = Self::default();
        for memory in op.inner_ops().filter_map(Op::writes) {
            *band.writers.entry(memory).or_default() += 1;
        }
        band
    }

    fn follow(&mut self, op: &Op) {
        let yields = op.blocks().into_iter().flat_map(|block| &block.yields).copied();
        let steady = !op.operands().into_iter().chain(yields).any(|it| self.varying.contains(it));
        let steady = match op.kind {
            OpKind::Expr(_) | OpKind::If { .. } => steady,
            OpKind::Load(Access { memory, .. }) => steady && !self.writers.contains_key(&memory),
            OpKind::Declare(memory) => self.declared.insert(memory),
            OpKind::Store(Access { memory, .. }, _) => {
                if steady
                    && self.declared.contains(&memory)
                    && self.writers.get(&memory) == Some(&1)
                {
                    self.writers.remove(&memory);
                }
                steady
            }
            _ => false,
        };
        self.varying.extend(op.results.iter().copied().filter(|_| !steady));
    }
}

fn warning_unless(refused: bool, error: Diagnostic) -> Diagnostic {
    match refused {
        true => error,
        false => Diagnostic { severity: Severity::Warning, ..error }
            .with_note("the rule refuses only affine loops, and there is another kind here", None),
    }
}

fn is_affine(op: &Op) -> bool {
    op.as_for().is_some_and(|it| it.affine)
}
