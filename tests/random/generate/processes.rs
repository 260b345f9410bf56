//! Designs in the style of Allo's `to` and `dataflow`: stages over arrays, some of which are FIFOs.
//!
//! Each FIFO is read once, in the order in which it is written, and nothing is carried between the
//! iterations of a `dataflow` loop. So the design must give the values of the same text run in order.

use super::Writer;
use super::types::WORD;

/// The spelling of the attribute here, which tells it from that of a `df.region`.
const DATAFLOW: &str = "dataflow = true";

/// The same design with no FIFOs and no processes, if it has any.
pub(crate) fn in_order(text: &str) -> Option<String> {
    let mut parts = text.split(", \"stream:");
    let first = parts.next().unwrap().to_owned();
    let plain = parts.fold(first, |plain, part| plain + part.split_once('"').unwrap().1);
    text.contains(DATAFLOW).then(|| plain.replace(DATAFLOW, "dataflow = false"))
}

#[derive(Clone)]
struct Array {
    name: String,
    /// What its type has after the element.
    layout: String,
    space: String,
    is_read: bool,
    /// True if a reader of it also writes a FIFO, and so may not end before later stages have started.
    feeds_fifo: bool,
}

struct Flow {
    rows: usize,
    columns: usize,
    arrays: Vec<Array>,
    /// The scalars that stages may use.
    scalars: Vec<String>,
    declarations: String,
    body: String,
}

impl Array {
    fn is_fifo(&self) -> bool {
        self.space.contains("stream")
    }

    /// True if each row may have a process of its own.
    fn has_rows(&self) -> bool {
        !self.is_fifo() || self.space.contains(";ST")
    }
}

impl Flow {
    fn ty(&self, array: &Array) -> String {
        format!("memref<{}x{}xi32{}{}>", self.rows, self.columns, array.layout, array.space)
    }
}

impl Writer<'_> {
    pub(super) fn processes(&mut self, stem: &str) -> (Vec<usize>, String) {
        let (rows, columns) = (self.between(1..=3), self.between(2..=7));
        let mut flow = Flow {
            rows,
            columns,
            arrays: Vec::new(),
            scalars: vec!["%three".into()],
            declarations: String::new(),
            body: String::new(),
        };
        let (function, tiles) = (self.open(), self.pick(&[1, 1, 2, 3, 5]));
        let port_type = format!("memref<{tiles}x{rows}x{columns}xi32>");
        let port = |writer: &mut Self, stem: &str| {
            let thing = writer.memory(stem, WORD, &[tiles, rows, columns]);
            let thing = writer.argument(thing);
            writer.functions[function].uses.insert(thing);
            format!("%{}", writer.things[thing].name)
        };
        for _ in 0..self.between(1..=2) {
            let (input, array) = (port(self, "in"), self.flow_array(&mut flow));
            let (name, ty) = (&array.name, flow.ty(&array));
            let copy = format!(
                "%v = affine.load {input}[%tile, %r, %c] : {port_type}\naffine.store %v, {name}[%r, %c] : {ty}\n"
            );
            flow.body += &self.nest(rows, columns, &copy);
            flow.arrays.push(array);
        }
        for _ in 0..self.between(1..=5) {
            self.part(|writer| writer.stage(&mut flow));
        }
        for array in flow.arrays.iter().filter(|array| !array.is_read) {
            let (output, name, ty) = (port(self, "out"), &array.name, flow.ty(array));
            let copy = format!(
                "%v = affine.load {name}[%r, %c] : {ty}\naffine.store %v, {output}[%tile, %r, %c] : {port_type}\n"
            );
            let nest = self.nest(rows, columns, &copy);
            flow.body += &nest;
        }
        let Flow { declarations, body, .. } = flow;
        let (outside, inside) =
            if self.one_in(2) { (&*declarations, "") } else { ("", &*declarations) };
        let body = match tiles {
            1 => format!("%tile = arith.constant 0 : index\n{declarations}{body}"),
            _ => format!(
                "{outside}affine.for %tile = 0 to {tiles} {{\n{inside}{body}}} {{{DATAFLOW}}}\n"
            ),
        };
        self.functions[function].body = format!("%three = arith.constant 3 : i32\n{body}");
        let attribute = if tiles == 1 || self.one_in(2) { DATAFLOW } else { "" };
        self.close(function, stem, attribute)
    }

    fn flow_array(&mut self, flow: &mut Flow) -> Array {
        let (name, depth) = (self.name("%a"), self.between(1..=4));
        let (layout, space) = match self.between(0..=5) {
            0 => ("", format!(", \"stream:{depth}\"")),
            1 | 2 => ("", format!(", \"stream:{};ST\"", self.pick(&[-1, depth as i64]))),
            3 => ("", format!(", {} : i32", self.pick(&[16, 17, 18, 19, 20, 21]))),
            4 => (", affine_map<(d0, d1) -> (d0, 0, 0, d1)>", String::new()),
            _ => ("", String::new()),
        };
        let array = Array { name, layout: layout.into(), space, is_read: false, feeds_fifo: false };
        flow.declarations += &format!(
            "{0} = memref.alloc() {{name = \"{1}\"}} : {2}\n",
            array.name,
            &array.name[1..],
            flow.ty(&array)
        );
        array
    }

    /// Makes a new array of one or two earlier ones, or changes one in place, or reduces one to a scalar.
    fn stage(&mut self, flow: &mut Flow) {
        let mut inputs = Vec::new();
        for _ in 0..self.between(1..=2) {
            let is_readable =
                |&index: &usize| !(flow.arrays[index].is_fifo() && flow.arrays[index].is_read);
            let readable = (0..flow.arrays.len()).filter(is_readable).collect();
            let Some(index) = self.recent(readable) else { break };
            flow.arrays[index].is_read = true;
            inputs.push(index);
        }
        let Some(&first) = inputs.first() else { return };
        let may_change = !flow.arrays[first].is_fifo() && !flow.arrays[first].feeds_fifo;
        let is_in_place = may_change && self.one_in(4);
        flow.arrays[first].is_read = !is_in_place;
        let output = if is_in_place { flow.arrays[first].clone() } else { self.flow_array(flow) };
        for &input in &inputs {
            flow.arrays[input].feeds_fifo |= output.is_fifo();
        }
        let mut arrays: Vec<Array> =
            inputs.iter().map(|&index| flow.arrays[index].clone()).collect();
        arrays.push(output.clone());
        match self.between(0..=3) {
            0 if arrays.iter().all(Array::has_rows) => {
                (0..flow.rows).for_each(|row| self.stage_call(flow, &arrays, Some(row)))
            }
            0 | 1 => self.stage_call(flow, &arrays, None),
            _ => {
                let names: Vec<&str> = arrays.iter().map(|array| &*array.name).collect();
                let scalar = self.pick(&flow.scalars);
                let work = self.work(flow, &arrays, &names, &scalar);
                flow.body += &self.nest(flow.rows, flow.columns, &work);
            }
        }
        if !output.is_fifo() && self.one_in(4) {
            let scalar = self.name("%s");
            flow.body +=
                &format!("{scalar} = affine.load {}[0, 1] : {}\n", output.name, flow.ty(&output));
            flow.scalars.push(scalar);
        }
        if !is_in_place {
            flow.arrays.push(output);
        }
    }

    /// The stage as a function, for all rows or for the one that it is told.
    fn stage_call(&mut self, flow: &mut Flow, arrays: &[Array], row: Option<usize>) {
        let (function, place) = (self.name("@stage"), self.name("%row"));
        let names: Vec<String> = (0..arrays.len()).map(|index| format!("%p{index}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let types: Vec<String> = arrays.iter().map(|array| flow.ty(array)).collect();
        let parameters: String =
            names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}, ")).collect();
        let work = self.work(flow, arrays, &names, "%k");
        let body = match row {
            Some(_) => format!(
                "affine.for %c = 0 to {} {{\n{}}}\n",
                flow.columns,
                work.replace("%r", "%mine")
            ),
            None => self.nest(flow.rows, flow.columns, &work),
        };
        let attributes = if self.one_in(4) { DATAFLOW } else { "" };
        self.module += &format!(
            "func.func {function}({parameters}%k: i32, %mine: index) attributes {{{attributes}}} {{\n{body}return\n}}\n"
        );
        let arguments: String = arrays.iter().map(|array| format!("{}, ", array.name)).collect();
        let (scalar, types) = (self.pick(&flow.scalars), types.join(", "));
        flow.body += &format!("{place} = arith.constant {} : index\n", row.unwrap_or(0));
        flow.body += &format!(
            "func.call {function}({arguments}{scalar}, {place}) : ({types}, i32, index) -> ()\n"
        );
    }

    /// Computes element `[%r, %c]` of the last of `arrays`, which are known by `names`, from the others.
    fn work(&mut self, flow: &Flow, arrays: &[Array], names: &[&str], scalar: &str) -> String {
        let (mut text, mut value) = (String::new(), scalar.to_owned());
        let (output, inputs) = arrays.split_last().unwrap();
        for (index, input) in inputs.iter().enumerate() {
            let is_reversed = !input.is_fifo() && self.one_in(2);
            let column =
                if is_reversed { format!("{} - %c", flow.columns - 1) } else { "%c".into() };
            let operator = self.pick(&["addi", "subi", "muli", "xori"]);
            text += &format!(
                "%x{index} = affine.load {}[%r, {column}] : {}\n",
                names[index],
                flow.ty(input)
            );
            text += &format!("%y{index} = arith.{operator} %x{index}, {value} : i32\n");
            value = format!("%y{index}");
        }
        text + &format!(
            "affine.store {value}, {}[%r, %c] : {}\n",
            names[inputs.len()],
            flow.ty(output)
        )
    }

    fn nest(&mut self, rows: usize, columns: usize, body: &str) -> String {
        let [inner, outer] = self.pick(&[
            ["", ""],
            ["pipeline_ii = 1 : ui32, rewind", ""],
            ["", "pipeline_ii = 1 : ui32"],
            ["", "unroll = 0 : ui32"],
        ]);
        format!(
            "affine.for %r = 0 to {rows} {{\naffine.for %c = 0 to {columns} {{\n{body}}} {{{inner}}}\n}} {{{outer}}}\n"
        )
    }
}
