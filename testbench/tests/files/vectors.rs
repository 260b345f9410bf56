//! One array as text, in the forms that tools and people save.

use allo_sim_ir::{Bits, Data, Element, Failure, Float};
use allo_sim_testbench::{Arrays, Expected, Format, Slot, Stimulus, Tensor, Tolerance, show};

const INT8: Element = Element::Int { width: 8, signed: true };
const FIXED: Element = Element::Fixed { width: 12, frac: 4, signed: true };
const FLOAT: Element = Element::Float(Float::F32);

fn slot(element: Element, shape: &[usize]) -> Slot {
    let extents = shape.iter().map(|&extent| Some(extent).filter(|&extent| extent > 0));
    Slot::argument(0, None, element, extents.collect())
}

/// An extent of 0 is one that the call chooses.
fn read(
    name: &str,
    text: impl AsRef<[u8]>,
    element: Element,
    shape: &[usize],
) -> Result<Tensor, String> {
    let arrays = Arrays::parse(name, text.as_ref().into());
    match arrays.and_then(|arrays| Stimulus::bind(arrays, &[slot(element, shape)], false)) {
        Ok(mut stimulus) => Ok(stimulus.arguments.remove(0).unwrap()),
        Err(Failure::Invalid(error)) => Err(error.message),
        Err(other) => panic!("{other:?}"),
    }
}

fn numbers(name: &str, text: impl AsRef<[u8]>, element: Element) -> String {
    let data = read(name, text, element, &[0]).unwrap().data;
    Vec::from_iter(data.iter().map(|bits| show(&bits, element))).join(" ")
}

#[test]
fn every_usual_form_gives_the_same_numbers() {
    for (name, text) in [
        ("a.txt", "1.000000000000000000e+00 -2.000000000000000000e+00\n3.0e+01 4.0e+00\n"),
        ("a.txt", "# saved by numpy, 2 rows\n# x y\n1 -2\n30 4 # the last\n"),
        ("a.dat", "   1\t  -2\r\n\r\n +30    4"),
        ("a.dat", "// printf\n1, -2, 30,\n4,\n"),
        ("a.dat", "0x01 0xfffffffe 0X1E 0x4"),
        ("a.txt", "1\r-2\r30\r4\r"),
        ("a.txt", "[1, -2, 30, 4]"),
        ("a.csv", "\u{feff}Run 7 of the filter,\r\nleft,right\r\n\"1\",\"-2\"\r\n,\r\n30,4,\r\n"),
        ("a.csv", "sep=;\n1,0;−2,0\n30;4\n"),
        ("a.csv", "TRUE,-2,3E1,4"),
        ("a.hex", "01\nfe\n1E\n04\n"),
        ("a.hex", "# numpy\n1 -2 1e 4"),
        ("a.hex", "\u{feff}0000_0001 ffff_fffe\r\n0x1e 4\r\n"),
        ("a.mem", "// a /* b\n@2 1e/* c\n d */4\n@0 1 fe // e\n"),
    ] {
        assert_eq!(numbers(name, text, INT8), "1 -2 30 4", "{text:?}");
    }
    let utf16 = "\u{feff}1\t-2\r\n30\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(numbers("a.txt", Vec::from_iter(utf16), INT8), "1 -2 30 4");
}

#[test]
fn hex_is_the_bits_of_the_element_and_a_decimal_is_its_value() {
    assert_eq!(numbers("a.hex", "018 fe8 ffe8", FIXED), "1.5 -1.5 -1.5");
    assert_eq!(numbers("a.csv", "1,5;-1,5", FIXED), "1.5 -1.5");
    assert_eq!(numbers("a.hex", "3fc00000 ff800000", FLOAT), "1.5 -inf");
    assert_eq!(numbers("a.dat", "0.100000 -nan inf", FLOAT), "0.1 NaN inf");
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (name, text, part) in [
        ("a.txt", "1 2\n3 x", "line 2: `x` is not a number"),
        ("a.txt", "1O\n2 3 4 5", "line 1: `1O` is not a number"),
        ("a.txt", "a[0] = 1\n", "line 1: `a[0]` is not a number"),
        ("a.dat", "01 02\n0a 0b", "line 2: `0a` is not a number"),
        ("a.csv", ",0,1\n0,1,2\n1,3,4", "line 1: a cell is empty"),
        ("a.csv", "N/A,1\n2,3\n4,5", "line 1: `N/A` is not a number"),
        ("a.csv", "\"1,234\",2,3", "is not a number"),
        ("a.csv", "1,2,#DIV/0!\n3,4", "line 1: `#DIV/0!` is not a number"),
        ("a.txt", "1 2 3", "holds 3 values for arg0, but the design has int8[4]"),
        ("a.txt", "", "holds 0 values"),
        ("a.txt", "1 2 3 128", "arg0[3] in a.txt is 128"),
        ("a.hex", "1 2\n3 1ff", "line 2: `1ff` is not the bits of one int8"),
        ("a.hex", "1 2 3 f7f", "`f7f` is not the bits"),
        ("a.hex", "1 2 3 x", "bits of arg0[3] unknown"),
        ("a.hex", "1 @2 3 4", "bits of arg0[1] unknown"),
        ("a.hex", "1 @ffffffffff 2", "is no address among 4 elements"),
        ("a.hex", "1 2 3 4 /* 5", "a comment never ends"),
        ("a.mem", "00000001 00000010 00000000 00000001", "8 binary digits"),
    ] {
        let message = read(name, text, INT8, &[4]).unwrap_err();
        assert!(message.contains(part), "{text:?}: {message}");
    }
}

#[test]
fn the_design_gives_the_shape_unless_the_text_is_its_transpose() {
    let shape = |text, shape: &[usize]| read("a.txt", text, INT8, shape).map(|tensor| tensor.shape);
    assert_eq!(shape("1 2 3 4\n5 6", &[2, 3]), Ok(vec![2, 3]));
    assert_eq!(shape("1 2 3 4 5 6", &[0, 2]), Ok(vec![3, 2]));
    assert_eq!(shape("1 2 3\n4 5 6", &[0, 0]), Ok(vec![2, 3]));
    assert_eq!(shape("7", &[]), Ok(vec![]));
    assert!(shape("1 2\n3 4\n5 6", &[2, 3]).unwrap_err().contains("3 rows of 2"));
}

#[test]
fn an_unknown_digit_or_a_skipped_address_expects_nothing() {
    let bind =
        |text: &str| Expected::bind(Arrays::parse("a.hex", text.into())?, &[slot(INT8, &[4])]);
    let errors = |got: [u64; 4]| {
        let got = Data::from_elements(INT8.ty(), got.map(Bits::from));
        bind("1x X @3 z4").unwrap().compare(&[&got], Tolerance::default())
    };
    assert_eq!(errors([0x1f, 0xff, 0x55, 0xa4]), []);
    assert!(errors([0x2f, 0, 0, 4])[0].message.ends_with("arg0[0] is 47, expected 'h1x"));
    assert!(bind("x x x x").is_err());
}

#[test]
fn what_is_written_is_read_back_bit_for_bit() {
    let wide = Element::Fixed { width: 100, frac: 70, signed: true };
    for element in [INT8, FIXED, FLOAT, Element::Float(Float::F16), wide] {
        let bits = [1, -0x1234_5678_9abc_def1_2345, 0, 0x3555]
            .map(|raw| Bits::from_signed(raw, element.ty().width()));
        let data = Data::from_elements(element.ty(), bits);
        for name in ["a.txt", "a.csv", "a.hex"] {
            let (file, _) =
                Format::of(name.as_ref()).write(&[(&slot(element, &[2, 2]), &data)]).unwrap();
            assert_eq!(
                read(name, file, element, &[2, 2]).unwrap().data,
                data,
                "{element} in {name}"
            );
        }
    }
}
