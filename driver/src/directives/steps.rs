//! The `[[step]]` tables. Each is read twice, for its `op` and then for that step's keys, because a
//! tagged enum of serde would lose the positions of those keys.

use std::ops::Range;

use allo_sim_ir::transform::{Action, Banking, Intrinsic, Scope, Step, Verb};
use allo_sim_ir::{Claim, Direction, Failure, Style};
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeValue;

use crate::toml_file::{Table, TomlFile, Whole};

const OPS: [(&str, ReadAction); 10] = [
    ("pipeline", pipeline),
    ("style", style),
    ("pin", pin),
    ("dependence", dependence),
    ("split", split),
    ("reorder", reorder),
    ("unroll", unroll),
    ("partition", partition),
    ("peel", peel),
    ("tensorize", tensorize),
];

type ReadAction = fn(&StepTable) -> Result<Action, Failure>;

#[derive(Deserialize)]
pub(super) struct StepHead {
    op: Spanned<String>,
}

/// One step without its `op`, and what it may refer to.
struct StepTable<'a> {
    file: &'a TomlFile<'a>,
    keys: Spanned<DeValue<'a>>,
    intrinsics: &'a [Intrinsic],
}

/// `heads` has one entry for each step under `root`.
pub(super) fn read(
    file: &TomlFile,
    root: &DeValue,
    heads: &[Table<StepHead>],
    intrinsics: &[Intrinsic],
) -> Result<Vec<Step>, Failure> {
    let tables = root.get("step").and_then(|list| list.get_ref().as_array()).into_iter().flatten();
    let mut steps = Vec::new();
    for ((table, Table(StepHead { op })), number) in tables.zip(heads).zip(1..) {
        let mut keys = table.clone();
        if let DeValue::Table(keys) = keys.get_mut() {
            keys.remove("op");
        }
        let action = file.choose("op", op, &OPS)?(&StepTable { file, keys, intrinsics })?;
        let label = format!("step {number} (`{}`, {})", op.get_ref(), file.place(table.span()));
        steps.push(Step { label, action });
    }
    Ok(steps)
}

impl<'a> StepTable<'a> {
    fn read<T: Deserialize<'a>>(&self) -> Result<T, Failure> {
        self.file.read(&self.keys)
    }

    fn span(&self) -> Range<usize> {
        self.keys.span()
    }
}

fn pipeline(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        ii: Option<Whole<1>>,
    }
    let keys: Keys = step.read()?;
    Ok(Action::Pipeline { target: keys.r#loop, ii: keys.ii.map_or(1, |ii| ii.0) })
}

fn style(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: Option<String>,
        unit: Option<String>,
        style: Spanned<String>,
    }
    let keys: Keys = step.read()?;
    let scope = match (keys.r#loop, keys.unit) {
        (Some(target), None) => Scope::Loop(target),
        (None, Some(unit)) => Scope::Unit(unit),
        _ => {
            let message = "a style is for a `loop` or for a `unit`";
            let repair = "give one of them; for the whole design, write `style` under [pipelines]";
            return Err(step.file.error(step.span(), message, repair));
        }
    };
    Ok(Action::Style { scope, style: step.file.choose("style", &keys.style, &Style::NAMED)? })
}

fn pin(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        operation: Spanned<String>,
        occurrence: Option<Whole<1>>,
        stage: Whole<0>,
    }
    let keys: Keys = step.read()?;
    let parts = keys.operation.get_ref().rsplit_once('.').and_then(|(subject, name)| {
        Some((subject, Verb::ALL.into_iter().find(|verb| verb.name() == name)?))
    });
    let Some((subject, verb)) = parts else {
        let verbs = Verb::ALL.map(Verb::name).join(", ");
        let repair =
            format!("write a stream or array, a dot and one of {verbs}, as in \"keys.put\"");
        let message = "`operation` names no operation";
        return Err(step.file.error(keys.operation.span(), message, &repair));
    };
    Ok(Action::Pin {
        target: keys.r#loop,
        subject: subject.into(),
        verb,
        occurrence: keys.occurrence.map(|number| number.0 as usize),
        stage: keys.stage.0,
    })
}

fn dependence(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        variable: Option<String>,
        arg_index: Option<Whole<0>>,
        r#type: Option<Spanned<String>>,
        direction: Option<Spanned<String>>,
        distance: Option<Whole<1>>,
        #[serde(default)]
        dependent: bool,
        class: Option<Spanned<String>>,
        because: Option<String>,
    }
    let (file, keys) = (step.file, step.read::<Keys>()?);
    if keys.variable.is_none() && keys.arg_index.is_none() {
        return Err(file.missing(step.span(), "variable"));
    }
    let types = [("inter", false), ("intra", true)];
    let directions = [("RAW", Direction::Raw), ("WAR", Direction::War), ("WAW", Direction::Waw)];
    let classes = ["array", "pointer"].map(|name| (name, name));
    let claim = Claim {
        variable: keys.variable.unwrap_or_default(),
        memory: None,
        intra: file.choose_optional("type", keys.r#type.as_ref(), &types)?.unwrap_or(false),
        direction: file.choose_optional("direction", keys.direction.as_ref(), &directions)?,
        distance: keys.distance.map(|distance| distance.0.into()),
        dependent: keys.dependent,
        class: file.choose_optional("class", keys.class.as_ref(), &classes)?.map(String::from),
        because: keys.because,
    };
    let arg_index = keys.arg_index.map(|index| index.0 as usize);
    Ok(Action::Dependence { target: keys.r#loop, claim, arg_index })
}

fn split(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        factor: Whole<1>,
    }
    let keys: Keys = step.read()?;
    Ok(Action::Split { target: keys.r#loop, factor: keys.factor.0 })
}

fn reorder(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        loops: Spanned<Vec<String>>,
    }
    let Keys { loops } = step.read()?;
    if loops.get_ref().len() < 2 {
        let repair = "list them in the new order, the outermost first";
        return Err(step.file.error(loops.span(), "`loops` has fewer than two", repair));
    }
    Ok(Action::Reorder { targets: loops.into_inner() })
}

fn unroll(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        factor: Option<Whole<0>>,
    }
    let keys: Keys = step.read()?;
    Ok(Action::Unroll { target: keys.r#loop, factor: keys.factor.map_or(0, |factor| factor.0) })
}

fn partition(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        array: String,
        r#type: Option<Spanned<String>>,
        dim: Option<Whole<0>>,
        factor: Option<Spanned<Whole<0>>>,
    }
    type Banked = Option<fn(usize) -> Banking>;
    let (file, keys) = (step.file, step.read::<Keys>()?);
    let types: [(&str, Banked); 3] =
        [("complete", None), ("cyclic", Some(Banking::Cyclic)), ("block", Some(Banking::Block))];
    let banked = file.choose_optional("type", keys.r#type.as_ref(), &types)?.flatten();
    let banking = match (banked, keys.factor.map(|factor| (factor.get_ref().0, factor.span()))) {
        (None, None | Some((0, _))) => Banking::Complete,
        (None, Some((_, span))) => {
            let repair = "set `type` to \"cyclic\" or \"block\", or remove `factor`";
            return Err(file.error(span, "a complete partition has no `factor`", repair));
        }
        (Some(_), None) => return Err(file.missing(step.span(), "factor")),
        (Some(_), Some((0, span))) => {
            return Err(file.error(
                span,
                "`factor` is 0",
                "give it the number of banks, from 1 up",
            ));
        }
        (Some(banked), Some((factor, _))) => banked(factor as usize),
    };
    let dimension = keys.dim.map_or(0, |dim| dim.0 as usize);
    Ok(Action::Partition { target: keys.array, banking, dimension })
}

fn peel(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        count: Option<Whole<1>>,
    }
    let keys: Keys = step.read()?;
    Ok(Action::Peel { target: keys.r#loop, count: keys.count.map_or(1, |count| count.0) })
}

fn tensorize(step: &StepTable) -> Result<Action, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        r#loop: String,
        intrinsic: Spanned<String>,
        because: Option<String>,
    }
    let keys: Keys = step.read()?;
    if step.intrinsics.is_empty() {
        let repair = format!(
            "declare it under [intrinsics.{}], with `loops`, `shape`, `reads` and `writes`",
            keys.intrinsic.get_ref()
        );
        let message = "the file declares no intrinsic";
        return Err(step.file.error(keys.intrinsic.span(), message, &repair));
    }
    let declared = step.intrinsics.iter().map(|intrinsic| (intrinsic.name.as_str(), intrinsic));
    let intrinsic = step.file.choose("intrinsic", &keys.intrinsic, &Vec::from_iter(declared))?;
    Ok(Action::Tensorize {
        target: keys.r#loop,
        intrinsic: intrinsic.clone(),
        because: keys.because,
    })
}
