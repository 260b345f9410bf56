//! Every operation that is accepted: what it is, and how its custom form is written.

use allo_sim_ir::{
    Cast, Code, Diagnostic, Failure, FloatOp, FloatPredicate, IntOp, MathOp, Position, StreamOp,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Opcode {
    Constant,
    /// A function of scalars, which also applies to each element of tensors.
    Scalar(ScalarOp),
    Allo(AlloOp),
    Affine(AffineOp),
    Control(ControlOp),
    Array(ArrayOp),
    View(ViewOp),
    Linalg(LinalgOp),
    NewStream,
    Stream(StreamOp),
    Call,
    Print,
    Assert,
    /// An operation that changes nothing in a simulation.
    Nothing,
    Return,
    /// Any other terminator. Its operands are what its region yields.
    Yield,
    Function,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ScalarOp {
    Int(IntOp),
    Float(FloatOp),
    Math(MathOp),
    Cast(Cast),
    IndexCast {
        signed: bool,
    },
    Compare,
    CompareFloat,
    Select,
    Fma,
    CeilDiv {
        signed: bool,
    },
    AddExtended,
    MulExtended {
        signed: bool,
    },
    /// The minimum or maximum that prefers a number to a NaN.
    NumberOf(FloatOp),
    AbsInt,
    CopySign,
    Rsqrt,
    SinCos,
    Clamp,
    PowInt,
    PowFloatInt,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    IsNan,
    IsInf,
    IsFinite,
    IsNormal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AlloOp {
    Fixed(Arithmetic),
    ShiftFixed(IntOp),
    CompareFixed,
    /// To or from fixed point.
    Convert,
    GetBit,
    SetBit,
    GetSlice,
    SetSlice,
    BitReverse,
    Logical(IntOp),
    StructConstruct,
    StructGet,
    IntToStruct,
}

/// An operator whose meaning follows from the type of its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AffineOp {
    Apply,
    Min,
    Max,
    Linearize,
    Delinearize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ControlOp {
    AffineFor,
    AffineIf,
    AffineParallel,
    For,
    If,
    While,
    Parallel,
    Forall,
    Switch,
    /// A loop whose stages are given.
    Pipeline,
    Stage,
    /// A region that runs once.
    Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArrayOp {
    Alloc,
    GetGlobal,
    Load,
    Store,
    AffineLoad,
    AffineStore,
    AtomicUpdate,
    Copy,
    Clone,
    Dim,
    Rank,
    Insert,
    InsertSlice,
    Splat,
    FromElements,
    Generate,
    Concat,
    Pad,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ViewOp {
    /// Changes only the type.
    Cast,
    Slice,
    Reshape,
    Collapse,
    Expand,
    Reinterpret,
    Transpose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinalgOp {
    Generic,
    Map,
    Reduce,
    Index,
    /// A `copy`, or a `fill`, whose input is a scalar.
    Copy,
    Broadcast,
    Transpose,
    Softmax,
    Binary(Arithmetic),
    /// Applies the scalar operation to each element.
    Each(ScalarOp),
    Square,
    Reciprocal,
    /// Accumulates into its output. The text gives each operand's subscripts, where `h+y` is a
    /// window: `h` times a stride plus `y` times a dilation.
    Contract(&'static str),
    /// Like `Contract`, but its second input gives only the size of the window.
    Pool(Arithmetic, &'static str),
}

/// The predicates in the order of `arith.cmpf`'s generic form.
pub(crate) const FLOAT_PREDICATES: [(&str, FloatPredicate); 16] = {
    const fn of(bits: u8) -> FloatPredicate {
        FloatPredicate {
            equal: bits & 1 != 0,
            greater: bits & 2 != 0,
            less: bits & 4 != 0,
            unordered: bits & 8 != 0,
        }
    }
    [
        ("false", of(0)),
        ("oeq", of(1)),
        ("ogt", of(2)),
        ("oge", of(3)),
        ("olt", of(4)),
        ("ole", of(5)),
        ("one", of(6)),
        ("ord", of(7)),
        ("ueq", of(9)),
        ("ugt", of(10)),
        ("uge", of(11)),
        ("ult", of(12)),
        ("ule", of(13)),
        ("une", of(14)),
        ("uno", of(8)),
        ("true", of(15)),
    ]
};

/// The kinds of `memref.atomic_rmw` and of `affine.parallel`'s reductions.
pub(crate) fn combiner(kind: &super::Attribute) -> Option<ScalarOp> {
    // The generic form numbers them, and only these numbers are the same in every version of MLIR.
    let kind = match kind.integer() {
        Some(number) => ["addf", "addi"].get(number as usize)?,
        None => &**kind.text()?,
    };
    let name = match kind {
        "maxs" | "maxu" | "mins" | "minu" => format!("arith.{kind}i"),
        _ => format!("arith.{kind}"),
    };
    let (Opcode::Scalar(op), _) = lookup(&name)? else { return None };
    matches!(op, ScalarOp::Int(_) | ScalarOp::Float(_) | ScalarOp::NumberOf(_)).then_some(op)
}

impl Opcode {
    pub(crate) fn terminates(self) -> bool {
        matches!(self, Opcode::Return | Opcode::Yield)
    }

    /// The first name of the operation that has exactly this meaning.
    pub(crate) fn name(self) -> Option<&'static str> {
        super::table::entries().find(|entry| entry.1 == self).map(|entry| entry.0)
    }
}

/// An operation's meaning and the format of its custom form.
pub(super) fn lookup(name: &str) -> Option<(Opcode, &'static str)> {
    super::table::BY_NAME.get(name).copied()
}

/// The repair for an operation or a type of Allo's dialect under its former name.
pub(super) const HCL: &str = "the `hcl` dialect is now `allo`: replace each `hcl.` with `allo.`, \
                              or print the module with a current Allo";

pub(super) fn unknown(name: &str, position: Position) -> Failure {
    if name.starts_with("allo.") && name.contains("stream_global") {
        return stream_array(position);
    }
    let dialect = name.split('.').next().unwrap_or_default();
    let nearest = allo_sim_ir::nearest(name, super::table::entries().map(|entry| entry.0));
    let repair = match (dialect, nearest) {
        ("llvm" | "cf" | "omp" | "async", _) => {
            "this module was lowered for a CPU: save `str(s.module)` before calling `s.build()`"
                .into()
        }
        ("hcl", _) => HCL.into(),
        (_, Some(nearest)) => {
            format!("did you mean `{nearest}`? docs/ir.md lists what is accepted")
        }
        ("allo", _) => {
            "print the module after the schedule is applied; docs/ir.md lists what is accepted"
                .into()
        }
        _ => "write it with the operations that docs/ir.md lists".into(),
    };
    let message = format!("unknown operation {}", allo_sim_ir::quote(name));
    Diagnostic::error(Code::UnknownOperation, message, repair).at(position).invalid()
}

pub(super) fn stream_array(position: Position) -> Failure {
    let message = "an array of streams that is indexed at run time is not supported";
    let repair = "index it by `df.get_pid()` or in `allo.meta_for`, so that Allo names each stream";
    Diagnostic::error(Code::StreamArray, message, repair).at(position).invalid()
}
