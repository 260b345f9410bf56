//! Random programs that copy, select and send unwritten elements. Each is also run on a model that
//! knows nothing of proofs or of levels of tracking, and the two must agree on whether it faults.

use allo_sim_ir::analysis::{Netlist, maybe_uninitialised};
use allo_sim_ir::{Bits, Data, Type};
use allo_sim_sim::{Ending, Engine};
use proptest::prelude::*;

use crate::{lower, on, simulator};

/// Of the array. The place after its elements is a scalar variable.
const ELEMENTS: i64 = 3;

/// A small number, which may follow from the input, or from the count of the innermost loop.
#[derive(Clone, Copy, Debug)]
enum Number {
    Constant(i64),
    Count(i64),
    Input(usize),
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Element(Number),
    Variable,
}

#[derive(Clone, Debug)]
enum Statement {
    Define(Place),
    /// The first takes the second if the number is 0, and otherwise the third.
    Select([Place; 3], Number),
    Output(Place),
    If(Number, Vec<Statement>, Vec<Statement>),
    /// It makes one iteration more than the number if it is a `while`.
    Loop {
        trips: Number,
        is_while: bool,
        declares: bool,
        body: Vec<Statement>,
    },
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let number = || {
        prop_oneof![
            2 => (0..ELEMENTS).prop_map(Number::Constant),
            3 => (0..ELEMENTS).prop_map(Number::Count),
            1 => (0..2usize).prop_map(Number::Input),
        ]
    };
    let place =
        move || prop_oneof![3 => number().prop_map(Place::Element), 1 => Just(Place::Variable)];
    let simple = prop_oneof![
        5 => place().prop_map(Statement::Define),
        3 => ([place(), place(), place()], number()).prop_map(|(all, by)| Statement::Select(all, by)),
        1 => place().prop_map(Statement::Output),
    ];
    let statement = simple.prop_recursive(3, 16, 4, move |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..4);
        let trips = prop_oneof![(0..6i64).prop_map(Number::Constant), number()];
        prop_oneof![
            1 => (number(), block(), block()).prop_map(|(by, a, b)| Statement::If(by, a, b)),
            2 => (trips, any::<bool>(), prop::bool::weighted(0.2), block())
                .prop_map(|(trips, is_while, declares, body)| Statement::Loop { trips, is_while, declares, body }),
        ]
    });
    prop::collection::vec(statement, 1..7)
}

/// Which places are defined. A loop may declare an array of its own, which hides the outer one.
struct Model {
    inputs: [i64; 2],
    array: [bool; ELEMENTS as usize],
    variable: bool,
    output: bool,
}

impl Model {
    fn number(&self, number: Number, count: i64) -> i64 {
        match number {
            Number::Constant(it) => it,
            Number::Count(offset) => (count + offset) % ELEMENTS,
            Number::Input(which) => self.inputs[which],
        }
    }

    fn place(&mut self, place: Place, count: i64) -> &mut bool {
        match place {
            Place::Element(at) => &mut self.array[self.number(at, count) as usize],
            Place::Variable => &mut self.variable,
        }
    }

    fn run(&mut self, block: &[Statement], count: i64) {
        for statement in block {
            match *statement {
                Statement::Define(place) => *self.place(place, count) = true,
                Statement::Select([to, a, b], by) => {
                    let from = if self.number(by, count) == 0 { a } else { b };
                    *self.place(to, count) = *self.place(from, count);
                }
                Statement::Output(place) => self.output &= *self.place(place, count),
                Statement::If(by, ref a, ref b) => {
                    self.run(if self.number(by, count) == 0 { a } else { b }, count)
                }
                Statement::Loop { trips, is_while, declares, ref body } => {
                    let outer = self.array;
                    for inner in 0..self.number(trips, count) + i64::from(is_while) {
                        self.array = if declares { Default::default() } else { self.array };
                        self.run(body, inner);
                    }
                    self.array = if declares { outer } else { self.array };
                }
            }
        }
    }
}

#[derive(Default)]
struct Printer {
    text: String,
    names: usize,
}

impl Printer {
    fn op(&mut self, operation: String) -> String {
        self.names += 1;
        self.text += &format!("%v{} = {operation}\n", self.names);
        format!("%v{}", self.names)
    }

    fn number(&mut self, number: Number, count: &str) -> String {
        self.op(match number {
            Number::Constant(it) => format!("arith.constant {it} : index"),
            Number::Count(offset) => {
                format!("affine.apply affine_map<(d) -> ((d + {offset}) mod {ELEMENTS})>({count})")
            }
            Number::Input(which) => format!("affine.load %inputs[{which}] : memref<2xindex>"),
        })
    }

    fn is_zero(&mut self, number: Number, count: &str) -> String {
        let number = self.number(number, count);
        self.op(format!("arith.cmpi eq, {number}, %zero : index"))
    }

    fn place(&mut self, place: Place, array: &str, count: &str) -> String {
        match place {
            Place::Element(at) => format!("{array}[{}] : memref<3xindex>", self.number(at, count)),
            Place::Variable => "%variable[] : memref<index>".into(),
        }
    }

    fn load(&mut self, place: Place, array: &str, count: &str) -> String {
        let place = self.place(place, array, count);
        self.op(format!("memref.load {place}"))
    }

    fn block(&mut self, block: &[Statement], array: &str, count: &str) {
        for statement in block {
            let line = match *statement {
                Statement::Define(place) => {
                    format!("memref.store %one, {}", self.place(place, array, count))
                }
                Statement::Select([to, a, b], by) => {
                    let ([a, b], by) =
                        ([a, b].map(|it| self.load(it, array, count)), self.is_zero(by, count));
                    let chosen = self.op(format!("arith.select {by}, {a}, {b} : index"));
                    format!("memref.store {chosen}, {}", self.place(to, array, count))
                }
                Statement::Output(place) => {
                    let new = self.load(place, array, count);
                    let old = self.op("memref.load %output[] : memref<index>".into());
                    let sum = self.op(format!("arith.addi {old}, {new} : index"));
                    format!("memref.store {sum}, %output[] : memref<index>")
                }
                Statement::If(by, ref a, ref b) => {
                    let by = self.is_zero(by, count);
                    for (head, arm) in [(format!("scf.if {by} {{\n"), a), ("} else {\n".into(), b)]
                    {
                        self.text += &head;
                        self.block(arm, array, count);
                    }
                    "}".into()
                }
                Statement::Loop { trips, is_while, declares, ref body } => {
                    let trips = self.number(trips, count);
                    let k = format!("{trips}_count");
                    self.text += &match is_while {
                        true => {
                            format!("{k}_last = scf.while ({k} = %zero) : (index) -> index {{\n")
                        }
                        false => format!("scf.for {k} = %zero to {trips} step %one {{\n"),
                    };
                    let own = declares.then(|| self.op("memref.alloc() : memref<3xindex>".into()));
                    self.block(body, own.as_deref().unwrap_or(array), &k);
                    match is_while {
                        true => format!(
                            "{k}_again = arith.cmpi slt, {k}, {trips} : index\nscf.condition({k}_again) {k} : index
                             }} do {{\n^bb0({k}_old: index):
                             {k}_next = arith.addi {k}_old, %one : index\nscf.yield {k}_next : index\n}}"
                        ),
                        false => "}".into(),
                    }
                }
            };
            self.text += &(line + "\n");
        }
    }
}

fn text(program: &[Statement]) -> String {
    let mut printer = Printer::default();
    printer.block(program, "%array", "%zero");
    format!(
        "func.func @top(%inputs: memref<2xindex>, %output: memref<index>) {{
         %zero = arith.constant 0 : index
         %one = arith.constant 1 : index
         %array = memref.alloc() : memref<3xindex>
         %variable = memref.alloc() : memref<index>\n{}return\n}}",
        printer.text
    )
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn a_program_faults_just_if_an_unwritten_element_reaches_its_output(program in statements()) {
        let design = lower(&text(&program));
        let mut simulator = simulator(&design, &on(Engine::Threads));
        for inputs in (0..ELEMENTS * ELEMENTS).map(|it| [it / ELEMENTS, it % ELEMENTS]) {
            let mut model = Model { inputs, array: Default::default(), variable: false, output: true };
            model.run(&program, 0);
            let given = Data::from_elements(Type::INDEX, inputs.map(|it| Bits::from(it as u64)));
            let ending = simulator.call(&[given, Data::zeros(Type::INDEX, 1)]).unwrap().ending;
            prop_assert_eq!(ending, if model.output { Ending::Finished } else { Ending::Fault }, "{:?}", inputs);
        }
    }
}

#[test]
fn a_window_that_is_used_only_once_it_has_filled_is_proved_however_long_the_loop() {
    let is_proved = |first_use: u32| {
        let design = lower(&format!(
            "func.func @top(%n: index, %x: memref<i32>, %y: memref<i32>) {{
               %zero = arith.constant 0 : index
               %one = arith.constant 1 : index
               %first = arith.constant {first_use} : index
               %window = memref.alloc() : memref<3xi32>
               scf.for %i = %zero to %n step %one {{
                 affine.for %k = 0 to 2 {{
                   %old = affine.load %window[%k + 1] : memref<3xi32>
                   affine.store %old, %window[%k] : memref<3xi32>
                 }}
                 %new = affine.load %x[] : memref<i32>
                 affine.store %new, %window[2] : memref<3xi32>
                 %is_full = arith.cmpi sge, %i, %first : index
                 scf.if %is_full {{
                   %oldest = affine.load %window[0] : memref<3xi32>
                   affine.store %oldest, %y[] : memref<i32>
                 }}
               }}
               return
             }}"
        ));
        maybe_uninitialised(&design, &Netlist::of(&design)).is_empty()
    };
    assert_eq!([1, 2].map(is_proved), [false, true]);
}
