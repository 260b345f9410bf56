//! Each core operation as MLIR.

use allo_sim_ir::{
    Access, Block, Buffering, Claim, Expr, For, LoopInfo, MemoryId, Op, OpKind, StreamId, Style,
    Target, Token, Type, UnitId, Value, While,
};

use super::Reader;
use super::function::{Printer, Spelling};
use super::spell::{self, Attributes, list};

impl Printer<'_> {
    pub(super) fn ops(&mut self, ops: &[Op]) {
        for (index, op) in ops.iter().enumerate() {
            if !ops.get(index + 1).is_some_and(|next| self.is_made_by_get(Some(op), next)) {
                self.op(op, ops[..index].last());
            }
        }
    }

    fn op(&mut self, op: &Op, previous: Option<&Op>) {
        let unsigned = op.results.first().is_some_and(|&result| self.unit.values[result].unsigned);
        let marks = Attributes::default()
            .flag("generated", op.origin.generated)
            .value("stage", op.origin.stage.filter(|_| self.reader == Reader::Allo))
            .flag("unsigned", unsigned);
        let (design, port) = (self.design, op.memory().filter(|it| self.by_value.contains_key(it)));
        let text = match (&op.kind, port) {
            (OpKind::Expr(Expr::Const(bits)), _) => {
                return self.values[op.results[0]] = Spelling::Constant(bits.clone());
            }
            (OpKind::Load(_), Some(port)) => {
                return self.values[op.results[0]] = Spelling::Plain(self.by_value[&port].clone());
            }
            (&OpKind::Store(_, value), Some(port)) => {
                let name = self.operand(value, false);
                return drop(self.by_value.insert(port, name));
            }
            (OpKind::Declare(memory), _) if self.by_value.contains_key(memory) => return,
            _ if self.reader == Reader::Circt && op.stream().is_some() => self.generic(op, marks),
            _ if self.reader == Reader::Circt && op.loop_info().is_some_and(|it| it.scheduled) => {
                self.pipeline(op)
            }
            (OpKind::Expr(expr), _) => self.expr(op.results[0], expr, marks),
            (&OpKind::Declare(id), _) => {
                let (memory, name) = (&design.memories[id], self.name(Target::Memory(id)));
                let marks =
                    marks.text("name", Some(&memory.name)).flag("unsigned", memory.unsigned);
                let buffering = match memory.buffering {
                    Buffering::None => None,
                    Buffering::Fresh => Some("fresh"),
                    Buffering::Double => Some("double"),
                };
                let marks = marks.text("buffering", buffering);
                format!("{name} = memref.alloc(){marks} : {}", spell::memref(memory, memory.ty))
            }
            (OpKind::Load(access), _) => {
                let place = self.place(access, "from", marks);
                format!("{}memref.load {place}", self.results(op))
            }
            (OpKind::Store(access, value), _) => {
                let value = self.operand(*value, false);
                format!("memref.store {value}, {}", self.place(access, "to", marks))
            }
            (&OpKind::Open(id), _) => {
                let (stream, name) = (&design.streams[id], self.name(Target::Stream(id)));
                let marks = marks
                    .text("hands_over", stream.hands_over.as_ref())
                    .text("name", Some(stream.name.own()))
                    .flag("unsigned", stream.unsigned);
                let ty = spell::stream(stream);
                match self.reader {
                    Reader::Allo => format!("{name} = allo.stream_construct(){marks} : {ty}"),
                    Reader::Circt => {
                        format!("{name} = \"allo.stream_construct\"(){marks} : () -> {ty}")
                    }
                }
            }
            (&OpKind::Put { stream, token, .. }, _) => self.put(op, stream, token, marks),
            (&OpKind::Get { stream, into: Some(memory), .. }, _) => {
                return self.get_block(op, previous, stream, memory);
            }
            (&(OpKind::Get { stream, .. } | OpKind::Empty(stream) | OpKind::Full(stream)), _) => {
                self.ask(op, stream, marks)
            }
            (OpKind::If { condition, then, otherwise }, _) => {
                let condition = self.operand(*condition, false);
                let head = format!("{}scf.if {condition}{} {{", self.results(op), self.arrow(op));
                self.block(head, then, "scf.yield");
                if !otherwise.ops.is_empty() || !op.results.is_empty() {
                    self.block("} else {".into(), otherwise, "scf.yield");
                }
                format!("}}{marks}")
            }
            (OpKind::For(it), _) => self.counted(op, it, marks),
            (OpKind::While(it), _) => self.conditional(op, it, marks),
            (OpKind::Run(units), _) => return self.run(units),
            (OpKind::Print(print), _) => {
                let ty = self.unit.ty(print.value);
                let conversion = match ty {
                    Type::Float(_) => "%f",
                    _ if print.signed => "%d",
                    _ => "%u",
                };
                let format = [&print.before, &print.after]
                    .map(|text| text.replace('%', "%%"))
                    .join(conversion);
                let marks = Attributes::default()
                    .text("format", Some(format))
                    .flag("unsigned", !print.signed);
                format!("allo.print({}){marks} : {ty}", self.operand(print.value, false))
            }
            (OpKind::Check { .. }, _) => return,
            (OpKind::Assert { condition, message }, _) => {
                let condition = self.operand(*condition, false);
                format!("cf.assert {condition}, {}{marks}", spell::string(message))
            }
        };
        self.line(text + &self.location(op));
    }

    fn location(&self, op: &Op) -> String {
        match self.design.locations.get(op.origin.position) {
            Some(at) => format!(" loc({}:{}:{})", spell::string(&at.file), at.line, at.column),
            None => String::new(),
        }
    }

    fn name(&mut self, target: Target) -> String {
        let name = self.fresh();
        self.targets.insert(target, name.clone());
        name
    }

    /// Names the results, and gives what stands before the operation's name.
    pub(super) fn results(&mut self, op: &Op) -> String {
        let names = list(op.results.iter().map(|&result| self.define(result, false)));
        if names.is_empty() { names } else { names + " = " }
    }

    fn arrow(&self, op: &Op) -> String {
        if op.results.is_empty() {
            String::new()
        } else {
            format!(" -> ({})", self.types(&op.results))
        }
    }

    fn place(&mut self, access: &Access, key: &str, marks: Attributes) -> String {
        let memory = &self.design.memories[access.memory];
        let is_flat = access.subscripts.len() != memory.shape.len();
        let shape = if is_flat { &[memory.elements()] } else { &memory.shape[..] };
        let (name, ty) = self.shaped(access.memory, shape);
        let marks = marks.flag("affine", access.affine).text(key, Some(&memory.name));
        format!("{name}[{}]{marks} : {ty}", self.operands(&access.subscripts, true))
    }

    /// The name and the type of a view of all of `memory` that has `shape`.
    fn shaped(&mut self, memory: MemoryId, shape: &[usize]) -> (String, String) {
        let ((name, ty), memory) =
            (self.target(Target::Memory(memory)), &self.design.memories[memory]);
        if memory.shape == shape {
            return (name, ty);
        }
        let strides = list((1..=shape.len()).map(|dim| shape[dim..].iter().product::<usize>()));
        let (sizes, new) = (list(shape), spell::array(shape, memory.ty));
        let cast = format!(
            "memref.reinterpret_cast {name} to offset: [0], sizes: [{sizes}], strides: [{strides}]"
        );
        (self.temporary(format!("{cast} : {ty} to {new}")), new)
    }

    fn put(&mut self, op: &Op, stream: StreamId, token: Token, marks: Attributes) -> String {
        let (value, ty) = match token {
            Token::Value(value) => (self.operand(value, false), self.types(&[value])),
            Token::Block(memory) => self
                .shaped(memory, self.design.streams[stream].block.as_deref().unwrap_or_default()),
        };
        let (name, stream) = self.target(Target::Stream(stream));
        let (verb, flag) = (verb(op), if op.is_probe() { " -> i1" } else { "" });
        format!(
            "{}allo.stream_{verb}({name}, [], {value}){marks} : {stream} contains {ty}{flag}",
            self.results(op)
        )
    }

    fn ask(&mut self, op: &Op, stream: StreamId, marks: Attributes) -> String {
        let ((name, ty), verb) = (self.target(Target::Stream(stream)), verb(op));
        let (results, types) = (self.results(op), self.types(&op.results));
        format!("{results}allo.stream_{verb}({name}, []){marks} : {ty} -> {types}")
    }

    /// An operation on a stream of scalars, in the form that needs no knowledge of its dialect.
    fn generic(&mut self, op: &Op, marks: Attributes) -> String {
        let (verb, stream) = (verb(op), op.stream().expect("it is on a stream"));
        let (mut operands, mut inputs) = self.target(Target::Stream(stream));
        for token in op.operands() {
            operands += &format!(", {}", self.operand(token, false));
            inputs += &format!(", {}", self.unit.ty(token));
        }
        let (marks, outputs) =
            (marks.value("indices", Some("array<i64>")), self.types(&op.results));
        format!(
            "{}\"allo.stream_{verb}\"({operands}){marks} : ({inputs}) -> ({outputs})",
            self.results(op)
        )
    }

    /// Whether `declare` makes a memory only for `get` to fill, as a block `get` in MLIR does itself.
    fn is_made_by_get(&self, declare: Option<&Op>, get: &Op) -> bool {
        let OpKind::Get { stream, into: Some(id), .. } = get.kind else { return false };
        declare.is_some_and(|it| it.kind == OpKind::Declare(id) && it.origin.generated)
            && self.design.streams[stream].block.as_ref() == Some(&self.design.memories[id].shape)
    }

    fn get_block(&mut self, op: &Op, previous: Option<&Op>, stream: StreamId, id: MemoryId) {
        let (name, ty) = self.target(Target::Stream(stream));
        let (memory, stream) = (&self.design.memories[id], &self.design.streams[stream]);
        let is_new = self.is_made_by_get(previous, op);
        let (block, token) = match is_new {
            true => (self.name(Target::Memory(id)), spell::memref(memory, memory.ty)),
            false => (self.fresh(), spell::token(stream)),
        };
        let marks = Attributes::default()
            .text("name", Some(&memory.name))
            .value("stage", op.origin.stage)
            .flag("unsigned", memory.unsigned);
        let (flag, bit) = match op.results.first() {
            Some(&flag) => (format!(", {}", self.define(flag, false)), ", i1"),
            None => Default::default(),
        };
        let verb = verb(op);
        let text =
            format!("{block}{flag} = allo.stream_{verb}({name}, []){marks} : {ty} -> {token}{bit}");
        self.line(text + &self.location(op));
        if !is_new {
            let (to, ty) = self.shaped(id, stream.block.as_deref().unwrap_or_default());
            self.line(format!("memref.copy {block}, {to} : {token} to {ty}"));
        }
    }

    fn run(&mut self, units: &[UnitId]) {
        for (index, &unit) in units.iter().enumerate() {
            let (names, types): (Vec<_>, Vec<_>) =
                self.interfaces.params[unit].iter().map(|it| self.target(it.target)).unzip();
            let marks = Attributes::default().flag("join", index + 1 == units.len());
            let symbol = spell::symbol(&self.interfaces.symbols[unit]);
            let (names, types) = (list(names), list(types));
            self.line(format!("func.call {symbol}({names}){marks} : ({types}) -> ()"));
        }
    }

    fn block(&mut self, head: String, block: &Block, terminator: &str) {
        self.line(head);
        self.indent += 1;
        self.ops(&block.ops);
        let (terminator, yields) = match (terminator, &block.yields[..]) {
            ("scf.condition", [condition, rest @ ..]) => {
                (format!("scf.condition({})", self.operand(*condition, false)), rest)
            }
            (_, yields) => (terminator.into(), yields),
        };
        let text =
            format!("{terminator} {} : {}", self.operands(yields, false), self.types(yields));
        self.line(if yields.is_empty() { terminator } else { text });
        self.indent -= 1;
    }

    /// `%param = %initial, ...`
    pub(super) fn assignments(&mut self, params: &[Value], initial: &[Value]) -> String {
        list(params.iter().zip(initial).map(|(&param, &value)| {
            format!("{} = {}", self.define(param, false), self.operand(value, false))
        }))
    }

    fn counted(&mut self, op: &Op, it: &For, marks: Attributes) -> String {
        let [lower, upper, step] =
            [it.lower, it.upper, it.step].map(|bound| self.operand(bound, true));
        let carried = self.assignments(&it.body.params[1..], &it.initial);
        let carried = if carried.is_empty() {
            carried
        } else {
            format!(" iter_args({carried}){}", self.arrow(op))
        };
        let (results, count) = (self.results(op), self.define(it.body.params[0], true));
        let head = format!("{results}scf.for {count} = {lower} to {upper} step {step}{carried} {{");
        self.block(head, &it.body, "scf.yield");
        format!("}}{}", self.directives(&it.info, marks.flag("affine", it.affine)))
    }

    fn conditional(&mut self, op: &Op, it: &While, marks: Attributes) -> String {
        let carried = self.assignments(&it.before.params, &it.initial);
        let carried = if carried.is_empty() { carried } else { format!(" ({carried})") };
        let signature = format!("({}) -> ({})", self.types(&it.initial), self.types(&op.results));
        let head = format!("{}scf.while{carried} : {signature} {{", self.results(op));
        self.block(head, &it.before, "scf.condition");
        let typed =
            |&param: &Value| format!("{}: {}", self.define(param, false), self.unit.ty(param));
        let params = list(it.after.params.iter().map(typed));
        let label = if params.is_empty() { params } else { format!(" ^body({params}):") };
        self.block(format!("}} do {{{label}"), &it.after, "scf.yield");
        format!("}}{}", self.directives(&it.info, marks).introduced())
    }

    pub(super) fn directives(&self, info: &LoopInfo, marks: Attributes) -> Attributes {
        let claims =
            list(info.claims.iter().map(|claim| self.claim(claim).to_string().split_off(1)));
        marks
            .value("dependence", (!claims.is_empty()).then(|| format!("[{claims}]")))
            .text("inlined_from", info.inlined_from.as_ref())
            .value("loop_flatten", info.flatten)
            .text("loop_name", info.name.as_ref())
            .text("op_name", info.band.as_ref())
            .value("pipeline_ii", info.pipeline_ii.map(|ii| format!("{ii} : ui32")))
            .text("pipeline_style", info.style.map(Style::name))
            .flag("rewind", info.rewind)
            .flag("scheduled", info.scheduled)
            .value("unroll", info.unroll.map(|factor| format!("{factor} : ui32")))
    }

    fn claim(&self, claim: &Claim) -> Attributes {
        let index = claim.memory.and_then(|memory| self.params.get(&Target::Memory(memory)));
        let array = claim.memory.map(|memory| &self.design.memories[memory].name);
        Attributes::default()
            .value("arg_index", index)
            .text("array", array.filter(|name| index.is_none() && **name != claim.variable))
            .text("because", claim.because.as_ref())
            .text("class", claim.class.as_ref())
            .value("dependent", Some(claim.dependent))
            .text("direction", claim.direction.map(|it| it.name()))
            .value("distance", claim.distance)
            .text("type", Some(if claim.intra { "intra" } else { "inter" }))
            .text("variable", Some(&claim.variable))
    }
}

fn verb(op: &Op) -> &'static str {
    op.stream_op().expect("it is on a stream").name()
}
