//! Matches a band to an instruction that the author declares. It changes nothing.
//!
//! It is legal if and only if the band is an innermost perfect nest with the intrinsic's trip counts,
//! and its accesses are exactly the intrinsic's operands, each at an offset that is fixed for the band.
//! That the two compute the same is an obligation.

use std::collections::BTreeMap;

use super::names::{Named, survey};
use super::reorder::perfect_nest;
use crate::analysis::{Forms, Linear, Nest, Ranges, Site};
use crate::rules::Obligation;
use crate::{Code, Design, Failure, For, MemoryId, OpKind, quote};

const CODE: Code = Code::IllegalTensorize;

#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub name: String,
    /// The trip counts, the outermost first.
    pub shape: Vec<usize>,
    /// The operands, of which there are at most [`Intrinsic::MOST_OPERANDS`].
    pub operands: Vec<Operand>,
}

/// One read or write. Those with one name are of the same tile of the same array.
#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    /// The operand as the author wrote it.
    pub text: String,
    pub writes: bool,
    /// For each dimension, how far the subscript moves with one iteration of each loop.
    pub strides: Vec<Vec<i64>>,
}

impl Intrinsic {
    /// Matching tries the operands in every order.
    pub const MOST_OPERANDS: usize = 8;
}

pub(super) fn tensorize(
    design: &Design,
    target: &str,
    intrinsic: &Intrinsic,
    because: Option<&str>,
) -> Result<Obligation, Failure> {
    let matched = survey(design, target, |named, ranges| {
        named.counted(CODE)?;
        check(design, named, ranges, intrinsic).map(|()| named.op.origin.position)
    })?;
    Ok(Obligation {
        kind: "equivalence",
        statement: format!(
            "the band at {} computes what the intrinsic {} computes",
            quote(target),
            quote(&intrinsic.name)
        ),
        because: because.map(String::from),
        position: Some(matched[0].1[0]),
    })
}

/// One distinct access of the band.
struct Found<'n> {
    site: &'n Site,
    strides: Vec<Vec<i64>>,
    /// The array, and what is left of each subscript without the band's counts.
    tile: (MemoryId, Vec<Linear>),
}

fn check(
    design: &Design,
    named: &Named,
    ranges: &Ranges,
    intrinsic: &Intrinsic,
) -> Result<(), Failure> {
    let name = quote(&intrinsic.name);
    let refuse = |fault: String, repair| Err(named.refusal(CODE, &fault, repair));
    let loops: Vec<&For> =
        perfect_nest(named.op, design, ranges).into_iter().map(|it| it.1).collect();
    let trips =
        loops.iter().map(|it| ranges.trips(it).map_or("?".into(), |trips| trips.to_string()));
    let declared = intrinsic.shape.iter().map(usize::to_string);
    let [shape, declared] =
        [trips.collect::<Vec<_>>(), declared.collect()].map(|it| it.join(" x "));
    if shape != declared {
        let fault =
            format!("heads a perfect nest of shape {shape}, but {name} has the shape {declared}");
        return refuse(
            fault,
            "split and reorder the loops until the innermost have that shape, and name the first of them",
        );
    }
    let is_plain = |op: &crate::Op| {
        matches!(
            op.kind,
            OpKind::Expr(_) | OpKind::Declare(_) | OpKind::Load(_) | OpKind::Store(..)
        )
    };
    if let Some(op) = loops[loops.len() - 1].body.ops.iter().find(|op| !is_plain(op)) {
        let place = design.locations.cite(op.origin.position);
        let fault = format!("holds more than loads, stores and arithmetic, at {place}");
        return refuse(fault, "move branches, further loops and stream operations out of the band");
    }
    let nest = Nest::of(loops[0], ranges, &Forms::of(&design.units[named.unit], ranges));
    let show = |memory, site: &Site| {
        format!("{} ({})", nest.show(design.memory_name(named.unit, memory), site), site.verb())
    };
    let mut found: Vec<Found> = Vec::new();
    for (&memory, sites) in nest.sites.iter().filter(|(memory, _)| !nest.is_private(**memory)) {
        for site in sites {
            let Some(new) = Found::of(memory, site, &loops, &nest, ranges) else {
                let access = show(memory, site);
                let fault = format!("has the access {access}, which is not linear in its counts");
                let repair = "write each subscript as a sum of constant multiples of loop counts";
                return refuse(fault, repair);
            };
            let same = |old: &Found| {
                (old.site.writes, &old.strides, &old.tile) == (site.writes, &new.strides, &new.tile)
            };
            if found.len() <= Intrinsic::MOST_OPERANDS && !found.iter().any(same) {
                found.push(new);
            }
        }
    }
    if found.len() != intrinsic.operands.len()
        || !pair_off(&intrinsic.operands, &found.iter().collect::<Vec<_>>(), &BTreeMap::new())
    {
        let has: Vec<_> = found.iter().map(|it| show(it.tile.0, it.site)).collect();
        let operand = |it: &Operand| {
            format!("{} ({})", quote(&it.text), if it.writes { "written" } else { "read" })
        };
        let needs: Vec<_> = intrinsic.operands.iter().map(operand).collect();
        let fault =
            format!("has the accesses {}, but {name} has {}", has.join(", "), needs.join(", "));
        return refuse(
            fault,
            "reorder the loops or lay out the arrays as the intrinsic declares them, with the same ranks",
        );
    }
    Ok(())
}

impl<'n> Found<'n> {
    fn of(
        memory: MemoryId,
        site: &'n Site,
        loops: &[&For],
        nest: &Nest,
        ranges: &Ranges,
    ) -> Option<Self> {
        let (mut strides, mut offsets) = (Vec::new(), site.subscripts.clone()?);
        for offset in &mut offsets {
            let stride = |it: &&For| {
                offset.coefficient(it.body.params[0]).checked_mul(ranges.constant(it.step)? as i64)
            };
            strides.push(loops.iter().map(stride).collect::<Option<_>>()?);
            offset.terms.retain(|term| loops.iter().all(|it| it.body.params[0] != term.0));
        }
        let fixed =
            !offsets.iter().flat_map(|offset| &offset.terms).any(|term| nest.varies(term.0));
        fixed.then_some(Self { site, strides, tile: (memory, offsets) })
    }
}

/// Whether each operand can have an access of its own, given the `tiles` that names already stand for.
fn pair_off<'a>(
    operands: &'a [Operand],
    free: &[&'a Found],
    tiles: &BTreeMap<&'a str, &'a (MemoryId, Vec<Linear>)>,
) -> bool {
    let Some((operand, rest)) = operands.split_first() else { return true };
    free.iter().enumerate().any(|(index, found)| {
        let mut tiles = tiles.clone();
        (found.site.writes, &found.strides) == (operand.writes, &operand.strides)
            && *tiles.entry(&operand.name).or_insert(&found.tile) == &found.tile
            && pair_off(rest, &[&free[..index], &free[index + 1..]].concat(), &tiles)
    })
}
