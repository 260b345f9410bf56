"""What goes into a call and what comes out, as Allo's modules have it."""

import sys
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from allo.customize import Schedule
from designs import copy

import allo_sim
from allo_sim import ArgumentError, ConversionWarning


def identity(ty, sign="_"):
    attributes = f'attributes {{itypes = "{sign}", otypes = "{sign}"}}'
    return allo_sim.build(f"func.func @f(%x: {ty}) -> {ty} {attributes} {{ return %x : {ty} }}")


def records(numbers, size):
    """Wide integers as Allo's tests make them."""
    raw = b"".join((it % 256**size).to_bytes(size, "little") for it in numbers)
    return np.frombuffer(raw, [(f"f{k}", "u1") for k in range(size)]).copy()


@pytest.mark.parametrize(
    ("ty", "sign", "values", "dtype", "returned"),
    [
        ("i8", "s", [-128, 0, 127], "i1", "i1"),
        ("i32", "s", [1, -2, 3], ">i4", "i4"),
        ("i64", "u", [0, 2**63, 2**64 - 1], "u8", "u8"),
        ("i1", "u", [True, False, True], "?", "?"),
        ("i1", "s", [-1, 0, -1], "i1", "i1"),
        ("i5", "s", [-16, -1, 15], "i1", "i1"),
        ("i7", "u", [0, 64, 127], "u1", "i1"),
        ("i33", "s", [-(2**32), -1, 2**32 - 1], "i8", "i8"),
        ("index", "_", [-5, 0, 2**40], "i8", "i8"),
        ("f16", "_", [-0.5, 65504, np.inf], "f2", "f2"),
        ("f64", "_", [0.1, 1e300, -np.inf], "f8", "f8"),
        ("bf16", "_", [-0.5, 3, 2.0**100], ml_dtypes.bfloat16, ml_dtypes.bfloat16),
        ("!allo.Fixed<12, 4>", "s", [-128, -0.0625, 127.9375], "f4", "f8"),
        ("!allo.Fixed<12, 4>", "s", [-128, -0.0625, 127.9375], "f8", "f8"),
        ("!allo.UFixed<64, 4>", "u", [0, 0.5, 2.0**59], "f8", "f8"),
        ("!allo.Fixed<100, 60>", "s", [-(2.0**39), 2.0**-60, 1.5], "f8", "f8"),
    ],
)
def test_each_type_keeps_its_extremes_with_no_warning(ty, sign, values, dtype, returned):
    mod = allo_sim.build(copy(ty, sign))
    for call in (mod, lambda *args: mod.run(*args).result):
        a, b = np.array(values, dtype), np.zeros(3, dtype)
        result = call(a, b)
        assert b.tolist() == result.tolist() == values
        assert result.dtype == returned and result.flags.writeable


@pytest.mark.parametrize(("width", "size"), [(65, 16), (128, 16), (160, 32), (512, 64)])
def test_wide_integers_are_records_python_integers_or_words(width, size):
    mod = allo_sim.build(copy(f"i{width}", "s"))
    values = [-(2 ** (width - 1)), -1, 2 ** (width - 1) - 1]
    count = -(-width // 64)
    words = records(values, 8 * count).view("u8").reshape(3, count)
    for a in (records(values, size), np.array(values, object), words):
        for call in (mod, lambda *args: mod.run(*args).result):
            b = np.zeros_like(a)
            result = call(a, b)
            np.testing.assert_equal(b, a)
            np.testing.assert_equal(result, records(values, size))


def test_a_narrow_array_is_extended_to_a_wide_argument():
    b = np.zeros(3, np.int64)
    with pytest.warns(ConversionWarning):
        result = allo_sim.build(copy("i128", "s"))(np.array([-2, 0, 9], np.int8), b)
    np.testing.assert_equal(result, records([-2, 0, 9], 16))
    assert b.tolist() == [-2, 0, 9]


def test_a_struct_is_a_packed_record():
    dtype = np.dtype([("tag", "i1"), ("level", "<f4")])
    a, b = np.array([(-1, 0.5), (2, -3), (127, 8)], dtype), np.zeros(3, dtype)
    allo_sim.build(copy("!allo.struct<i8, f32>"))(a, b)
    assert b.tolist() == [(-1, 0.5), (2, -3), (127, 8)]


@pytest.mark.parametrize(
    ("ty", "given", "wanted", "warning"),
    [
        ("i32", np.array([1, -2, 3], "i8"), [1, -2, 3], "int64 argument is converted"),
        ("i8", np.array([1.0, -1.0, 0]), [1, -1, 0], "is converted"),
        ("f32", np.array([1, 2, 3]), [1, 2, 3], "is converted"),
        ("bf16", np.array([257, 259, 259.5]), [256, 260, 260], "is converted"),
        ("!allo.Fixed<8, 3>", np.array([1, -16, 15]), [1, -16, 15], "is converted"),
    ],
)
def test_other_values_are_converted_with_a_warning_at_the_caller(ty, given, wanted, warning):
    before, b = given.copy(), np.zeros(3, np.float64)
    with pytest.warns(ConversionWarning) as caught:
        result = allo_sim.build(copy(ty, "s"))(given, b)
    assert "arg0" in str(caught[0].message) and warning in str(caught[0].message)
    assert caught[0].filename == __file__
    assert result.tolist() == b.tolist() == wanted
    assert given.tolist() == before.tolist()


def test_bfloat16_is_float32_without_ml_dtypes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    result = allo_sim.build(copy("bf16"))(np.array([257, np.nan, -1], "f4"), np.zeros(3, "f4"))
    np.testing.assert_array_equal(result, np.array([256, np.nan, -1], "f4"), strict=True)


@pytest.mark.parametrize(
    ("ty", "sign", "given", "wanted"),
    [
        ("i32", "s", -7, -7),
        ("i32", "u", 2**32 - 1, 2**32 - 1),
        ("i5", "s", np.int64(-3), -3),
        ("i32", "s", np.array(4, "i4"), 4),
        ("i1", "u", True, True),
        ("i200", "s", -(2**199), -(2**199)),
        ("f32", "_", 0.1, float(np.float32(0.1))),
        ("f64", "_", 3, 3.0),
        ("f16", "_", 1.5, np.float16(1.5)),
        ("bf16", "_", 1.5, ml_dtypes.bfloat16(1.5)),
        ("!allo.Fixed<8, 3>", "s", -1.25, -1.25),
        ("memref<i32>", "s", 5, 5),
    ],
)
def test_scalars_go_in_and_come_out_bare(ty, sign, given, wanted):
    result = identity(ty, sign)(given)
    assert (type(result), result) == (type(wanted), wanted)


@pytest.mark.parametrize(
    ("ty", "sign", "given", "in_allo"),
    [
        ("i8", "s", np.array([0, 1.9, -1.9]), [0, 1, -1]),
        ("i8", "s", np.array([0, 2.0**70, 257]), [0, 0, 1]),
        ("i8", "u", np.array([0, -1, 3], "i1"), [0, 255, 3]),
        ("i5", "s", np.array([3, 16, -17], "i1"), [3, -16, 15]),
        ("i64", "s", np.array([0, 2**63, 1], "u8"), [0, -(2**63), 1]),
        ("i16", "s", np.array([0, Fraction(5, 2), 2**16], object), [0, 2, 0]),
        ("i16", "s", records([-1, 2**16, 1], 4), [-1, 0, 1]),
        ("f32", "_", np.array([np.inf, 1e300, 0]), [np.inf, np.inf, 0]),
        ("bf16", "_", np.array([0, 3.4e38, 0], "f4"), [0, np.inf, 0]),
        ("!allo.Fixed<8, 3>", "s", np.array([0.3, 21.5, -0.3]), [0.25, -10.5, -0.25]),
    ],
)
def test_a_value_that_does_not_fit_is_refused_but_under_install(ty, sign, given, in_allo):
    mod, b = allo_sim.build(copy(ty, sign)), np.zeros(3, np.float64)
    for call in (mod, mod.run, mod.timed, mod.size, mod.sweep, mod.mutate):
        with pytest.raises(ArgumentError, match=r"value-does-not-fit.*arg0\[1\] is"):
            call(given, b)
    with allo_sim.install():
        mod = Schedule(copy(ty, sign), "copy").build()
    with pytest.warns(ConversionWarning) as caught:
        mod(given, b)
    assert "wrap" in str(caught[0].message) and b.tolist() == in_allo


@pytest.mark.parametrize(("ty", "given"), [("i8", 200), ("i8", 0.5), ("f16", 1e6), ("i99", 2**98)])
def test_a_scalar_that_does_not_fit_is_refused(ty, given):
    with pytest.raises(ArgumentError, match="arg0 is"):
        identity(ty, "s")(given)


@pytest.mark.filterwarnings("ignore:.*is converted")
@pytest.mark.parametrize(
    ("ty", "given", "dtype"),
    [
        ("i32", np.array([1, 300, 2], "i4"), "i1"),
        ("i32", np.array([1, -1, 2], "i4"), "u4"),
        ("i128", np.array([1, 2**64, 2], object), "i8"),
        ("f32", np.array([1, 0.5, 2], "f4"), "i4"),
        ("f32", np.array([1, 1e9, 2], "f4"), "f2"),
    ],
)
def test_an_output_that_its_array_cannot_hold_is_refused(ty, given, dtype):
    b = np.zeros(3, dtype)
    with pytest.raises(ArgumentError, match=r"to arg1\[1\], which its .* cannot hold"):
        allo_sim.build(copy(ty, "s"))(given, b)
    assert not b.any()


@pytest.mark.parametrize("ty", ["!allo.Fixed<64, 4>", "!allo.Fixed<100, 4>"])
def test_wide_fixed_point_is_exact_in_objects_and_rounded_only_with_a_warning(ty):
    array = f"memref<3x{ty}>"
    text = copy(ty, "s").replace(f"-> {array}", "").replace(f"return %a : {array}", "return")
    mod = allo_sim.build(text.replace(', otypes = "s"', ""))
    fine = np.array([2**58 + Fraction(1, 16), 0, 0], object)
    whole = np.array([2**58 + 1, -(2**58) - 1, Fraction(-1, 16)], object)
    for call, a in [(mod, fine), (mod.run, whole), (mod.timed, whole)]:
        b = np.zeros(3, object)
        call(a, b)
        assert b.tolist() == a.tolist()
    assert mod.sweep(a, b, seeds=2).ok
    with pytest.warns(ConversionWarning, match="arg1.*rounded"):
        mod(a, np.zeros(3))
    with pytest.warns(ConversionWarning, match="ret0.*rounded"):
        assert identity(ty, "s")(2**58 + 1) == 2.0**58


def test_no_result_is_none_and_several_are_a_list():
    assert allo_sim.build("func.func @f() { return }")() is None
    two = """func.func @f(%a: memref<2xi8>, %x: f32) -> (memref<2xi8>, f32) {
      return %a, %x : memref<2xi8>, f32
    }"""
    results = allo_sim.build(two)(np.array([1, 2], "i1"), 0.5)
    assert type(results) is list and (results[0].tolist(), results[1]) == ([1, 2], 0.5)


def test_views_are_read_and_written_where_they_lie():
    a, whole = np.arange(6, dtype="i4").reshape(3, 2).T, np.zeros((2, 6), "i4")
    allo_sim.build(copy("i32", "s", "2x3"))(a, whole[:, ::-2])
    assert whole.tolist() == [[0, 4, 0, 2, 0, 0], [0, 5, 0, 3, 0, 1]]


def test_only_an_array_that_is_written_must_be_writable():
    mod, frozen = allo_sim.build(copy("i32")), np.broadcast_to(np.int32(7), 3)
    assert mod(frozen, np.zeros(3, "i4")).tolist() == [7, 7, 7]
    with pytest.raises(ArgumentError, match=r"arg1.*read-only"):
        mod(np.zeros(3, "i4"), frozen)


def test_a_read_only_output_fails_the_call_before_any_array_is_written():
    stores = "".join(f"affine.store %one, %{it}[0] : memref<1xi32>\n" for it in "ab")
    body = f"%one = arith.constant 1 : i32\n{stores}return"
    mod = allo_sim.build(f"func.func @f(%a: memref<1xi32>, %b: memref<1xi32>) {{\n{body}\n}}")
    a, b = np.zeros(1, "i4"), np.zeros(1, "i4")
    b.flags.writeable = False
    with pytest.raises(allo_sim.ArgumentError, match="read-only"):
        mod(a, b)
    assert a.tolist() == [0]


def test_arguments_that_overlap_are_refused_and_neighbours_are_not():
    mod, whole = allo_sim.build(copy("i32")), np.arange(6, dtype="i4")
    mod(whole[:3], whole[3:])
    assert whole.tolist() == [0, 1, 2, 0, 1, 2]
    part, lent = whole[:3].copy(), np.frombuffer(whole.data, "i4")
    for a, b in [(whole[:3], whole[2:5]), (part, part), (whole[:3], lent[1:4])]:
        with pytest.raises(ArgumentError, match="overlap"):
            mod(a, b)
        mod.reset()
    assert whole.tolist() == [0, 1, 2, 0, 1, 2]


def test_a_result_has_the_shape_that_the_call_chose():
    mod = allo_sim.build(copy("i32", "s", "?x2"))
    for rows in (3, 0, 1):
        a = np.arange(2 * rows, dtype="i4").reshape(rows, 2)
        np.testing.assert_array_equal(mod(a, np.zeros_like(a)), a, strict=True)


@pytest.mark.parametrize(
    ("first", "said"),
    [
        ([1, 2, 3], "was given list"),
        (5, "was given int"),
        (np.zeros(4, "i4"), r"has shape \(4,\)"),
        (np.zeros((3, 1), "i4"), r"has shape \(3, 1\)"),
        (np.array(["a", "b", "c"]), "was given <U1"),
        (np.zeros(3, complex), "was given complex128"),
        (np.array([1, np.nan, 2]), "NaN"),
        (np.array([1, None, 2]), "not a finite number"),
        (records([1, 2, 3], 2), "not 32 bits"),
    ],
)
def test_an_argument_that_does_not_fit_is_named(first, said):
    b = np.ones(3, "i4")
    with pytest.raises(ArgumentError, match=rf"arg0 is int32\[3\], but.*{said}") as caught:
        allo_sim.build(copy("i32", "s"))(first, b)
    assert caught.value.report.verdict == "invalid" and b.tolist() == [1, 1, 1]


@pytest.mark.parametrize("given", [None, "1", [1], np.zeros(2), object()])
@pytest.mark.parametrize("ty", ["i32", "f32"])
def test_a_scalar_must_be_a_number(ty, given):
    with pytest.raises(ArgumentError, match="arg0"):
        identity(ty)(given)


def test_the_wrong_number_of_arguments_shows_the_signature():
    with pytest.raises(TypeError, match=r"(?s)takes 2.*copy\(int8\[3\], int8\[3\]\) -> int8\[3\]"):
        allo_sim.build(copy("i8", "s"))(np.zeros(3, "i1"))


def test_the_attributes_of_allos_modules_are_there():
    text = copy("!allo.UFixed<8, 3>", "u", "2x3")
    mod = allo_sim.build(text)
    assert (mod.top_func_name, str(mod.module)) == ("copy", text)
    assert mod.in_types == [("ufixed(8, 3)", [2, 3])] * 2 == mod.out_types * 2
    assert identity("i7", "u").in_types == [("ui7", ())]
