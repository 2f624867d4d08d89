//! Other people's text, made safe to show.

/// Text on one line, with each character that would steer a terminal or reorder the line spelled out.
pub fn line(text: &str) -> String {
    spell_out(text.trim_end(), &[])
}

/// Like [`line`], but line ends and tabs stay.
pub fn block(text: &str) -> String {
    spell_out(&text.trim_end().replace("\r\n", "\n"), &['\n', '\t'])
}

fn spell_out(text: &str, keep: &[char]) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        // Line separators, changes of direction, and the two code points that XML forbids.
        let steers =
            c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if steers && !keep.contains(&c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// Cuts text down to about `bytes`, and marks the cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// Such as `1 cell` or `3 cells`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[String], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// Text inside an HTML element.
pub fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Text in a line or a table cell of Markdown.
pub fn markdown(text: &str) -> String {
    let chars: Vec<char> = line(text).chars().collect();
    let in_word = |at: usize| {
        at > 0 && chars[at - 1].is_alphanumeric() && chars.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let mut safe = String::new();
    for (at, &c) in chars.iter().enumerate() {
        if "\\`*[]|~$#".contains(c) || (c == '_' && !in_word(at)) || (at == 0 && "-+=".contains(c)) {
            safe.push('\\');
        }
        safe.push(c);
    }
    html(&safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(line("a\x1b[2J\n::error::b\u{202e}\u{9b}\n"), r"a\u{1b}[2J\n::error::b\u{202e}\u{9b}");
        assert_eq!(block("a\r\n\tb\rc"), "a\n\tb\\rc");
    }

    #[test]
    fn markup_stays_text_in_markdown() {
        assert_eq!(markdown("<b>|[x](y) _a_ TOO_LARGE"), r"&lt;b&gt;\|\[x\](y) \_a\_ TOO_LARGE");
    }

    #[test]
    fn clips_between_characters() {
        assert_eq!(clip("aéé", 2), "a…");
        assert_eq!(clip("aé", 3), "aé");
    }
}
