//! The known faults of Allo's emitter, and which of them can explain what its C++ did.

use std::collections::BTreeSet;

use allo_sim_cosim::{AlloKernel, KERNEL_FILE, Wrappers};
use allo_sim_ir::{Code, Data, Diagnostic, Note, Position, Target};
use allo_sim_testbench::show;

use super::slice::{self, Slice};
use crate::elaborate::Variant;
use crate::report::{Divergence, SHOWN};

/// The warnings of an operation to which Allo's C++ may give another value than the simulator does.
pub(super) const OF_THE_EMITTER: [Code; 10] = [
    Code::LostSign,
    Code::SignedCompare,
    Code::SignedDivision,
    Code::FloorDivision,
    Code::LongShift,
    Code::IndexOverflow,
    Code::WideToFloat,
    Code::OneBitCast,
    Code::RoundedConstant,
    Code::Float32Literal,
];

/// C++ that Allo prints and no compiler takes.
struct Uncompilable {
    /// What g++ or clang says of it.
    signs: &'static [&'static str],
    fault: &'static str,
    repair: &'static str,
}

const UNCOMPILABLE: [Uncompilable; 8] = [
    Uncompilable {
        signs: &["expected unqualified-id"],
        fault: "Allo prints a name as it is, even if it is a keyword of C++ or has a `%`",
        repair: "rename the variable",
    },
    Uncompilable {
        signs: &["'__stateful_"],
        fault: "Allo gives each function a `Stateful` of its own, and loses the name in all but the first",
        repair: "keep the `Stateful` in one kernel, and let the others reach it through streams",
    },
    Uncompilable {
        signs: &["cannot convert 'uint", "cannot convert 'int", "cannot convert 'ap_"],
        fault: "Allo gives an array one sign in a caller, and the other in its callee or wrapper",
        repair: "give the array a signed type in every function",
    },
    Uncompilable {
        signs: &[
            "to binary 'operator%'",
            "invalid operands to binary expression ('float'",
            "invalid operands to binary expression ('double'",
        ],
        fault: "Allo prints `%` for floats too",
        repair: "write `x - y * int(x / y)`",
    },
    Uncompilable {
        signs: &["for call to 'min", "for call to 'max"],
        fault: "Allo prints `min` and `max` for operands of unlike C++ types",
        repair: "copy both operands to variables of one type, or write `a if a < b else b`",
    },
    Uncompilable {
        signs: &["member 'reverse'"],
        fault: "Allo prints `reverse` for the native integers, which lack it",
        repair: "reverse the bits in a loop",
    },
    Uncompilable {
        signs: &["invalid type argument of unary '*'", "indirection requires pointer"],
        fault: "Allo takes an array with a dimension of `?` for a pointer to a scalar",
        repair: "give every array a fixed shape",
    },
    Uncompilable {
        signs: &["for array subscript", "subscripted value is not an array"],
        fault: "with `wrap_io=False`, Allo makes a pointer of a returned array, and keeps all its subscripts",
        repair: "write the result to an argument, or build with `wrap_io=True`",
    },
];

/// What is known of one variant of the design and its C++.
pub(super) struct Known<'a> {
    pub(super) variant: &'a Variant,
    pub(super) kernel: &'a AlloKernel,
    pub(super) lints: &'a [Diagnostic],
}

impl Known<'_> {
    /// `arguments` are those that the call was given.
    pub(super) fn explain_difference(
        &self,
        error: &mut Diagnostic,
        divergence: &Divergence,
        arguments: &[Data],
    ) {
        let design = &self.variant.design;
        let wrong = divergence.place.target(self.variant);
        let place = design.ports().position(|port| wrong == Some(Target::Memory(port.memory)));
        let slice =
            wrong.map(|it| slice::backward(design, it, &self.kernel.unseen)).unwrap_or_default();
        let lost =
            place.and_then(|place| self.lost_output(place, divergence, arguments.get(place)));
        if let Some(fault) = lost.or_else(|| self.lost_input(&slice)) {
            add_causes(error, [(format!("the cause: {fault}"), None)]);
            error.repair = "build with `wrap_io=False`, or for the target `vhls`".into();
            return;
        }
        let known: BTreeSet<u32> = design.all_ops().map(|op| op.origin.position.line).collect();
        // The line of a table, or of a cast that changes no bit, has no operation. Its user comes next.
        let reaches = |lint: &&Diagnostic| {
            let line = lint.position.and_then(|it| known.range(it.line..).next());
            line.is_some_and(|line| slice.lines.contains(line))
        };
        blame(error, self.lints.iter().filter(reaches));
    }

    /// Explains a call that the simulator finishes.
    pub(super) fn explain_hang(&self, error: &mut Diagnostic) {
        let streams = &self.variant.design.streams;
        let shallow = self.kernel.depths.iter().find(|&&(id, depth)| depth < streams[id].depth);
        if let Some(&(id, depth)) = shallow {
            let (name, wanted) = (streams[id].name.quoted(), streams[id].depth);
            let cause = format!(
                "a likely cause: {name} has depth {depth} in the C++, and {wanted} in the design"
            );
            add_causes(error, [(cause, Some(streams[id].position))]);
            error.repair = "give the stream that depth in Allo, and emit the C++ again".into();
            return;
        }
        error.repair = "check that Allo emitted this C++ for this design. A process that reads an array starts \
                        only when its writer has ended, so send that data through a stream instead"
            .into();
        blame(error, self.lints.iter());
    }

    /// The wrapper that the port at `place` lacks, if that explains `divergence`. An argument was `given`.
    fn lost_output(
        &self,
        place: usize,
        divergence: &Divergence,
        given: Option<&Data>,
    ) -> Option<String> {
        let (design, slot) = (&self.variant.design, &self.variant.slots[place]);
        let shape = &design.memories[design.ports().nth(place)?.memory].shape;
        let subscripts = divergence.element.iter().flatten().zip(shape);
        let index = subscripts.fold(0, |index, (at, extent)| index * extent + at);
        let given = given.map(|data| show(&data.get(index), slot.element));
        let key = &slot.key;
        match self.kernel.wrappers[place] {
            Wrappers { is_bypassed: true, .. } => None,
            Wrappers { stores: false, .. } => Some(format!(
                "the design works on a buffer for {key}, and no wrapper of Allo's stores that back"
            )),
            Wrappers { loads: false, .. } if divergence.simulated == given => Some(format!(
                "Allo's wrapper stores all of {key} from a buffer that nothing loaded, so the elements that the design leaves alone are lost"
            )),
            _ => None,
        }
    }

    /// The wrapper that an argument lacks which `slice` reads.
    fn lost_input(&self, slice: &Slice) -> Option<String> {
        let Variant { design, slots, .. } = self.variant;
        let mut arguments = design.arguments.iter().zip(&self.kernel.wrappers).zip(slots);
        let (_, slot) = arguments.find(|((port, wrappers), _)| {
            slice.reads.contains(&port.memory) && !wrappers.loads && !wrappers.is_bypassed
        })?;
        Some(format!(
            "the design reads a buffer for {}, and no wrapper of Allo's loads that",
            slot.key
        ))
    }
}

/// The error for what the compiler has `said`, if it finds fault with the user's `file`.
pub(super) fn compile_error(said: &str, file: &str) -> Option<Diagnostic> {
    let (line, complaint) = said.lines().find_map(|text| {
        let (place, complaint) = text.strip_prefix(KERNEL_FILE)?.split_once(" error: ")?;
        Some((place.split(':').nth(1)?, complaint))
    })?;
    let message = format!("{file}:{line}: the C++ does not compile: {complaint}");
    let repair = "if Allo emitted this, Vitis will refuse it too; `allo-sim emit --target vitis` gives C++ \
                  that compiles";
    let mut error = Diagnostic::error(Code::BadKernel, message, repair);
    if let Some(known) =
        UNCOMPILABLE.iter().find(|it| it.signs.iter().any(|sign| complaint.contains(sign)))
    {
        error.add_note(format!("the cause: {}", known.fault), None);
        error.repair = known.repair.into();
    }
    Some(error)
}

/// Names `lints` as causes, and takes the repair of the first.
pub(super) fn blame<'a>(error: &mut Diagnostic, lints: impl Iterator<Item = &'a Diagnostic>) {
    let lints: Vec<&Diagnostic> = lints.take(SHOWN).collect();
    lints.first().inspect(|first| error.repair.clone_from(&first.repair));
    let cause = |lint: &&Diagnostic| {
        (format!("a likely cause, `{}`: {}", lint.code.name(), lint.message), lint.position)
    };
    add_causes(error, lints.iter().map(cause));
}

/// A cause comes before the other notes.
fn add_causes(
    error: &mut Diagnostic,
    causes: impl IntoIterator<Item = (String, Option<Position>)>,
) {
    error
        .notes
        .splice(..0, causes.into_iter().map(|(message, position)| Note { message, position }));
}
