//! `[intrinsics.NAME]`, which declares an instruction for `tensorize`.

use allo_sim_ir::transform::{Intrinsic, Operand};
use allo_sim_ir::{Failure, suggest};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::toml_file::{TomlFile, checked};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct IntrinsicTable {
    loops: Vec<String>,
    #[serde(deserialize_with = "trip_counts")]
    shape: Spanned<Vec<usize>>,
    #[serde(default)]
    reads: Vec<Spanned<String>>,
    #[serde(default)]
    writes: Vec<Spanned<String>>,
}

impl IntrinsicTable {
    pub(super) fn read(self, file: &TomlFile, name: Spanned<String>) -> Result<Intrinsic, Failure> {
        let loops: Vec<&str> = self.loops.iter().map(String::as_str).collect();
        let shape = self.shape.get_ref().clone();
        if loops.len() != shape.len() {
            let message =
                format!("there are {} loops, but {} trip counts", loops.len(), shape.len());
            let repair = "give one trip count for each loop";
            return Err(file.error(self.shape.span(), &message, repair));
        }
        let mut operands = Vec::new();
        for (texts, writes) in [(self.reads, false), (self.writes, true)] {
            for text in texts {
                let message = format!("cannot read the operand `{}`", text.get_ref());
                let span = text.span();
                let operand = operand(text.into_inner(), writes, &loops);
                operands.push(operand.map_err(|repair| file.error(span, &message, &repair))?);
            }
        }
        if !(1..=Intrinsic::MOST_OPERANDS).contains(&operands.len()) {
            let message = format!("`{}` has {} operands", name.get_ref(), operands.len());
            let repair =
                format!("list from 1 to {} under `reads` and `writes`", Intrinsic::MOST_OPERANDS);
            return Err(file.error(name.span(), &message, &repair));
        }
        Ok(Intrinsic { name: name.into_inner(), shape, operands })
    }
}

fn trip_counts<'de, D: Deserializer<'de>>(input: D) -> Result<Spanned<Vec<usize>>, D::Error> {
    checked(input, "a list of trip counts, such as [4, 4]", |counts: &Spanned<Vec<usize>>| {
        !counts.get_ref().is_empty() && !counts.get_ref().contains(&0)
    })
}

/// Reads an operand such as `A[i, 2*j - k]`. The error is the repair.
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
