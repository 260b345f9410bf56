//! Affine maps and integer sets. Expressions are kept in postfix order, so that neither a long
//! sum nor dropping it recurses.

use allo_sim_ir::{Partition, quote};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Attribute, Parser, Result, Ssa};

#[derive(Debug, Default)]
pub(crate) struct AffineMap {
    /// Dimensions, then symbols. Nothing here tells them apart.
    pub inputs: usize,
    pub results: Vec<Vec<Term>>,
    /// In a set, whether each result must be zero. The others must not be negative.
    pub equalities: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Input(usize),
    Constant(i64),
    Add,
    Sub,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

type Operands = SmallVec<[Ssa; 4]>;

/// What the leaves of an expression are.
enum Inputs<'a, 'o> {
    Named(&'o FxHashMap<&'a str, usize>),
    /// Values, each of which becomes an operand.
    Operands(&'o mut Operands),
}

impl AffineMap {
    pub(crate) fn new(inputs: usize, results: Vec<Vec<Term>>) -> Self {
        Self { inputs, results, equalities: Vec::new() }
    }

    /// Reads the layout that Allo's `partition` writes: a bank for each dimension, then an address.
    pub(super) fn partition(&self, rank: usize) -> Vec<Partition> {
        if self.results.len() != 2 * rank {
            return Vec::new();
        }
        let banking = self.results[..rank].iter().map(|bank| match bank[..] {
            [Term::Input(_)] => Partition::Complete,
            [Term::Input(_), Term::Constant(n @ 1..), Term::Mod] => {
                Partition::Cyclic { banks: n as usize }
            }
            [Term::Input(_), Term::Constant(n @ 1..), Term::FloorDiv] => {
                Partition::Block { size: n as usize }
            }
            _ => Partition::None,
        });
        let banked = banking.clone().any(|it| it != Partition::None);
        if banked { banking.collect() } else { Vec::new() }
    }
}

impl<'a> Parser<'a> {
    /// What follows `affine_map`.
    pub(super) fn affine_map(&mut self) -> Result<AffineMap> {
        self.cursor.expect("<")?;
        let map = self.bare_affine_map()?;
        self.cursor.expect(">")?;
        Ok(map)
    }

    pub(super) fn bare_affine_map(&mut self) -> Result<AffineMap> {
        let names = self.affine_header("->")?;
        let results = self.list("(", ")", |this| this.expression(&mut Inputs::Named(&names)))?;
        Ok(AffineMap::new(names.len(), results))
    }

    /// What follows `affine_set`.
    pub(super) fn affine_set(&mut self) -> Result<AffineMap> {
        self.cursor.expect("<")?;
        let names = self.affine_header(":")?;
        let constraints = self.list("(", ")", |this| {
            let left = this.expression(&mut Inputs::Named(&names))?;
            let relation = ["==", ">=", "<="].into_iter().find(|it| this.cursor.eat(it));
            let relation = relation.ok_or_else(|| this.cursor.expected("`==`, `>=` or `<=`"))?;
            let right = this.expression(&mut Inputs::Named(&names))?;
            let (larger, smaller) = if relation == "<=" { (right, left) } else { (left, right) };
            Ok(([larger, smaller, vec![Term::Sub]].concat(), relation == "=="))
        })?;
        self.cursor.expect(">")?;
        let (results, equalities) = constraints.into_iter().unzip();
        Ok(AffineMap { inputs: names.len(), results, equalities })
    }

    /// Expressions over values, such as `[%i + 1, symbol(%n)]`. Adds the values to `operands`.
    pub(super) fn subscripts(&mut self, operands: &mut Operands) -> Result<AffineMap> {
        let mut used = SmallVec::new();
        let results = self.list("[", "]", |this| this.expression_of_values(&mut used))?;
        operands.extend_from_slice(&used);
        Ok(AffineMap::new(used.len(), results))
    }

    /// An expression whose inputs are numbered by their place in `used`, to which it adds them.
    pub(super) fn expression_of_values(&mut self, used: &mut Operands) -> Result<Vec<Term>> {
        self.expression(&mut Inputs::Operands(used))
    }

    /// A map or set and what it is applied to, such as `#map(%i)[%n]`.
    pub(super) fn applied_map(&mut self, operands: &mut Operands) -> Result<Attribute<'a>> {
        let start = self.cursor.offset();
        let attribute = self.attribute()?;
        let mut inputs = self.list("(", ")", Self::operand)?;
        if self.cursor.at("[") {
            inputs.extend(self.list("[", "]", Self::operand)?);
        }
        if attribute.map().is_none_or(|map| map.inputs != inputs.len()) {
            let message = format!("expected an affine map or set with {} inputs", inputs.len());
            return Err(self.cursor.error(start, message));
        }
        operands.extend(inputs);
        Ok(attribute)
    }

    fn affine_header(&mut self, separator: &str) -> Result<FxHashMap<&'a str, usize>> {
        let start = self.cursor.offset();
        let mut names = self.list("(", ")", |this| this.cursor.word("a dimension"))?;
        if self.cursor.at("[") {
            names.extend(self.list("[", "]", |this| this.cursor.word("a symbol"))?);
        }
        self.cursor.expect(separator)?;
        let numbered: FxHashMap<_, _> = names.iter().copied().zip(0..).collect();
        if numbered.len() != names.len() {
            return Err(self.cursor.error(start, "two inputs of this map have the same name"));
        }
        Ok(numbered)
    }

    fn expression(&mut self, inputs: &mut Inputs<'a, '_>) -> Result<Vec<Term>> {
        let mut terms = Vec::with_capacity(1);
        self.sum(inputs, &mut terms)?;
        Ok(terms)
    }

    fn sum(&mut self, inputs: &mut Inputs<'a, '_>, terms: &mut Vec<Term>) -> Result<()> {
        self.product(inputs, terms)?;
        while let Some(operator) = self.operator(&[("+", Term::Add), ("-", Term::Sub)]) {
            self.product(inputs, terms)?;
            terms.push(operator);
        }
        Ok(())
    }

    fn product(&mut self, inputs: &mut Inputs<'a, '_>, terms: &mut Vec<Term>) -> Result<()> {
        const OPERATORS: [(&str, Term); 4] = [
            ("*", Term::Mul),
            ("floordiv", Term::FloorDiv),
            ("ceildiv", Term::CeilDiv),
            ("mod", Term::Mod),
        ];
        self.factor(inputs, terms)?;
        while let Some(operator) = self.operator(&OPERATORS) {
            self.factor(inputs, terms)?;
            terms.push(operator);
        }
        Ok(())
    }

    fn operator(&mut self, choices: &[(&str, Term)]) -> Option<Term> {
        choices.iter().find(|(token, _)| self.cursor.eat(token)).map(|&(_, term)| term)
    }

    fn factor(&mut self, inputs: &mut Inputs<'a, '_>, terms: &mut Vec<Term>) -> Result<()> {
        let start = self.cursor.offset();
        let rest = self.cursor.rest();
        if rest.strip_prefix('-').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            terms.push(Term::Constant(self.cursor.integer()?));
        } else if self.cursor.eat("-") {
            terms.push(Term::Constant(0));
            self.nested(|this| this.factor(inputs, terms))?;
            terms.push(Term::Sub);
        } else if self.cursor.at("(")
            || matches!(inputs, Inputs::Operands(_)) && self.cursor.eat("symbol")
        {
            self.cursor.expect("(")?;
            self.nested(|this| this.sum(inputs, terms))?;
            self.cursor.expect(")")?;
        } else {
            terms.push(Term::Input(match inputs {
                Inputs::Operands(operands) => {
                    operands.push(self.operand()?);
                    operands.len() - 1
                }
                Inputs::Named(names) => {
                    let name = self.cursor.word("an affine expression")?;
                    let message = || format!("{} is not an input of this map", quote(name));
                    *names.get(name).ok_or_else(|| self.cursor.error(start, message()))?
                }
            }));
        }
        Ok(())
    }
}
