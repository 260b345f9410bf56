//! Compiles functions with Cranelift, and owns the code.

use std::mem::ManuallyDrop;

use allo_sim_ir::Failure;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use parking_lot::Mutex;

use super::SlowPathExprs;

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

impl MachineCode {
    /// Compiles on up to `workers` threads.
    pub(crate) fn new(
        isa: &OwnedTargetIsa,
        functions: Vec<Function>,
        slow_paths: SlowPathExprs,
        workers: usize,
    ) -> Result<Self, Failure> {
        let module = JITModule::new(JITBuilder::with_isa(isa.clone(), default_libcall_names()));
        let mut code =
            Self { module: ManuallyDrop::new(Mutex::new(module)), _slow_paths: slow_paths };
        let module = code.module.get_mut();
        let declare = |function: Function| {
            Ok((module.declare_anonymous_function(&function.signature).map_err(failed)?, function))
        };
        let functions = functions.into_iter().map(declare).collect::<Result<_, Failure>>()?;
        for Compiled { id, alignment, bytes, relocations } in
            compile_all(functions, &**isa, workers)?
        {
            module.define_function_bytes(id, alignment, &bytes, &relocations).map_err(failed)?;
        }
        module.finalize_definitions().map_err(failed)?;
        Ok(code)
    }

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

pub(crate) fn host() -> Result<OwnedTargetIsa, Failure> {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        ("opt_level", "speed"),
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
    let compiled = context.compile(isa, &mut ControlPlane::default());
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
