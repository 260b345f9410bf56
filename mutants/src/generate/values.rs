//! Faults in what is computed: operators, comparisons, constants and widths.
//!
//! An integer constant goes up or down by one, a float is halved or goes from 0 to 1, and a boolean
//! is negated. An integer that is stored or sent loses its top bit, or above 16 bits its top half.

use allo_sim_ir::{OpKind, Type};

use super::source::{Operand, Statement};
use super::{Candidate, Context, NEARBY};

/// Groups of operations, in which the first becomes each of the others.
#[rustfmt::skip]
const OPERATORS: &[(&str, &[&str])] = &[
    ("arith", &[
        "addi subi", "subi addi", "muli addi", "divsi remsi", "divui remui", "floordivsi divsi",
        "ceildivsi divsi", "ceildivui divui", "remsi divsi", "remui divui", "andi ori", "ori andi",
        "xori ori", "shli shrui", "shrsi shrui shli", "shrui shrsi shli", "minsi maxsi",
        "maxsi minsi", "minui maxui", "maxui minui", "addf subf", "subf addf", "mulf addf",
        "divf mulf", "remf divf", "minimumf maximumf", "maximumf minimumf", "minf maxf",
        "maxf minf", "minnumf maxnumf", "maxnumf minnumf",
    ]),
    ("math", &[
        "exp log", "log exp", "log2 log", "log10 log", "sin cos", "cos sin", "tan tanh", "tanh tan",
        "sqrt rsqrt", "rsqrt sqrt", "floor ceil", "ceil floor",
    ]),
    ("allo", &[
        "add_fixed sub_fixed", "sub_fixed add_fixed", "mul_fixed add_fixed", "div_fixed mul_fixed",
        "min_fixed max_fixed", "max_fixed min_fixed", "shl_fixed shr_fixed", "shr_fixed shl_fixed",
        "logical_and logical_or", "logical_or logical_and", "stream_empty stream_full",
    ]),
    ("linalg", &["add sub", "sub add", "mul add", "div mul", "min max", "max min", "exp log", "log exp"]),
];

/// The changes to each predicate: its boundary is moved by one, and it is negated.
#[rustfmt::skip]
const PREDICATES: &[&str] = &[
    "eq ne", "ne eq", "slt sle sge", "sle slt sgt", "sgt sge sle", "sge sgt slt", "ult ule uge",
    "ule ult ugt", "ugt uge ule", "uge ugt ult", "oeq one", "one oeq", "olt ole oge", "ole olt ogt",
    "ogt oge ole", "oge ogt olt", "ueq une", "une ueq",
];

/// The predicates by the numbers that the generic form gives them.
const INTEGER_PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";

/// A variable of up to this many bits loses one, and a wider one half of them.
const NARROW: u32 = 16;

pub(super) fn operators(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let Some((dialect, old)) = statement.name().split_once('.') else { return Vec::new() };
    let groups = OPERATORS.iter().find(|it| it.0 == dialect).map_or(&[][..], |it| it.1);
    let draft = |new| {
        let edit = context.source.rename(statement, &format!("{dialect}.{new}"));
        Candidate::new(format!("{old}-to-{new}"), format!("`{old}` becomes `{new}`"), [edit])
    };
    replacements(groups, old).map(draft).collect()
}

pub(super) fn comparisons(context: &Context, statement: &Statement) -> Vec<Candidate> {
    if !matches!(statement.name(), "arith.cmpi" | "arith.cmpf" | "allo.cmp_fixed") {
        return Vec::new();
    }
    let source = &context.source;
    let numbered =
        if statement.name() == "arith.cmpf" { FLOAT_PREDICATES } else { INTEGER_PREDICATES };
    let property = source.is_generic(statement).then(|| source.property(statement, "predicate"));
    let at = property.flatten().unwrap_or(statement.name_at + 1);
    let by_number =
        source.token(at).parse().ok().and_then(|number| numbered.split(' ').nth(number));
    let old = by_number.unwrap_or(source.token(at).trim_matches('"'));
    let draft = |new: &str| {
        let number =
            numbered.split(' ').position(|name| name == new).filter(|_| by_number.is_some());
        let edit = source.replace_token(at, number.map_or(new.into(), |number| number.to_string()));
        let what = format!("the comparison `{old}` becomes `{new}`");
        Candidate::new(format!("{old}-to-{new}"), what, [edit])
    };
    replacements(PREDICATES, old).map(draft).collect()
}

/// Allo shares one constant among all its uses in a function, so each use gets one of its own.
pub(super) fn constants(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let source = &context.source;
    // Bounds and subscripts have operators of their own.
    let values = match statement.name() {
        "affine.for" | "scf.for" | "memref.alloc" | "memref.alloca" | "tensor.empty" => 0,
        _ if statement.loaded().is_some() => 0,
        _ if statement.stored().is_some() => 1,
        _ => statement.operands.len(),
    };
    let mut drafts = Vec::new();
    for &operand in &statement.operands[..values] {
        let Some((old, ty)) = constant(context, operand) else { continue };
        for new in neighbours(old, ty) {
            let suffix = ty.map(|ty| format!(" : {ty}")).unwrap_or_default();
            let line = format!("{} = arith.constant {new}{suffix}", source.fresh);
            let edits = [
                source.before(statement, &[line]),
                source.replace_token(operand.token, &source.fresh),
            ];
            let old =
                old.parse::<f64>().ok().filter(|_| old.contains('.')).map_or(old.into(), float);
            let slug = format!("{}-to-{}", old.replace('-', "neg"), new.replace('-', "neg"));
            drafts.push(Candidate::new(slug, format!("the constant {old} becomes {new}"), edits));
        }
    }
    drafts
}

pub(super) fn widths(context: &Context, statement: &Statement) -> Vec<Candidate> {
    narrowed(context, statement).into_iter().chain(extended(context, statement)).collect()
}

/// Returns a constant's digits, and its type unless that is left unsaid.
fn constant<'a>(context: &Context<'a>, operand: Operand) -> Option<(&'a str, Option<&'a str>)> {
    let source = &context.source;
    let definition = source.definition(operand).filter(|it| it.name() == "arith.constant")?;
    if source.is_generic(definition) {
        let value = source.property(definition, "value")?;
        let ty = (source.token(value + 1) == ":").then(|| source.token(value + 2));
        return Some((source.token(value), ty));
    }
    let end = definition.tokens.end;
    Some(match source.token(end - 2) {
        ":" => (source.token(end - 3), Some(source.token(end - 1))),
        _ => (source.token(end - 1), None),
    })
}

fn neighbours(old: &str, ty: Option<&str>) -> Vec<String> {
    let bits = match ty {
        _ if old == "true" || old == "false" => return vec![(old == "false").to_string()],
        Some("index") => 64,
        Some(ty) if ty.starts_with('i') => ty[1..].parse().unwrap_or(0),
        _ => {
            let old = old.parse::<f64>().ok().filter(|it| it.is_finite() && old.contains('.'));
            let new = old.map(|old| if old == 0.0 { 1.0 } else { old / 2.0 });
            return new.map(float).into_iter().collect();
        }
    };
    let Some(old) = old.parse::<i128>().ok().filter(|_| bits > 0) else { return Vec::new() };
    let spare = 128 - u32::min(bits, 128);
    let wrapped = |step: i128| old.wrapping_add(step) << spare >> spare;
    // One less than an index of 0 is no position at all, and one bit has only one other value.
    let steps: &[i128] = if bits == 1 || old == 0 && ty == Some("index") { &[1] } else { &[1, -1] };
    steps.iter().map(|&step| wrapped(step).to_string()).collect()
}

/// Prints a float, with the point that MLIR needs.
fn float(value: f64) -> String {
    let text = format!("{value:?}");
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

/// What is stored or sent loses its top bits, as if its variable or stream were too narrow.
fn narrowed(context: &Context, statement: &Statement) -> Option<Candidate> {
    let (source, design) = (&context.source, context.design);
    let (value, ty, unsigned) = context.lowered(statement).find_map(|op| match op.kind {
        OpKind::Store(ref access, _) if statement.stored().is_some() => {
            let memory = &design.memories[access.memory];
            Some((*statement.operands.first()?, memory.ty, memory.unsigned))
        }
        OpKind::Put { stream, .. } => {
            let stream = &design.streams[stream];
            // A store to an array that is a FIFO has its value first.
            let place = usize::from(statement.stored().is_none());
            Some((*statement.operands.get(place)?, stream.ty, stream.unsigned))
        }
        _ => None,
    })?;
    let Type::Int(old @ 2..) = ty else { return None };
    // Fixed point, structs and indices are integers only once they are lowered.
    let last = source.spell(source.find(source.head(statement), &[":"])?..statement.tokens.end);
    let is_integer = match last.split_once("contains") {
        _ if source.is_generic(statement) => {
            let place = usize::from(statement.stored().is_none());
            *source.operand_types(statement)?.get(place)? == ty.to_string()
        }
        Some((_, sent)) => sent.split_whitespace().next() == Some(&ty.to_string()),
        None => last.split([',', '>']).next()?.rsplit(['<', 'x']).next() == Some(&ty.to_string()),
    };
    if !is_integer || constant(context, value).is_some() {
        return None;
    }
    let (new, fresh) = (if old <= NARROW { old - 1 } else { old / 2 }, &source.fresh);
    let (extension, mark) = if unsigned { ("extui", " {unsigned}") } else { ("extsi", "") };
    let lines = [
        format!("{fresh}_0 = arith.trunci {} : i{old} to i{new}", source.token(value.token)),
        format!("{fresh} = arith.{extension} {fresh}_0{mark} : i{new} to i{old}"),
    ];
    let edits = [source.before(statement, &lines), source.replace_token(value.token, fresh)];
    let what = format!("only {new} of {old} bits are kept");
    Some(Candidate::new(format!("i{old}-to-i{new}"), what, edits))
}

fn extended(context: &Context, statement: &Statement) -> Option<Candidate> {
    let (old, new, what) = match statement.name() {
        "arith.extsi" => ("extsi", "extui", "a signed value is widened with zeros"),
        "arith.extui" => ("extui", "extsi", "an unsigned value is widened with its top bit"),
        _ => return None,
    };
    let source = &context.source;
    // The types are `i8 to i32`, or `(i8) -> i32`.
    let narrow =
        width(source.token(statement.tokens.end - 3 - usize::from(source.is_generic(statement))));
    if narrow.is_some_and(|bits| is_cut_to(context, statement, bits, NEARBY)) {
        return None;
    }
    // In a function of Allo's, a flag and a signed `<<` widen alike under either name.
    let operand = *statement.operands.first()?;
    let definition = source.definition(operand);
    let has_mark =
        definition.is_some_and(|it| source.spell(it.tokens.clone()).contains("unsigned"));
    let is_signed_shift = definition.is_some_and(|it| it.name() == "arith.shli") && !has_mark;
    if statement.heading.from_allo && (narrow == Some(1) || is_signed_shift) {
        return None;
    }
    let (slug, rename) =
        (format!("{old}-to-{new}"), source.rename(statement, &format!("arith.{new}")));
    // So does a marked value, which an argument may be. A copy has no mark.
    match (old, narrow.filter(|_| statement.heading.from_allo)) {
        ("extsi", Some(_)) if has_mark => None,
        ("extui", Some(bits)) if has_mark || definition.is_none() => {
            let (value, fresh) = (source.token(operand.token), &source.fresh);
            let copy = format!("{fresh} = arith.ori {value}, {value} : i{bits}");
            let edits = [
                source.before(statement, &[copy]),
                rename,
                source.replace_token(operand.token, fresh),
            ];
            Some(Candidate::new(slug, what, edits))
        }
        _ => Some(Candidate::new(slug, what, [rename])),
    }
}

/// True if only the low `bits` of a statement's result can matter. Allo widens, computes and truncates again,
/// and there the kind of widening is no fault that a test could find.
fn is_cut_to(context: &Context, statement: &Statement, bits: u32, fuel: usize) -> bool {
    let source = &context.source;
    let mut users = statement.users.iter().map(|&user| &source.statements[user]);
    users.all(|user| match user.name() {
        "arith.trunci" => width(source.token(user.tokens.end - 1)).is_some_and(|it| it <= bits),
        "arith.addi" | "arith.subi" | "arith.muli" | "arith.extsi" | "arith.extui" => {
            fuel > 0 && is_cut_to(context, user, bits, fuel - 1)
        }
        _ => false,
    })
}

fn width(ty: &str) -> Option<u32> {
    ty.strip_prefix('i')?.parse().ok()
}

fn replacements<'a>(groups: &[&'a str], old: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let rest = groups.iter().find_map(|group| group.strip_prefix(old)?.strip_prefix(' '));
    rest.unwrap_or_default().split_whitespace()
}
