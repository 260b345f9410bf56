use crate::{assert_says, claiming, codes, copy, examine, kernel, repeat};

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
fn a_distance_denies_only_what_is_nearer() {
    let claim = |distance| format!("{ON_A}, dependent = true, distance = {distance}");
    let body = copy("a", "%i + 3", "%i");
    assert_eq!(judge("0 to 9", &body, &claim(3)), accepted(Some(3)));
    assert_eq!(judge("0 to 9", &body, &claim(4)), refused(3));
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
}

#[test]
fn a_claim_that_is_badly_written_is_warned_of() {
    let body = copy("a", "%i", "%i");
    assert_eq!(judge("0 to 9", &body, &format!("{ON_A}, distance = 2")).0, "ignored-distance?");
    assert_eq!(judge("0 to 9", &body, "variable = \"aa\"").0, "claim-without-array?");
    let unexplained =
        claiming(&repeat("i", "0 to 9", &body), ON_A).replace("because = \"so\", ", "");
    assert_eq!(codes(&examine(&kernel(&unexplained)).diagnostics), "missing-because?");
}
