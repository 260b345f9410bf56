//! A tree for the little of Verilog that is needed, and its printer.
//!
//! The operands of an operator always have one width, and a wider value is made by concatenation,
//! so Verilog's rules for sizing expressions never change a result.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use allo_sim_ir::Bits;

/// The name of the net that takes in what nothing else reads. Linters know it.
pub(super) const SINK: &str = "unused";

#[derive(Default)]
pub(super) struct Module {
    pub(super) name: String,
    pub(super) comment: String,
    pub(super) ports: Vec<Port>,
    pub(super) items: Vec<Item>,
}

pub(super) struct Port {
    pub(super) net: Net,
    pub(super) output: bool,
    /// The macro without which there is no such port.
    pub(super) only_if: Option<&'static str>,
}

#[derive(Clone)]
pub(super) struct Net {
    pub(super) name: String,
    pub(super) width: u32,
}

pub(super) enum Item {
    /// Begins a paragraph.
    Comment(String),
    /// A wire, its value unless an instance drives it, and the line of the IR that it comes from.
    Wire(Net, Option<Expr>, Option<u32>),
    Reg(Net),
    Array(Net, usize),
    Assign(String, Expr),
    Initial(Vec<Statement>),
    Clocked(Vec<Statement>),
    Instance(Instance),
    /// An item that is there only if the macro is not defined.
    Unless(&'static str, Box<Item>),
}

pub(super) struct Instance {
    pub(super) module: String,
    pub(super) name: String,
    pub(super) parameters: Vec<(&'static str, u64)>,
    pub(super) inputs: Vec<(String, Expr)>,
    pub(super) outputs: Vec<(String, String)>,
}

pub(super) enum Statement {
    Set(Expr, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// Fills an array from a file.
    Load(String, String),
    /// Fills so many words of an array with one value. The last name is that of the block.
    Fill(String, usize, Expr, String),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Expr {
    Name(String),
    Constant(u32, Bits),
    /// A number with no width.
    Count(u64),
    /// The highest and the lowest bit.
    Slice(String, u32, u32),
    Word(String, Box<Expr>),
    Not(Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    Choice(Box<[Expr; 3]>),
    Join(Vec<Expr>),
    Repeat(u32, Box<Expr>),
    Call(&'static str, Box<Expr>),
}

impl Module {
    pub(super) fn port(&mut self, name: &str, width: u32, output: bool) {
        self.ports.push(Port { net: Net { name: name.into(), width }, output, only_if: None });
    }

    /// The nets of which some bit may not be read.
    fn unread(&self) -> Vec<&str> {
        let mut read = BTreeSet::new();
        let inputs = self.ports.iter().filter(|port| !port.output && port.only_if.is_none());
        let mut nets: Vec<&str> = inputs.map(|port| &*port.net.name).collect();
        for item in &self.items {
            match item {
                Item::Wire(net, value, _) => {
                    nets.push(&net.name);
                    value.iter().for_each(|value| value.reads(&mut read));
                }
                Item::Reg(net) => nets.push(&net.name),
                Item::Assign(_, value) => value.reads(&mut read),
                Item::Clocked(statements) => {
                    read.insert("ap_clk");
                    statements.iter().for_each(|statement| statement.reads(&mut read));
                }
                Item::Instance(it) => it.inputs.iter().for_each(|input| input.1.reads(&mut read)),
                _ => {}
            }
        }
        nets.retain(|net| !read.contains(net));
        nets
    }
}

impl Statement {
    pub(super) fn set(name: &str, value: Expr) -> Self {
        Self::Set(Expr::name(name), value)
    }

    /// `statement`, if the net `strobe` is high.
    pub(super) fn when(strobe: &str, statement: Statement) -> Self {
        Self::If(Expr::name(strobe), vec![statement], Vec::new())
    }

    fn reads<'a>(&'a self, read: &mut BTreeSet<&'a str>) {
        match self {
            Statement::Set(target, value) => {
                if let Expr::Word(_, address) = target {
                    address.reads(read);
                }
                value.reads(read);
            }
            Statement::If(condition, then, otherwise) => {
                condition.reads(read);
                then.iter().chain(otherwise).for_each(|statement| statement.reads(read));
            }
            Statement::Load(..) | Statement::Fill(..) => {}
        }
    }

    fn print(&self, out: &mut Formatter<'_>, indent: usize, assign: &str) -> fmt::Result {
        write!(out, "{:indent$}", "")?;
        match self {
            Statement::Set(target, value) => writeln!(out, "{target} {assign} {value};"),
            Statement::If(condition, then, otherwise) => {
                write!(out, "if ({condition}) ")?;
                if let ([only @ Statement::Set(..)], []) = (&then[..], &otherwise[..]) {
                    return only.print(out, 0, assign);
                }
                block(out, then, indent, assign)?;
                if !otherwise.is_empty() {
                    write!(out, " else ")?;
                    block(out, otherwise, indent, assign)?;
                }
                writeln!(out)
            }
            Statement::Load(file, array) => writeln!(out, "$readmemh(\"{file}\", {array});"),
            Statement::Fill(array, words, value, label) => {
                let each = format!("for (ap_word = 0; ap_word < {words}; ap_word = ap_word + 1)");
                writeln!(out, "begin : {label}\n{:indent$}  integer ap_word;", "")?;
                writeln!(out, "{:indent$}  {each} {array}[ap_word] = {value};", "")?;
                writeln!(out, "{:indent$}end", "")
            }
        }
    }
}

fn block(out: &mut Formatter<'_>, body: &[Statement], indent: usize, assign: &str) -> fmt::Result {
    writeln!(out, "begin")?;
    body.iter().try_for_each(|statement| statement.print(out, indent + 2, assign))?;
    write!(out, "{:indent$}end", "")
}

impl Expr {
    pub(super) fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub(super) fn zero(width: u32) -> Self {
        Self::Constant(width, Bits::ZERO)
    }

    pub(super) fn binary(self, operator: &'static str, other: Expr) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(other))
    }

    pub(super) fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub(super) fn any(bits: impl IntoIterator<Item = Expr>) -> Self {
        bits.into_iter().reduce(|any, bit| any.binary("|", bit)).unwrap_or(Expr::zero(1))
    }

    /// Adds the nets that the expression reads whole.
    fn reads<'a>(&'a self, read: &mut BTreeSet<&'a str>) {
        match self {
            Expr::Name(name) => _ = read.insert(name),
            Expr::Constant(..) | Expr::Count(_) | Expr::Slice(..) => {}
            Expr::Word(_, it) | Expr::Not(it) | Expr::Repeat(_, it) | Expr::Call(_, it) => {
                it.reads(read);
            }
            Expr::Binary(a, _, b) => [a, b].into_iter().for_each(|it| it.reads(read)),
            Expr::Choice(parts) => parts.iter().for_each(|it| it.reads(read)),
            Expr::Join(parts) => parts.iter().for_each(|it| it.reads(read)),
        }
    }
}

/// An expression inside another.
struct Operand<'a>(&'a Expr);

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Expr::Binary(..) | Expr::Choice(_) => write!(out, "({})", self.0),
            plain => plain.fmt(out),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        /// Tools limit the width of a literal, and the count of a repetition.
        const PIECE: u32 = 8192;
        match self {
            Expr::Name(name) => out.write_str(name),
            &Expr::Constant(width, ref bits) if width > PIECE => {
                let piece = |low: u32| {
                    let width = PIECE.min(width - low);
                    Expr::Constant(width, Bits::wrap(&(bits.unsigned() >> low), width))
                };
                Expr::Join((0..width).step_by(PIECE as usize).rev().map(piece).collect()).fmt(out)
            }
            Expr::Constant(width, bits) => match bits.to_u128() {
                Some(bit) if *width == 1 => write!(out, "1'b{bit}"),
                Some(small @ ..10_000) => write!(out, "{width}'d{small}"),
                _ => write!(out, "{width}'h{:x}", bits.unsigned()),
            },
            Expr::Count(count) => count.fmt(out),
            Expr::Slice(name, high, low) if high == low => write!(out, "{name}[{low}]"),
            Expr::Slice(name, high, low) => write!(out, "{name}[{high}:{low}]"),
            Expr::Word(array, address) => write!(out, "{array}[{address}]"),
            Expr::Not(it) if matches!(**it, Expr::Not(_)) => write!(out, "~({it})"),
            Expr::Not(it) => write!(out, "~{}", Operand(it)),
            Expr::Binary(a, operator @ ("&" | "|"), b) if matches!(**a, Expr::Binary(_, inner, _) if inner == *operator) =>
            {
                write!(out, "{a} {operator} {}", Operand(b))
            }
            Expr::Binary(a, operator, b) => write!(out, "{} {operator} {}", Operand(a), Operand(b)),
            Expr::Choice(parts) => {
                let [condition, a, b] = parts.each_ref().map(Operand);
                write!(out, "{condition} ? {a} : {b}")
            }
            Expr::Join(parts) => {
                let parts: Vec<String> = parts.iter().map(Expr::to_string).collect();
                write!(out, "{{{}}}", parts.join(", "))
            }
            &Expr::Repeat(count, ref it) if count > PIECE => {
                Expr::Join([PIECE, count - PIECE].map(|n| Expr::Repeat(n, it.clone())).into())
                    .fmt(out)
            }
            Expr::Repeat(count, it) => write!(out, "{{{count}{{{it}}}}}"),
            Expr::Call(function, it) => write!(out, "{function}({it})"),
        }
    }
}

impl Display for Net {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.width {
            1 => out.write_str(&self.name),
            width => write!(out, "[{}:0] {}", width - 1, self.name),
        }
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Item::Comment(text) => writeln!(out, "\n  // {text}"),
            Item::Wire(net, None, _) => writeln!(out, "  wire {net};"),
            Item::Wire(net, Some(value), None) => writeln!(out, "  wire {net} = {value};"),
            Item::Wire(net, Some(value), Some(line)) => {
                writeln!(out, "  wire {net} = {value};  // line {line}")
            }
            Item::Reg(net) => writeln!(out, "  reg {net};"),
            Item::Array(net, words) => writeln!(out, "  reg {net} [0:{}];", words - 1),
            Item::Assign(name, value) => writeln!(out, "  assign {name} = {value};"),
            Item::Initial(body) | Item::Clocked(body) => {
                let (head, assign) = match self {
                    Item::Initial(_) => ("initial", "="),
                    _ => ("always @(posedge ap_clk)", "<="),
                };
                write!(out, "  {head} ")?;
                block(out, body, 2, assign)?;
                writeln!(out)
            }
            Item::Instance(Instance { module, name, parameters, inputs, outputs }) => {
                write!(out, "  {module} ")?;
                if !parameters.is_empty() {
                    let each = parameters.iter().map(|(name, value)| format!(".{name}({value})"));
                    write!(out, "#({}) ", each.collect::<Vec<_>>().join(", "))?;
                }
                let inputs = inputs.iter().map(|(port, value)| format!(".{port}({value})"));
                let outputs = outputs.iter().map(|(port, net)| format!(".{port}({net})"));
                let pins: Vec<String> = inputs.chain(outputs).collect();
                match pins.len() {
                    ..=4 => writeln!(out, "{name} ({});", pins.join(", ")),
                    _ => writeln!(out, "{name} (\n    {}\n  );", pins.join(",\n    ")),
                }
            }
            Item::Unless(name, item) => writeln!(out, "`ifndef {name}\n{item}`endif"),
        }
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "// {}\nmodule {} (", self.comment, self.name)?;
        for (index, Port { net, output, only_if }) in self.ports.iter().enumerate() {
            let comma = if index + 1 < self.ports.len() { "," } else { "" };
            let line = format!("  {} wire {net}{comma}", if *output { "output" } else { "input" });
            match only_if {
                Some(name) => writeln!(out, "`ifdef {name}\n{line}\n`endif")?,
                None => writeln!(out, "{line}")?,
            }
        }
        writeln!(out, ");")?;
        self.items.iter().try_for_each(|item| item.fmt(out))?;
        let unread = self.unread();
        if !unread.is_empty() {
            let lines: Vec<String> = unread.chunks(8).map(|names| names.join(", ")).collect();
            writeln!(out, "\n  wire {SINK} = &{{1'b0, {}}};", lines.join(",\n    "))?;
        }
        writeln!(out, "endmodule")
    }
}
