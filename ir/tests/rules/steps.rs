use allo_sim_ir::rules::{Contract, Encoding, Findings};
use allo_sim_ir::transform::{
    Action, Banking, Intrinsic, Operand, Step, apply_steps, unroll_marked,
};
use allo_sim_ir::{Design, Diagnostic, Failure, OpKind, Partition};

use crate::{assert_says, claiming, codes, copy, examine, kernel, lower, repeat};

fn split(target: &str, factor: u32) -> Action {
    Action::Split { target: target.into(), factor }
}

fn peel(target: &str, count: u32) -> Action {
    Action::Peel { target: target.into(), count }
}

fn unroll(target: &str, factor: u32) -> Action {
    Action::Unroll { target: target.into(), factor }
}

fn pipeline(target: &str) -> Action {
    Action::Pipeline { target: target.into(), ii: 2 }
}

fn reorder(targets: &[&str]) -> Action {
    Action::Reorder { targets: targets.iter().map(|&it| it.into()).collect() }
}

fn take(design: &mut Design, actions: &[Action], contract: &Contract) -> Result<Findings, Failure> {
    let step = |(action, number): (&Action, u32)| Step {
        label: format!("step {number}"),
        action: action.clone(),
    };
    apply_steps(design, &actions.iter().zip(1..).map(step).collect::<Vec<_>>(), contract)
}

#[track_caller]
fn accepted(mut design: Design, actions: &[Action]) -> (Design, Findings) {
    let findings = take(&mut design, actions, &Contract::default()).unwrap();
    assert!(!findings.refuses(), "{findings:?}");
    allo_sim_ir::verify(&design).unwrap();
    (design, findings)
}

/// The last action is refused under `code`, by its number, and changes nothing.
#[track_caller]
fn refused(mut design: Design, actions: &[Action], code: &str) -> Diagnostic {
    let before = accepted(design.clone(), &actions[..actions.len() - 1]).0;
    let mut findings = take(&mut design, actions, &Contract::default()).unwrap();
    assert_eq!(codes(&findings.diagnostics), code);
    assert_eq!(design, before);
    assert_says(&findings.diagnostics[0], &[&format!("step {} is refused", actions.len())]);
    findings.diagnostics.remove(0)
}

#[track_caller]
fn invalid(mut design: Design, action: Action, parts: &[&str]) {
    match take(&mut design, &[action], &Contract::default()) {
        Err(Failure::Invalid(error)) => assert_says(&error, parts),
        other => panic!("{other:?}"),
    }
}

/// Each loop in program order, with its interval if it has one, and its claims.
fn loops(design: &Design) -> Vec<String> {
    let mut loops = Vec::new();
    for unit in design.units.values() {
        unit.body.walk(&mut |op| {
            let Some(info) = op.loop_info() else { return };
            let words =
                info.name.clone().into_iter().chain(info.pipeline_ii.map(|ii| format!("ii={ii}")));
            loops.push(
                words
                    .chain(info.claims.iter().map(|it| it.to_string()))
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        });
    }
    loops
}

fn single(bounds: &str) -> Design {
    kernel(&repeat("i", bounds, &copy("a", "%i", "%i")))
}

fn nest(body: &str) -> String {
    repeat("i", "1 to 9", &repeat("j", "1 to 9", body))
}

fn far_claim() -> Design {
    let body = repeat("i", "0 to 24", &copy("a", "%i + 8", "%i"));
    kernel(&claiming(&body, r#"variable = "a", dependent = true, distance = 8"#))
}

#[test]
fn split_restates_a_claim_for_both_loops() {
    assert_eq!(
        loops(&accepted(far_claim(), &[pipeline("f:i"), split("f:i", 3)]).0),
        [
            "i.outer variable=a inter distance=2 true",
            "i.inner ii=2 variable=a inter distance=8 true"
        ]
    );
    refused(single("0 to 4"), &[split("f:i", 5)], "illegal-split");
}

#[test]
fn a_standing_rule_names_the_step_that_broke_it() {
    let encoding = Encoding { requires_static_trip_counts: Some(true), ..Encoding::default() };
    let (mut design, contract) = (single("0 to 10"), Contract { encoding, ..Contract::default() });
    let findings = take(&mut design, &[split("f:i", 5), split("f:i.inner", 3)], &contract).unwrap();
    assert_eq!(codes(&findings.diagnostics), "static-trip-count");
    assert_says(&findings.diagnostics[0], &["step 2 is refused"]);
    assert_eq!(loops(&design), ["i.outer", "i.inner"]);
}

/// The nest of `i` and `j` inside `k`, whose first iteration alone does anything.
fn guarded_by_k() -> Design {
    let branch = format!(
        "%first = arith.cmpi eq, %k, %c0 : index\nscf.if %first {{\n{}}}",
        copy("m", "%i, %j", "%i, %j")
    );
    kernel(&repeat("k", "0 to 4", &nest(&branch)))
}

#[test]
fn steps_may_cure_what_the_design_breaks_of_its_encoding() {
    let encoding = Encoding {
        has_predicated_fields: Some(false),
        requires_static_trip_counts: Some(true),
        ..Encoding::default()
    };
    let contract = Contract { encoding, ..Contract::default() };
    let found = |steps: &[Action]| take(&mut guarded_by_k(), steps, &contract).unwrap().diagnostics;
    assert_eq!(codes(&found(&[split("f:j", 4), peel("f:k", 1)])), "");
    assert_eq!(codes(&found(&[split("f:j", 4)])), "predicated-field");
    let both = found(&[split("f:j", 3), peel("f:k", 1)]);
    let blamed: Vec<_> =
        both.iter().map(|it| (it.code.name(), it.message.starts_with("step 1"))).collect();
    assert_eq!(blamed, [("static-trip-count", true), ("predicated-field", false)]);
}

#[test]
fn each_piece_of_a_peeled_loop_can_be_scheduled_by_itself() {
    let after = |step| loops(&accepted(guarded_by_k(), &[peel("f:k", 1), step]).0).join(", ");
    assert_eq!(after(pipeline("f:j")), "k.peeled, i, j ii=2, k.rest, i, j ii=2");
    assert_eq!(after(pipeline("f:k.rest:j")), "k.peeled, i, j, k.rest, i, j ii=2");
    assert_eq!(after(reorder(&["f:j", "f:i"])), "k.peeled, j, i, k.rest, j, i");
    assert_eq!(after(reorder(&["f:i", "f:k.rest"])), "k.peeled, i, j, i, k.rest, j");
    let apart = [peel("f:k", 1), reorder(&["f:k.rest", "f:k.peeled"])];
    refused(guarded_by_k(), &apart, "illegal-reorder");
}

#[test]
fn reorder_owes_nothing_for_uneven_tiles_that_are_independent() {
    let tile = [split("f:i", 3), split("f:j", 3), reorder(&["f:j.outer", "f:i.inner"])];
    let owed =
        |from| accepted(kernel(&nest(&copy("m", "%i, %j", from))), &tile).1.obligations.len();
    assert_eq!(owed("%i, %j"), 0);
    // Only a whole tile has two rows that are two apart.
    assert_eq!(owed("%i - 2, %j + 1"), 1);
}

#[test]
fn reorder_owes_the_order_of_what_is_printed() {
    let design = kernel(&nest("\"allo.print\"(%one) : (i32) -> ()"));
    let (_, findings) = accepted(design, &[reorder(&["f:j", "f:i"])]);
    assert!(findings.obligations[0].statement.ends_with("in what it prints"));
}

#[test]
fn a_new_claim_is_judged_and_replaces_the_old() {
    let claim = |target: &str, distance| {
        let mut claim = examine(&far_claim()).claims.remove(0).claim;
        (claim.distance, claim.memory) = (Some(distance), None);
        Action::Dependence { target: target.into(), claim, arg_index: None }
    };
    assert_eq!(
        loops(&accepted(far_claim(), &[claim("f:i", 5)]).0),
        ["i variable=a inter distance=5 true"]
    );
    refused(far_claim(), &[claim("f:i", 9)], "false-claim");
    refused(far_claim(), &[split("f:i", 10), claim("f:i.inner", 9)], "false-claim");
}

#[test]
fn peel_needs_constant_bounds_and_iterations_to_spare_and_retires_the_name() {
    assert_eq!(loops(&accepted(single("0 to 4"), &[peel("f:i", 3)]).0), ["i.peeled", "i.rest"]);
    refused(single("0 to 4"), &[peel("f:i", 4)], "illegal-peel");
    refused(single("0 to %n"), &[peel("f:i", 1)], "illegal-peel");
    let stale = refused(single("0 to 4"), &[peel("f:i", 1), pipeline("f:i")], "stale-loop");
    assert_says(&stale, &["`i.peeled` and `i.rest`"]);
}

#[test]
fn peel_settles_a_test_for_the_first_iteration() {
    let first = "%q = arith.cmpi eq, %i, %c0 : index\nscf.if %q {\naffine.store %one, %a[0] :A\n}";
    let (design, _) = accepted(kernel(&repeat("i", "0 to 4", first)), &[peel("f:i", 1)]);
    let (mut branches, mut stores) = (0, 0);
    design.units[Design::TOP].body.walk(&mut |op| {
        branches += usize::from(matches!(op.kind, OpKind::If { .. }));
        stores += usize::from(op.writes().is_some());
    });
    assert_eq!((branches, stores), (0, 1));
}

#[test]
fn unroll_is_refused_where_it_could_not_be_carried_out() {
    refused(single("0 to %n"), &[unroll("f:i", 0)], "illegal-unroll");
    invalid(single("0 to 100000000"), unroll("f:i", 0), &["over the limit"]);
    let (mut design, _) = accepted(far_claim(), &[unroll("f:i", 5)]);
    unroll_marked(&mut design).unwrap();
    assert_eq!(
        loops(&design),
        ["i variable=a inter distance=1 true", "i.rest variable=a inter distance=8 true"]
    );
}

#[test]
fn unrolling_keeps_an_intra_claim_only_where_it_stays_true() {
    let unrolled = |keys: &str| {
        let body = claiming(&repeat("i", "0 to 8", "affine.store %one, %a[%i] :A"), keys);
        let (mut design, _) = accepted(kernel(&body), &[unroll("f:i", 2)]);
        unroll_marked(&mut design).unwrap();
        loops(&design)
    };
    let intra = r#"variable = "a", type = "intra""#;
    assert_eq!(unrolled(intra), ["i"]);
    assert_eq!(
        unrolled(&format!(r#"{intra}}}, {{variable = "a""#)),
        ["i variable=a intra false variable=a inter false"]
    );
}

#[test]
fn reorder_refuses_a_provable_reversal_and_owes_an_unprovable_one() {
    let swap = [reorder(&["f:j", "f:i"])];
    let (design, findings) = accepted(kernel(&nest(&copy("m", "%i, %j", "%i - 1, %j - 1"))), &swap);
    assert_eq!((loops(&design), findings.obligations), (vec!["j".to_owned(), "i".into()], vec![]));
    let error =
        refused(kernel(&nest(&copy("m", "%i, %j", "%i - 1, %j + 1"))), &swap, "illegal-reorder");
    assert_says(&error, &["RAW", "1 in loop `i` and -1 in loop `j`", "m[i - 1, j + 1]"]);
    let (_, findings) = accepted(kernel(&nest(&copy("m", "%i, %j", "%j, %i"))), &swap);
    assert_eq!(findings.obligations[0].kind, "reorder");
}

#[test]
fn reorder_keeps_nesting_bounds_claims_and_tokens_sound() {
    let (body, swap) = (copy("m", "%i, %j", "%i, %j"), [reorder(&["f:j", "f:i"])]);
    let inner = repeat("j", "0 to 8", &body);
    let stream = "%s = allo.stream_construct() : !allo.stream<i32, 99>\n";
    let put = "allo.stream_put(%s, [], %one) : !allo.stream<i32, 99> contains i32";
    for (design, reason) in [
        (
            repeat("i", "0 to 8", &format!("affine.store %one, %a[0] :A\n{inner}")),
            "perfectly nested",
        ),
        (repeat("i", "0 to 8", &repeat("j", "0 to affine_map<(d0) -> (d0)>(%i)", &body)), "bounds"),
        (repeat("i", "0 to 8", &claiming(&inner, r#"variable = "m""#)), "would say more"),
        (stream.to_owned() + &nest(put), "tokens"),
    ] {
        let findings = take(&mut kernel(&design), &swap, &Contract::default()).unwrap();
        assert_says(findings.diagnostics.last().unwrap(), &["illegal-reorder", reason]);
    }
    accepted(kernel(&claiming(&nest(&body), r#"variable = "m""#)), &swap);
}

#[test]
fn partition_needs_the_dimension_and_an_element_for_each_bank() {
    let part = |target: &str, banking, dimension| Action::Partition {
        target: target.into(),
        banking,
        dimension,
    };
    let steps = [part("f:m", Banking::Block(3), 1), part("m", Banking::Cyclic(2), 2)];
    let (design, _) = accepted(kernel(""), &steps);
    let memory = design.memories.values().find(|it| it.name == "m").unwrap();
    assert_eq!(memory.partition, [Partition::Block { size: 6 }, Partition::Cyclic { banks: 2 }]);
    refused(kernel(""), &[part("f:m", Banking::Complete, 3)], "illegal-partition");
    refused(kernel(""), &[part("f:m", Banking::Cyclic(17), 0)], "illegal-partition");
    refused(design, &[part("f:m", Banking::Complete, 0)], "illegal-partition");
    invalid(kernel(""), part("f:M", Banking::Complete, 0), &["did you mean `m`?"]);
}

#[test]
fn tensorize_checks_shape_rank_and_pattern_and_owes_equivalence() {
    let operand = |name: &str, writes, strides: &[[i64; 2]]| {
        let strides = strides.iter().map(|row| row.to_vec()).collect();
        Operand { name: name.into(), text: name.into(), writes, strides }
    };
    let operands = vec![operand("x", false, &[[0, 1]]), operand("y", true, &[[1, 0], [0, 1]])];
    let intrinsic = Intrinsic { name: "spread".into(), shape: vec![4, 8], operands };
    let tensorize = Action::Tensorize { target: "f:i.inner".into(), intrinsic, because: None };
    let design = |read: &str, at: &str| {
        kernel(&nest(&format!("%v = affine.load {read}\naffine.store %v, %m[{at}] :M")))
    };
    let good = || design("%a[%j + 3] :A", "%i, %j");
    let steps = [split("f:i", 4), tensorize.clone(), pipeline("f:j"), split("f:j", 2)];
    assert_eq!(accepted(good(), &steps[..3]).1.obligations[0].kind, "equivalence");
    for (design, steps, reason) in [
        (good(), &steps[..], "changes the band"),
        (good(), &[split("f:i", 2), tensorize], "shape 2 x 8"),
        (design("%a[%j] :A", "%j, %i"), &steps[..2], "has the accesses"),
        (design("%m[0, %j] :M", "%i, %j"), &steps[..2], "same ranks"),
        (design("%a[%j mod 3] :A", "%i, %j"), &steps[..2], "not linear"),
    ] {
        assert_says(&refused(design, steps, "illegal-tensorize"), &[reason]);
    }
}

#[test]
fn a_function_names_every_instance_and_a_unit_names_one() {
    let design = lower(
        r#"
func.func @helper() {
  affine.for %k = 0 to 2 {} {loop_name = "k"}
  return
}
func.func @pe_0() attributes {df.kernel} {
  affine.for %i = 0 to 2 { func.call @helper() : () -> () } {loop_name = "row"}
  return
}
func.func @top() attributes {dataflow} {
  affine.for %i = 0 to 2 {
    func.call @pe_0() : () -> ()
    func.call @pe_0() : () -> ()
  } {loop_name = "t"}
  return
}"#,
    )
    .unwrap();
    let after = |target| loops(&accepted(design.clone(), &[pipeline(target)]).0).join(", ");
    assert_eq!(after("pe_0:row"), "t, row ii=2, k, row ii=2, k");
    assert_eq!(after("pe:row"), after("pe_0:row"));
    assert_eq!(after("pe_0-2:row"), "t, row, k, row ii=2, k");
    assert_eq!(after("helper:k"), "t, row, k ii=2, row, k ii=2");
    refused(design.clone(), &[pipeline("top:t")], "illegal-pipeline");
    invalid(design.clone(), pipeline("pe_0:rwo"), &["step 1", "did you mean `row`?"]);
    invalid(design, pipeline("helpr:k"), &["did you mean `helper`?"]);
}

#[test]
fn two_loops_of_one_name_must_be_told_apart() {
    let band =
        |name| format!("affine.for %i = 0 to 4 {{}} {{loop_name = \"i\", op_name = \"{name}\"}}\n");
    let design = kernel(&(band("S_i_0") + &band("S_i_1")));
    invalid(design.clone(), pipeline("f:i"), &["`f:S_i_0:i` or `f:S_i_1:i`"]);
    assert_eq!(loops(&accepted(design.clone(), &[pipeline("f:S_i_1:i")]).0), ["i", "i ii=2"]);
    assert_eq!(loops(&accepted(design.clone(), &[pipeline("f:8:i")]).0), ["i ii=2", "i"]);
    refused(design, &[peel("f:S_i_0:i", 1), pipeline("f:i")], "stale-loop");
}
