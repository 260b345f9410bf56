//! `linalg`. Each operation is a nest of loops with one map from their counts to each operand.

use allo_sim_ir::build::Build;
use allo_sim_ir::{Element, MathOp, Type, Value, limits};

use super::view::{Shape, dimensions};
use super::{Builder, Item, Lowerer, View};
use crate::syntax::{
    AffineMap, Arithmetic, Attribute, LinalgOp, Operation, Region, Result, ScalarOp, Term,
};

impl<'m> Lowerer<'m> {
    pub(super) fn linalg(&mut self, op: &'m Operation<'m>, linalg: LinalgOp) -> Result<Vec<Item>> {
        if linalg == LinalgOp::Index {
            return Ok(vec![Item::Scalar(
                self.frame.counts[op.choice("dim", self.frame.counts.len())?],
            )]);
        }
        let outputs = match linalg {
            LinalgOp::Generic => {
                let sizes = op.attributes.integers("operandSegmentSizes").unwrap_or_default();
                sizes.get(1).map_or(1, |&outputs| outputs as usize)
            }
            LinalgOp::Reduce => op.operands.len() / 2,
            _ => 1,
        };
        let inputs = op.operands.len().checked_sub(outputs).filter(|_| outputs > 0);
        let inputs = inputs.ok_or_else(|| op.malformed("too few operands"))?;
        let (mut operands, mut results) = (self.items(&op.operands[..inputs]), Vec::new());
        let has_body = matches!(linalg, LinalgOp::Generic | LinalgOp::Map | LinalgOp::Reduce);
        let accumulates = has_body || matches!(linalg, LinalgOp::Contract(_) | LinalgOp::Pool(..));
        for &output in &op.operands[inputs..] {
            operands.push(Item::Array(if self.module.types.is_tensor(self.ty(output)) {
                let result =
                    op.results.get(results.len()).ok_or_else(|| op.malformed("too few results"))?;
                let view = self.writable(output, *result, accumulates)?;
                results.push(Item::Array(view.clone()));
                view
            } else {
                self.view(output)?
            }));
        }
        match (linalg, &operands[..]) {
            (LinalgOp::Softmax, [Item::Array(from), Item::Array(to)]) => {
                // Allo always prints `dimension(0)`, and means the last.
                let dim = Some(op.choice("dimension", from.shape.len())?).filter(|&dim| dim > 0);
                self.softmax(from, to, dim.unwrap_or(from.shape.len() - 1))?;
            }
            _ => self.loop_nest(op, linalg, &operands, inputs)?,
        }
        Ok(results)
    }

    fn loop_nest(
        &mut self,
        op: &'m Operation<'m>,
        linalg: LinalgOp,
        operands: &[Item],
        inputs: usize,
    ) -> Result<()> {
        let shapes: Vec<&[usize]> = operands
            .iter()
            .map(|item| if let Item::Array(view) = item { &view.shape[..] } else { &[] })
            .collect();
        let implied;
        let maps: Option<Vec<&AffineMap>> = match op.attributes.list("indexing_maps") {
            Some(maps) => maps.iter().map(Attribute::map).collect(),
            None => {
                implied = implied_maps(op, linalg, &shapes, inputs)?;
                Some(implied.iter().collect())
            }
        };
        let maps = op.needs("indexing_maps", maps.filter(|maps| maps.len() == operands.len()))?;
        let sizes = loop_sizes(op, &maps, &shapes)?;
        let body = matches!(linalg, LinalgOp::Generic | LinalgOp::Map | LinalgOp::Reduce)
            .then(|| op.region(0))
            .transpose()?;
        self.each(&sizes, |this, counts| {
            let mut values = Vec::new();
            for (index, (item, map)) in operands.iter().zip(&maps).enumerate() {
                let is_read = match (linalg, body) {
                    (_, Some(body)) => {
                        body.params.get(index).is_some_and(|&it| this.definition(it).uses > 0)
                    }
                    (LinalgOp::Pool(..), _) => index != 1,
                    _ => index < inputs || matches!(linalg, LinalgOp::Contract(_)),
                };
                values.push(match item {
                    Item::Array(view) if is_read => {
                        this.evaluate(map, counts).and_then(|at| this.load(view, &at, true))?
                    }
                    Item::Array(view) => {
                        this.b.literal(Default::default(), this.design.memories[view.memory].ty)
                    }
                    _ => this.scalar(op.operands[index])?,
                });
            }
            let results = match body {
                None => {
                    let result = this.named_body(op, linalg, values.clone())?;
                    this.offer_element(op, linalg, &values, result)?;
                    vec![Item::Scalar(result)]
                }
                Some(body) => {
                    // The body of `linalg.map` may or may not take the output.
                    if linalg == LinalgOp::Map {
                        values.truncate(body.params.len().max(inputs));
                    }
                    let outer = std::mem::replace(&mut this.frame.counts, counts.to_vec());
                    this.depth += counts.len();
                    let results =
                        this.region(body, values.into_iter().map(Item::Scalar).collect())?;
                    this.depth -= counts.len();
                    this.frame.counts = outer;
                    results
                }
            };
            (inputs..operands.len().max(inputs + results.len())).try_for_each(|index| {
                let (Some(Item::Array(to)), Some(&Item::Scalar(value))) =
                    (operands.get(index), results.get(index - inputs))
                else {
                    return Err(
                        op.malformed("a body that does not yield one number for each output")
                    );
                };
                if let Some(end) = body.and_then(Region::terminator) {
                    this.offer(end.operands[index - inputs], op.operands[index])?;
                }
                let at = this.evaluate(maps[index], counts)?;
                this.store(to, &at, value, true)
            })
        })
    }

    /// The new value of the output, from one element of each operand.
    fn named_body(
        &mut self,
        op: &Operation,
        linalg: LinalgOp,
        mut values: Vec<Value>,
    ) -> Result<Value> {
        let to = self.element_of(op.operands[values.len() - 1])?;
        let old = values.pop().expect("there is an output");
        if !matches!(linalg, LinalgOp::Each(ScalarOp::Select)) {
            let signed = op.attributes.text("cast") != Some("cast_unsigned");
            for (value, &operand) in values.iter_mut().zip(&op.operands) {
                let from = self.element_of(operand)?.int_with_sign(signed);
                *value = self.b.convert(*value, from, to);
            }
        }
        let has_hls_floats = self.frame.facts.is_some() && matches!(to, Element::Float(_));
        let b = &mut self.b;
        let combine = |b: &mut Builder, op, x, y| match op {
            Arithmetic::Min | Arithmetic::Max if has_hls_floats => {
                b.extreme_as_hls(op == Arithmetic::Max, x, y)
            }
            // On single bits, linalg's sum is an `or`.
            Arithmetic::Add if to.ty() == Type::BOOL => b.arithmetic(Arithmetic::Min, x, y, to),
            _ => b.arithmetic(op, x, y, to),
        };
        Ok(match (linalg, &values[..]) {
            (LinalgOp::Copy | LinalgOp::Broadcast | LinalgOp::Transpose, &[x]) => x,
            (LinalgOp::Binary(op), &[x, y]) => combine(b, op, x, y),
            (LinalgOp::Square, &[x]) => b.arithmetic(Arithmetic::Mul, x, x, to),
            (LinalgOp::Reciprocal, &[x]) => b.reciprocal(x),
            (LinalgOp::Each(ScalarOp::Math(MathOp::Abs)), _) if matches!(to.ty(), Type::Int(_)) => {
                b.scalar(ScalarOp::AbsInt, &values, to.ty())?
            }
            (LinalgOp::Each(scalar), _) => b.scalar(scalar, &values, to.ty())?,
            (LinalgOp::Contract(_), &[x, y]) => {
                let product = b.arithmetic(Arithmetic::Mul, x, y, to);
                combine(b, Arithmetic::Add, old, product)
            }
            (LinalgOp::Pool(op, _), &[x, _]) => combine(b, op, old, x),
            _ => return Err(op.malformed("the wrong number of operands")),
        })
    }

    fn softmax(&mut self, from: &View, to: &View, dim: usize) -> Result<()> {
        use allo_sim_ir::FloatOp::{Add, Div, Maximum, Sub};
        let Type::Float(format) = self.design.memories[from.memory].ty else {
            return Err(self.ill_typed("a softmax needs floats"));
        };
        self.each_line(from, to, dim, |this, line| {
            let [lowest, zero] = [f64::NEG_INFINITY, 0.0].map(|value| this.b.float(value, format));
            let [largest] = line.fold(this, [lowest], |this, at, [largest]| {
                let value = this.load(from, at, true)?;
                Ok([this.b.real(Maximum, value, largest)])
            })?;
            let [sum] = line.fold(this, [zero], |this, at, [sum]| {
                let value = this.load(from, at, true)?;
                let lowered = this.b.real(Sub, value, largest);
                let power = this.b.math(MathOp::Exp, lowered);
                this.store(to, at, power, true)?;
                Ok([this.b.real(Add, power, sum)])
            })?;
            line.fold(this, [], |this, at, []| {
                let power = this.load(to, at, true)?;
                let share = this.b.real(Div, power, sum);
                this.store(to, at, share, true).map(|()| [])
            })
            .map(drop)
        })
    }
}

/// Each loop runs over a dimension that its count alone indexes.
fn loop_sizes(op: &Operation, maps: &[&AffineMap], shapes: &[&[usize]]) -> Result<Shape> {
    let loops = maps[0].inputs;
    let fits = |(map, shape): (&&AffineMap, &&[usize])| {
        map.inputs == loops && map.results.len() == shape.len()
    };
    if loops > limits::RANK || !maps.iter().zip(shapes).all(fits) {
        return Err(op.malformed("operands of the wrong ranks"));
    }
    let mut sizes = vec![None; loops];
    for (subscript, &size) in
        maps.iter().zip(shapes).flat_map(|(map, shape)| map.results.iter().zip(*shape))
    {
        if let [Term::Input(count)] = subscript[..]
            && let Some(other) = sizes[count].replace(size).filter(|&other| other != size)
        {
            return Err(op.malformed(format!("operands whose sizes disagree: {other} and {size}")));
        }
    }
    let sizes: Option<Shape> = sizes.into_iter().collect();
    sizes.ok_or_else(|| op.malformed("a loop that no operand gives a size"))
}

fn implied_maps(
    op: &Operation,
    linalg: LinalgOp,
    shapes: &[&[usize]],
    inputs: usize,
) -> Result<Vec<AffineMap>> {
    let rank = shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
    let listed = |key| op.needs(key, dimensions(op.integers(key)?, rank));
    let map =
        |dims: Shape| AffineMap::new(rank, dims.iter().map(|&it| vec![Term::Input(it)]).collect());
    let all = || map((0..rank).collect());
    let without = |dropped: &Shape| map((0..rank).filter(|dim| !dropped.contains(dim)).collect());
    Ok(match linalg {
        LinalgOp::Generic => return op.needs("indexing_maps", None),
        LinalgOp::Contract(formula) | LinalgOp::Pool(_, formula) => formula_maps(op, formula),
        LinalgOp::Broadcast => vec![without(&listed("dimensions")?), all()],
        LinalgOp::Transpose => vec![all(), map(listed("permutation")?)],
        LinalgOp::Reduce => {
            let reduced = listed("dimensions")?;
            (0..shapes.len())
                .map(|index| if index < inputs { all() } else { without(&reduced) })
                .collect()
        }
        _ => shapes
            .iter()
            .map(|shape| if shape.is_empty() { map(Shape::new()) } else { all() })
            .collect(),
    })
}

/// The loops are the output's dimensions, then the others in the order in which they appear.
fn formula_maps(op: &Operation, formula: &str) -> Vec<AffineMap> {
    let mut loops = Vec::new();
    for letter in formula.rsplit(',').take(1).chain([formula]).flat_map(str::chars) {
        if letter.is_ascii_alphabetic() && !loops.contains(&letter) {
            loops.push(letter);
        }
    }
    let count = |name: &str| {
        Term::Input(loops.iter().position(|&it| name.starts_with(it)).expect("listed above"))
    };
    let factor = |key, window: usize| {
        let factors = op.attributes.integers(key).unwrap_or_default();
        Term::Constant(factors.get(window).or(factors.first()).copied().unwrap_or(1))
    };
    let map = |operand: &str| {
        let mut windows = 0..;
        let subscript = |subscript: &str| match subscript.split_once('+') {
            None => vec![count(subscript)],
            Some((outer, inner)) => {
                let window = windows.next().unwrap_or_default();
                let (stride, dilation) = (factor("strides", window), factor("dilations", window));
                vec![count(outer), stride, Term::Mul, count(inner), dilation, Term::Mul, Term::Add]
            }
        };
        AffineMap::new(loops.len(), operand.split_whitespace().map(subscript).collect())
    };
    formula.split(',').map(map).collect()
}
