//! The tables that declare something: `[encoding]`, `[deadlock]` and `[intrinsics]`.

use allo_sim_ir::rules::Encoding;
use allo_sim_ir::transform::{Intrinsic, Operand};
use allo_sim_ir::{Failure, suggest};
use toml_edit::Item;

use super::table::{COUNT, FLAG, Kind, TEXT, TEXTS, Table};
use super::{Directives, File};

const SHAPE: Kind<Vec<usize>> = Kind("a list of trip counts, such as [4, 4]", |it| {
    let count = |it: &toml_edit::Value| it.as_integer()?.try_into().ok().filter(|&count| count > 0);
    it.as_array().filter(|list| !list.is_empty())?.iter().map(count).collect()
});

pub(super) fn read_encoding(
    file: &File,
    item: &Item,
    directives: &mut Directives,
) -> Result<(), Failure> {
    let keys @ [name, predicated, trips, affine, terms, depth] = [
        "name",
        "has_predicated_fields",
        "requires_static_trip_counts",
        "requires_affine_addressing",
        "max_address_terms",
        "max_loop_depth",
    ];
    let table = Table::new(file, "encoding", item)?.only(&keys)?;
    directives.contract.encoding = Encoding {
        name: table.get(name, TEXT)?,
        has_predicated_fields: table.get(predicated, FLAG)?,
        requires_static_trip_counts: table.get(trips, FLAG)?,
        requires_affine_addressing: table.get(affine, FLAG)?,
        max_address_terms: table.get(terms, COUNT)?.map(|it| it as usize),
        max_loop_depth: table.get(depth, COUNT)?.map(|it| it as usize),
    };
    Ok(())
}

pub(super) fn read_deadlock(
    file: &File,
    item: &Item,
    directives: &mut Directives,
) -> Result<(), Failure> {
    let table = Table::new(file, "deadlock", item)?.only(&["because"])?;
    directives.contract.deadlock_because = table.get("because", TEXT)?;
    Ok(())
}

pub(super) fn read_intrinsics(
    file: &File,
    item: &Item,
    directives: &mut Directives,
) -> Result<(), Failure> {
    for (name, item) in Table::new(file, "intrinsics", item)?.entries() {
        let table = Table::new(file, &format!("intrinsics.{name}"), item)?;
        let table = table.only(&["loops", "shape", "reads", "writes"])?;
        let (loops, shape) = (table.need("loops", TEXTS)?, table.need("shape", SHAPE)?);
        if loops.len() != shape.len() {
            let message =
                format!("there are {} loops, but {} trip counts", loops.len(), shape.len());
            return Err(table.error("shape", &message, "give one trip count for each loop"));
        }
        let (loops, mut operands): (Vec<&str>, _) =
            (loops.iter().map(String::as_str).collect(), Vec::new());
        for (key, writes) in [("reads", false), ("writes", true)] {
            for text in table.get(key, TEXTS)?.unwrap_or_default() {
                let message = format!("cannot read the operand `{text}`");
                operands.push(
                    operand(text, writes, &loops)
                        .map_err(|repair| table.error(key, &message, &repair))?,
                );
            }
        }
        if !(1..=Intrinsic::MOST_OPERANDS).contains(&operands.len()) {
            let repair =
                format!("list from 1 to {} under `reads` and `writes`", Intrinsic::MOST_OPERANDS);
            return Err(table.error(
                "reads",
                &format!("`{name}` has {} operands", operands.len()),
                &repair,
            ));
        }
        directives.intrinsics.push(Intrinsic { name: name.into(), shape, operands });
    }
    Ok(())
}

/// Reads such as `A[i, 2*j - k]`, or gives the repair.
fn operand(text: String, writes: bool, loops: &[&str]) -> Result<Operand, String> {
    let form =
        || "write it as in `A[i, 2*j + k]`, with `0` for a subscript that does not move".to_owned();
    let compact: String = text.split_whitespace().collect();
    let (name, subscripts) =
        compact.strip_suffix(']').and_then(|it| it.split_once('[')).ok_or_else(form)?;
    let row = |subscript: &str| {
        let mut strides = vec![0i64; loops.len()];
        for term in subscript.replace('-', "+-").split('+').filter(|term| !["", "0"].contains(term))
        {
            let (sign, term) = term.strip_prefix('-').map_or((1, term), |term| (-1, term));
            let (factor, count) = term.split_once('*').unwrap_or(("1", term));
            let factor: i32 = factor.parse().map_err(|_| form())?;
            let level = loops.iter().position(|name| *name == count);
            strides[level.ok_or_else(|| suggest(count, loops, "loops"))?] +=
                sign * i64::from(factor);
        }
        Ok(strides)
    };
    let strides = subscripts.split_terminator(',').map(row).collect::<Result<_, String>>()?;
    Ok(Operand { name: name.into(), text, writes, strides })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_is_read_as_a_stride_for_each_dimension_and_loop() {
        let strides = |text: &str| operand(text.into(), false, &["i", "row"]).map(|it| it.strides);
        assert_eq!(
            strides("A[2*row - i, 0, i + i]"),
            Ok(vec![vec![-1, 2], vec![0, 0], vec![2, 0]])
        );
        assert_eq!(strides("alpha[]"), Ok(vec![]));
        assert_eq!(strides("A[rwo]"), Err("did you mean `row`?".into()));
        assert!(strides("A[i*2]").is_err() && strides("A").is_err());
    }
}
