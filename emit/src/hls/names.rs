//! C++ identifiers made from the author's names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::identifier::stem;

/// Keywords, the lower-case macros of the C library, and the names that the printed code relies on.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept \
    const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype \
    default delete do double dynamic_cast else enum explicit export extern false float for friend \
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    private protected public register reinterpret_cast requires restrict return short signed sizeof \
    static static_assert static_cast struct switch template this thread_local throw true try typedef \
    typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq \
    alloca assert assert_perror errno i386 linux math_errhandling offsetof sched_priority stderr \
    stdin stdout strdupa strndupa unix issubnormal be16toh be32toh be64toh le16toh le32toh le64toh \
    htobe16 htobe32 htobe64 htole16 htole32 htole64 va_arg va_copy va_end va_start \
    ac allo allo_sim binary32 binary64 half hls main std tapa testbench \
    BIAS C_ARITH C_TYPE_MAP_FLOAT C_TYPE_MAP_INT \
    BUFSIZ CSIGNAL INFINITY INLINE MAXFLOAT NAN NDEBUG NFDBITS NULL NZERO SNAN SNANF SNANL WCONTINUED \
    WEOF WEXITED WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WNOHANG WNOWAIT WSTOPPED \
    WSTOPSIG WTERMSIG WUNTRACED";

/// How the names of vendors' types and of further macros begin.
const RESERVED_STARTS: [&str; 8] = ["ap_", "ac_", "pthread_", "M_", "L_", "P_", "PRI", "SNANF"];

/// What the C library declares as a variable, a type or a function that a unit could be taken for.
const LIBRARY: &str = "\
    FILE abort abs clock daylight drand48 environ exit fcloseall getchar getdate_err labs localeconv \
    lrand48 mrand48 optarg pause rand random sched_yield signgam sleep srand srandom sync timezone \
    tmpfile tzname tzset uint ulong ushort";

/// One scope, perhaps inside another whose names it must not hide.
#[derive(Default)]
pub(super) struct Names<'a> {
    outer: Option<&'a Names<'a>>,
    taken: FxHashSet<String>,
    /// The next suffix to try after each base.
    suffixes: FxHashMap<String, usize>,
    /// Each name with its base, in the order in which they were claimed.
    claimed: Vec<(String, String)>,
}

impl<'a> Names<'a> {
    pub(super) fn inside(outer: &'a Names<'a>) -> Self {
        Self { outer: Some(outer), ..Self::default() }
    }

    /// A new identifier, as much like `hint` as can be.
    pub(super) fn claim(&mut self, hint: &str) -> String {
        let base = identifier(hint);
        let suffix = self.suffixes.entry(base.clone()).or_default();
        loop {
            let name = if *suffix == 0 { base.clone() } else { format!("{base}_{suffix}") };
            *suffix += 1;
            let hides = self.outer.is_some_and(|outer| outer.taken.contains(&name));
            if !hides && self.taken.insert(name.clone()) {
                self.claimed.push((name.clone(), base));
                return name;
            }
        }
    }

    /// A name for the count of a loop that has none.
    pub(super) fn claim_count(&mut self) -> String {
        let free = ["i", "j", "k", "m", "n"].into_iter().find(|name| !self.taken.contains(*name));
        self.claim(free.unwrap_or("i"))
    }

    pub(super) fn claim_function(&mut self, hint: &str) -> String {
        let name = identifier(hint);
        let is_declared = LIBRARY.split(' ').any(|word| word == name) || name.ends_with("_t");
        self.claim(&if is_declared { name + "_r" } else { name })
    }

    /// Starts a block. Its result is for [`Names::leave`].
    pub(super) fn enter(&self) -> usize {
        self.claimed.len()
    }

    /// Frees the names that a block claimed.
    pub(super) fn leave(&mut self, entered: usize) {
        for (name, base) in self.claimed.drain(entered..) {
            self.taken.remove(&name);
            self.suffixes.entry(base).and_modify(|suffix| *suffix = suffix.saturating_sub(1));
        }
    }
}

fn identifier(hint: &str) -> String {
    let mut name = stem(hint);
    if RESERVED_STARTS.iter().any(|start| name.starts_with(start)) {
        name.insert_str(0, "r_");
    }
    if is_reserved(&name) {
        name += "_r";
    }
    name
}

/// Headers have too many macros in capitals to list. They are `errno` codes or have several words.
fn is_reserved(name: &str) -> bool {
    let is_capitals = !name.contains(|it: char| it.is_ascii_lowercase());
    let is_code = name.starts_with('E') && name.len() > 2;
    let has_words = name.split_once('_').is_some_and(|(first, rest)| {
        first.len() > 1 && rest.contains(|it: char| it.is_ascii_alphabetic())
    });
    let is_type = name.ends_with("_t") && name.trim_start_matches('u').starts_with("int");
    (is_capitals && (is_code || has_words)) || is_type || RESERVED.split(' ').any(|it| it == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier_that_is_no_keyword_or_macro_and_is_not_taken() {
        let mut names = Names::default();
        let hints = ["int", "int_r", "A_0", "INT_MAX", "EOF", "M_PI", "9\n*/ x\\", "", "é", "a__b"];
        let wanted =
            ["int_r", "int_r_1", "A_0", "INT_MAX_r", "EOF_r", "r_M_PI", "n9_x", "n", "n_1", "a_b"];
        assert_eq!(hints.map(|hint| names.claim(hint)), wanted);
    }

    #[test]
    fn the_macros_of_the_vendors_headers_are_avoided() {
        let mut names = Names::default();
        assert_eq!(["BIAS", "C_ARITH"].map(|hint| names.claim(hint)), ["BIAS_r", "C_ARITH_r"]);
    }

    #[test]
    fn a_name_is_free_again_after_its_block_and_never_hides_an_outer_one() {
        let mut file = Names::default();
        file.claim("pe");
        let mut names = Names::inside(&file);
        let block = names.enter();
        assert_eq!(["i", "i", "pe"].map(|hint| names.claim(hint)), ["i", "i_1", "pe_1"]);
        names.leave(block);
        assert_eq!(names.claim("i"), "i");
    }
}
