//! The `[[step]]` tables, and `[pipelines]`.

use allo_sim_ir::transform::{Action, Banking, Scope, Step, Verb};
use allo_sim_ir::{Claim, Direction, Failure, Style};
use toml_edit::Item;

use super::table::{COUNT, FLAG, POSITIVE, TEXT, TEXTS, Table};
use super::{Directives, File};

/// The keys of a step besides `op`, and what reads them.
type Reader = (&'static [&'static str], fn(&Table, &Directives) -> Result<Action, Failure>);

const CLAIM_KEYS: &[&str] = &[
    "loop",
    "variable",
    "arg_index",
    "type",
    "direction",
    "distance",
    "dependent",
    "class",
    "because",
];

const OPS: [(&str, Reader); 10] = [
    ("pipeline", (&["loop", "ii"], pipeline)),
    ("style", (&["loop", "unit", "style"], style)),
    ("pin", (&["loop", "operation", "occurrence", "stage"], pin)),
    ("dependence", (CLAIM_KEYS, dependence)),
    ("split", (&["loop", "factor"], split)),
    ("reorder", (&["loops"], reorder)),
    ("unroll", (&["loop", "factor"], unroll)),
    ("partition", (&["array", "type", "dim", "factor"], partition)),
    ("peel", (&["loop", "count"], peel)),
    ("tensorize", (&["loop", "intrinsic", "because"], tensorize)),
];

pub(super) fn read_steps(
    file: &File,
    item: &Item,
    directives: &mut Directives,
) -> Result<(), Failure> {
    for (table, number) in Table::list(file, "step", item)?.into_iter().zip(1..) {
        let op = table.need("op", TEXT)?;
        let (keys, read) = table.choice("op", &OPS)?.expect("the key is there");
        let table = table.only(&[&["op"], keys].concat())?;
        let label = format!("step {number} (`{op}`, {})", table.place());
        directives.steps.push(Step { label, action: read(&table, directives)? });
    }
    Ok(())
}

pub(super) fn read_pipelines(
    file: &File,
    item: &Item,
    directives: &mut Directives,
) -> Result<(), Failure> {
    let table = Table::new(file, "pipelines", item)?.only(&["style"])?;
    directives.style = table.choice("style", &Style::NAMED)?;
    Ok(())
}

fn pipeline(table: &Table, _: &Directives) -> Result<Action, Failure> {
    Ok(Action::Pipeline {
        target: table.need("loop", TEXT)?,
        ii: table.get("ii", POSITIVE)?.unwrap_or(1),
    })
}

fn style(table: &Table, _: &Directives) -> Result<Action, Failure> {
    let scope = match (table.get("loop", TEXT)?, table.get("unit", TEXT)?) {
        (Some(target), None) => Scope::Loop(target),
        (None, Some(unit)) => Scope::Unit(unit),
        _ => {
            let repair = "give one of them; for the whole design, write `style` under [pipelines]";
            return Err(table.error("unit", "a style is for a `loop` or for a `unit`", repair));
        }
    };
    table.need("style", TEXT)?;
    let style = table.choice("style", &Style::NAMED)?.expect("the key is there");
    Ok(Action::Style { scope, style })
}

fn pin(table: &Table, _: &Directives) -> Result<Action, Failure> {
    let operation = table.need("operation", TEXT)?;
    let parts = operation.rsplit_once('.').and_then(|(subject, verb)| {
        Some((subject, Verb::ALL.into_iter().find(|it| it.name() == verb)?))
    });
    let (subject, verb) = parts.ok_or_else(|| {
        let verbs = Verb::ALL.map(Verb::name).join(", ");
        let repair =
            format!("write a stream or array, a dot and one of {verbs}, as in \"keys.put\"");
        table.error("operation", "`operation` names no operation", &repair)
    })?;
    Ok(Action::Pin {
        target: table.need("loop", TEXT)?,
        subject: subject.into(),
        verb,
        occurrence: table.get("occurrence", POSITIVE)?.map(|it| it as usize),
        stage: table.need("stage", COUNT)?,
    })
}

fn dependence(table: &Table, _: &Directives) -> Result<Action, Failure> {
    let arg_index = table.get("arg_index", COUNT)?.map(|it| it as usize);
    let directions = [("RAW", Direction::Raw), ("WAR", Direction::War), ("WAW", Direction::Waw)];
    let claim = Claim {
        variable: match arg_index {
            Some(_) => table.get("variable", TEXT)?.unwrap_or_default(),
            None => table.need("variable", TEXT)?,
        },
        memory: None,
        intra: table.choice("type", &[("inter", false), ("intra", true)])?.unwrap_or(false),
        direction: table.choice("direction", &directions)?,
        distance: table.get("distance", POSITIVE)?.map(u64::from),
        dependent: table.get("dependent", FLAG)?.unwrap_or(false),
        class: table.choice("class", &["array", "pointer"].map(|it| (it, it)))?.map(String::from),
        because: table.get("because", TEXT)?,
    };
    Ok(Action::Dependence { target: table.need("loop", TEXT)?, claim, arg_index })
}

fn split(table: &Table, _: &Directives) -> Result<Action, Failure> {
    Ok(Action::Split { target: table.need("loop", TEXT)?, factor: table.need("factor", POSITIVE)? })
}

fn reorder(table: &Table, _: &Directives) -> Result<Action, Failure> {
    let targets = table.need("loops", TEXTS)?;
    if targets.len() < 2 {
        return Err(table.error(
            "loops",
            "`loops` has fewer than two",
            "list them in the new order, the outermost first",
        ));
    }
    Ok(Action::Reorder { targets })
}

fn unroll(table: &Table, _: &Directives) -> Result<Action, Failure> {
    Ok(Action::Unroll {
        target: table.need("loop", TEXT)?,
        factor: table.get("factor", COUNT)?.unwrap_or(0),
    })
}

fn partition(table: &Table, _: &Directives) -> Result<Action, Failure> {
    type Banked = Option<fn(usize) -> Banking>;
    let types: [(&str, Banked); 3] =
        [("complete", None), ("cyclic", Some(Banking::Cyclic)), ("block", Some(Banking::Block))];
    let banking = match table.choice("type", &types)?.flatten() {
        Some(banked) => banked(table.need("factor", POSITIVE)? as usize),
        None if table.get("factor", COUNT)?.unwrap_or(0) == 0 => Banking::Complete,
        None => {
            let repair = "set `type` to \"cyclic\" or \"block\", or remove `factor`";
            return Err(table.error("factor", "a complete partition has no `factor`", repair));
        }
    };
    let dimension = table.get("dim", COUNT)?.unwrap_or(0) as usize;
    Ok(Action::Partition { target: table.need("array", TEXT)?, banking, dimension })
}

fn peel(table: &Table, _: &Directives) -> Result<Action, Failure> {
    Ok(Action::Peel {
        target: table.need("loop", TEXT)?,
        count: table.get("count", POSITIVE)?.unwrap_or(1),
    })
}

fn tensorize(table: &Table, directives: &Directives) -> Result<Action, Failure> {
    let name = table.need("intrinsic", TEXT)?;
    if directives.intrinsics.is_empty() {
        let repair = format!(
            "declare it under [intrinsics.{name}], with `loops`, `shape`, `reads` and `writes`"
        );
        return Err(table.error("intrinsic", "the file declares no intrinsic", &repair));
    }
    let declared: Vec<_> = directives.intrinsics.iter().map(|it| (&*it.name, it)).collect();
    let intrinsic = table.choice("intrinsic", &declared)?.expect("the key is there").clone();
    Ok(Action::Tensorize {
        target: table.need("loop", TEXT)?,
        intrinsic,
        because: table.get("because", TEXT)?,
    })
}
