//! Where subscripts are linear and move alike with each loop, the dependence analysis is exact. It is
//! held to a list of every access that the loops make.

use allo_sim_ir::transform::{Action, Step, apply_steps};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

use crate::{claiming, codes, examine, kernel, repeat};

/// The counts of the loops, by depth.
const COUNTS: [&str; 3] = ["i", "j", "k"];

/// For each dimension of `m`, what it is multiplied by.
type Strides = [i64; 2];

#[derive(Clone, Debug)]
enum Statement {
    Access {
        writes: bool,
        offsets: [i64; 2],
    },
    /// Each iteration adds its count, times `strides`, to the subscripts of the accesses in `body`.
    Loop {
        counts: Counts,
        strides: Strides,
        body: Vec<Statement>,
    },
}

#[derive(Clone, Copy, Debug)]
struct Counts {
    lower: i64,
    step: i64,
    trips: i64,
}

/// An access as it happens.
struct Event {
    writes: bool,
    element: [i64; 2],
    /// The iteration of each loop around it.
    when: Vec<i64>,
}

impl Statement {
    /// `outer` has the strides of the loops around it, and `name` is its own.
    fn text(&self, outer: &[Strides], name: &str) -> String {
        match self {
            Self::Access { writes, offsets } => {
                let [row, column] = [0, 1].map(|dimension| {
                    let term = |(strides, count): (&Strides, _)| {
                        format!("%{count} * {} + ", strides[dimension])
                    };
                    let terms: String = outer.iter().zip(COUNTS).map(term).collect();
                    format!("{terms}{}", offsets[dimension])
                });
                match writes {
                    true => format!("affine.store %one, %m[{row}, {column}] :M\n"),
                    false => format!("%{name} = affine.load %m[{row}, {column}] :M\n"),
                }
            }
            Self::Loop { counts: Counts { lower, step, trips }, strides, body } => {
                let inner = [outer, &[*strides]].concat();
                let text = |(it, place): (&Self, u32)| it.text(&inner, &format!("{name}_{place}"));
                let bounds = format!("{lower} to {} step {step}", lower + step * trips);
                repeat(
                    COUNTS[outer.len()],
                    &bounds,
                    &body.iter().zip(0..).map(text).collect::<String>(),
                )
            }
        }
    }

    fn events(&self, base: [i64; 2], when: &[i64]) -> Vec<Event> {
        match self {
            &Self::Access { writes, offsets } => {
                vec![Event {
                    writes,
                    element: [0, 1].map(|d| base[d] + offsets[d]),
                    when: when.into(),
                }]
            }
            Self::Loop { counts, strides, body } => {
                let iteration = |trip| {
                    let base =
                        [0, 1].map(|d| base[d] + strides[d] * (counts.lower + counts.step * trip));
                    body.iter().flat_map(move |it| it.events(base, &[when, &[trip]].concat()))
                };
                (0..counts.trips).flat_map(iteration).collect()
            }
        }
    }
}

/// Each event with each later one that touches its element, if either writes.
fn dependences(events: &[Event]) -> impl Iterator<Item = (&Event, &Event)> {
    let with_later =
        move |first: usize| events[first + 1..].iter().map(move |it| (&events[first], it));
    (0..events.len())
        .flat_map(with_later)
        .filter(|(a, b)| a.element == b.element && (a.writes || b.writes))
}

fn access() -> impl Strategy<Value = Statement> {
    (any::<bool>(), [0..6i64, 0..2])
        .prop_map(|(writes, offsets)| Statement::Access { writes, offsets })
}

fn a_loop(
    trips: std::ops::Range<i64>,
    body: impl Strategy<Value = Vec<Statement>>,
) -> impl Strategy<Value = Statement> {
    let counts = (-1..3i64, select(&[1, 1, 2]), trips).prop_map(|(lower, step, trips)| Counts {
        lower,
        step,
        trips,
    });
    (counts, [select(&[1, 1, 0, -1, 2]), select(&[0, 0, 0, 1])], body)
        .prop_map(|(counts, strides, body)| Statement::Loop { counts, strides, body })
}

/// Three loops deep at the most, with accesses and loops side by side.
fn any_nest() -> impl Strategy<Value = Statement> {
    let some = |statement: BoxedStrategy<Statement>| prop::collection::vec(statement, 1..4);
    let or_loop = |inner| prop_oneof![2 => access(), 1 => a_loop(0..4, some(inner))].boxed();
    a_loop(1..7, some(or_loop(or_loop(access().boxed()))))
}

fn perfect_nest() -> impl Strategy<Value = Statement> {
    let innermost = a_loop(1..4, prop::collection::vec(access(), 1..3));
    a_loop(1..4, a_loop(1..4, innermost.prop_map(|it| vec![it])).prop_map(|it| vec![it]))
}

/// The codes that this order of the loops gets, and how many obligations.
fn reorder(nest: &str, order: &[usize]) -> (String, usize) {
    let targets = order.iter().map(|&level| format!("f:{}", COUNTS[level])).collect();
    let step = Step { label: "it".into(), action: Action::Reorder { targets } };
    let findings = apply_steps(&mut kernel(nest), &[step], &Default::default()).unwrap();
    (codes(&findings.diagnostics), findings.obligations.len())
}

#[test]
fn a_reorder_owes_nothing_for_an_array_that_each_iteration_declares_anew() {
    let nest = |body: &str| repeat("i", "%n to 9", &repeat("j", "0 to 9", body));
    let (declare, store) = ("%t = memref.alloc() :A\n", "affine.store %one, %t[0] :A");
    assert_eq!(reorder(&nest(&format!("{declare}{store}")), &[1, 0]), (String::new(), 0));
    assert_eq!(reorder(&format!("{declare}{}", nest(store)), &[1, 0]), (String::new(), 1));
}

proptest! {
    #![proptest_config(Config { failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_distance_that_is_proved_is_the_least_that_happens(nest in any_nest()) {
        let events = nest.events([0, 0], &[]);
        let (mut claims, mut least) = (Vec::new(), Vec::new());
        for (direction, writes) in [("RAW", (true, false)), ("WAR", (false, true)), ("WAW", (true, true))] {
            let directed = dependences(&events).filter(|(a, b)| (a.writes, b.writes) == writes);
            let distances: Vec<u64> = directed.map(|(a, b)| (b.when[0] - a.when[0]) as u64).collect();
            for kind in ["intra", "inter"] {
                claims.push(format!(r#"variable = "m", type = "{kind}", direction = "{direction}""#));
                least.push(distances.iter().copied().filter(|&it| (it == 0) == (kind == "intra")).min());
            }
        }
        let text = claiming(&nest.text(&[], "v"), &claims.join("}, {"));
        let proved: Vec<_> = examine(&kernel(&text)).claims.iter().map(|it| it.min_distance).collect();
        prop_assert_eq!(proved, least, "{}", text);
    }

    #[test]
    fn a_reorder_is_refused_exactly_when_it_reverses_a_dependence(
        nest in perfect_nest(),
        order in Just([0, 1, 2]).prop_shuffle(),
    ) {
        let (text, events) = (nest.text(&[], "v"), nest.events([0, 0], &[]));
        let reordered = |event: &Event| order.map(|level| event.when[level]);
        let reverses = dependences(&events).any(|(a, b)| reordered(a) > reordered(b));
        let verdict = if reverses { "illegal-reorder" } else { "" };
        prop_assert_eq!(reorder(&text, &order), (verdict.into(), 0), "{}", text);
    }
}
