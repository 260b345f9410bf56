//! Compiles functions with Cranelift, and owns the code.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use allo_sim_ir::Failure;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{AbiParam, Function, Value, types::I64};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetFrontendConfig, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use parking_lot::Mutex;

use super::arithmetic::{Helpers, SlowPathExprs};

/// A function with more blocks than this is not optimised, which would take time in the square of that number.
const OPTIMISED_BLOCKS: usize = 50_000;

/// Generates functions, and compiles them together.
pub(crate) struct Jit {
    isa: OwnedTargetIsa,
    slow_paths: SlowPathExprs,
    scratch: FunctionBuilderContext,
}

pub(crate) struct MachineCode {
    module: ManuallyDrop<Mutex<JITModule>>,
    /// The slow-path expressions, whose addresses are in the code.
    _slow_paths: SlowPathExprs,
}

struct Compiled {
    id: FuncId,
    alignment: u64,
    bytes: Vec<u8>,
    relocations: Vec<ModuleReloc>,
}

impl Jit {
    pub(crate) fn new() -> Result<Self, Failure> {
        Ok(Self {
            isa: host("speed")?,
            slow_paths: Default::default(),
            scratch: Default::default(),
        })
    }

    pub(crate) fn frontend_config(&self) -> TargetFrontendConfig {
        self.isa.frontend_config()
    }

    /// Gives `function` `N` words as parameters, and returns those with a builder in its entry block.
    pub(crate) fn begin<'f, const N: usize>(
        &'f mut self,
        function: &'f mut Function,
    ) -> (FunctionBuilder<'f>, Helpers<'f>, [Value; N]) {
        function.signature.call_conv = self.isa.default_call_conv();
        function.signature.params = vec![AbiParam::new(I64); N];
        let mut b = FunctionBuilder::new(function, &mut self.scratch);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let params = std::array::from_fn(|index| b.block_params(entry)[index]);
        let helpers = Helpers::new(&mut b, &mut self.slow_paths);
        (b, helpers, params)
    }

    /// Compiles the functions that were generated, on up to `workers` threads.
    pub(crate) fn compile(
        self,
        functions: Vec<Function>,
        workers: usize,
    ) -> Result<Arc<MachineCode>, Failure> {
        let builder = JITBuilder::with_isa(self.isa.clone(), default_libcall_names());
        let module = ManuallyDrop::new(Mutex::new(JITModule::new(builder)));
        let mut code = MachineCode { module, _slow_paths: self.slow_paths };
        let module = code.module.get_mut();
        let declare = |function: Function| {
            Ok((module.declare_anonymous_function(&function.signature).map_err(failed)?, function))
        };
        let functions = functions.into_iter().map(declare).collect::<Result<_, Failure>>()?;
        let compiled = compile_all(functions, &*self.isa, workers)?;
        for Compiled { id, alignment, bytes, relocations } in compiled {
            module.define_function_bytes(id, alignment, &bytes, &relocations).map_err(failed)?;
        }
        module.finalize_definitions().map_err(failed)?;
        Ok(Arc::new(code))
    }
}

impl MachineCode {
    /// The address of the function that was given at `index`. It is valid while `self` lives.
    pub(crate) fn address(&self, index: usize) -> *const u8 {
        self.module.lock().get_finalized_function(FuncId::from_u32(index as u32))
    }
}

impl Drop for MachineCode {
    fn drop(&mut self) {
        // SAFETY: the module is not used again, and whatever holds an address in it holds `self` too.
        unsafe { ManuallyDrop::take(&mut self.module).into_inner().free_memory() }
    }
}

fn host(opt_level: &str) -> Result<OwnedTargetIsa, Failure> {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        ("opt_level", opt_level),
        ("enable_verifier", verify),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(failed)?;
    }
    let native = cranelift_native::builder().map_err(failed)?;
    let isa = native.finish(settings::Flags::new(flags)).map_err(failed)?;
    if isa.pointer_bits() != 64 || cfg!(target_endian = "big") {
        return Err(failed("it needs a 64-bit little-endian processor"));
    }
    Ok(isa)
}

/// Compiles on up to `workers` threads. The results are in the order of `functions`.
fn compile_all(
    functions: Vec<(FuncId, Function)>,
    isa: &dyn TargetIsa,
    workers: usize,
) -> Result<Vec<Compiled>, Failure> {
    let helpers = workers.min(functions.len() / 2).saturating_sub(1);
    let pending = Mutex::new(functions);
    let done = Mutex::new(Vec::new());
    let work = || {
        let mut context = Context::new();
        while let Some((id, function)) = { pending.lock().pop() } {
            context.clear();
            context.func = function;
            let compiled = compile_one(id, &mut context, isa);
            done.lock().push(compiled);
        }
    };
    std::thread::scope(|scope| {
        // If a thread cannot be had, the others do its share.
        (0..helpers).for_each(|_| {
            _ = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work)
        });
        work();
    });
    let mut done = done.into_inner().into_iter().collect::<Result<Vec<Compiled>, Failure>>()?;
    done.sort_by_key(|compiled| compiled.id);
    Ok(done)
}

fn compile_one(
    id: FuncId,
    context: &mut Context,
    isa: &dyn TargetIsa,
) -> Result<Compiled, Failure> {
    let is_huge = context.func.dfg.num_blocks() > OPTIMISED_BLOCKS;
    let plain = is_huge.then(|| host("none")).transpose()?;
    let compiled = context.compile(plain.as_deref().unwrap_or(isa), &mut ControlPlane::default());
    compiled.map_err(|error| failed(format!("{:?}", error.inner)))?;
    let buffer = &context.compiled_code().ok_or_else(|| failed("no code came out"))?.buffer;
    let relocate = |relocation| ModuleReloc::from_mach_reloc(relocation, &context.func, id);
    let relocations = buffer.relocs().iter().map(relocate).collect();
    let (alignment, bytes) = (buffer.alignment.into(), buffer.data().to_vec());
    Ok(Compiled { id, alignment, bytes, relocations })
}

fn failed(error: impl std::fmt::Display) -> Failure {
    Failure::Internal(format!(
        "the fast engine cannot compile the design: {error}; `--engine threads` needs no compiler"
    ))
}
