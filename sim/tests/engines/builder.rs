//! Builds designs of one unit directly in the core IR.

use std::sync::Arc;

use allo_sim_ir::*;

pub(crate) struct Builder {
    design: Design,
    ops: Vec<Op>,
    line: u32,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let design = Arc::unwrap_or_clone(crate::lower("func.func @top() {\n return\n}"));
        Self { design, ops: Vec::new(), line: 0 }
    }

    pub(crate) fn finish(mut self) -> Arc<Design> {
        self.design.units[Design::TOP].body.ops = self.ops;
        verify(&self.design).unwrap();
        Arc::new(self.design)
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.design.units[Design::TOP].ty(value)
    }

    pub(crate) fn value(&mut self, ty: Type) -> Value {
        self.design.units[Design::TOP].new_value(ty)
    }

    pub(crate) fn op(&mut self, kind: OpKind, types: &[Type]) -> Vec<Value> {
        let results: Vec<Value> = types.iter().map(|&ty| self.value(ty)).collect();
        self.line += 1;
        let origin =
            Origin { position: Position { line: self.line, column: 1 }, ..Origin::default() };
        self.ops.push(Op::new(kind, results.clone(), origin));
        results
    }

    pub(crate) fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        self.op(OpKind::Expr(expr), &[ty])[0]
    }

    pub(crate) fn constant(&mut self, value: i128, ty: Type) -> Value {
        self.expr(Expr::Const(Bits::from_signed(value, ty.width())), ty)
    }

    pub(crate) fn resize(&mut self, value: Value, width: u32, extension: Cast) -> Value {
        match self.ty(value).width().cmp(&width) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.expr(Expr::Cast(extension, value), Type::Int(width)),
            std::cmp::Ordering::Greater => {
                self.expr(Expr::Cast(Cast::Trunc, value), Type::Int(width))
            }
        }
    }

    pub(crate) fn argument(&mut self, ty: Type, shape: &[usize]) -> MemoryId {
        let memory = self.memory(ty, shape, Storage::Argument);
        let element = match ty {
            Type::Int(width) => Element::Int { width, signed: true },
            Type::Float(format) => Element::Float(format),
        };
        self.design.arguments.push(Port { memory, element, scalar: false, stream: false });
        memory
    }

    pub(crate) fn local(&mut self, ty: Type, shape: &[usize]) -> MemoryId {
        let memory = self.memory(ty, shape, Storage::Local);
        self.op(OpKind::Declare(memory), &[]);
        memory
    }

    pub(crate) fn stream(&mut self, ty: Type, depth: usize) -> StreamId {
        let name = format!("s{}", self.design.streams.len());
        let name = Name { path: name.clone(), short: name };
        let stream = Stream {
            name,
            ty,
            block: None,
            depth,
            unsigned: false,
            fixed: None,
            hands_over: None,
            position: Position::default(),
        };
        let stream = self.design.streams.push(stream);
        self.op(OpKind::Open(stream), &[]);
        stream
    }

    pub(crate) fn element(&self, memory: MemoryId) -> Type {
        self.design.memories[memory].ty
    }

    pub(crate) fn load(&mut self, memory: MemoryId, subscripts: &[Value]) -> Value {
        self.op(
            OpKind::Load(Access { memory, subscripts: subscripts.into(), affine: false }),
            &[self.element(memory)],
        )[0]
    }

    pub(crate) fn store(&mut self, memory: MemoryId, subscripts: &[Value], value: Value) {
        self.op(
            OpKind::Store(Access { memory, subscripts: subscripts.into(), affine: false }, value),
            &[],
        );
    }

    /// `fill` returns what the block yields.
    pub(crate) fn block(
        &mut self,
        params: Vec<Value>,
        fill: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Block {
        let outer = self.open();
        let yields = fill(self);
        self.close(outer, params, yields)
    }

    /// Starts a block, and returns the operations before it, for [`Self::close`].
    pub(crate) fn open(&mut self) -> Vec<Op> {
        std::mem::take(&mut self.ops)
    }

    pub(crate) fn close(
        &mut self,
        outer: Vec<Op>,
        params: Vec<Value>,
        yields: Vec<Value>,
    ) -> Block {
        Block { params, ops: std::mem::replace(&mut self.ops, outer), yields }
    }

    pub(crate) fn repeat(&mut self, bounds: [Value; 3], fill: impl FnOnce(&mut Self, Value)) {
        let count = self.value(Type::INDEX);
        let body = self.block(vec![count], |this| {
            fill(this, count);
            Vec::new()
        });
        self.count(bounds, body);
    }

    pub(crate) fn count(&mut self, [lower, upper, step]: [Value; 3], body: Block) {
        let it = For {
            lower,
            upper,
            step,
            initial: Vec::new(),
            body,
            affine: false,
            info: LoopInfo::default(),
        };
        self.op(OpKind::For(Box::new(it)), &[]);
    }

    fn memory(&mut self, ty: Type, shape: &[usize], storage: Storage) -> MemoryId {
        let (name, shape) = (format!("m{}", self.design.memories.len()), shape.to_vec());
        let origin = Origin::default();
        self.design
            .memories
            .push(Memory { unsigned: false, ..Memory::new(name, ty, shape, storage, origin) })
    }
}
