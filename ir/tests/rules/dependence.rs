use crate::{assert_says, claiming, codes, copy, examine, kernel, lower, repeat};

/// The codes that a claim on a loop `i` gets, and the least distance that is proved.
fn judge(bounds: &str, body: &str, keys: &str) -> (String, Option<u64>) {
    let findings = examine(&kernel(&claiming(&repeat("i", bounds, body), keys)));
    let refused = findings.claims[0].provably_false;
    assert_eq!((findings.refuses(), findings.obligations.len()), (refused, usize::from(!refused)));
    (codes(&findings.diagnostics), findings.claims[0].min_distance)
}

fn refused(distance: u64) -> (String, Option<u64>) {
    ("false-claim".into(), Some(distance))
}

fn accepted(distance: Option<u64>) -> (String, Option<u64>) {
    (String::new(), distance)
}

const ON_A: &str = r#"variable = "a""#;
const ON_M: &str = r#"variable = "m""#;

#[test]
fn a_refusal_names_both_accesses_the_direction_the_distance_and_the_legal_claim() {
    let design = kernel(&claiming(&repeat("i", "3 to 9", &copy("a", "%i", "%i - 3")), ON_A));
    assert_says(
        &examine(&design).diagnostics[0],
        &[
            "`a[i]` is written",
            "read as `a[i - 3]`",
            "RAW dependence at distance 3",
            "inter distance=3 true",
        ],
    );
}

#[test]
fn a_refutation_says_when_the_two_accesses_meet() {
    let says = |bounds, body: String, keys: &str, parts: &[&str]| {
        let design = kernel(&claiming(&repeat("i", bounds, &body), keys));
        assert_says(&examine(&design).diagnostics[0], parts);
    };
    let parts = [
        "the claim `variable=a intra false` on loop `i` of `f` is false if the loop ever runs",
        "`a[i]` is read",
        "later in the same iteration, that element is written",
        "claim `variable=a intra true` instead",
    ];
    says("0 to %n", copy("a", "%i", "%i"), &format!("{ON_A}, type = \"intra\""), &parts);
    says("0 to 9", copy("a", "%i + 1", "%i"), ON_A, &["one iteration later"]);
    let parts = ["ever makes 4 iterations or more", "3 iterations later", "`a[_ + i + 3]`"];
    says("0 to %n", copy("a", "%i + symbol(%n) + 3", "%i + symbol(%n)"), ON_A, &parts);
}

#[test]
fn a_distance_denies_only_what_is_nearer() {
    let claim = |distance| format!("{ON_A}, dependent = true, distance = {distance}");
    let body = copy("a", "%i + 3", "%i");
    assert_eq!(judge("0 to 9", &body, &claim(3)), accepted(Some(3)));
    assert_eq!(judge("0 to 9", &body, &claim(4)), refused(3));
}

#[test]
fn of_several_dependences_the_first_of_the_nearest_is_named() {
    let load = |back: u32, k| format!("%v{k} = affine.load %a[%i - {back}] :A\n");
    let loads: String = [4, 2, 2, 3].into_iter().zip(0..).map(|(back, k)| load(back, k)).collect();
    let body = loads + "affine.store %one, %a[%i] :A";
    assert_eq!(judge("4 to 20", &body, ON_A), refused(2));
    let findings = examine(&kernel(&claiming(&repeat("i", "4 to 20", &body), ON_A)));
    let lines: Vec<_> =
        findings.diagnostics[0].notes.iter().map(|it| it.position.unwrap().line).collect();
    assert_eq!(lines[0] - lines[1], 3, "the second load is three lines above the store");
}

#[test]
fn a_direction_denies_only_itself() {
    let claim = |direction| format!("{ON_A}, direction = \"{direction}\"");
    let (ahead, fixed) = (copy("a", "%i", "%i + 1"), copy("a", "0", "%i + 1"));
    assert_eq!(judge("0 to 9", &ahead, &claim("RAW")), accepted(None));
    assert_eq!(judge("0 to 9", &ahead, &claim("WAW")), accepted(None));
    assert_eq!(judge("0 to 9", &ahead, &claim("WAR")), refused(1));
    assert_eq!(judge("0 to 9", &fixed, &claim("WAW")), refused(1));
}

#[test]
fn intra_speaks_of_one_iteration_in_program_order() {
    let (body, intra) = (copy("a", "%i", "%i"), format!("{ON_A}, type = \"intra\""));
    assert_eq!(judge("0 to 9", &body, ON_A), accepted(None));
    assert_eq!(judge("0 to 9", &body, &intra), refused(0));
    let raw = format!("{intra}, direction = \"RAW\"");
    assert_eq!(judge("0 to 9", &body, &raw), accepted(None));
    assert_eq!(judge("0 to 9", &repeat("j", "0 to 2", &body), &raw), refused(0));
}

#[test]
fn distances_count_iterations_and_must_fit_the_loop() {
    assert_eq!(judge("0 to 20 step 2", &copy("a", "%i + 4", "%i"), ON_A), refused(2));
    assert_eq!(judge("0 to 20 step 2", &copy("a", "%i + 3", "%i"), ON_A), accepted(None));
    assert_eq!(judge("0 to 5", &copy("a", "%i + 4", "%i"), ON_A), refused(4));
    assert_eq!(judge("0 to 4", &copy("a", "%i + 4", "%i"), ON_A), accepted(None));
    assert_eq!(judge("0 to 9", &copy("a", "9 - %i", "10 - %i"), ON_A), refused(1));
}

#[test]
fn maps_casts_and_fixed_offsets_are_seen_through() {
    let mapped = "%k = affine.apply affine_map<(d0) -> (d0 * 2 + 6)>(%i)\n".to_owned()
        + &copy("a", "%k", "%i * 2");
    assert_eq!(judge("0 to 9", &mapped, ON_A), refused(3));
    let cast = |ty| {
        format!(
            "%0 = arith.index_cast %i : index to {ty}\n%1 = arith.constant 1 : {ty}\n%2 = arith.addi %0, %1 : {ty}
             %3 = arith.index_cast %2 : {ty} to index\n{}",
            copy("a", "%3", "%i")
        )
    };
    assert_eq!(judge("0 to 9", &cast("i34"), ON_A), refused(1));
    assert_eq!(judge("7 to 9", &cast("i4"), ON_A), accepted(None), "7 + 1 wraps");
    assert_eq!(
        judge("0 to 9", &copy("a", "%i + symbol(%n) + 2", "%i + symbol(%n)"), ON_A),
        refused(2)
    );
    let squared = |of| format!("%k = arith.muli {of}, {of} : index\n") + &copy("a", "%k", "%k");
    let any = |of| judge("0 to 8", &squared(of).replace("affine.", "memref."), ON_A);
    assert_eq!((any("%n"), any("%i")), (refused(1), accepted(None)));
}

#[test]
fn inner_loops_are_searched_for_the_iterations_that_meet() {
    let inner = |to, from| repeat("j", "0 to 4", &copy("m", to, from));
    assert_eq!(judge("0 to 9", &inner("%i + 2, %j", "%i, %j + 3"), ON_M), refused(2));
    assert_eq!(judge("0 to 9", &inner("%i + 2, %j", "%i, %j + 4"), ON_M), accepted(None));
    assert_eq!(judge("0 to 9", &inner("%i, %j + 1", "%i, %j"), ON_M), accepted(None));
    let siblings = repeat("j", "0 to 4", "affine.store %one, %m[%i + 1, %j] :M")
        + &repeat("k", "3 to 6", "%v = affine.load %m[%i, %k] :M");
    assert_eq!(judge("0 to 9", &siblings, ON_M), refused(1));
}

#[test]
fn a_loop_of_one_iteration_is_searched_too() {
    let body = repeat("j", "0 to 2", "%v = affine.load %a[%i + %j + 3] :A")
        + "affine.store %one, %a[%i + 3] :A";
    assert_eq!(judge("5 to 6", &body, &format!("{ON_A}, type = \"intra\"")), refused(0));
}

#[test]
fn what_cannot_be_proved_is_accepted() {
    let step = copy("a", "%i + 1", "%i");
    let loaded = "%0 = affine.load %b[%i] :A\n%k = arith.index_cast %0 : i32 to index
                  %v = memref.load %a[%k] :A\nmemref.store %v, %a[%k] :A";
    for body in [
        loaded.into(),
        copy("a", "%i * 2", "%i"),
        copy("a", "(%i + 1) mod 4", "%i mod 4"),
        format!("scf.if %p {{\n{step}}}"),
        repeat("j", "0 to %n", &step),
        format!(
            "%a2 = memref.alloc() {{name = \"a\"}} :A\n{}",
            copy("a", "0", "0").replace("%a", "%a2")
        ),
    ] {
        assert_eq!(judge("0 to 9", &body, ON_A), accepted(None), "{body}");
    }
}

#[test]
fn a_dependence_in_a_loop_that_may_not_run_is_a_warning() {
    let step = copy("a", "%i + 1", "%i");
    assert_eq!(judge("0 to %n", &step, ON_A), ("doubtful-claim?".into(), None));
    let claimed = claiming(&repeat("i", "0 to 9", &step), ON_A);
    let found = |body: String| codes(&examine(&kernel(&body)).diagnostics);
    assert_eq!(found(format!("scf.if %p {{\n{claimed}}}")), "doubtful-claim?");
    assert_eq!(found(repeat("o", "0 to 2", &claimed)), "false-claim");
    let growing = claiming(&repeat("i", "0 to affine_map<(d0) -> (d0)>(%o)", &step), ON_A);
    assert_eq!(found(repeat("o", "1 to 4", &growing)), "doubtful-claim?");
    assert_eq!(found(repeat("o", "2 to 4", &growing)), "false-claim");
}

#[test]
fn a_proof_is_found_among_hundreds_of_accesses_and_given_up_among_more() {
    let crowded = |loads: usize| {
        let load = |k| format!("%v{k} = affine.load %a[0] :A\n");
        let body = (0..loads).map(load).collect::<String>() + &copy("a", "%i + 2", "%i + 1");
        judge("0 to 9", &body, &format!("{ON_A}, direction = \"RAW\""))
    };
    assert_eq!((crowded(250), crowded(350)), (refused(1), accepted(None)));
}

#[test]
fn a_claim_that_is_badly_written_is_warned_of() {
    let body = copy("a", "%i", "%i");
    assert_eq!(judge("0 to 9", &body, &format!("{ON_A}, distance = 2")).0, "ignored-distance?");
    let intra = format!("{ON_A}, type = \"intra\", direction = \"RAW\", distance = 2");
    assert_eq!(judge("0 to 9", &body, &intra).0, "");
    assert_eq!(judge("0 to 9", &body, "variable = \"aa\"").0, "claim-without-array?");
    let unexplained =
        claiming(&repeat("i", "0 to 9", &body), ON_A).replace("because = \"so\", ", "");
    assert_eq!(codes(&examine(&kernel(&unexplained)).diagnostics), "missing-because?");
}

#[test]
fn the_instances_of_a_function_share_a_warning_about_how_its_claim_is_written() {
    let claimed = claiming(&repeat("i", "0 to 9", ""), ON_A);
    let call = "func.call @pe() : () -> ()";
    let text = format!(
        "func.func @pe() attributes {{df.kernel}} {{\n{claimed}return\n}}
         func.func @top() attributes {{dataflow}} {{\n{call}\n{call}\nreturn\n}}"
    );
    let findings = examine(&lower(&text).unwrap());
    assert_eq!(
        (findings.claims.len(), &*codes(&findings.diagnostics)),
        (2, "claim-without-array?")
    );
}

#[test]
fn an_array_that_a_loop_declares_carries_nothing_between_its_iterations() {
    let declare = "%t = memref.alloc() {name = \"t\"} :A\n";
    let update = copy("a", "0", "0").replace("%a", "%t");
    let inner = |body: &str| repeat("j", "0 to 2", body);
    let (outside, inside) =
        (declare.to_owned() + &inner(&update), inner(&(declare.to_owned() + &update)));
    let intra = |direction| format!(r#"variable = "t", type = "intra", direction = "{direction}""#);
    assert_eq!(judge("0 to 9", &outside, r#"variable = "t""#), accepted(None));
    assert_eq!(judge("0 to 9", &outside, &intra("RAW")), refused(0));
    assert_eq!(judge("0 to 9", &inside, &intra("RAW")), accepted(None));
    assert_eq!(judge("0 to 9", &inside, &intra("WAR")), refused(0));
}
