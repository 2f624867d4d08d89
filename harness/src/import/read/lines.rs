//! Lines of any length, in bounded memory.

use std::io::{BufRead, BufReader, Read};

/// A longer line is read in pieces. A broker's whole dump as one JSON line takes about 20 KiB.
pub const PIECE: usize = 256 << 10;

/// Hands over each line, or each piece of it, with its number. A line ends with LF, CRLF or CR.
pub fn each(text: &mut impl Read, mut line: impl FnMut(u64, &str)) -> std::io::Result<()> {
    let mut text = BufReader::with_capacity(64 << 10, text);
    let (mut number, mut piece) = (1, Vec::new());
    loop {
        let room = PIECE - piece.len();
        let ended = text.by_ref().take(room as u64).read_until(b'\n', &mut piece)? < room || piece.ends_with(b"\n");
        if piece.is_empty() {
            return Ok(());
        }
        let rest = piece.split_off(if ended { piece.len() } else { cut(&piece) });
        let decoded = String::from_utf8_lossy(&piece);
        let whole = decoded.strip_suffix('\n').map(|whole| whole.trim_end_matches('\r'));
        for (index, part) in whole.unwrap_or(&decoded).split('\r').enumerate() {
            number += u64::from(index > 0);
            line(number, part);
        }
        number += u64::from(whole.is_some());
        piece.clear();
        piece.extend(rest);
    }
}

/// Where to end a piece, so that no value is cut in half and no name is parted from its value.
fn cut(piece: &[u8]) -> usize {
    let half = piece.len() / 2;
    let before = |is_gap: fn(&[u8]) -> bool| piece[half..].windows(2).rposition(is_gap).map(|index| half + index);
    before(|pair| matches!(pair, [b'\r' | b'\t', _] | [b',', b' ' | b'"'] | b"\\n"))
        .or_else(|| before(|pair| matches!(pair, [b' ', b'a'..=b'z' | b'A'..=b'Z'])))
        .unwrap_or(piece.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<(u64, String)> {
        let mut all = Vec::new();
        each(&mut text.as_bytes(), |number, line| all.push((number, line.to_owned()))).unwrap();
        all
    }

    #[test]
    fn any_line_ending_counts_once() {
        let expected = [(1, "a"), (2, "b"), (3, "c"), (4, ""), (5, "d")].map(|(n, text)| (n, text.to_owned()));
        assert_eq!(lines("a\r\nb\rc\n\nd"), expected);
    }

    #[test]
    fn a_long_line_is_cut_between_its_settings_and_nothing_is_lost() {
        let long = "linger.ms=12345 ".repeat(PIECE / 5);
        let pieces = lines(&format!("{long}\nnext"));
        let (next, pieces) = pieces.split_last().unwrap();
        assert_eq!(*next, (2, "next".to_owned()));
        assert!(pieces.iter().all(|(n, piece)| *n == 1 && piece.len() <= PIECE && piece.trim().ends_with("=12345")));
        assert_eq!(pieces.iter().map(|(_, piece)| piece.as_str()).collect::<String>(), long);
    }
}
