//! The threads on which commands work. A panic on one becomes a failure.

use std::any::Any;
use std::thread::{Scope, ScopedJoinHandle};

use allo_sim_ir::Failure;

/// The passes recurse over a design's nesting. Only the pages that they touch cost memory.
const STACK_BYTES: usize = 256 << 20;

pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    format!("allo-sim panicked: {}", text.unwrap_or("no reason was given"))
}

/// Does `work` on another thread, and waits for its result.
pub fn with_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    /// With a box, the code that starts a thread is compiled once for all commands.
    fn run(work: Box<dyn FnOnce() -> Result<(), Failure> + Send + '_>) -> Result<(), Failure> {
        std::thread::scope(|scope| on_large_stack(scope, work)())
    }
    let mut result = None;
    run(Box::new(|| work().map(|value| result = Some(value))))?;
    Ok(result.expect("the work has succeeded"))
}

/// Starts `work` on another thread, and gives the function that waits for its result.
pub(crate) fn on_large_stack<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> Result<T, Failure> + Send + 's,
) -> impl FnOnce() -> Result<T, Failure> + 's {
    let thread = std::thread::Builder::new().name("driver".into()).stack_size(STACK_BYTES);
    let thread = thread.spawn_scoped(scope, work);
    move || joined(thread)?
}

pub(crate) fn joined<T>(thread: std::io::Result<ScopedJoinHandle<'_, T>>) -> Result<T, Failure> {
    let thread = thread.map_err(|error| format!("cannot start a thread: {error}"));
    let result = thread.and_then(|thread| thread.join().map_err(|panic| panic_message(&*panic)));
    result.map_err(Failure::Internal)
}
