//! Identifiers made from the author's names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::identifier::stem;

/// The keywords of SystemVerilog, and the words that Verilator keeps for C++.
const RESERVED: &str = "\
    accept_on alias always always_comb always_ff always_latch and assert assign assume automatic \
    before begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle \
    checker class clocking cmos config const constraint context continue cover covergroup \
    coverpoint cross deassign default defparam design disable dist do edge else end endcase \
    endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface \
    endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable \
    endtask enum event eventually expect export extends extern final first_match for force foreach \
    forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone ignore_bins \
    illegal_bins implements implies import incdir include initial inout input inside instance int \
    integer interconnect interface intersect join join_any join_none large let liblist library \
    local localparam logic longint macromodule mailbox matches medium modport module nand negedge \
    nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed \
    parameter pmos posedge primitive priority process program property protected pull0 pull1 \
    pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randomize \
    randsequence rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos \
    rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared \
    semaphore sequence shortint shortreal showcancelled signed small soft solve specify specparam \
    static std string strong strong0 strong1 struct super supply0 supply1 sync_accept_on \
    sync_reject_on table tagged task this throughout time timeprecision timeunit tran tranif0 \
    tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until \
    until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 \
    while wildcard wire with within wone wor wreal xnor xor \
    abort alignas alignof and_eq asm atomic_cancel atomic_commit atomic_noexcept auto bit_vector \
    bitand bitor bool catch cdecl char char16_t char32_t compl complex concept const_cast \
    const_iterator const_reference constexpr decltype delete deque double dynamic_cast explicit \
    false far float friend goto huge inline interrupt iterator list long map mutable namespace \
    near noexcept not_eq nullptr operator or_eq override pascal private public queue reference \
    register reinterpret_cast requires sc_clock sc_in sc_inout sc_out sc_signal sensitive \
    sensitive_neg sensitive_pos set short sizeof stack static_assert static_cast switch \
    synchronized template thread_local throw transaction_safe transaction_safe_dynamic true try \
    type_info typeid typename uint16_t uint32_t uint8_t using vector volatile wchar_t xor_eq";

static RESERVED_WORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());

/// One scope. Its names differ by more than case, since some become the names of files.
#[derive(Default)]
pub(crate) struct Names {
    taken: BTreeSet<String>,
    suffixes: BTreeMap<String, usize>,
}

impl Names {
    /// A scope in which `fixed` are taken.
    pub(crate) fn without(fixed: &[&str]) -> Self {
        Self { taken: fixed.iter().map(|it| it.to_ascii_lowercase()).collect(), ..Self::default() }
    }

    /// A new identifier, as much like `hint` as can be.
    pub(crate) fn claim(&mut self, hint: &str) -> String {
        let mut base = stem(hint);
        if RESERVED_WORDS.contains(&*base) {
            base += "_r";
        }
        let suffix = self.suffixes.entry(base.to_ascii_lowercase()).or_default();
        loop {
            let name = if *suffix == 0 { base.clone() } else { format!("{base}_{suffix}") };
            *suffix += 1;
            if self.taken.insert(name.to_ascii_lowercase()) {
                return name;
            }
        }
    }
}

/// The author's text in quotes, for a comment. Not every Verilog tool reads more than ASCII.
pub(crate) fn commented(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier_that_is_no_keyword_and_is_not_taken() {
        let mut names = Names::without(&["ap_clk"]);
        let hints = ["reg", "reg_r", "a", "A", "a_1", "ap_clk", "9\n*/ x\\", "", "é", "a__b"];
        let wanted =
            ["reg_r", "reg_r_1", "a", "A_1", "a_1_1", "ap_clk_1", "n9_x", "n", "n_1", "a_b"];
        assert_eq!(hints.map(|hint| names.claim(hint)), wanted);
    }
}
