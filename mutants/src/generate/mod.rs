//! Generated mutants: every small fault that the operators find a place for, and a sample of them.
//!
//! A name is `function.subject.change`, with a number from the second of its kind on. It has no line
//! in it, so it outlasts edits of other functions and of other variables.

mod claims;
mod generic;
mod indices;
mod source;
mod streams;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_host::Digest;
use allo_sim_ir::{Design, Expr, Failure, Op, OpKind, Position, StreamId};
use glob::Pattern;
use toml_edit::DocumentMut;

use self::source::{SourceText, Statement};
use crate::edit::Edit;
use crate::mutant::{Change, Mutant};

/// The kinds of generated mutant, each with the function that mutates one statement.
const OPERATORS: [(&str, Operator); 11] = [
    ("operator", values::operators),
    ("constant", values::constants),
    ("comparison", values::comparisons),
    ("bound", indices::bounds),
    ("subscript", indices::subscripts),
    ("width", values::widths),
    ("drop", streams::drops),
    ("swap", streams::swaps),
    ("blocking", streams::blocking),
    ("depth", streams::depths),
    ("claim", claims::claims),
];

/// How many statements away a subject is looked for.
const NEARBY: usize = 12;

type Operator = fn(&Context, &Statement) -> Vec<Candidate>;

/// Which of the generated mutants a campaign takes. An empty list allows all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub(crate) kinds: Vec<String>,
    pub(crate) functions: Vec<Pattern>,
    pub(crate) sample: Option<usize>,
    pub(crate) seed: u64,
}

struct Context<'a> {
    source: SourceText<'a>,
    /// The design, with its directives applied.
    design: &'a Design,
    directives: DocumentMut,
    /// What each line was lowered to.
    ops: BTreeMap<u32, Vec<&'a Op>>,
    /// The lines that use each stream.
    uses: BTreeMap<StreamId, Vec<u32>>,
}

/// A mutant that has yet to get its name.
struct Candidate {
    /// The change, for the name.
    slug: String,
    what: String,
    change: Change,
    /// The subject for the name, if it is not the variable or stream nearest to the statement.
    subject: Option<String>,
    /// The lines that a test must execute to reach the mutant, if they are not the statement's.
    lines: Option<Vec<u32>>,
}

pub(crate) fn kinds() -> Vec<&'static str> {
    OPERATORS.iter().map(|operator| operator.0).collect()
}

/// Every mutant of the functions that `design` uses, in the order of `text`.
pub(crate) fn all(text: &str, directives: &str, design: &Design) -> Result<Vec<Mutant>, Failure> {
    let module = allo_sim_mlir::parse(text)?;
    let source = SourceText::new(text, &module.outline());
    let mut ops = BTreeMap::<u32, Vec<&Op>>::new();
    for op in design.all_ops() {
        ops.entry(op.origin.position.line).or_default().push(op);
    }
    let mut uses = BTreeMap::<StreamId, Vec<u32>>::new();
    for (&line, ops) in &ops {
        for stream in ops.iter().filter_map(|op| op.stream()) {
            uses.entry(stream).or_default().push(line);
        }
    }
    let directives = directives.parse().map_err(|it| Failure::Internal(format!("{it}")))?;
    let context = Context { source, design, directives, ops, uses };
    let statements = &context.source.statements;
    let lowered = statements.iter().filter(|it| context.ops.contains_key(&it.line()));
    let used: BTreeSet<&str> = lowered.map(|it| it.heading.function).collect();

    let (mut mutants, mut counts) = (Vec::new(), BTreeMap::<String, u32>::new());
    for statement in statements.iter().filter(|it| used.contains(it.heading.function)) {
        let function = statement.heading.function;
        for (kind, operator) in OPERATORS {
            for Candidate { slug, what, change, subject, lines } in operator(&context, statement) {
                let subject = subject.or_else(|| context.subject(statement));
                let parts = [Some(function), subject.as_deref(), Some(&slug)];
                let mut name = Vec::from_iter(parts.into_iter().flatten().map(word)).join(".");
                let count = counts.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
                if *count > 1 {
                    name += &format!(".{count}");
                }
                let lines =
                    lines.unwrap_or_else(|| Vec::from_iter(context.executed_line(statement)));
                let (function, line) = (Some(function.into()), Some(statement.line()));
                mutants.push(Mutant {
                    name,
                    kind,
                    what,
                    change,
                    function,
                    line,
                    location: None,
                    lines,
                });
            }
        }
    }
    Ok(mutants)
}

impl Selection {
    /// The kinds take turns, so that the rare ones are in every sample. Within a kind the order
    /// depends only on the seed and each name, so a larger sample holds a smaller one, and an edit
    /// of the design leaves most of a sample as it was.
    pub(crate) fn choose(&self, mut mutants: Vec<Mutant>) -> Vec<Mutant> {
        mutants.retain(|it| {
            let function = it.function.as_deref().unwrap_or_default();
            (self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == it.kind))
                && (self.functions.is_empty()
                    || self.functions.iter().any(|it| it.matches(function)))
        });
        let Some(sample) = self.sample else { return mutants };
        let lot = |it: &Mutant| Digest::of([&self.seed.to_le_bytes()[..], it.name.as_bytes()]);
        let mut drawn: Vec<(String, usize)> = mutants.iter().map(lot).zip(0..).collect();
        drawn.sort();
        let mut turns = BTreeMap::<&str, usize>::new();
        let mut turn =
            |index: usize| *turns.entry(mutants[index].kind).and_modify(|it| *it += 1).or_default();
        let mut drawn: Vec<_> = drawn.into_iter().map(|(_, index)| (turn(index), index)).collect();
        drawn.sort_by_key(|&(turn, _)| turn);
        let chosen: BTreeSet<usize> = drawn.iter().take(sample).map(|&(_, index)| index).collect();
        mutants.into_iter().zip(0..).filter(|it| chosen.contains(&it.1)).map(|it| it.0).collect()
    }
}

impl Context<'_> {
    fn lowered(&self, statement: &Statement) -> impl Iterator<Item = &Op> {
        self.ops.get(&statement.line()).into_iter().flatten().copied()
    }

    /// Where `statement` is, for a sentence: in the author's source if that is known.
    fn place(&self, statement: &Statement) -> String {
        self.design.locations.cite(Position { line: statement.line(), column: u32::MAX })
    }

    /// Returns a line that is executed whenever `statement` is. Lowering folds some statements away, and
    /// then another of their region stands in. A region with no work at all is dead code.
    fn executed_line(&self, statement: &Statement) -> Option<u32> {
        let works = |it: &&Statement| {
            self.lowered(it).any(|op| !matches!(op.kind, OpKind::Expr(Expr::Const(_))))
        };
        let own = &self.source.statements[statement.index];
        let earlier =
            self.source.statements[..own.index].iter().rev().filter(|it| it.parent == own.parent);
        let earlier = earlier.scan(own.heading.first, |ended, it| {
            (!std::mem::replace(ended, it.heading.first)).then_some(it)
        });
        let mut region = [own].into_iter().chain(self.source.following(own)).chain(earlier);
        region.find(works).map(Statement::line)
    }

    /// The author's name for the loop, variable or stream that `statement` itself touches.
    fn own_subject(&self, statement: &Statement) -> Option<String> {
        let keys = ["loop_name", "to", "from"];
        let written = keys.into_iter().find_map(|key| self.source.attribute(statement, key));
        let stream = || {
            let stream = self.lowered(statement).find_map(Op::stream)?;
            Some(self.design.streams[stream].name.own())
        };
        written.or_else(stream).map(String::from)
    }

    /// The statement's own subject, or else that of a statement that uses its result or gives it an operand.
    fn subject(&self, statement: &Statement) -> Option<String> {
        let all = &self.source.statements;
        let user = |it: &&Statement| it.users.first().map(|&user| &all[user]);
        let input = |it: &&Statement| self.source.definition(*it.operands.first()?);
        let users = std::iter::successors(Some(&all[statement.index]), user).take(NEARBY);
        let inputs = std::iter::successors(Some(&all[statement.index]), input).take(NEARBY);
        users.chain(inputs).find_map(|it| self.own_subject(it))
    }
}

impl Candidate {
    fn new(slug: impl Into<String>, what: impl Into<String>, change: impl Into<Change>) -> Self {
        let (slug, what, change) = (slug.into(), what.into(), change.into());
        Self { slug, what, change, subject: None, lines: None }
    }

    fn about(self, subject: &str, lines: Vec<u32>) -> Self {
        Self { subject: Some(subject.into()), lines: Some(lines), ..self }
    }
}

impl<Edits: Into<Vec<Edit>>> From<Edits> for Change {
    fn from(edits: Edits) -> Self {
        Change::Edits(edits.into())
    }
}

/// A part of a name, with nothing in it that a shell or a pattern would act on.
fn word(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
