//! Branches that choose a stream are made as one `put`, and must end as the branches themselves do.

use std::fmt::Write;

use allo_sim_sim::{Ending, Engine};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::{on, run};

/// Enough for the router's loop to count as hot.
const TOKENS: usize = 2100;

/// A router that sends each token by its key, and a sink for each lane.
#[derive(Clone, Debug)]
struct Router {
    /// The key of each branch, and its lane.
    branches: Vec<(usize, usize)>,
    /// True if each branch is in the `else` of the one before.
    is_nested: bool,
    /// The width of the tokens.
    width: u32,
    depth: usize,
    /// The tokens that the first sink leaves.
    left: usize,
}

fn key(token: usize) -> usize {
    token * token / 7 % 5
}

impl Router {
    const LANES: usize = 4;

    /// The tokens of a lane, in order.
    fn lane(&self, lane: usize) -> Vec<usize> {
        let taken = |token: usize| {
            let branches = self.branches.iter().enumerate().filter(move |it| it.1.0 == key(token));
            let branches = branches.take(if self.is_nested { 1 } else { usize::MAX });
            branches.filter(move |it| it.1.1 == lane).map(move |(place, _)| token + place)
        };
        (0..TOKENS).flat_map(taken).collect()
    }

    /// Each branch also counts its tokens, so that it has a result.
    fn text(&self) -> String {
        let (ty, depth) = (format!("i{}", self.width), self.depth);
        let stream = format!("!allo.stream<{ty}, {depth}>");
        let (mut branches, mut closing) = (String::new(), String::new());
        for (place, (key, lane)) in self.branches.iter().enumerate() {
            _ = write!(
                branches,
                "%key{place} = arith.constant {key} : i32
                %is{place} = arith.cmpi eq, %key, %key{place} : i32
                scf.if %is{place} {{
                %place{place} = arith.constant {place} : {ty}
                %token{place} = arith.addi %wide, %place{place} : {ty}
                allo.stream_put(%s{lane}, [], %token{place}) : {stream} contains {ty}
                %old{place} = affine.load %sent[] : memref<i32>
                %new{place} = arith.addi %old{place}, %key{place} : i32
                affine.store %new{place}, %sent[] : memref<i32>
                "
            );
            branches += if self.is_nested { "} else {\n" } else { "}\n" };
            closing += if self.is_nested { "}\n" } else { "" };
        }
        let each = |line: &dyn Fn(usize) -> String| (0..Self::LANES).map(line).collect::<String>();
        let sinks = each(&|lane| {
            let tokens =
                self.lane(lane).len().saturating_sub(if lane == 0 { self.left } else { 0 });
            format!(
                "func.func @sink{lane}(%out: memref<5xi32>, %s: {stream}) attributes {{df.kernel}} {{
                %three = arith.constant 3 : i32
                affine.for %i = 0 to {tokens} {{
                %token = allo.stream_get(%s, []) : {stream} -> {ty}
                %low = arith.trunci %token : {ty} to i32
                %old = affine.load %out[{lane}] : memref<5xi32>
                %scaled = arith.muli %old, %three : i32
                %new = arith.addi %scaled, %low : i32
                affine.store %new, %out[{lane}] : memref<5xi32>
                }}
                return
                }}\n"
            )
        });
        let parameters = each(&|lane| format!(", %s{lane}: {stream}"));
        let opens = each(&|lane| format!("%s{lane} = allo.stream_construct() : {stream}\n"));
        let calls = each(&|lane| {
            format!("call @sink{lane}(%out, %s{lane}) : (memref<5xi32>, {stream}) -> ()\n")
        });
        let types = each(&|_| format!(", {stream}"));
        format!(
            "{sinks}
            func.func @router(%out: memref<5xi32>{parameters}) attributes {{df.kernel}} {{
            %zero = arith.constant 0 : i32
            %five = arith.constant 5 : i32
            %seven = arith.constant 7 : i32
            %sent = memref.alloc() : memref<i32>
            affine.store %zero, %sent[] : memref<i32>
            affine.for %i = 0 to {TOKENS} {{
            %count = arith.index_cast %i : index to i32
            %wide = arith.extui %count : i32 to {ty}
            %square = arith.muli %count, %count : i32
            %seventh = arith.divui %square, %seven : i32
            %key = arith.remui %seventh, %five : i32
            {branches}{closing}
            }}
            %total = affine.load %sent[] : memref<i32>
            affine.store %total, %out[4] : memref<5xi32>
            return
            }}
            func.func @top(%out: memref<5xi32>) attributes {{dataflow}} {{
            {opens}
            call @router(%out, %s0, %s1, %s2, %s3) : (memref<5xi32>{types}) -> ()
            {calls}
            return
            }}"
        )
    }
}

#[test]
fn a_router_ends_as_it_does_on_the_reference_engine() {
    let (keys, lanes) = (Just(vec![0, 1, 2, 3, 4]), Just(vec![0, 1, 2, 3]));
    let zip = |(keys, lanes): (Vec<usize>, Vec<usize>)| keys.into_iter().zip(lanes).collect();
    let branches = prop_oneof![
        (keys.prop_shuffle(), lanes.prop_shuffle()).prop_map(zip),
        prop::collection::vec((0..5usize, 0..Router::LANES), 2..6),
    ];
    let (widths, left) = (prop::sample::select(&[40u32, 100][..]), prop_oneof![Just(0), Just(9)]);
    let routers = (branches, any::<bool>(), widths, 1..5usize, left).prop_map(
        |(branches, is_nested, width, depth, left)| Router {
            branches,
            is_nested,
            width,
            depth,
            left,
        },
    );
    let seen = std::cell::RefCell::new(Vec::new());
    let check = |router: Router| {
        let design = crate::lower(&router.text());
        let mut simulator = crate::simulator(&design, &on(Engine::Fast));
        let fast = simulator.call(&crate::zeros(&design)).unwrap();
        let reference = run(&design, &on(Engine::Threads));
        prop_assert_eq!((fast.ending, fast.tokens), (reference.ending, reference.tokens));
        prop_assert_eq!(fast.arguments, reference.arguments);
        prop_assert_eq!(fast.diagnostics, reference.diagnostics);
        if simulator.optimisations().demultiplexers > 0 {
            seen.borrow_mut().push((router.is_nested, fast.ending));
        }
        Ok(())
    };
    TestRunner::new(crate::seeded(60)).run(&routers, check).unwrap();
    for is_nested in [false, true] {
        for ending in [Ending::Finished, Ending::Deadlock] {
            assert!(
                seen.borrow().contains(&(is_nested, ending)),
                "none was {is_nested}, {ending:?}"
            );
        }
    }
}
