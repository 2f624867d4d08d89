//! Reads a client properties file, Java's or librdkafka's.

use std::collections::BTreeMap;

use super::NamedText;
use crate::base::InputError;

/// Only librdkafka has these, and in its files a backslash is only a backslash.
const TAKEN_LITERALLY: [&str; 2] = ["sasl.username", "sasl.password"];

pub struct PropertyLine {
    pub line: usize,
    pub value: String,
}

/// Names are in lower case. Of two with one name the later wins, as in Java.
pub fn parse(input: &NamedText) -> Result<BTreeMap<String, PropertyLine>, InputError> {
    let mut properties = BTreeMap::new();
    let mut lines = input.lines();
    while let Some((line, text)) = lines.next() {
        let text = text.trim_start();
        if text.is_empty() || text.starts_with(['#', '!']) {
            continue;
        }
        let (name, rest) =
            text.split_at(text.find(|c: char| "=:".contains(c) || c.is_whitespace()).unwrap_or(text.len()));
        let (name, rest) = (name.to_ascii_lowercase(), rest.trim_start());
        let mut value = rest.strip_prefix(['=', ':']).unwrap_or(rest).to_owned();
        if !TAKEN_LITERALLY.contains(&name.as_str()) {
            while value.chars().rev().take_while(|&c| c == '\\').count() % 2 == 1 {
                value.pop();
                value += lines.next().map_or("", |(_, next)| next.trim_start());
            }
            value = unescape(&value).ok_or_else(|| input.error(line, "`\\u` must be followed by four hex digits"))?;
        }
        properties.insert(name, PropertyLine { line, value: value.trim().to_owned() });
    }
    Ok(properties)
}

pub fn unescape(text: &str) -> Option<String> {
    let (mut units, mut chars) = (Vec::new(), text.chars());
    while let Some(next) = chars.next() {
        let plain = match (next == '\\').then(|| chars.next()).flatten() {
            Some('u') => {
                units.push(u16::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16).ok()?);
                continue;
            }
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('f') => '\x0c',
            escaped => escaped.unwrap_or(next),
        };
        units.extend_from_slice(plain.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).ok()
}

#[cfg(test)]
mod tests {
    use super::super::input;
    use super::*;

    #[test]
    fn java_syntax_is_read() {
        let text = "\u{feff}# note\r\n! note\r\nA.b = one \\\r\n   two\r\nc:h\\:1\r\nd \\u00e9\\\\\r\nsasl.password=a\\b\\\r\ne=\r\n";
        let read: Vec<_> =
            parse(&input(text)).unwrap().into_iter().map(|(k, p)| format!("{}:{k}={}", p.line, p.value)).collect();
        assert_eq!(read, ["3:a.b=one two", "5:c=h:1", "6:d=é\\", "8:e=", "7:sasl.password=a\\b\\"]);
    }
}
