//! The re-timing engine, on runs that are long enough to have steady states.

mod circuits;

use std::fmt::Write;
use std::sync::Arc;

use allo_sim_ir::{Bits, Data, Design, Failure, Type};
use allo_sim_schedule::{Library, schedule};
use allo_sim_sim::{
    Ending, Engine, FinishedCalls, Purpose, Retimer, Throughput, TimedCall, TimedWorkload,
    far_deeper, size_for_throughput,
};
use proptest::prelude::*;

use self::circuits::hold_to_circuits;
use crate::{lower, on, zeros};

/// The words of the argument that steers.
const TABLE: usize = 61;

/// Units that each scan the same frames. Both ends of a stream move a token at the same pixels.
#[derive(Clone, Debug)]
struct Scanners {
    /// The frames, the rows and the columns.
    shape: [u64; 3],
    units: Vec<Scanner>,
    streams: Vec<Wire>,
}

#[derive(Clone, Copy, Debug)]
struct Scanner {
    /// The multiplications between its gets and its puts, which deepen its pipeline.
    products: usize,
    ii: u32,
    /// The trips of a loop at the end of each row, or with `None` as many as the table says.
    row_work: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Wire {
    ends: (usize, usize),
    depth: usize,
    pixels: Pixels,
}

#[derive(Clone, Copy, Debug)]
enum Pixels {
    All,
    /// Those past a margin, as after a filter.
    Inner(u64),
    /// One in so many columns of one in so many rows, as after pooling.
    Strided(u64, u64),
    /// Those whose word of the table is odd.
    Chosen,
}

impl Scanners {
    fn design(&self) -> Arc<Design> {
        let ty = |wire: &Wire| format!("!allo.stream<i32, {}>", wire.depth);
        let list = |item: &dyn Fn(usize, &Wire) -> String| {
            self.streams
                .iter()
                .enumerate()
                .map(|(k, it)| format!(", {}", item(k, it)))
                .collect::<String>()
        };
        let ([frames, rows, columns], table) = (self.shape, format!("memref<{TABLE}xi32>"));
        let (mut text, mut calls) = (String::new(), String::new());
        for (unit, Scanner { products, ii, row_work }) in self.units.iter().enumerate() {
            let add = |value: &str| {
                format!(
                    "%old = affine.load %sum[] : memref<i32>
                     %new = arith.addi %old, {value} : i32
                     affine.store %new, %sum[] : memref<i32>\n"
                )
            };
            let mut body = String::new();
            for (k, wire) in self.streams.iter().enumerate().filter(|it| it.1.ends.1 == unit) {
                let get = format!("%token = allo.stream_get(%s{k}, []) : {} -> i32\n", ty(wire));
                body += &wire.pixels.guard(&(get + &add("%token")));
            }
            body += "%p0 = affine.load %sum[] : memref<i32>\n";
            for step in 0..*products {
                writeln!(body, "%p{} = arith.muli %p{step}, %p{step} : i32", step + 1).unwrap();
            }
            for (k, wire) in self.streams.iter().enumerate().filter(|it| it.1.ends.0 == unit) {
                let put = format!(
                    "allo.stream_put(%s{k}, [], %p{products}) : {} contains i32\n",
                    ty(wire)
                );
                body += &wire.pixels.guard(&put);
            }
            let trips = match row_work {
                Some(trips) => format!("%trips = arith.constant {trips} : index"),
                None => format!(
                    "%length = affine.load %table[%row mod {TABLE}] : {table}
                     %trips = arith.index_cast %length : i32 to index"
                ),
            };
            let (ports, work) = (list(&|k, it| format!("%s{k}: {}", ty(it))), add("%one"));
            write!(
                text,
                "func.func @u{unit}(%table: {table}, %out: memref<i32>{ports}) attributes {{df.kernel}} {{
                 %true = arith.constant true
                 %one = arith.constant 1 : i32
                 %c0 = arith.constant 0 : index
                 %c1 = arith.constant 1 : index
                 %sum = memref.alloc() : memref<i32>
                 affine.store %one, %sum[] : memref<i32>
                 affine.for %frame = 0 to {frames} {{
                 affine.for %row = 0 to {rows} {{
                 affine.for %column = 0 to {columns} {{\n{body}}} {{pipeline_ii = {ii} : ui32}}
                 {trips}
                 scf.for %k = %c0 to %trips step %c1 {{\n{work}}}
                 }}\n}}
                 %all = affine.load %sum[] : memref<i32>
                 affine.store %all, %out[] : memref<i32>
                 return\n}}\n"
            )
            .unwrap();
            let (values, types) = (list(&|k, _| format!("%s{k}")), list(&|_, it| ty(it)));
            let call = format!("(%table, %out{unit}{values}) : ({table}, memref<i32>{types})");
            writeln!(calls, "call @u{unit}{call} -> ()").unwrap();
        }
        let outs: String =
            (0..self.units.len()).map(|it| format!(", %out{it}: memref<i32>")).collect();
        writeln!(text, "func.func @top(%table: {table}{outs}) attributes {{dataflow}} {{").unwrap();
        for (k, wire) in self.streams.iter().enumerate() {
            writeln!(text, "%s{k} = allo.stream_construct() {{name = \"s{k}\"}} : {}", ty(wire))
                .unwrap();
        }
        lower(&format!("{text}{calls}return\n}}"))
    }
}

impl Pixels {
    fn guard(self, body: &str) -> String {
        let both = |predicate: &str, [row, column]: [String; 2], bound: u64| {
            format!(
                "%r = affine.apply affine_map<(d0) -> ({row})>(%row)
                 %c = affine.apply affine_map<(d0) -> ({column})>(%column)
                 %bound = arith.constant {bound} : index
                 %in_row = arith.cmpi {predicate}, %r, %bound : index
                 %in_column = arith.cmpi {predicate}, %c, %bound : index
                 %chosen = arith.andi %in_row, %in_column : i1"
            )
        };
        let test = match self {
            Self::All => "%chosen = arith.constant true".into(),
            Self::Inner(margin) => both("sge", ["d0".into(), "d0".into()], margin),
            Self::Strided(rows, columns) => {
                both("eq", [rows, columns].map(|it| format!("d0 mod {it}")), 0)
            }
            Self::Chosen => format!(
                "%word = affine.load %table[(%row * 7 + %column) mod {TABLE}] : memref<{TABLE}xi32>
                 %chosen = arith.trunci %word : i32 to i1"
            ),
        };
        format!("scf.if %true {{\n{test}\nscf.if %chosen {{\n{body}}}\n}}\n")
    }
}

fn scanners() -> impl Strategy<Value = Scanners> {
    let row_work = prop_oneof![4 => Just(Some(0)), 2 => (1..90u64).prop_map(Some), 1 => Just(None)];
    let unit = (0..3usize, prop::sample::select(&[1, 1, 1, 2, 3][..]), row_work)
        .prop_map(|(products, ii, row_work)| Scanner { products, ii, row_work });
    let pixels = prop_oneof![
        4 => Just(Pixels::All),
        2 => (1..4u64).prop_map(Pixels::Inner),
        2 => (1..3u64, 1..4u64).prop_map(|(rows, columns)| Pixels::Strided(rows, columns)),
        1 => Just(Pixels::Chosen),
    ];
    let wire =
        (0..3usize, 1..4usize, 1..30usize, pixels).prop_map(|(from, hops, depth, pixels)| Wire {
            ends: (from, 3.min(from + hops)),
            depth,
            pixels,
        });
    (
        (1..12u64, 2..40u64, 2..90u64),
        prop::collection::vec(unit, 4),
        prop::collection::vec(wire, 1..6),
    )
        .prop_map(|(shape, units, streams)| Scanners { shape: shape.into(), units, streams })
}

proptest! {
    #![proptest_config(crate::seeded(25))]

    #[test]
    fn scanners_take_the_cycles_of_their_circuits(
        scanners in scanners(),
        tables in prop::collection::vec(prop::collection::vec(0..6u64, TABLE), 1..3),
    ) {
        let design = scanners.design();
        let calls = calls_with(&design, tables);
        prop_assert!(hold_to_circuits(&design, &Library::default(), &calls, &on(Engine::Fast)));
    }

    #[test]
    fn floors_change_no_depth_that_sizing_for_throughput_finds(
        mut scanners in scanners(),
        tables in prop::collection::vec(prop::collection::vec(0..6u64, TABLE), 1..3),
    ) {
        scanners.shape[0] = 1;
        let design = scanners.design();
        let mut retimer = record_calls(&design, &calls_with(&design, tables)).unwrap();
        let with_floors = fastest_depths(&design, &mut retimer);
        prop_assert_eq!(with_floors, fastest_depths(&design, &mut OnlyRuns(retimer)));
    }
}

fn calls_with(design: &Design, tables: Vec<Vec<u64>>) -> Vec<Vec<Data>> {
    let call = |table: Vec<u64>| {
        let mut arguments = zeros(design);
        arguments[0] = Data::from_elements(Type::Int(32), table.into_iter().map(Bits::from));
        arguments
    };
    tables.into_iter().map(call).collect()
}

/// Hides a recording, so that a search learns from its trials alone.
pub(crate) struct OnlyRuns(pub(crate) Retimer);

impl TimedWorkload for OnlyRuns {
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        self.0.run(depths, budget, profile)
    }
}

pub(crate) fn fastest_depths(design: &Design, workload: &mut dyn TimedWorkload) -> Vec<usize> {
    match size_for_throughput(design, workload).unwrap() {
        Throughput::Reached { mut trade, .. } => trade.pop().unwrap().depths,
        _ => panic!("the calls finish with deep FIFOs"),
    }
}

/// Records a call with zero arguments, which finishes if the FIFOs are deep.
pub(crate) fn record(design: &Design) -> Option<Retimer> {
    record_calls(design, &[zeros(design)])
}

fn record_calls(design: &Design, calls: &[Vec<Data>]) -> Option<Retimer> {
    let scheduled = Arc::new(schedule(design, &Library::default()).unwrap());
    let given = Vec::from_iter(design.streams.values().map(|it| it.depth));
    let depths = far_deeper(design, &given);
    let calls = FinishedCalls { calls: calls.iter().map(Vec::as_slice).collect(), depths: &depths };
    Retimer::record(scheduled, calls, Purpose::Sizing, Arc::default()).unwrap()
}

#[test]
fn a_steady_state_of_a_trillion_cycles_adds_the_same_cycles_for_each_frame() {
    let cycles = |frames: u64| {
        let units =
            [0, 2, 0, 70].map(|it| Scanner { products: 1, ii: 1, row_work: Some(it) }).into();
        let wire = |from: usize| Wire { ends: (from, from + 1), depth: 2, pixels: Pixels::All };
        let design =
            Scanners { shape: [frames, 50, 100], units, streams: [0, 1, 2].map(wire).into() }
                .design();
        if frames < 10 {
            let calls = [zeros(&design)];
            assert!(hold_to_circuits(&design, &Library::default(), &calls, &on(Engine::Fast)));
        }
        let calls = record(&design).unwrap().run(&[2; 3], None, false).unwrap();
        assert_eq!(
            (calls[0].outcome.ending, calls[0].outcome.tokens),
            (Ending::Finished, frames * 15_000)
        );
        calls[0].cycles
    };
    let (two, three) = (cycles(2), cycles(3));
    assert_eq!(cycles(200_000_002), two + 200_000_000 * (three - two));
}

#[test]
fn a_pipeline_with_a_bound_from_its_arguments_is_recorded_without_going_round() {
    let design = crate::lower(
        "func.func @top(%bounds: memref<2xi64>, %out: memref<1xi64>) {
           %one = arith.constant 1 : index
           %first = affine.load %bounds[0] : memref<2xi64>
           %end = affine.load %bounds[1] : memref<2xi64>
           %lower = arith.index_cast %first : i64 to index
           %upper = arith.index_cast %end : i64 to index
           scf.for %i = %lower to %upper step %one {
             %count = arith.index_cast %i : index to i64
             affine.store %count, %out[0] : memref<1xi64>
           } {pipeline_ii = 1}
           return
         }",
    );
    let call = |bounds: [i64; 2]| {
        let mut arguments = zeros(&design);
        arguments[0] = Data::from_elements(Type::Int(64), bounds.map(|it| Bits::from(it as u64)));
        [arguments]
    };
    for bounds in [[-3, 4], [5, 6], [6, 6], [9, 2]] {
        assert!(hold_to_circuits(&design, &Library::default(), &call(bounds), &on(Engine::Fast)));
    }
    let cycles = |upper: i64| {
        let mut retimer = record_calls(&design, &call([-3, upper])).unwrap();
        retimer.run(&[], None, false).unwrap()[0].cycles
    };
    assert_eq!(cycles(4 + (1 << 42)), cycles(4) + (1 << 42));
}
