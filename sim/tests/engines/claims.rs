//! Dependence claims against runs, under timings that the tests choose.

use std::sync::Arc;

use allo_sim_ir::{Bits, Data, OpKind, Type};
use allo_sim_sim::{ClaimCheck, Timing, WindowKind, check_claims};

/// Iteration `i` loads `cells[reads[i]]`, adds it to `out` if `uses[i]`, and stores to `cells[writes[i]]`.
fn check(
    claim: &str,
    [reads, uses, writes]: [&[u64]; 3],
    [load, store]: [u64; 2],
    window: Option<u64>,
) -> ClaimCheck {
    let list = format!("memref<{}xindex>", reads.len());
    let design = crate::lower(&format!(
        "func.func @top(%reads: {list}, %uses: {list}, %writes: {list}, %out: memref<index>) {{
           %zero = arith.constant 0 : index
           %cells = memref.alloc() {{name = \"cells\"}} : memref<4096xindex>
           affine.for %i = 0 to {} {{
             %from = affine.load %reads[%i] : {list}
             %use = affine.load %uses[%i] : {list}
             %to = affine.load %writes[%i] : {list}
             %old = memref.load %cells[%from] : memref<4096xindex>
             %used = arith.cmpi ne, %use, %zero : index
             scf.if %used {{
               %sum = affine.load %out[] : memref<index>
               %more = arith.addi %sum, %old : index
               affine.store %more, %out[] : memref<index>
             }}
             memref.store %i, %cells[%to] : memref<4096xindex>
           }} {{dependence = [{{variable = \"cells\", {claim}}}]}}
           return
         }}",
        reads.len()
    ));
    let data =
        |values: &[u64]| Data::from_elements(Type::INDEX, values.iter().map(|&it| Bits::from(it)));
    let arguments = [reads, uses, writes, &[0]].map(data);
    let timing = |unit, _, memory| {
        let mut accesses = Vec::new();
        design.units[unit].body.walk(&mut |op| match &op.kind {
            OpKind::Load(access) if access.memory == memory => {
                accesses.push((op.origin.position, false, load))
            }
            OpKind::Store(access, _) if access.memory == memory => {
                accesses.push((op.origin.position, true, store))
            }
            _ => {}
        });
        Timing {
            ii: 1,
            copies: 1,
            accesses,
            window: window.unwrap_or(store.saturating_sub(load)),
            window_kind: if window.is_some() { WindowKind::Given } else { WindowKind::Exact },
            nest: Vec::new(),
        }
    };
    let [fast, reference] = crate::ENGINES.map(|engine| {
        check_claims(
            &design,
            &[&arguments, &arguments],
            &timing,
            &crate::on(engine),
            &Arc::default(),
        )
        .unwrap()
        .remove(0)
    });
    assert_eq!(format!("{fast:?}"), format!("{reference:?}"));
    fast
}

fn summary(check: &ClaimCheck) -> (bool, bool, Option<u64>) {
    (check.contradicted, check.harmful, check.min_distance)
}

const RAW: &str = "direction = \"RAW\"";

/// Iteration 3 reads what iteration 1 wrote.
const TWO_BACK: [&[u64]; 3] = [&[8, 8, 8, 1], &[1; 4], &[0, 1, 2, 3]];

#[test]
fn a_dependence_harms_only_inside_the_window() {
    assert_eq!(summary(&check(RAW, TWO_BACK, [0, 1], None)), (true, false, Some(2)));
    assert_eq!(summary(&check(RAW, TWO_BACK, [0, 2], None)), (true, true, Some(2)));
    assert_eq!(summary(&check(RAW, TWO_BACK, [0, 1], Some(2))), (true, true, Some(2)));
    assert_eq!(summary(&check(RAW, TWO_BACK, [0, 5], Some(1))), (true, false, Some(2)));
}

#[test]
fn a_dependence_is_found_across_thousands_of_other_elements() {
    // The last iteration reads what iteration 5 wrote, and the first reads what iteration 2,000 writes.
    let mut reads = [4095; 3000];
    (reads[0], reads[2999]) = (2000, 5);
    let accesses: [&[u64]; 3] = [&reads, &[1; 3000], &Vec::from_iter(0..3000)];
    for (store, harms) in [(2, false), (2993, false), (2994, true)] {
        assert_eq!(summary(&check(RAW, accesses, [0, store], None)), (true, harms, Some(2994)));
    }
    for (load, harms) in [(2, false), (2000, false), (2001, true)] {
        let war = check("direction = \"WAR\"", accesses, [load, 0], None);
        assert_eq!(summary(&war), (true, harms, Some(2000)));
    }
}

#[test]
fn a_stale_value_that_is_discarded_does_no_harm() {
    let discarded = check(RAW, [TWO_BACK[0], &[1, 1, 1, 0], TWO_BACK[2]], [0, 2], None);
    assert_eq!(summary(&discarded), (true, false, Some(2)));
    assert!(discarded.diagnostic.unwrap().1.repair.contains("inter RAW distance=2 true"));
}

#[test]
fn a_harmful_claim_is_reported_with_its_element_and_both_iterations() {
    let (call, diagnostic) = check(RAW, TWO_BACK, [0, 2], None).diagnostic.unwrap();
    let notes: Vec<&str> = diagnostic.notes.iter().map(|note| note.message.as_str()).collect();
    assert_eq!((call, diagnostic.code.name()), (0, "harmful-claim"));
    assert_eq!(notes[..2], ["iteration 1 writes `cells[1]`", "iteration 3 reads `cells[1]`"]);
}

#[test]
fn the_pair_that_is_cited_is_the_nearest_whose_read_is_used() {
    // Iteration 3 uses a write of three before. Of those that read one of two before, only 6 uses it.
    let reads = [8, 0, 0, 0, 2, 3, 4, 5];
    let accesses: [&[u64]; 3] = [&reads, &[1, 0, 0, 1, 0, 0, 1, 0], &[0, 1, 2, 3, 4, 5, 6, 7]];
    let (_, diagnostic) = check(RAW, accesses, [0, 3], None).diagnostic.unwrap();
    let notes: Vec<&str> = diagnostic.notes.iter().map(|note| note.message.as_str()).collect();
    assert_eq!(notes[..2], ["iteration 4 writes `cells[4]`", "iteration 6 reads `cells[4]`"]);
    assert!(diagnostic.repair.contains("distance=2 true"), "{}", diagnostic.repair);
}

#[test]
fn a_claim_holds_at_its_own_distance_and_in_other_directions() {
    let at_two =
        check("dependent = true, distance = 2, direction = \"RAW\"", TWO_BACK, [0, 1], None);
    assert_eq!((summary(&at_two), at_two.exercised), ((false, false, Some(2)), true));
    assert_eq!(
        summary(&check("direction = \"WAW\"", TWO_BACK, [0, 2], None)),
        (false, false, None)
    );
    assert!(!check(RAW, [&[0], &[1], &[0]], [0, 2], None).exercised);
}

#[test]
fn a_write_that_overtakes_an_earlier_read_harms_that_read() {
    let one_ahead: [&[u64]; 3] = [&[1, 8], &[1, 1], &[0, 1]];
    assert_eq!(
        summary(&check("direction = \"WAR\"", one_ahead, [1, 0], None)),
        (true, false, Some(1))
    );
    assert_eq!(
        summary(&check("direction = \"WAR\"", one_ahead, [2, 0], None)),
        (true, true, Some(1))
    );
}

#[test]
fn a_stale_read_is_followed_however_many_harmless_ones_come_before() {
    let design = crate::lower(
        "func.func @top(%at: memref<index>, %out: memref<index>) {
           %cells = memref.alloc() {name = \"cells\"} : memref<2xindex>
           affine.for %i = 0 to 1100000 {
             %cell = affine.load %at[] : memref<index>
             %old = memref.load %cells[%cell] : memref<2xindex>
             memref.store %i, %cells[%cell] : memref<2xindex>
             affine.store %old, %out[] : memref<index>
           } {dependence = [{variable = \"cells\", dependent = false}]}
           return
         }",
    );
    let timing =
        |_, _, _| Timing { window: 1, window_kind: WindowKind::Given, ..Timing::default() };
    let (calls, options) = (&[&crate::zeros(&design)[..]], crate::on(allo_sim_sim::Engine::Fast));
    assert!(check_claims(&design, calls, &timing, &options, &Arc::default()).unwrap()[0].harmful);
}
