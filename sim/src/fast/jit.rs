//! Turns a plan into machine code with Cranelift, and owns that code.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use allo_sim_ir::{Failure, UnitId};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_entity::SecondaryMap;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use parking_lot::Mutex;

use super::codegen::{Generator, Recipes};
use super::frame::{Entry, Layout};
use super::sharing::Groups;
use crate::plan::Plan;

/// One unit's code. It holds no address of a run, so it serves any simulator with the same unit.
#[derive(Clone)]
pub(crate) struct Routine {
    pub(super) entry: Entry,
    pub(super) layout: Arc<Layout>,
    /// What follows the layout's words in a frame.
    pub(super) constants: Arc<[u64]>,
    _code: Arc<Mutex<Code>>,
}

struct Code {
    module: ManuallyDrop<JITModule>,
    /// The code holds their addresses.
    recipes: Recipes,
}

struct Compiled {
    id: FuncId,
    alignment: u64,
    bytes: Vec<u8>,
    relocations: Vec<ModuleReloc>,
}

/// In the order of `units`.
pub(super) fn compile(plan: &Plan, units: &[UnitId]) -> Result<Vec<Routine>, Failure> {
    if units.is_empty() {
        return Ok(Vec::new());
    }
    let isa = host()?;
    let module = ManuallyDrop::new(JITModule::new(JITBuilder::with_isa(
        isa.clone(),
        default_libcall_names(),
    )));
    let mut code = Code { module, recipes: Recipes::default() };
    let mut groups = Groups::default();
    let mut generator = Generator::new(plan, &*isa, &mut code.recipes);
    let mut layouts = Vec::new();
    for &unit in units {
        let (function, layout) = generator.unit(unit);
        groups.add(unit, function, layout.words);
        layouts.push(layout);
    }

    let mut functions = Vec::new();
    let mut members = SecondaryMap::<UnitId, (u32, Vec<u64>)>::new();
    for group in groups.groups {
        let (function, tables) = group.finish();
        let id = code.module.declare_anonymous_function(&function.signature).map_err(failed)?;
        tables.into_iter().for_each(|(unit, constants)| members[unit] = (id.as_u32(), constants));
        functions.push((id, function));
    }
    for compiled in compile_all(functions, &*isa, plan.options.workers)? {
        let Compiled { id, alignment, bytes, relocations } = compiled;
        code.module.define_function_bytes(id, alignment, &bytes, &relocations).map_err(failed)?;
    }
    code.module.finalize_definitions().map_err(failed)?;

    let code = Arc::new(Mutex::new(code));
    let routine = |(&unit, layout): (&UnitId, Layout)| {
        let (id, constants) = &members[unit];
        let address = code.lock().module.get_finalized_function(FuncId::from_u32(*id));
        // SAFETY: the generator gives every function the signature of `Entry`, in the C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        Routine {
            entry,
            layout: layout.into(),
            constants: constants[..].into(),
            _code: code.clone(),
        }
    };
    Ok(units.iter().zip(layouts).map(routine).collect())
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the module is not used again, and the last routine that pointed into it is gone.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}

fn host() -> Result<OwnedTargetIsa, Failure> {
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
    let isa = cranelift_native::builder()
        .map_err(failed)?
        .finish(settings::Flags::new(flags))
        .map_err(failed)?;
    if isa.pointer_bits() != 64 || cfg!(target_endian = "big") {
        return Err(failed("it needs a 64-bit little-endian processor"));
    }
    Ok(isa)
}

/// In the order of `functions`, on up to `workers` threads.
fn compile_all(
    functions: Vec<(FuncId, Function)>,
    isa: &dyn TargetIsa,
    workers: usize,
) -> Result<Vec<Compiled>, Failure> {
    let helpers = workers.min(functions.len() / 2).saturating_sub(1);
    let pending = Mutex::new(functions);
    let done = Mutex::new(Vec::new());
    let work = || {
        let mut context = cranelift_codegen::Context::new();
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
    context: &mut cranelift_codegen::Context,
    isa: &dyn TargetIsa,
) -> Result<Compiled, Failure> {
    context
        .compile(isa, &mut ControlPlane::default())
        .map_err(|error| failed(format!("{:?}", error.inner)))?;
    let buffer = &context.compiled_code().ok_or_else(|| failed("no code came out"))?.buffer;
    let relocations = buffer
        .relocs()
        .iter()
        .map(|it| ModuleReloc::from_mach_reloc(it, &context.func, id))
        .collect();
    Ok(Compiled {
        id,
        alignment: buffer.alignment.into(),
        bytes: buffer.data().to_vec(),
        relocations,
    })
}

fn failed(error: impl std::fmt::Display) -> Failure {
    Failure::Internal(format!(
        "the fast engine cannot compile the design: {error}; `--engine threads` needs no compiler"
    ))
}
