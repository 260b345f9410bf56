//! Holds the checks for unwritten elements and for races to a count of the elements that loops touch.
//! A proof that spares a design its check must never hide a fault.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::{Netlist, contested, may_race, maybe_uninitialised};
use allo_sim_ir::{Bits, Code, Data, Type};
use allo_sim_sim::{Ending, Options, Outcome};
use proptest::prelude::*;

use crate::{ENGINES, lower, on, run, simulator, zeros};

const ROWS: i64 = 4;
const COLUMNS: i64 = 6;
const ARRAY: &str = "memref<4x6xi32>";

/// Two loops over an array of four rows and six columns.
#[derive(Clone, Debug)]
struct Nest {
    /// The start, the step and the trips of each.
    loops: [(i64, i64, i64); 2],
    /// For the row and for the column: a constant, and the factor of each count.
    subscripts: [[i64; 3]; 2],
}

impl Nest {
    fn new(trips: [i64; 2], subscripts: [[i64; 3]; 2]) -> Self {
        Self { loops: trips.map(|trips| (0, 1, trips)), subscripts }
    }

    fn elements(&self) -> BTreeSet<[i64; 2]> {
        let counts = |(start, step, trips)| (0..trips).map(move |k: i64| start + k * step);
        let pairs = counts(self.loops[0]).flat_map(|i| counts(self.loops[1]).map(move |j| (i, j)));
        pairs.map(|(i, j)| self.subscripts.map(|[c, a, b]| c + a * i + b * j)).collect()
    }

    /// `body` is given the element.
    fn text(&self, body: impl Fn(String) -> String) -> String {
        let [outer, inner] = self
            .loops
            .map(|(start, step, trips)| format!("{start} to {} step {step}", start + step * trips));
        let [row, column] = self.subscripts.map(|[c, a, b]| format!("%i * {a} + %j * {b} + {c}"));
        let body = body(format!("%a[{row}, {column}] : {ARRAY}"));
        format!("affine.for %i = {outer} {{\naffine.for %j = {inner} {{\n{body}\n}}\n}}\n")
    }

    fn writes(&self) -> String {
        self.text(|it| format!("%one = arith.constant 1 : i32\naffine.store %one, {it}"))
    }

    /// Branches on each element.
    fn reads(&self) -> String {
        self.text(|it| {
            format!("%x = affine.load {it}\n%odd = arith.trunci %x : i32 to i1\nscf.if %odd {{\n}}")
        })
    }
}

/// It stays inside the array. A subscript starts where its least value is a given one.
fn nest() -> impl Strategy<Value = Nest> {
    let (counted, factor) =
        ((0i64..2, 1i64..3, 0i64..5), prop::sample::select(vec![0, 0, 0, 1, 1, -1, 2, 3]));
    let subscript = (0i64..3, factor.clone(), factor);
    ([counted.clone(), counted], [subscript.clone(), subscript]).prop_map(|(loops, subscripts)| {
        let mut nest = Nest { loops, subscripts: subscripts.map(|(_, a, b)| [0, a, b]) };
        loop {
            let span = |axis: usize| {
                let all: BTreeSet<i64> = nest.elements().iter().map(|it| it[axis]).collect();
                (all.first().copied().unwrap_or(0), all.last().copied().unwrap_or(0))
            };
            let spans = [span(0), span(1)];
            if spans[0].1 - spans[0].0 < ROWS && spans[1].1 - spans[1].0 < COLUMNS {
                for (axis, extent) in [ROWS, COLUMNS].into_iter().enumerate() {
                    let (least, most) = spans[axis];
                    nest.subscripts[axis][0] =
                        subscripts[axis].0.min(extent - 1 - most + least) - least;
                }
                return nest;
            }
            let longer = usize::from(nest.loops[1].2 > nest.loops[0].2);
            nest.loops[longer].2 -= 1;
        }
    })
}

fn fills_then_reads(fills: &[Nest], reads: &Nest) -> String {
    let fills: String = fills.iter().map(Nest::writes).collect();
    let reads = reads.reads();
    format!(
        "func.func @top() {{\n%a = memref.alloc() {{name = \"a\"}} : {ARRAY}\n{fills}{reads}return\n}}"
    )
}

fn writers(nests: &[Nest]) -> String {
    let kernel = |(k, nest): (usize, &Nest)| {
        format!(
            "func.func @k{k}(%a: {ARRAY}) attributes {{df.kernel}} {{\n{}return\n}}\n",
            nest.writes()
        )
    };
    let calls: String =
        (0..nests.len()).map(|k| format!("func.call @k{k}(%a) : ({ARRAY}) -> ()\n")).collect();
    let kernels: String = nests.iter().enumerate().map(kernel).collect();
    format!("{kernels}func.func @top(%a: {ARRAY}) attributes {{dataflow}} {{\n{calls}return\n}}")
}

fn codes(outcome: &Outcome) -> Vec<&'static str> {
    outcome.diagnostics.iter().map(|it| it.code.name()).collect()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_read_is_a_fault_just_if_its_element_was_not_written(fills in prop::collection::vec(nest(), 0..8), reads in nest()) {
        let written: BTreeSet<_> = fills.iter().flat_map(Nest::elements).collect();
        let wanted = if reads.elements().is_subset(&written) { &[][..] } else { &["uninitialised"] };
        let design = lower(&fills_then_reads(&fills, &reads));
        for engine in ENGINES {
            prop_assert_eq!(codes(&run(&design, &on(engine))), wanted);
        }
    }

    #[test]
    fn tags_find_a_shared_element_that_only_the_inputs_tell_of(units in prop::collection::vec(prop::collection::vec((0u64..6, any::<bool>()), 1..3), 2..4)) {
        let mut text = String::new();
        for (k, accesses) in units.iter().enumerate() {
            text += &format!("func.func @k{k}(%a: memref<6xindex>, %at: memref<6xindex>) attributes {{df.kernel}} {{\n");
            for (j, (_, writes)) in accesses.iter().enumerate() {
                text += &format!("%at{j} = affine.load %at[{}] : memref<6xindex>\n", 2 * k + j);
                text += &match writes {
                    true => format!("memref.store %at{j}, %a[%at{j}] : memref<6xindex>\n"),
                    false => format!("%x{j} = memref.load %a[%at{j}] : memref<6xindex>\n%b{j} = arith.index_cast %x{j} : index to i1\nscf.if %b{j} {{\n}}\n"),
                };
            }
            // Each unit reads and writes the array somewhere in its text, so none waits for another.
            text += "%no = arith.constant false\nscf.if %no {\n%old = memref.load %a[%at0] : memref<6xindex>\nmemref.store %old, %a[%at0] : memref<6xindex>\n}\nreturn\n}\n";
        }
        text += "func.func @top(%a: memref<6xindex>, %at: memref<6xindex>) attributes {dataflow} {\n";
        for k in 0..units.len() {
            text += &format!("func.call @k{k}(%a, %at) : (memref<6xindex>, memref<6xindex>) -> ()\n");
        }
        let clash = |a: &Vec<(u64, bool)>, b: &Vec<(u64, bool)>| a.iter().any(|a| b.iter().any(|b| a.0 == b.0 && (a.1 || b.1)));
        let races = units.iter().enumerate().any(|(k, unit)| units[..k].iter().any(|other| clash(unit, other)));
        let at = (0..6).map(|it| units.get(it / 2).and_then(|unit| unit.get(it % 2)).map_or(0, |it| it.0));
        let arguments = [Data::zeros(Type::INDEX, 6), Data::from_elements(Type::INDEX, at.map(Bits::from))];
        let outcome = simulator(&lower(&(text + "return\n}")), &on(ENGINES[0])).call(&arguments).unwrap();
        prop_assert_eq!(codes(&outcome), if races { &["race"][..] } else { &[] });
    }

    #[test]
    fn writers_race_just_if_they_share_an_element(nests in prop::collection::vec(nest(), 2..4)) {
        let all: BTreeSet<_> = nests.iter().flat_map(Nest::elements).collect();
        let are_apart = all.len() == nests.iter().map(|it| it.elements().len()).sum::<usize>();
        let design = lower(&writers(&nests));
        for engine in ENGINES {
            prop_assert_eq!(codes(&run(&design, &on(engine))), if are_apart { &[][..] } else { &["race"] });
        }
    }
}

/// Ways to cover the array with nests that share no element.
fn tilings() -> Vec<Vec<Nest>> {
    let rows = (0..ROWS).map(|row| Nest::new([1, COLUMNS], [[row, 0, 0], [0, 0, 1]]));
    let columns = (0..COLUMNS).map(|column| Nest::new([ROWS, 1], [[0, 1, 0], [column, 0, 0]]));
    let blocks = (0..4).map(|k| Nest::new([2, 3], [[k / 2 * 2, 1, 0], [k % 2 * 3, 0, 1]]));
    let interleaved = (0..3).map(|k| Nest::new([ROWS, 2], [[0, 1, 0], [k, 0, 3]]));
    let backwards = Nest::new([ROWS, COLUMNS], [[ROWS - 1, -1, 0], [COLUMNS - 1, 0, -1]]);
    vec![
        rows.collect(),
        columns.collect(),
        blocks.collect(),
        interleaved.collect(),
        vec![backwards],
    ]
}

#[test]
fn the_usual_tilings_are_proved_and_so_cost_no_check() {
    let whole = Nest::new([ROWS, COLUMNS], [[0, 1, 0], [0, 0, 1]]);
    for tiles in tilings() {
        let design = lower(&fills_then_reads(&tiles, &whole));
        assert!(maybe_uninitialised(&design, &Netlist::of(&design)).is_empty(), "{tiles:?}");
        let design = lower(&writers(&tiles));
        let netlist = Netlist::of(&design);
        let racy = may_race(&design, &netlist, &contested(&design, &netlist), |_| false);
        assert!(racy.is_empty(), "{tiles:?}");
    }
}

/// Adds `table[at]` to a `Stateful` sum if `at` is below `limit`, and puts the sum in `out`.
const SUMS: &str = r#"
memref.global "private" @__stateful_sum : memref<i32> = dense<0> {static}
func.func @top(%table: memref<2xi32>, %at: i32, %limit: i32, %out: memref<1xi32>) {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %sum = memref.get_global @__stateful_sum : memref<i32>
  %old = affine.load %sum[] : memref<i32>
  %counted = arith.addi %old, %one : i32
  affine.store %counted, %sum[] : memref<i32>
  %index = arith.index_cast %at : i32 to index
  %read = memref.load %table[%index] : memref<2xi32>
  %is_wanted = arith.cmpi ult, %at, %limit : i32
  %term = arith.select %is_wanted, %read, %zero : i32
  %new = arith.addi %counted, %term : i32
  affine.store %new, %sum[] : memref<i32>
  affine.store %new, %out[0] : memref<1xi32>
  return
}"#;

fn sums(options: &Options, calls: &[(u64, u64)]) -> Vec<Outcome> {
    let words =
        |all: &[u64]| Data::from_elements(Type::Int(32), all.iter().map(|&it| Bits::from(it)));
    let mut simulator = simulator(&lower(SUMS), options);
    let call = |&(at, limit): &(u64, u64)| {
        simulator.call(&[words(&[10, 20]), words(&[at]), words(&[limit]), words(&[0])]).unwrap()
    };
    calls.iter().map(call).collect()
}

fn last_words(outcomes: &[Outcome]) -> Vec<u64> {
    outcomes.iter().map(|it| it.arguments.last().unwrap().get(0).word(0)).collect()
}

#[test]
fn a_call_that_is_made_again_with_more_checks_changes_the_state_once() {
    for engine in ENGINES {
        let calls = sums(&on(engine), &[(0, 2), (7, 2), (1, 2), (7, 9)]);
        assert_eq!(last_words(&calls[..3]), [11, 12, 33]);
        assert_eq!(
            calls.iter().map(codes).collect::<Vec<_>>(),
            [&[][..], &[], &[], &["out-of-bounds"]]
        );
        assert!(calls[3].diagnostics[0].message.contains("[7]"), "{:?}", calls[3].diagnostics);
    }
}

#[test]
fn a_fault_that_is_allowed_is_a_warning_and_its_value_is_zero() {
    for engine in ENGINES {
        let options = Options { allow: vec![Code::OutOfBounds], ..on(engine) };
        let calls = sums(&options, &[(0, 2), (7, 9), (1, 2)]);
        assert!(calls.iter().all(|it| it.ending == Ending::Finished && it.errors().count() == 0));
        assert_eq!(
            (last_words(&calls), codes(&calls[1])),
            (vec![11, 12, 33], vec!["out-of-bounds"])
        );
    }
}

/// The source sends a count of its calls twice, as a block, and the sink gets one of the two.
const LEAVES: &str = r#"!link = !allo.stream<memref<3xi17>, 3>
memref.global "private" @__stateful_calls : memref<i17> = dense<0> {static}
func.func @source(%link: !link) attributes {df.kernel} {
  %one = arith.constant 1 : i17
  %calls = memref.get_global @__stateful_calls : memref<i17>
  %old = affine.load %calls[] : memref<i17>
  %new = arith.addi %old, %one : i17
  affine.store %new, %calls[] : memref<i17>
  %block = memref.alloc() : memref<3xi17>
  affine.store %new, %block[2] : memref<3xi17>
  allo.stream_put(%link, [], %block) : !link contains memref<3xi17>
  allo.stream_put(%link, [], %block) : !link contains memref<3xi17>
  return
}
func.func @sink(%out: memref<1xi17>, %link: !link) attributes {df.kernel} {
  %block = allo.stream_get(%link, []) : !link -> memref<3xi17>
  %x = affine.load %block[2] : memref<3xi17>
  affine.store %x, %out[0] : memref<1xi17>
  return
}
func.func @top(%out: memref<1xi17>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !link
  func.call @source(%link) : (!link) -> ()
  func.call @sink(%out, %link) : (memref<1xi17>, !link) -> ()
  return
}"#;

#[test]
fn tokens_stay_from_call_to_call_until_a_reset_and_are_named_when_they_fill_their_stream() {
    let design = lower(LEAVES);
    for engine in ENGINES {
        let mut simulator = simulator(&design, &on(engine));
        let calls: Vec<_> = (0..4).map(|_| simulator.call(&zeros(&design)).unwrap()).collect();
        assert_eq!(last_words(&calls[..3]), [1, 1, 2]);
        assert_eq!(calls.iter().map(|it| it.tokens).collect::<Vec<_>>(), [2, 2, 2, 1]);
        assert_eq!(calls[3].ending, Ending::Deadlock);
        let notes = &calls[3].diagnostics[0].notes;
        assert!(
            notes.iter().any(|it| it.message.contains("`link` still held 3 tokens")),
            "{notes:?}"
        );
        simulator.reset();
        let again = simulator.call(&zeros(&design)).unwrap();
        assert_eq!((again.ending, again.stale.len()), (Ending::Finished, 0));
    }
}

/// Gives out `grid[0, column]` and what the call before kept, and keeps `table[at]`. Only `table[0]` is written.
const KEEPS: &str = r#"
memref.global "private" @__stateful_kept : memref<i32> = dense<0> {static}
func.func @top(%column: index, %at: index, %out: memref<2xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %grid = memref.alloc() {name = "grid"} : memref<2x2xi32>
  linalg.fill ins(%one : i32) outs(%grid : memref<2x2xi32>)
  %cell = memref.load %grid[%zero, %column] : memref<2x2xi32>
  affine.store %cell, %out[0] : memref<2xi32>
  %kept = memref.get_global @__stateful_kept : memref<i32>
  %old = affine.load %kept[] : memref<i32>
  affine.store %old, %out[1] : memref<2xi32>
  %table = memref.alloc() {name = "table"} : memref<2xi32>
  affine.store %one, %table[0] : memref<2xi32>
  %new = memref.load %table[%at] : memref<2xi32>
  affine.store %new, %kept[] : memref<i32>
  return
}"#;

#[test]
fn what_an_earlier_call_left_undefined_stays_so_when_the_checks_change() {
    let design = lower(KEEPS);
    for engine in ENGINES {
        let second_call = |column: u64, allowed: &str| {
            let mut simulator = simulator(
                &design,
                &Options { allow: vec![Code::named(allowed).unwrap()], ..on(engine) },
            );
            let [_, second] = [[0, 1], [column, 0]].map(|indices: [u64; 2]| {
                let [column, at] =
                    indices.map(|it| Data::from_elements(Type::INDEX, [Bits::from(it)]));
                simulator.call(&[column, at, Data::zeros(Type::Int(32), 2)]).unwrap()
            });
            second
        };
        for column in [0, 2, 9] {
            let outcome = second_call(column, "out-of-bounds");
            assert_eq!(outcome.ending, Ending::Fault, "{column}");
            assert!(
                outcome.diagnostics[0].message.contains("reads `table[1]`"),
                "{:?}",
                outcome.diagnostics
            );
        }
        let outcome = second_call(2, "uninitialised");
        assert_eq!(
            (outcome.ending, outcome.arguments[2].get(0)),
            (Ending::Finished, Bits::from(1u64))
        );
    }
}
