//! Faults in what a design promises its scheduler: claims that are added, widened or turned.
//!
//! No software simulation can notice one of these, unless a static rule refutes it.
//!
//! A loop gains `inter false` on an array. A claim is widened to a greater distance, to `false` or
//! to every direction, or is turned to another direction or from `intra` to `inter`. A claim that a
//! step made is mutated in the directives.

use allo_sim_ir::{Claim, Direction, Op};
use toml_edit::{DocumentMut, TableLike, Value};

use super::source::{Operand, SourceText, Statement};
use super::{Candidate, Context};
use crate::edit::Edit;
use crate::mutant::Change;

/// A new value for one key of a claim, or none to remove it. MLIR and TOML spell these alike.
struct Twist {
    slug: String,
    key: &'static str,
    value: Option<Value>,
    result: Claim,
}

pub(super) fn claims(context: &Context, statement: &Statement) -> Vec<Candidate> {
    if !statement.is_loop() {
        return Vec::new();
    }
    let mut held: Vec<&Claim> = Vec::new();
    for claim in context.lowered(statement).filter_map(Op::loop_info).flat_map(|it| &it.claims) {
        if !held.iter().any(|it| it.to_string() == claim.to_string()) {
            held.push(claim);
        }
    }
    let mut drafts = Vec::new();
    for claim in &held {
        for twist in twists(claim) {
            let mut what = format!("the claim `{claim}` becomes `{}`", twist.result);
            let (step, written) = (
                in_directives(context, statement, claim, &twist),
                in_text(context, statement, claim, &twist),
            );
            // A step replaces only a claim of its own type and direction.
            if step.is_some() && written.is_some() && matches!(twist.key, "type" | "direction") {
                what += ", and so no longer replaces the claim in the IR";
            }
            let change = step.or(written.map(|edit| [edit].into()));
            let draft = change.map(|change| Candidate::new(twist.slug, what, change));
            drafts.extend(draft.map(|it| about(context, statement, &claim.variable, it)));
        }
    }
    drafts.extend(added(context, statement, &held));
    drafts
}

fn twists(claim: &Claim) -> Vec<Twist> {
    let mut twists = Vec::new();
    let mut add = |slug: &str, key, value: Option<Value>, change: &dyn Fn(&mut Claim)| {
        let mut result = claim.clone();
        change(&mut result);
        twists.push(Twist { slug: format!("claim-{slug}"), key, value, result });
    };
    if claim.dependent {
        add("widened-to-false", "dependent", Some(false.into()), &|it| it.dependent = false);
    }
    if claim.dependent && !claim.intra {
        let further = claim.distance.unwrap_or(1).saturating_add(1);
        let (slug, value) = (format!("widened-to-{further}"), Some((further as i64).into()));
        add(&slug, "distance", value, &|it| it.distance = Some(further));
    }
    if claim.direction.is_some() {
        add("widened-to-any", "direction", None, &|it| it.direction = None);
    }
    if claim.intra {
        add("turned-to-inter", "type", Some("inter".into()), &|it| it.intra = false);
    }
    for new in [Direction::Raw, Direction::War, Direction::Waw] {
        if claim.direction != Some(new) {
            let (slug, value) = (format!("turned-to-{new}"), Some(new.to_string().into()));
            add(&slug, "direction", value, &|it| it.direction = Some(new));
        }
    }
    twists
}

/// Changes the last step that can have made the claim.
fn in_directives(
    context: &Context,
    statement: &Statement,
    claim: &Claim,
    twist: &Twist,
) -> Option<Change> {
    let loops = context.lowered(statement).filter_map(Op::loop_info);
    let names: Vec<&str> = loops.filter_map(|it| it.name.as_deref()).collect();
    let made_it = |step: &&mut dyn TableLike| {
        let text = |key| step.get(key).and_then(|it| it.as_str());
        let target: Vec<&str> =
            text("loop").unwrap_or_default().split(':').map(str::trim).collect();
        let is_here = |scope: &&str| {
            let function = statement.heading.function;
            let mut units = context.design.units.values().filter(|it| it.function == function);
            function.starts_with(scope) || units.any(|it| it.name.path.ends_with(scope))
        };
        text("op").is_some_and(|op| op.eq_ignore_ascii_case("dependence"))
            && target.last().is_some_and(|name| names.is_empty() || names.contains(name))
            && (target.len() == 1 || target.first().is_some_and(is_here))
            && is_same(claim, text)
    };
    let mut directives = context.directives.clone();
    let step = steps(&mut directives).into_iter().rfind(made_it)?;
    match twist.value.clone() {
        Some(value) => step.insert(twist.key, value.into()),
        None => step.remove(twist.key),
    };
    Some(Change::Directives(directives.to_string()))
}

fn steps(directives: &mut DocumentMut) -> Vec<&mut dyn TableLike> {
    let Some(steps) = directives.get_mut("step") else { return Vec::new() };
    if steps.is_array_of_tables() {
        let tables = steps.as_array_of_tables_mut().into_iter().flat_map(|it| it.iter_mut());
        return tables.map(|it| it as &mut dyn TableLike).collect();
    }
    let values = steps.as_array_mut().into_iter().flat_map(|it| it.iter_mut());
    values.filter_map(Value::as_inline_table_mut).map(|it| it as &mut dyn TableLike).collect()
}

fn in_text(context: &Context, statement: &Statement, claim: &Claim, twist: &Twist) -> Option<Edit> {
    let source = &context.source;
    let value = source.entry(source.dictionary(statement)?, "dependence")?.start + 2;
    let written = match source.token(value) {
        "[" => source.items(value).into_iter().map(|it| it.start).collect(),
        _ => vec![value],
    };
    let open = written.into_iter().filter(|&it| source.token(it) == "{").find(|&open| {
        is_same(claim, |key| {
            Some(source.token(source.entry(open, key)?.start + 2).trim_matches('"'))
        })
    })?;
    let kept = source.items(open).into_iter().filter(|it| source.token(it.start) != twist.key);
    let new = twist.value.iter().map(|value| format!("{} = {value}", twist.key));
    let mut entries: Vec<String> = kept.map(|it| source.spell(it).into()).chain(new).collect();
    entries.sort();
    Some(source.replace(open..source.partner(open)? + 1, format!("{{{}}}", entries.join(", "))))
}

/// True if the keys that `text` reads are those of `claim`. No loop has two that agree in these.
fn is_same<'a>(claim: &Claim, text: impl Fn(&'static str) -> Option<&'a str>) -> bool {
    text("variable").is_none_or(|it| it == claim.variable)
        && text("type").is_some_and(|it| it.eq_ignore_ascii_case("intra")) == claim.intra
        && text("direction").map(str::to_ascii_uppercase)
            == claim.direction.map(|it| it.to_string())
}

/// `inter false`, for each array that a loop which can be pipelined both reads and writes.
fn added(context: &Context, statement: &Statement, held: &[&Claim]) -> Vec<Candidate> {
    let source = &context.source;
    let inside = &source.statements[statement.inside.clone()];
    let mut loops = context.lowered(statement).filter_map(Op::loop_info);
    if inside.iter().any(Statement::is_loop) && !loops.any(|it| it.pipeline_ii.is_some()) {
        return Vec::new();
    }
    let (mut drafts, mut seen) = (Vec::new(), Vec::new());
    for (store, array) in inside.iter().filter_map(|it| Some((it, it.stored()?))) {
        let value = source.token(array.token);
        let is_scalar = store.operands.len() == 2 && !has_subscripts(source, store, array);
        let is_fresh = array.definition.is_some_and(|it| {
            it > statement.index && source.statements[it].name() != "memref.get_global"
        });
        let mut loaded =
            inside.iter().filter_map(Statement::loaded).map(|it| source.token(it.token));
        if is_scalar || is_fresh || seen.contains(&value) || !loaded.any(|it| it == value) {
            continue;
        }
        seen.push(value);
        let Some((variable, keys)) = naming(context, store, array) else { continue };
        if held.iter().any(|it| it.variable == variable && !it.intra && it.direction.is_none()) {
            continue;
        }
        let claim =
            format!(r#"{{because = "it is a mutant", dependent = false, type = "inter", {keys}}}"#);
        let what = format!("the loop gains the claim `variable={variable} inter false`");
        let draft =
            attach(context, statement, &claim).map(|it| Candidate::new("claim-added", what, [it]));
        drafts.extend(draft.map(|it| about(context, statement, &variable, it)));
    }
    drafts
}

fn has_subscripts(source: &SourceText, store: &Statement, array: Operand) -> bool {
    if source.is_generic(store) {
        return source.map(store, "map").is_some_and(|map| !map.results.is_empty());
    }
    source.token(array.token + 2) != "]"
}

/// The array's name, and the keys by which a claim finds it.
fn naming(context: &Context, store: &Statement, array: Operand) -> Option<(String, String)> {
    let source = &context.source;
    let declared = source.definition(array).and_then(|it| source.attribute(it, "name"));
    if let Some(name) = declared.or_else(|| source.attribute(store, "to")) {
        return Some((name.into(), format!(r#"variable = "{name}""#)));
    }
    let holders = std::iter::successors(Some(store), |it| Some(&source.statements[it.parent?]));
    let mut parameters = holders.last()?.operands.iter();
    let index = parameters.position(|it| source.token(it.token) == source.token(array.token))?;
    Some((format!("arg{index}"), format!("arg_index = {index}")))
}

fn attach(context: &Context, statement: &Statement, claim: &str) -> Option<Edit> {
    let source = &context.source;
    let Some(open) = source.dictionary(statement) else {
        if source.is_generic(statement) {
            let last = source.colon(statement)? - 1;
            return Some(source.append(last, format!(" {{dependence = [{claim}]}}")));
        }
        let keyword = if statement.name() == "scf.while" { " attributes" } else { "" };
        return Some(
            source
                .append(statement.tokens.end - 1, format!("{keyword} {{dependence = [{claim}]}}")),
        );
    };
    let comma = |open: usize| if source.items(open).is_empty() { "" } else { ", " };
    match source.entry(open, "dependence").map(|entry| entry.start + 2) {
        None => Some(source.append(open, format!("dependence = [{claim}]{}", comma(open)))),
        Some(list) if source.token(list) == "[" => {
            Some(source.append(list, format!("{claim}{}", comma(list))))
        }
        Some(_) => None,
    }
}

/// A claim is named after its array, and is reached if its loop's body is.
fn about(context: &Context, statement: &Statement, variable: &str, draft: Candidate) -> Candidate {
    let lines = context.source.statements[statement.inside.clone()].iter().map(Statement::line);
    draft.about(variable, lines.collect())
}
