//! Files in, values out. The command line's tests hold the same formats to numpy itself.

use std::io::{Cursor, Write};

use allo_sim_ir::{Bits, Data, Diagnostic, Element, Failure, Float};
use allo_sim_testbench::{Arrays, Expected, Fill, Format, Role, Slot, Stimulus, Tolerance};
use proptest::prelude::*;
use proptest::test_runner::Config;

const F32: Element = Element::Float(Float::F32);
const Q4_4: Element = Element::Fixed { width: 8, frac: 4, signed: true };

fn int(width: u32) -> Element {
    Element::Int { width, signed: true }
}

fn uint(width: u32) -> Element {
    Element::Int { width, signed: false }
}

fn slot(index: usize, element: Element, shape: &[usize]) -> Slot {
    let shape = shape.iter().copied().map(Some).collect();
    Slot { role: Role::WrittenArray, ..Slot::argument(index, None, element, shape) }
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

fn npz(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn bind(file: impl Into<Vec<u8>>, slots: &[Slot]) -> Result<Stimulus, Failure> {
    Stimulus::bind(Arrays::parse("f", file.into())?, slots, false)
}

fn read(file: impl Into<Vec<u8>>, element: Element, shape: &[usize]) -> Vec<u128> {
    let tensor = bind(file, &[slot(0, element, shape)]).unwrap().arguments.remove(0).unwrap();
    tensor.data.iter().map(|bits| bits.to_u128().unwrap()).collect()
}

fn error<T>(result: Result<T, Failure>) -> Diagnostic {
    match result {
        Err(Failure::Invalid(diagnostic)) => *diagnostic,
        _ => panic!("it should be invalid"),
    }
}

fn expect(json: &str, slots: &[Slot]) -> Result<Expected, Failure> {
    Expected::bind(Arrays::parse("f", json.into())?, slots)
}

fn mismatches(got: &str, want: &str, slot: Slot, tolerance: Tolerance) -> Vec<Diagnostic> {
    let slots = [slot];
    let got = bind(got, &slots).unwrap().arguments.remove(0).unwrap().data;
    expect(want, &slots).unwrap().compare(&[&got], tolerance)
}

#[test]
fn fortran_order_and_big_endian_give_the_logical_array() {
    let file = npy(">i2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0]);
    assert_eq!(read(file, int(32), &[2, 3]), [1, 2, 3, 4, 5, 256]);
    let cube = npy("|u1", "True", "(2, 1, 2, 2)", &[0, 4, 2, 6, 1, 5, 3, 7]);
    assert_eq!(read(cube, uint(8), &[2, 1, 2, 2]), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn another_dtype_is_taken_where_it_holds_the_same_values() {
    assert_eq!(read(npy("|b1", "False", "(2,)", &[0, 255]), uint(1), &[2]), [0, 1]);
    assert_eq!(read(npy("<f8", "False", "()", &(-3.0_f64).to_le_bytes()), int(5), &[]), [29]);
    assert_eq!(read(npy("|i1", "False", "()", &[2]), F32, &[]), [0x4000_0000]);
    assert_eq!(read("[-8, 7.9375, 0.5]", Q4_4, &[3]), [0x80, 0x7f, 0x08]);
}

#[test]
fn a_value_that_does_not_fit_is_named_and_never_wrapped() {
    let found = error(bind("[[1, 2], [128, 4]]", &[slot(0, int(8), &[2, 2])]));
    assert_eq!(
        found.message,
        "arg0[1, 0] in f is 128, but arg0 is int8, which holds whole numbers from -128 to 127"
    );
    let unsigned = Element::Fixed { width: 8, frac: 4, signed: false };
    for (text, element) in [
        ("-129", int(8)),
        ("-1", uint(64)),
        ("-1", uint(200)),
        ("1.5", int(32)),
        ("NaN", int(32)),
        ("1e300", int(64)),
        ("170141183460469231731687303715884105728", int(128)),
        ("8", Q4_4),
        ("-0.01", unsigned),
        ("1e39", F32),
        ("70000", Element::Float(Float::F16)),
    ] {
        assert_eq!(
            error(bind(text, &[slot(0, element, &[])])).code.name(),
            "value-does-not-fit",
            "{text}"
        );
    }
}

#[test]
fn rounding_is_a_warning_except_for_a_decimal_given_to_a_float() {
    let warnings = |file: Vec<u8>, element| bind(file, &[slot(0, element, &[])]).unwrap().warnings;
    assert_eq!(
        warnings(npy("<f8", "False", "()", &0.1_f64.to_le_bytes()), F32)[0].code.name(),
        "input-rounded"
    );
    assert_eq!(
        warnings("-0.1".into(), Q4_4)[0].notes[0].message,
        "arg0 in f is -0.1, and becomes -0.0625"
    );
    assert_eq!(warnings("16777217".into(), F32).len(), 1);
    assert_eq!(warnings("0.1".into(), F32), []);
}

#[test]
fn wide_integers_are_words_in_numpy_and_plain_numbers_in_json() {
    let minus_two = (1 << 100) - 2;
    let words = npy("<u8", "False", "(1, 2)", &(-2_i128).to_le_bytes());
    assert_eq!(read(words, int(100), &[1]), [minus_two]);
    assert_eq!(read(npy("|i1", "False", "(1,)", &[254]), int(100), &[1]), [minus_two]);
    let json = r#"[18446744073709551617, "0x10000000000000002", -2]"#;
    assert_eq!(read(json, int(100), &[3]), [(1 << 64) + 1, (1 << 64) + 2, minus_two]);
}

#[test]
fn json_is_read_as_python_writes_it() {
    let json = r#"{"a \"NaN\\": 1, "arg0": [Infinity, -Infinity, true, "1.5"]}"#;
    assert_eq!(read(json, F32, &[4]), [0x7f80_0000, 0xff80_0000, 0x3f80_0000, 0x3fc0_0000]);
    let warnings = bind(json, &[slot(0, F32, &[4])]).unwrap().warnings;
    assert_eq!(warnings[0].message, r#"no argument takes a "NaN\ from f"#);
    let ragged = error(bind("{\"arg0\":\n[[1], [2, 3]]}", &[]));
    assert!(ragged.message.contains("the rows of arg0 differ in length at line 2"), "{ragged:?}");
}

#[test]
fn arguments_are_found_by_key_by_position_or_by_name() {
    let slots = [slot(0, int(8), &[]), Slot { name: Some("B".into()), ..slot(1, int(8), &[]) }];
    let byte = |value| npy("|i1", "False", "()", &[value]);
    for second in ["arg1.npy", "arr_1.npy", "B.npy"] {
        let found = bind(npz(&[(second, byte(7)), ("arr_0.npy", byte(5))]), &slots).unwrap();
        let values: Vec<u8> =
            found.arguments.iter().flatten().map(|it| it.data.bytes()[0]).collect();
        assert_eq!(values, [5, 7]);
    }
    assert_eq!(
        error(bind(r#"{"arg0": 1, "b": 2}"#, &slots)).message,
        "f lacks arg1 (B): int8; it holds arg0, b"
    );
    assert_eq!(
        error(bind(r#"{"arg0": 1, "B": 2, "arg1": 2}"#, &slots)).code.name(),
        "duplicate-array"
    );
    assert_eq!(
        error(bind(r#"{"arg0": [1], "B": 2}"#, &slots)).message,
        "arg0 in f has shape (1,), but the design has int8"
    );
}

#[test]
fn a_header_that_promises_too_much_is_refused_before_anything_is_allocated() {
    let open = [Slot::argument(0, None, int(64), vec![None, None])];
    for (shape, reason) in [
        ("(4294967296, 4294967296)", "past the limit"),
        ("(0, 18446744073709551615)", "past the limit"),
        ("(1000, 1000)", "cut short"),
        ("(-1, 2)", "not a valid one"),
        (&"(".repeat(60_000), "not a valid one"),
        (&format!("({})", "2, ".repeat(20_000)), "has shape"),
    ] {
        let found = error(bind(npy("<i8", "False", shape, &[]), &open));
        assert!(found.message.contains(reason), "{found:?}");
    }
    assert!(
        error(bind(&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..], &open)).message.contains("claims")
    );
}

#[test]
fn a_file_that_is_binary_or_not_utf8_is_refused_with_its_reason() {
    for (file, reason) in [
        (&b"\x7fELF\x02\x01\x01\0\xff\xfe"[..], "not an .npz, .npy or JSON file"),
        (b"\x1f\x8b\x08\0", "not an .npz, .npy or JSON file"),
        (b"[1, \xff]", "at line 1"),
        (b"PK\x03\x04\xff", "the archive is damaged"),
        (b"\x93NUMPY\x01\0\x02\0\xff\xfe", "not a valid one"),
        (b"\x93NUMPY\x09\0\0\0\0\0", "version 9"),
    ] {
        let found = error(bind(file, &[slot(0, int(8), &[2])]));
        assert_eq!(found.code.name(), "unreadable-arrays");
        assert!(found.message.contains(reason) && found.repair.contains("np.savez"), "{found:?}");
    }
}

#[test]
fn a_header_is_read_in_any_order_and_spacing_and_a_structured_one_is_refused() {
    let file = |header: &str| {
        let length = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &[1, 2, 3, 4]].concat()
    };
    let slots = [slot(0, uint(8), &[2, 2])];
    for (header, wanted) in [
        (r#"{"shape":(2,2),"fortran_order":False,"descr":"|u1"}"#, [1, 2, 3, 4]),
        ("{ 'fortran_order' : True, 'descr' : '<u1',\n 'shape' : ( 2, 2, ) }", [1, 3, 2, 4]),
    ] {
        let arguments = bind(file(header), &slots).unwrap().arguments;
        assert_eq!(arguments[0].as_ref().unwrap().data.bytes(), wanted, "{header}");
    }
    for (header, reason) in [
        ("{'descr': [('a', '|u1')], 'fortran_order': False, 'shape': (2, 2)}", "structured"),
        ("{'descr': '|u1', 'shape': (2, 2)}", "not a valid one"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2)", "not a valid one"),
        (
            "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), 'descr': '|i1'}",
            "not a valid one",
        ),
        ("{'descr': '|u1', 'fortran_order': 0, 'shape': (2, 2)}", "not a valid one"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2,, 2)}", "not a valid one"),
    ] {
        assert!(error(bind(file(header), &slots)).message.contains(reason), "{header}");
    }
}

#[test]
fn a_dtype_that_holds_no_plain_numbers_is_named() {
    for (descr, reason) in [
        ("|O", "pickled"),
        ("|V2", "bfloat16"),
        ("<c8", "dtype 'c8'"),
        ("<M8[ns]", "dtype 'M8[ns]'"),
    ] {
        let found = error(bind(npy(descr, "False", "()", &[0; 8]), &[slot(0, int(8), &[])]));
        assert!(found.message.contains(reason), "{found:?}");
    }
}

#[test]
fn a_flipped_bit_in_an_archive_is_noticed() {
    let slots = [slot(0, uint(8), &[4])];
    let data = Data::from_bytes(uint(8).ty(), b"WXYZ".to_vec());
    let (mut file, _) = Format::Npz.write(&[(&slots[0], &data)]).unwrap();
    let at = file.windows(4).position(|window| window == b"WXYZ").unwrap();
    file[at] ^= 1;
    assert_eq!(error(bind(file, &slots)).code.name(), "unreadable-arrays");
}

#[test]
fn a_mismatch_gives_the_first_index_both_values_and_the_count() {
    let found = mismatches(
        "[[1, 2], [44, 5]]",
        "[[1, 2], [300, 4]]",
        slot(0, int(8), &[2, 2]),
        Tolerance::default(),
    );
    let [found] = &found[..] else { panic!("{found:?}") };
    assert_eq!(
        found.message,
        "arg0 differs from f in 2 of 4 elements: arg0[1, 0] is 44, expected 300"
    );
    assert_eq!(found.notes, []);
    let scalar = mismatches("1", "2", slot(0, int(8), &[]), Tolerance::default());
    assert_eq!(scalar[0].message, "arg0 differs from f: arg0 is 1, expected 2");
}

#[test]
fn a_mismatch_notes_the_first_of_the_largest_differences() {
    let (got, want) = ("[9, 20, 53, 7, 2]", "[1, 30, 50, 17, 3]");
    let found = mismatches(got, want, slot(0, int(8), &[5]), Tolerance::default());
    assert_eq!(found[0].notes[0].message, "the largest difference: arg0[1] is 20, expected 30");
}

#[test]
fn the_repair_of_a_mismatch_offers_a_tolerance_only_where_one_would_help() {
    let repair = |element, absolute| {
        let tolerance = Tolerance { relative: 0.0, absolute };
        mismatches("1", "5", slot(0, element, &[]), tolerance).remove(0).repair
    };
    assert_eq!(repair(int(8), 0.0), "correct the design or the expected values");
    assert!(repair(int(8), 1.0).ends_with("--rtol and --atol do not apply to integers"));
    assert!(repair(F32, 0.0).ends_with("allow for rounding with --rtol and --atol"));
}

#[test]
fn equal_bits_of_another_dtype_are_another_number() {
    let got = Data::from_bytes(int(8).ty(), vec![255]);
    let agrees = |descr| {
        let file = Arrays::parse("f", npy(descr, "False", "()", &[255])).unwrap();
        let expected = Expected::bind(file, &[slot(0, int(8), &[])]).unwrap();
        expected.compare(&[&got], Tolerance::default()).is_empty()
    };
    assert!(agrees("|i1") && !agrees("|u1"));
}

#[test]
fn tolerances_apply_to_floats_and_never_to_integers_or_infinities() {
    let agree = |got, want, element, relative, absolute| {
        mismatches(got, want, slot(0, element, &[]), Tolerance { relative, absolute }).is_empty()
    };
    assert!(agree("0.1", "0.1", F32, 0.0, 0.0) && agree("NaN", "NaN", F32, 0.0, 0.0));
    assert!(agree("-0.0", "0", F32, 0.0, 0.0));
    assert!(agree("101", "100", F32, 0.011, 0.0) && !agree("101", "100", F32, 0.009, 0.0));
    assert!(agree("1.5", "1", Q4_4, 0.0, 0.5) && !agree("1.5", "1", Q4_4, 0.0, 0.4));
    assert!(!agree("1.5", "1.501", Q4_4, 0.0, 0.0));
    assert!(agree("-7", "-4", F32, 0.5, 1.0) && !agree("-7.5", "-4", F32, 0.5, 1.0));
    assert!(!agree("101", "100", int(32), 1.0, 5.0));
    assert!(!agree("1", "NaN", F32, 1.0, 1.0) && !agree("Infinity", "1", F32, 1.0, 1.0));
    assert!(!agree("1", "Infinity", F32, 1.0, 0.0) && !agree("NaN", "1", F32, 1.0, 1.0));
    assert!(!agree("18446744073709551615", "18446744073709551614", uint(64), 0.0, 0.0));
}

#[test]
fn expected_values_must_name_outputs_and_check_something() {
    let role = |index, role| Slot { role, ..slot(index, int(8), &[]) };
    let slots = [role(0, Role::Array), role(1, Role::Scalar), role(2, Role::WrittenArray)];
    let keys = |json| expect(json, &slots).unwrap().keys().collect::<Vec<_>>().join(" ");
    assert_eq!(keys("1"), "arg2");
    assert_eq!(keys(r#"{"arr_0": 1}"#), "arg2");
    assert_eq!(keys(r#"{"arr_0": 1, "arr_1": 1, "arr_2": 1}"#), "arg0 arg2");
    assert_eq!(error(expect("{}", &slots)).code.name(), "nothing-expected");
    assert_eq!(error(expect(r#"{"arg1": 1}"#, &slots)).code.name(), "nothing-expected");
    assert_eq!(error(expect(r#"{"arg2": 1, "ret0": 1}"#, &slots)).code.name(), "unknown-array");
    assert_eq!(
        expect(r#"{"arg0": 1}"#, &slots).unwrap().warnings[0].code.name(),
        "only-inputs-expected"
    );
    assert_eq!(expect(r#"{"arg0": 1, "arg2": 1}"#, &slots).unwrap().warnings, []);
    assert_eq!(expect(r#"{"arg0": 1}"#, &slots[..2]).unwrap().warnings, []);
}

#[test]
fn arrays_with_no_names_stand_for_the_group_that_has_as_many() {
    let roles = [Role::Scalar, Role::Scalar, Role::Array, Role::WrittenArray, Role::Result];
    let slots: Vec<Slot> =
        (0..).zip(roles).map(|(index, role)| Slot { role, ..slot(index, int(8), &[]) }).collect();
    let keys = |count| {
        let entries: Vec<_> = (0..count).map(|k| format!(r#""arr_{k}": 1"#)).collect();
        let expected = expect(&format!("{{{}}}", entries.join(", ")), &slots).unwrap();
        expected.keys().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        [1, 2, 3, 4, 5].map(keys),
        ["arg4", "arg3 arg4", "arg2 arg3 arg4", "arg2 arg3", "arg2 arg3 arg4"]
    );
}

#[test]
fn fixed_point_that_float64_cannot_hold_is_written_with_a_warning() {
    let element = Element::Fixed { width: 64, frac: 8, signed: true };
    let warnings = |raw: u64| {
        let data = Data::from_elements(element.ty(), [Bits::from(raw)]);
        Format::Npz.write(&[(&slot(0, element, &[]), &data)]).unwrap().1.len()
    };
    assert_eq!((warnings(1 << 60), warnings((1 << 60) + 1)), (0, 1));
}

#[test]
fn wide_fixed_point_is_compared_in_every_bit() {
    let differs = |frac, raw: i64, expected: &str, absolute| {
        let element = Element::Fixed { width: 64, frac, signed: true };
        let data = Data::from_elements(element.ty(), [Bits::from(raw as u64)]);
        let expected = expect(expected, &[slot(0, element, &[])]).unwrap();
        let found = expected.compare(&[&data], Tolerance { absolute, relative: 0.0 });
        found.first().map(|mismatch| mismatch.message.clone())
    };
    // 2^60 is 1152921504606846976.
    let message = differs(0, (1 << 60) + 100, "1152921504606846976", 0.0).unwrap();
    assert!(
        message.contains("is 1152921504606847076.0, expected 1152921504606846976"),
        "{message}"
    );
    assert!(differs(0, (1 << 60) + 100, "1.152921504606847e18", 0.0).is_some());
    assert!(differs(0, (1 << 60) + 100, "1152921504606846976", 99.0).is_some());
    assert_eq!(differs(0, (1 << 60) + 100, "1152921504606846976", 100.0), None);
    assert_eq!(differs(0, (1 << 60) + 100, "1152921504606847076", 0.0), None);
    // 2^58 is 288230376151711744.
    assert_eq!(differs(2, -(1 << 60) - 1, "-288230376151711744.25", 0.0), None);
    assert!(differs(2, -(1 << 60) - 1, "-288230376151711744.5", 0.0).is_some());
    assert!(differs(2, -(1 << 60) - 1, "-288230376151711744.0", 0.125).is_some());
}

#[test]
fn random_values_depend_on_the_seed_the_call_and_the_argument() {
    let draw = |seed, call, index| Fill::Random { seed, call }.make(index, uint(3), 200);
    assert_eq!(draw(1, 0, 0), draw(1, 0, 0));
    assert!([draw(2, 0, 0), draw(1, 1, 0), draw(1, 0, 1)].iter().all(|it| *it != draw(1, 0, 0)));
    let seen: std::collections::BTreeSet<u8> = draw(1, 0, 0).bytes().iter().copied().collect();
    assert_eq!(seen, (0..8).collect());
}

fn elements() -> impl Strategy<Value = Element> {
    prop_oneof![
        (1..300_u32, any::<bool>()).prop_map(|(width, signed)| Element::Int { width, signed }),
        (1..54_u32, 0..60_u32, any::<bool>()).prop_map(|(width, frac, signed)| Element::Fixed {
            width,
            frac,
            signed
        }),
        prop::sample::select(&[Float::F16, Float::BF16, Float::F32, Float::F64][..])
            .prop_map(Element::Float),
    ]
}

fn formats() -> impl Strategy<Value = Format> {
    prop::sample::select(&[Format::Npz, Format::Npy, Format::Json][..])
}

proptest! {
    #![proptest_config(Config { cases: 2000, failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back_and_one_wrong_bit_is_caught(element in elements(), format in formats(), seed: u64) {
        let slots = [slot(0, element, &[2, 3])];
        let data = Fill::Random { seed, call: 0 }.make(0, element, 6);
        let (file, _) = format.write(&[(&slots[0], &data)]).unwrap();
        let again = bind(file.clone(), &slots).unwrap().arguments.remove(0).unwrap();
        prop_assert_eq!(&again.data, &data);

        let expected = Expected::bind(Arrays::parse("f", file).unwrap(), &slots).unwrap();
        prop_assert_eq!(expected.compare(&[&data], Tolerance::default()), []);
        let mut bytes = data.bytes().to_vec();
        bytes[5 * element.ty().bytes()] ^= 1;
        let wrong = Data::from_bytes(element.ty(), bytes);
        prop_assert_eq!(expected.compare(&[&wrong], Tolerance::default()).len(), 1);
    }

    #[test]
    fn json_holds_every_bit_of_wide_fixed_point(width in 54..1200_u32, frac in 0..1200_u32, signed: bool, seed: u64) {
        let element = Element::Fixed { width, frac, signed };
        let slots = [slot(0, element, &[2])];
        let data = Fill::Random { seed, call: 0 }.make(0, element, 2);
        let (file, warnings) = Format::Json.write(&[(&slots[0], &data)]).unwrap();
        prop_assert_eq!(warnings, []);
        prop_assert_eq!(&bind(file.clone(), &slots).unwrap().arguments.remove(0).unwrap().data, &data);

        let expected = Expected::bind(Arrays::parse("f", file).unwrap(), &slots).unwrap();
        let mut bytes = data.bytes().to_vec();
        bytes[0] ^= 1;
        let wrong = Data::from_bytes(element.ty(), bytes);
        prop_assert_eq!(expected.compare(&[&data], Tolerance::default()), []);
        prop_assert_eq!(expected.compare(&[&wrong], Tolerance::default()).len(), 1);
    }

    #[test]
    fn a_damaged_file_is_read_whole_or_is_invalid(
        element in elements(),
        format in formats(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let data = Fill::Random { seed: 0, call: 0 }.make(0, element, 6);
        let (mut file, _) = format.write(&[(&slot(0, element, &[2, 3]), &data)]).unwrap();
        for (place, byte) in edits {
            *place.get_mut(&mut file) = byte;
        }
        match bind(file, &[Slot::argument(0, None, element, vec![None, None])]) {
            Ok(mut stimulus) => {
                let tensor = stimulus.arguments.remove(0).unwrap();
                prop_assert_eq!(tensor.data.len(), tensor.shape.iter().product::<usize>());
            }
            Err(failure) => prop_assert!(matches!(failure, Failure::Invalid(_))),
        }
    }
}

#[test]
fn unnamed_expected_arrays_are_told_by_their_shapes_or_else_refused() {
    let slots = |result_length| {
        let having = |role, index, length| Slot { role, ..slot(index, int(8), &[length]) };
        let result = Slot { key: "ret0".into(), ..having(Role::Result, 0, result_length) };
        [having(Role::Array, 0, 1), having(Role::WrittenArray, 1, 1), result]
    };
    let keys = |json| expect(json, &slots(2)).unwrap().keys().collect::<Vec<_>>().join(" ");
    assert_eq!(keys(r#"{"arr_0": [1], "arr_1": [1, 2]}"#), "arg1 ret0");
    assert_eq!(keys(r#"{"arr_0": [1], "arr_1": [1]}"#), "arg0 arg1");
    assert_eq!(
        error(expect(r#"{"arr_0": [1], "arr_1": [1]}"#, &slots(1))).code.name(),
        "ambiguous-array"
    );
}

#[test]
fn a_mistyped_key_does_not_leave_its_argument_to_be_filled_at_random() {
    let slots = [slot(0, int(8), &[]), slot(1, int(8), &[])];
    let partial = |json: &str| Stimulus::bind(Arrays::parse("f", json.into())?, &slots, true);
    assert!(partial(r#"{"arg0": 1}"#).unwrap().arguments[1].is_none());
    assert_eq!(error(partial(r#"{"arg0": 1, "agr1": 2}"#)).code.name(), "unknown-array");
}
