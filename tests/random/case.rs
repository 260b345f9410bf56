//! A design with all that is needed to run it, and the file that holds it: MLIR, with the rest in
//! comments at the top.

use std::fmt;

use allo_sim_ir::{Bits, Data, Design};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Case {
    pub(super) kind: Kind,
    /// The operators that differ from the default library.
    pub(super) latencies: Vec<(String, u32)>,
    /// For each call and each argument, the bits of its elements, repeated until it is full.
    pub(super) calls: Vec<Vec<Vec<i128>>>,
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// The design finishes, and has one result.
    #[default]
    General,
    /// The same, and it has nothing that Catapult refuses.
    Portable,
    /// The result depends on timing, and with the `stall` style the design may not finish.
    Racy,
}

impl Kind {
    pub(super) const ALL: [Kind; 3] = [Kind::General, Kind::Portable, Kind::Racy];

    pub(super) fn of(seed: u64) -> Self {
        match seed % 8 {
            3 => Kind::Portable,
            7 => Kind::Racy,
            _ => Kind::General,
        }
    }
}

impl Case {
    pub(super) fn parse(file: &str) -> Self {
        let field = |key| file.lines().filter_map(move |line: &str| line.strip_prefix::<&str>(key));
        let kind = field("// kind: ").next().expect("the file says its kind");
        let latency = |line: &str| {
            let (operator, cycles) = line.split_once(' ').unwrap();
            (operator.into(), cycles.parse().unwrap())
        };
        let argument = |text: &str| text.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let call = |line: &str| line.split_terminator(';').map(argument).collect();
        let code = file.lines().filter(|line| !line.starts_with("//"));
        Self {
            kind: Kind::ALL.into_iter().find(|it| format!("{it:?}") == kind).unwrap(),
            latencies: field("// latency: ").map(latency).collect(),
            calls: field("// call:").map(call).collect(),
            text: code.flat_map(|line| [line, "\n"]).collect(),
        }
    }

    pub(super) fn arguments(&self, design: &Design) -> Vec<Vec<Data>> {
        let call = |call: &Vec<Vec<i128>>| {
            let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
            let filled = memories.zip(call).map(|(memory, numbers)| {
                let bits = numbers.iter().map(|&it| Bits::from_signed(it, memory.ty.width()));
                Data::from_elements(memory.ty, bits.cycle().take(memory.elements()))
            });
            filled.collect()
        };
        self.calls.iter().map(call).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "// kind: {:?}", self.kind)?;
        for (operator, cycles) in &self.latencies {
            writeln!(out, "// latency: {operator} {cycles}")?;
        }
        for call in &self.calls {
            write!(out, "// call:")?;
            for argument in call {
                argument.iter().try_for_each(|number| write!(out, " {number}"))?;
                write!(out, ";")?;
            }
            writeln!(out)?;
        }
        out.write_str(&self.text)
    }
}
