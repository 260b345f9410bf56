//! One line for each operation. [`super::format`] explains the formats.

use std::sync::LazyLock;

use allo_sim_ir::{Cast, FloatOp, IntOp, MathOp, StreamOp};
use rustc_hash::FxHashMap;

use super::Opcode::{self, *};
use super::{
    AffineOp, AlloOp, Arithmetic, ArrayOp as A, ControlOp, LinalgOp as L, ScalarOp as S,
    ViewOp as V,
};

/// The name, the meaning and the format.
pub(super) type Entry = (&'static str, Opcode, &'static str);

pub(super) static BY_NAME: LazyLock<FxHashMap<&str, (Opcode, &str)>> =
    LazyLock::new(|| entries().map(|&(name, code, format)| (name, (code, format))).collect());

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    [ARITH, &FUNCTIONS, MATH, CONTROL, ARRAYS, LINALG, ALLO].into_iter().flatten()
}

/// The functions of `math` that have their names in the core IR, such as `math.sqrt`.
static FUNCTIONS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let functions = MathOp::ALL.iter().filter(|op| !matches!(op, MathOp::Neg | MathOp::Abs));
    functions.map(|&op| (&*format!("math.{op}").leak(), Scalar(S::Math(op)), SAME)).collect()
});

/// No format describes it: it has a parser of its own.
pub(super) const BY_HAND: &str = "";
const SAME: &str = "%* $flags {} : $same";
const CAST: &str = "% $flags {} : $0 to $result";
const COMPARE: &str = "$predicate , %* $flags {} : $types =bool";
const YIELD: &str = "{} $yielded {}";
const APPLY: &str = "( %* ) {} : $types -> $result";
const PUT: &str = "( % , #indices , % ) {} : $0 contains $1 $arrow";
const ASK: &str = "( % , #indices ) {} : $0 -> $results";
const REINTERPRET: &str = "% to offset : [static_offsets] , sizes : [static_sizes] , \
                           strides : [static_strides] {} : $0 to $result";

#[rustfmt::skip]
const ARITH: &[Entry] = &[
    ("arith.constant", Constant, BY_HAND),
    ("arith.addi", Scalar(S::Int(IntOp::Add)), SAME),
    ("arith.subi", Scalar(S::Int(IntOp::Sub)), SAME),
    ("arith.muli", Scalar(S::Int(IntOp::Mul)), SAME),
    ("arith.divsi", Scalar(S::Int(IntOp::DivS)), SAME),
    ("arith.divui", Scalar(S::Int(IntOp::DivU)), SAME),
    ("arith.remsi", Scalar(S::Int(IntOp::RemS)), SAME),
    ("arith.remui", Scalar(S::Int(IntOp::RemU)), SAME),
    ("arith.floordivsi", Scalar(S::Int(IntOp::FloorDiv)), SAME),
    ("arith.andi", Scalar(S::Int(IntOp::And)), SAME),
    ("arith.ori", Scalar(S::Int(IntOp::Or)), SAME),
    ("arith.xori", Scalar(S::Int(IntOp::Xor)), SAME),
    ("arith.shli", Scalar(S::Int(IntOp::Shl)), SAME),
    ("arith.shrsi", Scalar(S::Int(IntOp::ShrS)), SAME),
    ("arith.shrui", Scalar(S::Int(IntOp::ShrU)), SAME),
    ("arith.minsi", Scalar(S::Int(IntOp::MinS)), SAME),
    ("arith.minui", Scalar(S::Int(IntOp::MinU)), SAME),
    ("arith.maxsi", Scalar(S::Int(IntOp::MaxS)), SAME),
    ("arith.maxui", Scalar(S::Int(IntOp::MaxU)), SAME),
    ("arith.addf", Scalar(S::Float(FloatOp::Add)), SAME),
    ("arith.subf", Scalar(S::Float(FloatOp::Sub)), SAME),
    ("arith.mulf", Scalar(S::Float(FloatOp::Mul)), SAME),
    ("arith.divf", Scalar(S::Float(FloatOp::Div)), SAME),
    ("arith.remf", Scalar(S::Float(FloatOp::Rem)), SAME),
    ("arith.minimumf", Scalar(S::Float(FloatOp::Minimum)), SAME),
    ("arith.maximumf", Scalar(S::Float(FloatOp::Maximum)), SAME),
    ("arith.minf", Scalar(S::Float(FloatOp::Minimum)), SAME),
    ("arith.maxf", Scalar(S::Float(FloatOp::Maximum)), SAME),
    ("arith.minnumf", Scalar(S::NumberOf(FloatOp::Minimum)), SAME),
    ("arith.maxnumf", Scalar(S::NumberOf(FloatOp::Maximum)), SAME),
    ("arith.negf", Scalar(S::Math(MathOp::Neg)), SAME),
    ("arith.ceildivsi", Scalar(S::CeilDiv { signed: true }), SAME),
    ("arith.ceildivui", Scalar(S::CeilDiv { signed: false }), SAME),
    ("arith.addui_extended", Scalar(S::AddExtended), "%* {} : $same , $result"),
    ("arith.mulsi_extended", Scalar(S::MulExtended { signed: true }), "%* {} : $same =0"),
    ("arith.mului_extended", Scalar(S::MulExtended { signed: false }), "%* {} : $same =0"),
    ("arith.trunci", Scalar(S::Cast(Cast::Trunc)), CAST),
    ("arith.extsi", Scalar(S::Cast(Cast::ExtS)), CAST),
    ("arith.extui", Scalar(S::Cast(Cast::ExtU)), CAST),
    ("arith.bitcast", Scalar(S::Cast(Cast::Bitcast)), CAST),
    ("arith.extf", Scalar(S::Cast(Cast::FloatToFloat)), CAST),
    ("arith.truncf", Scalar(S::Cast(Cast::FloatToFloat)), CAST),
    ("arith.sitofp", Scalar(S::Cast(Cast::SignedToFloat)), CAST),
    ("arith.uitofp", Scalar(S::Cast(Cast::UnsignedToFloat)), CAST),
    ("arith.fptosi", Scalar(S::Cast(Cast::FloatToInt)), CAST),
    ("arith.fptoui", Scalar(S::Cast(Cast::FloatToInt)), CAST),
    ("arith.index_cast", Scalar(S::IndexCast { signed: true }), CAST),
    ("arith.index_castui", Scalar(S::IndexCast { signed: false }), CAST),
    ("arith.cmpi", Scalar(S::Compare), COMPARE),
    ("arith.cmpf", Scalar(S::CompareFloat), COMPARE),
    ("arith.select", Scalar(S::Select), BY_HAND),
];

#[rustfmt::skip]
const MATH: &[Entry] = &[
    ("math.absf", Scalar(S::Math(MathOp::Abs)), SAME),
    ("math.powf", Scalar(S::Float(FloatOp::Pow)), SAME),
    ("math.atan2", Scalar(S::Float(FloatOp::Atan2)), SAME),
    ("math.fma", Scalar(S::Fma), SAME),
    ("math.absi", Scalar(S::AbsInt), SAME),
    ("math.copysign", Scalar(S::CopySign), SAME),
    ("math.rsqrt", Scalar(S::Rsqrt), SAME),
    ("math.ipowi", Scalar(S::PowInt), SAME),
    ("math.ctpop", Scalar(S::CountOnes), SAME),
    ("math.ctlz", Scalar(S::LeadingZeros), SAME),
    ("math.cttz", Scalar(S::TrailingZeros), SAME),
    ("math.sincos", Scalar(S::SinCos), "% $flags {} : $same =0"),
    ("math.clampf", Scalar(S::Clamp), "% to [ %* ] $flags {} : $same"),
    ("math.fpowi", Scalar(S::PowFloatInt), "%* $flags {} : $types =0"),
    ("math.isnan", Scalar(S::IsNan), "% $flags {} : $0 =bool"),
    ("math.isinf", Scalar(S::IsInf), "% $flags {} : $0 =bool"),
    ("math.isfinite", Scalar(S::IsFinite), "% $flags {} : $0 =bool"),
    ("math.isnormal", Scalar(S::IsNormal), "% $flags {} : $0 =bool"),
];

#[rustfmt::skip]
const CONTROL: &[Entry] = &[
    ("affine.apply", Affine(AffineOp::Apply), "$applied {} =index"),
    ("affine.min", Affine(AffineOp::Min), "$applied {} =index"),
    ("affine.max", Affine(AffineOp::Max), "$applied {} =index"),
    ("affine.linearize_index", Affine(AffineOp::Linearize), "$flags [ %* ] by (static_basis) {} : $result"),
    ("affine.delinearize_index", Affine(AffineOp::Delinearize), "% into (static_basis) {} : $results"),
    ("affine.load", Array(A::AffineLoad), "% $subscripts {} : $0 =element"),
    ("affine.store", Array(A::AffineStore), "% , % $subscripts {} : $1"),
    ("affine.for", Control(ControlOp::AffineFor), BY_HAND),
    ("affine.if", Control(ControlOp::AffineIf), BY_HAND),
    ("affine.parallel", Control(ControlOp::AffineParallel), BY_HAND),
    ("scf.for", Control(ControlOp::For), BY_HAND),
    ("scf.if", Control(ControlOp::If), BY_HAND),
    ("scf.while", Control(ControlOp::While), BY_HAND),
    ("scf.parallel", Control(ControlOp::Parallel), BY_HAND),
    ("scf.forall", Control(ControlOp::Forall), BY_HAND),
    ("scf.index_switch", Control(ControlOp::Switch), BY_HAND),
    ("scf.execute_region", Control(ControlOp::Scope), BY_HAND),
    ("memref.alloca_scope", Control(ControlOp::Scope), BY_HAND),
    ("loopschedule.pipeline", Control(ControlOp::Pipeline), BY_HAND),
    ("loopschedule.pipeline.stage", Control(ControlOp::Stage), BY_HAND),
    ("loopschedule.register", Yield, YIELD),
    ("loopschedule.terminator", Yield, BY_HAND),
    ("affine.yield", Yield, YIELD),
    ("scf.yield", Yield, YIELD),
    ("linalg.yield", Yield, YIELD),
    ("tensor.yield", Yield, YIELD),
    ("scf.reduce.return", Yield, YIELD),
    ("memref.alloca_scope.return", Yield, YIELD),
    ("scf.condition", Yield, BY_HAND),
    ("scf.reduce", Yield, BY_HAND),
    ("scf.forall.in_parallel", Yield, "$region {}"),
    ("cf.assert", Assert, "% , #msg {}"),
    ("func.return", Return, YIELD),
    ("return", Return, YIELD),
    ("func.call", Call, "@callee ( %* ) {} : $signature"),
    ("call", Call, "@callee ( %* ) {} : $signature"),
    ("func.func", Function, BY_HAND),
    ("builtin.unrealized_conversion_cast", View(V::Cast), "% : $0 to $result {}"),
];

#[rustfmt::skip]
const ARRAYS: &[Entry] = &[
    ("memref.global", Global, BY_HAND),
    ("memref.alloc", Array(A::Alloc), "( %* ) $symbols {} : $result"),
    ("memref.alloca", Array(A::Alloc), "( %* ) $symbols {} : $result"),
    ("tensor.empty", Array(A::Alloc), "( %* ) $symbols {} : $result"),
    ("memref.dealloc", Nothing, "% {} : $0"),
    ("memref.prefetch", Nothing, "% [ %* ] , $word , $flags , $word {} : $0"),
    ("affine.prefetch", Nothing, "% $subscripts , $word , $flags , $word {} : $0"),
    ("memref.assume_alignment", View(V::Cast), BY_HAND),
    ("memref.get_global", Array(A::GetGlobal), "@name : $result {}"),
    ("memref.load", Array(A::Load), "% [ %* ] {} : $0 =element"),
    ("tensor.extract", Array(A::Load), "% [ %* ] {} : $0 =element"),
    ("memref.store", Array(A::Store), "% , % [ %* ] {} : $1"),
    ("memref.atomic_rmw", Array(A::AtomicUpdate), "$word % , % [ %* ] {} : ( $0 , $1 ) -> $result"),
    ("memref.copy", Array(A::Copy), "% , % {} : $0 to $1"),
    ("memref.dim", Array(A::Dim), "{} % , % {} : $0 =index"),
    ("memref.rank", Array(A::Rank), "% {} : $0 =index"),
    ("memref.cast", View(V::Cast), CAST),
    ("memref.reshape", View(V::Reshape), "% ( % ) {} : $signature"),
    ("memref.collapse_shape", View(V::Collapse), "% #reassociation {} : $0 into $result"),
    ("memref.expand_shape", View(V::Expand), "% #reassociation $output {} : $0 into $result"),
    ("tensor.dim", Array(A::Dim), "{} % , % {} : $0 =index"),
    ("tensor.rank", Array(A::Rank), "% {} : $0 =index"),
    ("tensor.cast", View(V::Cast), CAST),
    ("tensor.reshape", View(V::Reshape), "% ( % ) {} : $signature"),
    ("tensor.collapse_shape", View(V::Collapse), "% #reassociation {} : $0 into $result"),
    ("tensor.expand_shape", View(V::Expand), "% #reassociation $output {} : $0 into $result"),
    ("memref.memory_space_cast", View(V::Cast), CAST),
    ("tensor.bitcast", Scalar(S::Cast(Cast::Bitcast)), CAST),
    ("memref.subview", View(V::Slice), "% $slice {} : $0 to $result"),
    ("tensor.extract_slice", View(V::Slice), "% $slice {} : $0 to $result"),
    ("memref.reinterpret_cast", View(V::Reinterpret), REINTERPRET),
    ("memref.transpose", View(V::Transpose), "% $permutation {} : $0 to $result"),
    ("tensor.insert", Array(A::Insert), "% into % [ %* ] {} : $1 =1"),
    ("tensor.insert_slice", Array(A::InsertSlice), "% into % $slice {} : $0 into $1 =1"),
    ("tensor.splat", Array(A::Splat), "% $symbols {} : $result"),
    ("tensor.from_elements", Array(A::FromElements), "%* {} : $result"),
    ("tensor.generate", Array(A::Generate), "%* $region {} : $result"),
    ("tensor.concat", Array(A::Concat), "dim ( #dim ) %* {} : $signature"),
    ("tensor.pad", Array(A::Pad), "% $flags low [static_low] high [static_high] $region {} : $0 to $result"),
    ("bufferization.to_tensor", Array(A::Clone), "% $flags {} : $0 to $result"),
    ("bufferization.to_memref", Array(A::Clone), "% $flags {} : $0 to $result"),
    ("bufferization.to_buffer", Array(A::Clone), "% $flags {} : $0 to $result"),
    ("bufferization.clone", Array(A::Clone), "% $flags {} : $0 to $result"),
];

#[rustfmt::skip]
const LINALG: &[Entry] = &[
    ("linalg.generic", Linalg(L::Generic), BY_HAND),
    ("linalg.map", Linalg(L::Map), BY_HAND),
    ("linalg.reduce", Linalg(L::Reduce), BY_HAND),
    ("linalg.broadcast", Linalg(L::Broadcast), BY_HAND),
    ("linalg.transpose", Linalg(L::Transpose), BY_HAND),
    ("linalg.softmax", Linalg(L::Softmax), BY_HAND),
    ("linalg.copy", Linalg(L::Copy), BY_HAND),
    ("linalg.square", Linalg(L::Square), BY_HAND),
    ("linalg.reciprocal", Linalg(L::Reciprocal), BY_HAND),
    ("linalg.fill", Linalg(L::Copy), BY_HAND),
    ("linalg.index", Linalg(L::Index), "$dim {} : $result"),
    ("linalg.add", Linalg(L::Binary(Arithmetic::Add)), BY_HAND),
    ("linalg.sub", Linalg(L::Binary(Arithmetic::Sub)), BY_HAND),
    ("linalg.mul", Linalg(L::Binary(Arithmetic::Mul)), BY_HAND),
    ("linalg.div", Linalg(L::Binary(Arithmetic::Div)), BY_HAND),
    ("linalg.min", Linalg(L::Binary(Arithmetic::Min)), BY_HAND),
    ("linalg.max", Linalg(L::Binary(Arithmetic::Max)), BY_HAND),
    ("linalg.abs", Linalg(L::Each(S::Math(MathOp::Abs))), BY_HAND),
    ("linalg.exp", Linalg(L::Each(S::Math(MathOp::Exp))), BY_HAND),
    ("linalg.log", Linalg(L::Each(S::Math(MathOp::Log))), BY_HAND),
    ("linalg.ceil", Linalg(L::Each(S::Math(MathOp::Ceil))), BY_HAND),
    ("linalg.floor", Linalg(L::Each(S::Math(MathOp::Floor))), BY_HAND),
    ("linalg.round", Linalg(L::Each(S::Math(MathOp::Round))), BY_HAND),
    ("linalg.sqrt", Linalg(L::Each(S::Math(MathOp::Sqrt))), BY_HAND),
    ("linalg.tanh", Linalg(L::Each(S::Math(MathOp::Tanh))), BY_HAND),
    ("linalg.erf", Linalg(L::Each(S::Math(MathOp::Erf))), BY_HAND),
    ("linalg.negf", Linalg(L::Each(S::Math(MathOp::Neg))), BY_HAND),
    ("linalg.rsqrt", Linalg(L::Each(S::Rsqrt)), BY_HAND),
    ("linalg.powf", Linalg(L::Each(S::Float(FloatOp::Pow))), BY_HAND),
    ("linalg.div_unsigned", Linalg(L::Each(S::Int(IntOp::DivU))), BY_HAND),
    ("linalg.select", Linalg(L::Each(S::Select)), BY_HAND),
    ("linalg.dot", Linalg(L::Contract("k,k,")), BY_HAND),
    ("linalg.matvec", Linalg(L::Contract("m k,k,m")), BY_HAND),
    ("linalg.vecmat", Linalg(L::Contract("k,k n,n")), BY_HAND),
    ("linalg.matmul", Linalg(L::Contract("m k,k n,m n")), BY_HAND),
    ("linalg.matmul_transpose_a", Linalg(L::Contract("k m,k n,m n")), BY_HAND),
    ("linalg.matmul_transpose_b", Linalg(L::Contract("m k,n k,m n")), BY_HAND),
    ("linalg.batch_matvec", Linalg(L::Contract("b m k,b k,b m")), BY_HAND),
    ("linalg.batch_vecmat", Linalg(L::Contract("b k,b k n,b n")), BY_HAND),
    ("linalg.batch_matmul", Linalg(L::Contract("b m k,b k n,b m n")), BY_HAND),
    ("linalg.batch_matmul_transpose_a", Linalg(L::Contract("b k m,b k n,b m n")), BY_HAND),
    ("linalg.batch_matmul_transpose_b", Linalg(L::Contract("b m k,b n k,b m n")), BY_HAND),
    ("linalg.batch_reduce_matmul", Linalg(L::Contract("b m k,b k n,m n")), BY_HAND),
    ("linalg.conv_1d", Linalg(L::Contract("w+x,x,w")), BY_HAND),
    ("linalg.conv_2d", Linalg(L::Contract("h+y w+x,y x,h w")), BY_HAND),
    ("linalg.conv_3d", Linalg(L::Contract("d+z h+y w+x,z y x,d h w")), BY_HAND),
    ("linalg.conv_1d_ncw_fcw", Linalg(L::Contract("n c w+x,f c x,n f w")), BY_HAND),
    ("linalg.conv_1d_nwc_wcf", Linalg(L::Contract("n w+x c,x c f,n w f")), BY_HAND),
    ("linalg.conv_2d_nchw_fchw", Linalg(L::Contract("n c h+y w+x,f c y x,n f h w")), BY_HAND),
    ("linalg.conv_2d_nhwc_hwcf", Linalg(L::Contract("n h+y w+x c,y x c f,n h w f")), BY_HAND),
    ("linalg.conv_2d_nhwc_fhwc", Linalg(L::Contract("n h+y w+x c,f y x c,n h w f")), BY_HAND),
    ("linalg.depthwise_conv_2d_nchw_chw", Linalg(L::Contract("n c h+y w+x,c y x,n c h w")), BY_HAND),
    ("linalg.depthwise_conv_2d_nhwc_hwc", Linalg(L::Contract("n h+y w+x c,y x c,n h w c")), BY_HAND),
    ("linalg.pooling_nchw_sum", Linalg(L::Pool(Arithmetic::Add, "n c h+y w+x,y x,n c h w")), BY_HAND),
    ("linalg.pooling_nchw_max", Linalg(L::Pool(Arithmetic::Max, "n c h+y w+x,y x,n c h w")), BY_HAND),
    ("linalg.pooling_nhwc_sum", Linalg(L::Pool(Arithmetic::Add, "n h+y w+x c,y x,n h w c")), BY_HAND),
    ("linalg.pooling_nhwc_max", Linalg(L::Pool(Arithmetic::Max, "n h+y w+x c,y x,n h w c")), BY_HAND),
    ("linalg.pooling_nhwc_min", Linalg(L::Pool(Arithmetic::Min, "n h+y w+x c,y x,n h w c")), BY_HAND),
    ("linalg.pooling_ncw_sum", Linalg(L::Pool(Arithmetic::Add, "n c w+x,x,n c w")), BY_HAND),
    ("linalg.pooling_ncw_max", Linalg(L::Pool(Arithmetic::Max, "n c w+x,x,n c w")), BY_HAND),
    ("linalg.pooling_nwc_sum", Linalg(L::Pool(Arithmetic::Add, "n w+x c,x,n w c")), BY_HAND),
    ("linalg.pooling_nwc_max", Linalg(L::Pool(Arithmetic::Max, "n w+x c,x,n w c")), BY_HAND),
    ("linalg.pooling_nwc_min", Linalg(L::Pool(Arithmetic::Min, "n w+x c,x,n w c")), BY_HAND),
];

#[rustfmt::skip]
const ALLO: &[Entry] = &[
    ("allo.add_fixed", Allo(AlloOp::Fixed(Arithmetic::Add)), SAME),
    ("allo.sub_fixed", Allo(AlloOp::Fixed(Arithmetic::Sub)), SAME),
    ("allo.mul_fixed", Allo(AlloOp::Fixed(Arithmetic::Mul)), SAME),
    ("allo.div_fixed", Allo(AlloOp::Fixed(Arithmetic::Div)), SAME),
    ("allo.min_fixed", Allo(AlloOp::Fixed(Arithmetic::Min)), SAME),
    ("allo.max_fixed", Allo(AlloOp::Fixed(Arithmetic::Max)), SAME),
    ("allo.shl_fixed", Allo(AlloOp::ShiftFixed(IntOp::Shl)), "( %* ) : {} $signature"),
    ("allo.shr_fixed", Allo(AlloOp::ShiftFixed(IntOp::ShrS)), "( %* ) : {} $signature"),
    ("allo.cmp_fixed", Allo(AlloOp::CompareFixed), COMPARE),
    ("allo.fixed_to_fixed", Allo(AlloOp::Convert), APPLY),
    ("allo.fixed_to_float", Allo(AlloOp::Convert), APPLY),
    ("allo.fixed_to_int", Allo(AlloOp::Convert), APPLY),
    ("allo.float_to_fixed", Allo(AlloOp::Convert), APPLY),
    ("allo.int_to_fixed", Allo(AlloOp::Convert), APPLY),
    ("allo.get_global_fixed", Array(A::GetGlobal), "@name : $result {}"),
    ("allo.get_bit", Allo(AlloOp::GetBit), "( % : $0 , % ) {} -> $result"),
    ("allo.set_bit", Allo(AlloOp::SetBit), "( % : $0 , % , % : $2 ) {} -> $result"),
    ("allo.get_slice", Allo(AlloOp::GetSlice), "( % : $0 , % , % ) {} -> $result"),
    ("allo.set_slice", Allo(AlloOp::SetSlice), "( % : $0 , % , % , % : $3 ) {} -> $result"),
    ("allo.bit_reverse", Allo(AlloOp::BitReverse), "( % : $0 ) {} =0"),
    ("allo.logical_and", Allo(AlloOp::Logical(IntOp::And)), "%* {} : $types -> $result"),
    ("allo.logical_or", Allo(AlloOp::Logical(IntOp::Or)), "%* {} : $types -> $result"),
    ("allo.struct_construct", Allo(AlloOp::StructConstruct), APPLY),
    ("allo.int_to_struct", Allo(AlloOp::IntToStruct), APPLY),
    ("allo.struct_get", Allo(AlloOp::StructGet), "% [ #index ] {} : $0 -> $result"),
    ("allo.print", Print, "( %* ) {} : $types"),
    ("allo.print_memref", Print, "( %* ) {} : $types"),
    ("allo.stream_construct", NewStream, "( ) {} : $result"),
    ("allo.stream_put", Stream(StreamOp::Put), PUT),
    ("allo.stream_try_put", Stream(StreamOp::TryPut), PUT),
    ("allo.stream_get", Stream(StreamOp::Get), ASK),
    ("allo.stream_try_get", Stream(StreamOp::TryGet), ASK),
    ("allo.stream_empty", Stream(StreamOp::Empty), ASK),
    ("allo.stream_full", Stream(StreamOp::Full), ASK),
    ("allo.create_op_handle", Nothing, "#op_name {} =handle"),
    ("allo.create_loop_handle", Nothing, "% , #loop_name {} =handle"),
];
