//! Translates one expression, knowing nothing of where its operands came from.

use std::sync::Arc;

use allo_sim_ir::analysis::Range;
use allo_sim_ir::{self as core, Bits, Expr, Type};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature, StackSlotData, StackSlotKind};
use cranelift_entity::EntityRef;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashSet;

use super::registers::{Limbs, Registers};
use super::runtime::{self, Helper, SlowPathExpr};

/// The slow-path expressions that generated code points to. Their addresses never change.
pub(super) type SlowPathExprs = FxHashSet<Arc<SlowPathExpr>>;

pub(crate) struct Operand {
    pub(crate) ty: Type,
    pub(crate) limbs: Limbs,
    pub(crate) range: Option<Range>,
    pub(crate) constant: Option<Bits>,
}

/// The state that one generated function needs in order to call out to Rust.
pub(crate) struct Helpers<'a> {
    slow_paths: &'a mut SlowPathExprs,
    signature: ir::SigRef,
    /// The stack slot for scratch space, and its size in words.
    buffer: Option<(ir::StackSlot, usize)>,
}

/// The translator of one expression, whose value `k` is operand `k`.
pub(super) struct Arithmetic<'a, 'f, 'h> {
    pub(super) b: &'a mut FunctionBuilder<'f>,
    pub(super) helpers: &'a mut Helpers<'h>,
    operands: &'a [Operand],
}

/// Emits the code of `expr`. `operands` are in the order of [`Expr::operands`], and a divisor among them
/// must not be zero.
pub(crate) fn translate(
    b: &mut FunctionBuilder<'_>,
    helpers: &mut Helpers<'_>,
    expr: &Expr,
    ty: Type,
    operands: &[Operand],
) -> Limbs {
    let mut expr = expr.clone();
    for (index, operand) in expr.operands_mut().into_iter().enumerate() {
        *operand = core::Value::new(index);
    }
    let mut this = Arithmetic { b, helpers, operands };
    let inline = match expr {
        Expr::Const(ref bits) => Some(this.b.constant(bits, ty)),
        Expr::Select(condition, a, b) => {
            let (condition, pairs) =
                (this.scalar(condition), this.get(a).into_iter().zip(this.get(b)));
            Some(pairs.map(|(a, b)| this.b.ins().select(condition, a, b)).collect())
        }
        _ if ty.words() > 1 || operands.iter().any(|it| it.ty.words() > 1) => this.wide(&expr, ty),
        _ => this
            .int(&expr, ty)
            .or_else(|| this.float(&expr, ty))
            .map(|scalar| Limbs::from_elem(scalar, 1)),
    };
    inline.unwrap_or_else(|| this.evaluate(expr, ty))
}

impl<'a> Helpers<'a> {
    pub(super) fn new(b: &mut FunctionBuilder<'_>, slow_paths: &'a mut SlowPathExprs) -> Self {
        let params = vec![AbiParam::new(I64); 3];
        let signature = Signature { params, ..Signature::new(b.func.signature.call_conv) };
        Self { slow_paths, signature: b.import_signature(signature), buffer: None }
    }

    pub(crate) fn call(
        &self,
        b: &mut FunctionBuilder<'_>,
        helper: Helper,
        [first, second]: [ir::Value; 2],
        words: usize,
    ) {
        let (helper, words) = (b.word(helper as usize), b.word(words));
        b.ins().call_indirect(self.signature, helper, &[first, second, words]);
    }

    /// Calls a function whose arguments and result have one float type.
    pub(super) fn call_on_floats(
        &self,
        b: &mut FunctionBuilder<'_>,
        function: usize,
        arguments: &[ir::Value],
    ) -> ir::Value {
        let float = AbiParam::new(b.type_of(arguments[0]));
        let call_conv = b.func.dfg.signatures[self.signature].call_conv;
        let signature =
            Signature { params: vec![float; arguments.len()], returns: vec![float], call_conv };
        let (signature, function) = (b.import_signature(signature), b.word(function));
        let call = b.ins().call_indirect(signature, function, arguments);
        b.inst_results(call)[0]
    }

    /// The address of scratch space on the stack.
    pub(super) fn buffer(&mut self, b: &mut FunctionBuilder<'_>, words: usize) -> ir::Value {
        let slot = match self.buffer {
            Some((slot, size)) if size >= words => slot,
            _ => {
                let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words as u32, 3);
                self.buffer.insert((b.create_sized_stack_slot(data), words)).0
            }
        };
        b.ins().stack_addr(I64, slot, 0)
    }
}

impl<'a> Arithmetic<'a, '_, '_> {
    pub(super) fn operand(&self, value: core::Value) -> &'a Operand {
        &self.operands[value.index()]
    }

    pub(super) fn ty(&self, value: core::Value) -> Type {
        self.operand(value).ty
    }

    pub(super) fn get(&self, value: core::Value) -> Limbs {
        self.operand(value).limbs.clone()
    }

    /// A value of up to 64 bits.
    pub(super) fn scalar(&self, value: core::Value) -> ir::Value {
        self.operand(value).limbs[0]
    }

    /// Leaves `expr` to the interpreter's definition.
    fn evaluate(&mut self, expr: Expr, result: Type) -> Limbs {
        let slow_path =
            SlowPathExpr { expr, operands: self.operands.iter().map(|it| it.ty).collect(), result };
        let slow_path =
            self.helpers.slow_paths.get(&slow_path).cloned().unwrap_or_else(|| Arc::new(slow_path));
        let address = Arc::as_ptr(&slow_path).expose_provenance();
        self.helpers.slow_paths.insert(slow_path);

        let limbs: Vec<ir::Value> = self.operands.iter().flat_map(|it| it.limbs.clone()).collect();
        let words = limbs.len().max(result.words());
        let buffer = self.helpers.buffer(self.b, words);
        self.b.store_words(&limbs, buffer, 0);
        let slow_path = self.b.word(address);
        self.helpers.call(self.b, runtime::evaluate, [slow_path, buffer], words);
        self.b.load_value(result, buffer, 0)
    }
}
