//! Making the user's text safe to show.

/// Replaces each character that a terminal would act on. The number of characters stays the same.
pub fn printable(text: &str) -> String {
    text.replace(|c| is_active(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// As [`printable`], with spaces for line ends and tabs.
pub fn one_line(text: &str) -> String {
    printable(&text.replace(['\n', '\t'], " "))
}

/// Removes the colours from rendered text.
pub fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Escapes every active character in `json`, which by itself escapes only the first 32.
pub fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_active(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// True for a control character, one that reorders the text around it, or one that XML forbids.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
