//! Faults in communication: lost and swapped operations, waiting against not waiting, and depths.

use std::collections::BTreeSet;

use allo_sim_ir::{OpKind, StreamId};
use toml_edit::{table, value};

use super::source::{SourceText, Statement};
use super::{Candidate, Context};
use crate::edit::Edit;
use crate::mutant::Change;

const PUT: &str = "allo.stream_put";
const GET: &str = "allo.stream_get";
const TRY_PUT: &str = "allo.stream_try_put";
const TRY_GET: &str = "allo.stream_try_get";
const WAITS: &str = "it waits, and always succeeds";

pub(super) fn drops(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let source = &context.source;
    let Some(transfer) = Transfer::of(source, statement) else { return Vec::new() };
    let (slug, what, token) = match &transfer.token {
        None => ("put-dropped", "the token is never sent", None),
        Some((name, ty)) => {
            let zero = match ty.as_bytes() {
                [b'i', ..] => format!("{name} = arith.constant 0 : {ty}"),
                [b'f' | b'b', ..] => format!("{name} = arith.constant 0.0 : {ty}"),
                [b'm', ..] => format!("{name} = memref.alloc() : {ty}"),
                // These have no constants, but fresh memory reads as zero.
                _ => {
                    let fresh = &source.fresh;
                    let cell = format!("{fresh} = memref.alloc() : memref<{ty}>");
                    format!("{cell} {name} = affine.load {fresh}[] : memref<{ty}>")
                }
            };
            ("get-dropped", "no token is taken, and zero stands for it", Some(zero))
        }
    };
    let lines: Vec<String> = token.into_iter().chain(transfer.succeeded()).collect();
    let mut edits = vec![source.replace(source.whole(statement), lines.join(" "))];
    edits.extend(transfer.renames);
    vec![Candidate::new(slug, what, edits)]
}

/// Swaps a transfer with the next of its region: their order, and their streams.
pub(super) fn swaps(context: &Context, first: &Statement) -> Vec<Candidate> {
    let source = &context.source;
    let transfers = |it: &&Statement| Transfer::of(source, it).is_some();
    let second = Some(first).filter(transfers).and_then(|it| source.following(it).find(transfers));
    let Some(second) = second else { return Vec::new() };
    let mut drafts = Vec::new();
    let [one, other] = [first, second].map(|it| source.whole(it));
    let is_ready = |definition: Option<usize>| definition.is_none_or(|it| it < first.index);
    let edits = if first.users.iter().all(|&user| user > second.index) {
        Some([source.replace(one.clone(), ""), source.after(second, source.spell(one))])
    } else if second.operands.iter().all(|it| is_ready(it.definition)) {
        Some([
            source.before(first, &[source.spell(other.clone()).into()]),
            source.replace(other, ""),
        ])
    } else {
        None
    };
    let what = format!("it trades places with the operation at {}", context.place(second));
    drafts.extend(edits.map(|edits| Candidate::new("order-swapped", what, edits)));

    let [a, b] = [first, second].map(|it| it.operands[0]);
    let types = |it: &Statement| {
        let colon = source.find(source.head(it), &[":"]);
        colon.map(|colon| source.spell(colon..it.tokens.end))
    };
    let (one, other) = (source.token(a.token), source.token(b.token));
    if first.name() == second.name()
        && types(first) == types(second)
        && one != other
        && is_ready(b.definition)
    {
        let what = format!("it trades streams with the operation at {}", context.place(second));
        let edits = [source.replace_token(a.token, other), source.replace_token(b.token, one)];
        drafts.push(Candidate::new("streams-swapped", what, edits));
    }
    drafts
}

pub(super) fn blocking(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let (source, fresh) = (&context.source, &context.source.fresh);
    let Some(transfer) = Transfer::of(source, statement) else { return Vec::new() };
    let token = transfer.token.as_ref();
    let (slug, what, results, name) = match (statement.name(), token) {
        (PUT, _) => (
            "put-to-try_put",
            "the token is lost if the stream is full",
            format!("{fresh} = "),
            TRY_PUT,
        ),
        (GET, Some((token, _))) => {
            let what = "zero stands for the token if the stream is empty";
            ("get-to-try_get", what, format!("{token}, {fresh} = "), TRY_GET)
        }
        (_, None) => ("try_put-to-put", WAITS, String::new(), PUT),
        (_, Some((token, _))) => ("try_get-to-get", WAITS, format!("{token} = "), GET),
    };
    let (end, tries) = (statement.tokens.end, transfer.flag.is_none());
    let (quote, retyped) = if source.is_generic(statement) {
        let types = token.map(|(_, ty)| *ty).into_iter().chain(tries.then_some("i1"));
        let types = format!("({})", types.collect::<Vec<_>>().join(", "));
        let Some(old) = source.result_tokens(statement) else { return Vec::new() };
        ("\"", source.replace(old, types))
    } else if tries {
        ("", source.append(end - 1, if token.is_some() { ", i1" } else { " -> i1" }))
    } else {
        // The last two tokens are `-> i1` or `, i1`.
        ("", source.replace(end - 3..end, source.token(end - 3)))
    };
    let named = statement.tokens.start..statement.name_at + 1;
    let mut edits = vec![source.replace(named, format!("{results}{quote}{name}{quote}")), retyped];
    edits.extend(transfer.succeeded().map(|line| source.after(statement, &line)));
    edits.extend(transfer.renames);
    vec![Candidate::new(slug, what, edits)]
}

/// A depth is part of a type in every function that has the stream, so the directives change it.
pub(super) fn depths(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let opened = context.lowered(statement).filter(|_| statement.name() == "allo.stream_construct");
    let streams =
        opened.filter_map(|op| if let OpKind::Open(id) = op.kind { Some(id) } else { None });
    let mut streams: Vec<StreamId> = streams.collect();
    streams.dedup();
    let mut drafts = Vec::new();
    for id in streams {
        let stream = &context.design.streams[id];
        let (name, old) = (&stream.name.short, stream.depth);
        let lines = context.uses.get(&id).cloned().unwrap_or_default();
        for new in [(old > 2).then(|| old - 1), (old > 1).then_some(1)].into_iter().flatten() {
            let mut directives = context.directives.clone();
            directives.entry("depths").or_insert(table())[name] = value(new as i64);
            let what = format!("the stream holds {new} in place of {old}");
            let change = Change::Directives(directives.to_string());
            let draft = Candidate::new(format!("depth-{old}-to-{new}"), what, change);
            drafts.push(draft.about(name, lines.clone()));
        }
    }
    drafts
}

/// A `put` or a `get`, waiting or not.
struct Transfer<'a> {
    /// The name and the type of what a `get` gives.
    token: Option<(String, &'a str)>,
    /// The name of the result that says whether it succeeded.
    flag: Option<String>,
    /// Results that share a name, as in `%0:2`, get one each. These edits give it to their uses.
    renames: Vec<Edit>,
}

impl<'a> Transfer<'a> {
    fn of(source: &SourceText<'a>, statement: &Statement) -> Option<Self> {
        if !matches!(statement.name(), PUT | GET | TRY_PUT | TRY_GET) {
            return None;
        }
        let (results, end): (Vec<&str>, _) =
            (source.results(statement).collect(), statement.tokens.end);
        let ty = |end| {
            if source.is_generic(statement) {
                return source.result_types(statement)?.first().copied();
            }
            Some(source.spell(source.find(source.head(statement), &["->"])? + 1..end))
        };
        let mut renames = Vec::new();
        let (token, flag) = match (statement.name(), &results[..]) {
            (PUT, []) => (None, None),
            (GET, &[token]) => (Some((token.into(), ty(end)?)), None),
            (TRY_PUT, &[flag]) => (None, Some(flag.into())),
            (TRY_GET, &[token, flag]) => (Some((token.into(), ty(end - 2)?)), Some(flag.into())),
            (TRY_GET, [_]) => {
                let [token, flag] =
                    ["token", "flag"].map(|part| format!("{}_{part}", source.fresh));
                renames = renamed_uses(source, statement, &token, &flag);
                (Some((token, ty(end - 2)?)), Some(flag))
            }
            _ => return None,
        };
        Some(Self { token, flag, renames })
    }

    fn succeeded(&self) -> Option<String> {
        self.flag.as_ref().map(|flag| format!("{flag} = arith.constant true"))
    }
}

fn renamed_uses(source: &SourceText, statement: &Statement, token: &str, flag: &str) -> Vec<Edit> {
    let operands = statement.users.iter().flat_map(|&user| &source.statements[user].operands);
    let uses = operands.filter(|operand| operand.definition == Some(statement.index));
    let uses: BTreeSet<usize> = uses.map(|operand| operand.token).collect();
    let rename =
        |at| source.replace_token(at, if source.token(at).ends_with("#1") { flag } else { token });
    uses.into_iter().map(rename).collect()
}
