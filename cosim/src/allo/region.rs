//! Cuts a `dataflow` block into its wiring and its processes, and finds what each process waits for.
//!
//! Each call and each loop is a process, and so is each run of other work between them. As in Vitis, an
//! array is a ping-pong buffer, whose reader starts when its writers have ended. Any other sharing of a
//! variable may concern different elements, so it holds a process back only while another can move.
//!
//! The iterations of a `dataflow` loop run in turn, and an array with no initialiser starts as
//! zeros.

use std::collections::{BTreeMap, BTreeSet};

use super::access::{Accesses, Functions, call};
use super::declaration::Declaration;
use super::syntax::{Kind, Statement, words};

#[derive(Default)]
pub(super) struct Region<'a> {
    /// The statements that depend on no process.
    pub(super) wiring: Vec<&'a Statement>,
    /// The declarations whose initialisers are part of a process.
    pub(super) variables: Vec<&'a Statement>,
    pub(super) processes: Vec<Process<'a>>,
}

#[derive(Default)]
pub(super) struct Process<'a> {
    pub(super) name: String,
    pub(super) statements: Vec<&'a Statement>,
    /// The earlier processes that must have ended, by their places among the block's.
    pub(super) after: BTreeSet<usize>,
    /// Those that should have.
    pub(super) rather_after: BTreeSet<usize>,
    pub(super) uses_streams: bool,
    /// True if it only reads an array that one of those writes.
    pub(super) takes_result: bool,
    accesses: Accesses<'a>,
}

/// What is known of the variables of the function that holds the block.
pub(super) struct Scope<'a, 'f> {
    pub(super) functions: &'f Functions<'a>,
    pub(super) streams: &'f BTreeSet<&'a str>,
    pub(super) partitioned: &'f BTreeSet<&'a str>,
}

/// The processes so far that have touched one variable.
#[derive(Default)]
struct Users {
    writers: Vec<usize>,
    /// The readers since the last writer.
    readers: Vec<usize>,
}

pub(super) fn is_region(block: &[Statement]) -> bool {
    block.iter().any(|statement| statement.pragma("dataflow").is_some())
}

pub(super) fn cut<'a>(block: &'a [Statement], scope: &Scope<'a, '_>) -> Region<'a> {
    let (mut region, mut run) = (Region::default(), None::<Process>);
    let mut changing: BTreeSet<&str> = scope.streams.clone();
    for statement in block.iter().take_while(|it| !it.is("return")) {
        let declared =
            Declaration::parse(&statement.text).filter(|_| statement.kind == Kind::Simple);
        let is_late = declared.as_ref().is_some_and(|it| {
            let mut names = words(it.initialiser.unwrap_or_default());
            !it.is_indirect() && !it.is_static && names.any(|name| changing.contains(name))
        });
        if is_late {
            region.variables.push(statement);
        } else if declared.is_some() || statement.kind == Kind::Directive || statement.is("union") {
            region.wiring.push(statement);
            continue;
        }
        let callee = call(statement, scope.functions).map(|(name, _)| name);
        let is_alone = callee.is_some() || statement.is("for") || statement.is("while");
        region.processes.extend(run.take_if(|_| is_alone));
        let process = run.get_or_insert_with(|| {
            let name = callee.or(statement.label());
            let name = name.map_or_else(|| format!("line {}", statement.line), String::from);
            Process { name, ..Process::default() }
        });
        process.statements.push(statement);
        process.accesses.add(statement, scope.functions);
        changing.extend(&process.accesses.writes);
        region.processes.extend(run.take_if(|_| is_alone));
    }
    region.processes.extend(run);
    order(&mut region.processes, scope);
    region
}

fn order<'a>(processes: &mut [Process<'a>], scope: &Scope<'a, '_>) {
    let mut users = BTreeMap::<&str, Users>::new();
    for (place, process) in processes.iter_mut().enumerate() {
        for name in process.accesses.names() {
            if scope.streams.contains(name) {
                process.uses_streams = true;
                continue;
            }
            let Users { writers, readers } = users.entry(name).or_default();
            if process.accesses.writes.contains(name) {
                process.rather_after.extend(readers.drain(..).chain(writers.last().copied()));
                writers.push(place);
                continue;
            }
            if scope.partitioned.contains(name) {
                process.takes_result |= !writers.is_empty();
                process.rather_after.extend(&*writers);
            } else {
                process.after.extend(&*writers);
            }
            readers.push(place);
        }
    }
}
