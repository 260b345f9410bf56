//! Streams: their declarations, and the operations on them.

use allo_sim_ir::{Bits, MemoryId, StreamId, Target, Token, Value};

use super::HlsTool;
use super::body::{Body, Effects};
use super::memory::constant;
use super::term::Term;
use super::types::CType;

impl Body<'_> {
    pub(super) fn declare_stream(&mut self, id: StreamId) {
        let (stream, token) = (&self.cx.design.streams[id], self.token_type(id));
        let (name, depth) = (self.claim(Target::Stream(id)), stream.depth);
        match self.cx.tool {
            HlsTool::Vitis => {
                self.out.line(format!("hls::stream<{token}> {name}(\"{name}\");"));
                self.obligations_at(stream.position);
                self.out.line(format!("#pragma HLS stream variable={name} depth={depth}"));
            }
            HlsTool::Catapult => {
                self.obligations_at(stream.position);
                self.out.line(format!("#pragma hls_fifo_depth {depth}"));
                self.out.line(format!("static ac_channel<{token}> {name};"));
            }
            HlsTool::Tapa => {
                self.obligations_at(stream.position);
                self.out.line(format!("tapa::stream<{token}, {depth}> {name}(\"{name}\");"));
            }
        }
        self.out.hook(format!("{name}.open({}, {depth});", id.as_u32()));
    }

    pub(super) fn token_type(&self, id: StreamId) -> String {
        let (stream, element) =
            (&self.cx.design.streams[id], self.terms.spell(self.stream_element(id)));
        match stream.block {
            Some(_) => format!("allo::block<{element}, {}>", stream.elements().max(1)),
            None => element,
        }
    }

    /// Prints a `put`, which does not wait if it has a `success` flag.
    pub(super) fn put(&mut self, id: StreamId, token: Token, success: Option<Value>) {
        let (stream, ty) = (self.stream(id), self.stream_element(id));
        let token = match token {
            Token::Value(value) => {
                let term = self.take(value);
                let text = self.terms.assigned(term, ty);
                self.make_way(None, true);
                text
            }
            Token::Block(memory) => {
                self.make_way(None, true);
                let (token, terms, from) = (self.token(id), self.terms, self.element_type(memory));
                self.for_each_element(memory, |element, place| {
                    format!(
                        "{token}.data[{place}] = {};",
                        terms.assigned(Term::whole(element, from), ty)
                    )
                });
                token
            }
        };
        match success {
            Some(success) => self.act(format!("{stream}.write_nb({token})"), CType::BOOL, success),
            None => self.line(format!("{stream}.write({token});")),
        }
    }

    pub(super) fn get(
        &mut self,
        id: StreamId,
        into: Option<MemoryId>,
        blocking: bool,
        results: &[Value],
    ) {
        let (stream, ty) = (self.stream(id), self.stream_element(id));
        let zero = constant(self.terms, &Bits::ZERO, self.cx.design.streams[id].ty, ty);
        self.make_way(into.map(|it| self.memory(it)).as_deref(), true);
        if blocking && into.is_none() {
            return self.act(format!("{stream}.read()"), ty, results[0]);
        }
        let (token, mut succeeded) = (self.token(id), None);
        if blocking {
            self.line(format!("{stream}.read({token});"));
        } else {
            let read = Term::whole(format!("{stream}.read_nb({token})"), CType::BOOL);
            let success = self.name(&format!("{stream}_ok"), read);
            self.bind(results[results.len() - 1], success.clone(), Effects::default());
            succeeded = Some(success.text);
        }
        // What a failed read leaves is not defined in hardware.
        let Some(memory) = into else {
            if let Some(success) = succeeded.filter(|_| self.usage.uses[results[0]] > 0) {
                self.line(format!("if (!{success}) {token} = {zero};"));
            }
            return self.bind(results[0], Term::whole(token, ty), Effects::default());
        };
        let (terms, to) = (self.terms, self.element_type(memory));
        self.for_each_element(memory, |element, place| {
            let value = terms.assigned(Term::whole(format!("{token}.data[{place}]"), ty), to);
            match &succeeded {
                Some(success) => {
                    format!("if ({success}) {element} = {value}; else {element} = {zero};")
                }
                None => format!("{element} = {value};"),
            }
        });
    }

    /// `question` is `empty` or `full`.
    pub(super) fn ask(&mut self, id: StreamId, question: &str, result: Value) {
        self.make_way(None, true);
        self.act(format!("{}.{question}()", self.stream(id)), CType::BOOL, result);
    }

    /// `call` acts even if its result is not used.
    fn act(&mut self, call: String, ty: CType, result: Value) {
        match self.usage.uses[result] {
            0 => self.line(call + ";"),
            _ => self.hold(result, Term::whole(call, ty), Effects::STREAM, false),
        }
    }

    /// Declares a variable for one token.
    fn token(&mut self, id: StreamId) -> String {
        let name = self.names.claim(&format!("{}_token", self.stream(id)));
        self.out.line(format!("{} {name};", self.token_type(id)));
        name
    }

    fn stream(&self, id: StreamId) -> String {
        self.declared[&Target::Stream(id)].clone()
    }

    fn stream_element(&self, id: StreamId) -> CType {
        CType::of(self.cx.design.streams[id].ty, self.cx.design.streams[id].unsigned)
    }
}
