use allo_sim_ir::rules::{self, Contract, Encoding};

use crate::{codes, copy, diagnostics, kernel, repeat};

/// Each body gets its codes under `encoding`, and none under an encoding that declares nothing.
#[track_caller]
fn assert_finds(encoding: Encoding, cases: &[(String, &str)]) {
    let contract = Contract { encoding, ..Contract::default() };
    for (body, wanted) in cases {
        let design = kernel(body);
        assert_eq!(codes(&rules::examine(&design, &contract).diagnostics), *wanted, "{body}");
        assert_eq!(diagnostics(&design), []);
    }
}

#[test]
fn a_condition_in_a_band_must_not_change() {
    let branch = |value: &str| {
        format!(
            "{value}\n%q = arith.cmpi eq, %x, %one : i32\nscf.if %q {{\n{}}}",
            copy("a", "0", "1")
        )
    };
    let band = |value: &str| repeat("i", "0 to 4", &branch(value));
    let count = "%x = arith.index_cast %i : index to i32";
    let through_scalar = |from| {
        format!(
            "%0 = arith.index_cast {from} : index to i32\n%t = memref.alloc() : memref<i32>
             affine.store %0, %t[] : memref<i32>\n%x = affine.load %t[] : memref<i32>"
        )
    };
    assert_finds(
        Encoding { has_predicated_fields: Some(false), ..Encoding::default() },
        &[
            (band(count), "predicated-field"),
            (band("%x = affine.load %b[%i] :A"), "predicated-field"),
            (band("%x = affine.load %a[0] :A"), "predicated-field"),
            (band(&through_scalar("%i")), "predicated-field"),
            (band(&through_scalar("%n")), ""),
            (band("%x = affine.load %b[0] :A"), ""),
            (branch("%x = affine.load %a[0] :A"), ""),
        ],
    );
}

#[test]
fn an_address_has_so_many_distinct_counts() {
    let nest = |at| repeat("i", "0 to 4", &repeat("j", "0 to 4", &copy("m", at, "0, 0")));
    assert_finds(
        Encoding { max_address_terms: Some(1), ..Encoding::default() },
        &[
            (nest("%i, %j"), "address-terms"),
            (nest("(%i + %j) mod 2, 0"), "address-terms"),
            (nest("%i, %i"), ""),
        ],
    );
}

#[test]
fn affine_loops_nest_only_so_deep() {
    let two = |body: &str| repeat("i", "0 to 4", &repeat("j", "0 to 4", body));
    assert_finds(
        Encoding { max_loop_depth: Some(2), ..Encoding::default() },
        &[
            (two(&repeat("k", "0 to 4", &repeat("l", "0 to 4", ""))), "loop-depth"),
            (two("scf.for %k = %c0 to %n step %c1 {\n}"), "loop-depth?"),
            (two("") + &two(""), ""),
        ],
    );
}

#[test]
fn affine_loops_have_constant_bounds() {
    let inner = |bounds| repeat("i", "0 to 4", &repeat("j", bounds, ""));
    assert_finds(
        Encoding { requires_static_trip_counts: Some(true), ..Encoding::default() },
        &[
            (inner("0 to min affine_map<(d0) -> (3, d0 * -3 + 10)>(%i)"), "static-trip-count"),
            (inner("0 to %n"), "static-trip-count"),
            ("scf.for %k = %c0 to %n step %c1 {\n}".into(), "static-trip-count?"),
            (inner("2 to 9 step 3"), ""),
        ],
    );
}

#[test]
fn accesses_in_a_band_are_affine() {
    let plain = "%v = memref.load %a[%n] :A";
    assert_finds(
        Encoding { requires_affine_addressing: Some(true), ..Encoding::default() },
        &[
            (repeat("i", "0 to 4", plain), "affine-addressing"),
            (repeat("i", "0 to 4", &copy("a", "%i", "%i")), ""),
            (plain.into(), ""),
        ],
    );
}
