//! Streams that are arguments of the top. The caller gives each as an array with a row for each token.
//!
//! Before the top's body, a unit puts all of an input's rows on its stream. After it, a unit fills
//! all of an output's rows from its stream. Each stream is deepened by its rows, so that the body
//! sees a source that is never late and a sink that is never full.

use allo_sim_ir::{
    Binding, Block, Code, Design, Diagnostic, Memory, MemoryId, Op, OpKind, Stream, StreamId,
    StreamOp, Target, Token, UnitId, Value, quote,
};

use super::view::View;
use super::{Builder, Lowerer};
use crate::syntax::{Function, Module, Opcode, Result, Ssa, TypeId, TypeKind};

/// A stream argument, with its array.
pub(super) struct StreamPort {
    pub(super) stream: StreamId,
    array: View,
    uses: Uses,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    gets: bool,
    puts: bool,
}

impl Module<'_> {
    /// The type of a token and the depth, if `ty` is a stream.
    pub(super) fn stream_token(&self, ty: TypeId) -> Option<(TypeId, usize)> {
        match *self.types.kind(ty) {
            TypeKind::Stream { token, depth } => Some((token, depth)),
            _ => None,
        }
    }

    /// What `function` and its callees do with `stream`.
    fn uses(&self, function: &Function, stream: Ssa, uses: &mut Uses) {
        let Some(body) = &function.body else { return };
        body.walk(&mut |op| {
            for (index, _) in op.operands.iter().enumerate().filter(|it| *it.1 == stream) {
                match op.code {
                    Opcode::Stream(StreamOp::Put | StreamOp::TryPut) => uses.puts = true,
                    Opcode::Stream(StreamOp::Get | StreamOp::TryGet | StreamOp::Empty) => {
                        uses.gets = true
                    }
                    Opcode::Call
                        if let Some(callee) = self.callee(op)
                            && let Some(&param) = callee.params().get(index) =>
                    {
                        self.uses(callee, param, uses);
                    }
                    _ => {}
                }
            }
        });
    }
}

impl Lowerer<'_> {
    /// Opens the stream for the top's parameter `param`, whose tokens are the rows of `array`.
    pub(super) fn stream_port(
        &mut self,
        param: Ssa,
        array: View,
        depth: usize,
    ) -> Result<StreamPort> {
        let (function, mut uses) = (self.frame.function, Uses::default());
        self.module.uses(function, param, &mut uses);
        let memory = &self.design.memories[array.memory];
        let (own, &Memory { ty, unsigned, fixed, .. }) = (memory.name.clone(), memory);
        self.check_direction(uses, array.memory)?;
        let (depth, row) = (depth.saturating_add(array.shape[0]), &array.shape[1..]);
        self.reserve(&own, ty, &[row, &[depth]].concat())?;
        let is_block = self
            .module
            .stream_token(self.ty(param))
            .is_some_and(|it| self.module.types.shaped(it.0).is_some());
        let (name, block, position) =
            (self.stream_name(&own), is_block.then(|| row.to_vec()), function.position);
        let stream = self.design.streams.push(Stream {
            name,
            ty,
            block,
            depth,
            unsigned,
            fixed,
            hands_over: None,
            position,
        });
        self.b.emit(OpKind::Open(stream), &[]);
        Ok(StreamPort { stream, array, uses })
    }

    /// Runs a unit for each input, or for each output.
    pub(super) fn serve(&mut self, ports: &[StreamPort], inputs: bool) -> Result<()> {
        let mut units = Vec::new();
        for port in ports.iter().filter(|it| if inputs { it.uses.gets } else { it.uses.puts }) {
            let transfer = |this: &mut Self| {
                this.each(&port.array.shape[..1], |this, row| this.transfer(port, row[0], inputs))
            };
            units.push(self.port_unit(
                port.array.memory,
                Target::Stream(port.stream),
                inputs,
                transfer,
            )?);
        }
        if !units.is_empty() {
            self.b.emit(OpKind::Run(units), &[]);
        }
        Ok(())
    }

    /// Feeds each argument that `to` made a FIFO before the top's operation `start`, if the design reads it,
    /// and drains it at the end if the design writes it. `ports` pair each array with its FIFO.
    pub(super) fn serve_fifos(&mut self, ports: &[(View, View)], start: usize) -> Result<()> {
        for (array, fifo) in ports {
            let mut uses = Uses::default();
            let mut look = |op: &Op| {
                uses.gets |= op.reads() == Some(fifo.memory);
                uses.puts |= op.writes() == Some(fifo.memory);
            };
            self.design.units.values().for_each(|unit| unit.body.walk(&mut look));
            let top = Block { ops: std::mem::take(&mut self.b.ops), ..Block::default() };
            top.walk(&mut look);
            self.b.ops = top.ops;
            self.check_direction(uses, array.memory)?;
            if uses.gets || uses.puts {
                let copy = |this: &mut Self| {
                    if uses.gets { this.copy(array, fifo) } else { this.copy(fifo, array) }
                };
                let unit =
                    self.port_unit(array.memory, Target::Memory(fifo.memory), uses.gets, copy)?;
                self.b.emit(OpKind::Run(vec![unit]), &[]);
                if uses.gets {
                    self.b.ops[start..].rotate_right(1);
                }
            }
        }
        Ok(())
    }

    fn check_direction(&self, uses: Uses, array: MemoryId) -> Result<()> {
        if !(uses.gets && uses.puts) {
            return Ok(());
        }
        let function = self.frame.function;
        let (top, own) = (quote(&function.name), quote(&self.design.memories[array].name));
        let message =
            format!("{top} cannot be the top: it both puts on and gets from its argument {own}");
        let repair = "give `--top` the region that declares the stream";
        Err(Diagnostic::error(Code::StreamAtTop, message, repair).at(function.position).invalid())
    }

    /// A child of the top that feeds `stream` from `array`, or drains it into that.
    fn port_unit(
        &mut self,
        array: MemoryId,
        stream: Target,
        is_input: bool,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<UnitId> {
        let function = format!(
            "{}_{}",
            if is_input { "feed" } else { "drain" },
            self.design.memories[array].name
        );
        let inner = Builder::new(self.frame.function.position, self.b.spent);
        let outer = std::mem::replace(&mut self.b, inner);
        let bindings = [Target::Memory(array), stream].map(|target| Binding { target, name: None });
        let unit = self.add_unit(&function, Some(Design::TOP), bindings.into());
        body(self)?;
        self.b.check()?;
        let inner = std::mem::replace(&mut self.b, outer);
        self.b.spent = inner.spent;
        self.finish_unit(unit, inner);
        Ok(unit)
    }

    fn transfer(&mut self, port: &StreamPort, row: Value, is_input: bool) -> Result<()> {
        let (stream, array, blocking) = (port.stream, &port.array, true);
        let Stream { ty, ref block, unsigned, .. } = self.design.streams[stream];
        let Some(shape) = block.clone() else {
            if is_input {
                let token = Token::Value(self.load(array, &[row], true)?);
                self.b.emit(OpKind::Put { stream, token, blocking }, &[]);
                return Ok(());
            }
            let token = self.b.emit(OpKind::Get { stream, into: None, blocking }, &[ty])[0];
            return self.store(array, &[row], token, true);
        };
        let token = self.scratch("token", ty, &shape, unsigned)?;
        if !is_input {
            self.b.emit(OpKind::Get { stream, into: Some(token.memory), blocking }, &[]);
        }
        self.each(&shape, |this, at| {
            let in_array = [&[row], at].concat();
            let (mut from, mut to) = ((&token, at), (array, &in_array[..]));
            if is_input {
                std::mem::swap(&mut from, &mut to);
            }
            let element = this.load(from.0, from.1, true)?;
            this.store(to.0, to.1, element, true)
        })?;
        if is_input {
            self.b.emit(OpKind::Put { stream, token: Token::Block(token.memory), blocking }, &[]);
        }
        Ok(())
    }
}
