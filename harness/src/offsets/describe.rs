//! Reads committed offsets from what `kafka-consumer-groups --describe` prints, in any release.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{GroupOffsets, NamedText};
use crate::base::InputError;
use crate::model::kafka::TopicPartition;

/// The tool's remark on a group, such as `Consumer group 'x' has no active members.`
static REMARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)consumer group [`'‘](.+)[`'’] ([a-z ]+)").expect("the pattern is valid"));

#[derive(Debug, PartialEq)]
pub struct Described {
    /// Absent where the output does not say: 0.10.2 to 2.2 print no GROUP column.
    pub group: Option<String>,
    pub offsets: GroupOffsets,
    pub warnings: Vec<String>,
}

/// Where a table has the columns that matter, counted from TOPIC.
struct Table {
    separator: Option<char>,
    has_group: bool,
    offset: usize,
    /// The columns from PARTITION to LAG, which hold numbers. A row with fewer was cut short, perhaps in its offset.
    numbers: usize,
    width: usize,
}

enum Line<'a> {
    Row {
        group: Option<String>,
        topic: &'a str,
        partition: i32,
        offset: Option<i64>,
    },
    /// A member that owns no partition.
    Idle,
    Broken,
    Other,
}

/// `wanted` picks a group where the output has several.
pub fn parse(input: &NamedText, wanted: Option<&str>) -> Result<Described, InputError> {
    let mut groups = BTreeMap::<Option<String>, GroupOffsets>::new();
    let (mut table, mut remark, mut named, mut warnings) = (None, None, None, Vec::new());
    for (number, line) in input.lines() {
        let line = console::strip_ansi_codes(line);
        let line = line.trim_start_matches(['>', ' ']);
        if let Some(header) = Table::from_header(line) {
            table = Some((header, named.take()));
        } else if let Some(found) = REMARK.captures(line) {
            named = Some(found[1].to_owned());
            remark = Some(format!("the tool said that the group {}", &found[2]));
        } else if let Some((table, named)) = &table {
            match table.read(line) {
                Line::Row { group, topic, partition, offset } => {
                    let offsets = groups.entry(group.or_else(|| named.clone())).or_default();
                    let at = TopicPartition { topic: topic.to_owned(), partition };
                    if let Some(offset) = offset
                        && let Some(earlier) = offsets.insert(at.clone(), offset).filter(|&earlier| earlier != offset)
                    {
                        let what = format!("{at} is at {offset} here, and at {earlier} further up");
                        return Err(input.error(number, what).hint("keep only the output of one run of the tool"));
                    }
                }
                Line::Broken => {
                    let what = "this row is cut short, or has something else where the header promises a number";
                    return Err(input.error(number, what).hint("paste each row whole and unchanged, on one line"));
                }
                Line::Other if line.contains(char::is_alphanumeric) && !line.starts_with("Note:") => {
                    warnings.push(format!("{}:{number}: this line is not a row, and was skipped", input.name));
                }
                Line::Other | Line::Idle => {}
            }
        }
    }
    let why_empty = match (groups.is_empty(), remark, &table) {
        (false, ..) => "the group has committed nothing".to_owned(),
        (true, Some(remark), _) => remark,
        (true, None, Some(_)) => "its table has no rows".to_owned(),
        (true, None, None) => "it has no table with the columns TOPIC, PARTITION and CURRENT-OFFSET".to_owned(),
    };
    let (group, offsets) = choose(input, groups, wanted)?;
    if offsets.is_empty() {
        return Err(InputError::new(format!("{} has no offsets to copy: {why_empty}", input.name))
            .hint("use output from when the group was stable, or read the offsets from the broker with --from alone"));
    }
    Ok(Described { group, offsets, warnings })
}

fn choose(
    input: &NamedText,
    mut groups: BTreeMap<Option<String>, GroupOffsets>,
    wanted: Option<&str>,
) -> Result<(Option<String>, GroupOffsets), InputError> {
    let wanted = wanted.map(str::to_owned);
    if wanted.is_some()
        && let Some(found) = groups.remove_entry(&wanted)
    {
        return Ok(found);
    }
    let names: Vec<_> = groups.keys().flatten().map(|name| format!("{name:?}")).collect();
    let names = names.join(", ");
    match &wanted {
        Some(wanted) if !names.is_empty() => {
            Err(InputError::new(format!("{} does not describe the group {wanted:?}, but {names}", input.name)))
        }
        None if groups.len() > 1 => {
            Err(InputError::new(format!("{} describes several groups: {names}", input.name))
                .hint("pick one with --from"))
        }
        _ => Ok(groups.pop_first().map(|(group, offsets)| (group.or(wanted), offsets)).unwrap_or_default()),
    }
}

fn cells(line: &str, separator: Option<char>) -> Vec<&str> {
    line.split(|c: char| c.is_whitespace() || Some(c) == separator).filter(|cell| !cell.is_empty()).collect()
}

fn is_absent(cell: &str) -> bool {
    cell == "-" || cell.eq_ignore_ascii_case("unknown")
}

fn is_topic(cell: &str) -> bool {
    cell.len() <= 249 && cell.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl Table {
    fn from_header(line: &str) -> Option<Self> {
        // 0.9 separates its columns with commas, and has spaces in their names.
        let line =
            line.to_ascii_uppercase().replace("CURRENT OFFSET", "CURRENT-OFFSET").replace(" END OFFSET", "-END-OFFSET");
        let separator = line.chars().find(|c| ",|".contains(*c));
        let names = cells(&line, separator);
        let (before, names) = names.split_at(names.iter().position(|&name| name == "TOPIC")?);
        let offset = names.iter().position(|&name| name == "CURRENT-OFFSET")?;
        let numbers = names.iter().position(|&name| name == "LAG").unwrap_or(offset).max(offset);
        let known = matches!(before, [] | ["GROUP"]) && names.get(1) == Some(&"PARTITION");
        known.then_some(Self { separator, has_group: !before.is_empty(), offset, numbers, width: names.len() })
    }

    fn read<'a>(&self, line: &'a str) -> Line<'a> {
        let cells = cells(line, self.separator);
        // A group's name may have spaces, so its column ends wherever a whole row first follows.
        let starts = if self.has_group { 1..cells.len() } else { 0..cells.len().min(1) };
        for start in starts {
            let row = &cells[start..];
            let Some(numbers) = row.get(1..=self.numbers).filter(|_| start <= 1 || row.len() >= self.width) else {
                break;
            };
            if !is_topic(row[0]) || !numbers.iter().all(|cell| is_absent(cell) || cell.parse::<i64>().is_ok()) {
                continue;
            }
            return match row[1].parse() {
                Ok(partition @ 0..) => Line::Row {
                    group: self.has_group.then(|| cells[..start].join(" ")),
                    topic: row[0],
                    partition,
                    offset: row[self.offset].parse().ok().filter(|&offset| offset >= 0),
                },
                _ if row[0] == "-" => Line::Idle,
                _ => Line::Broken,
            };
        }
        let partition = cells.get(usize::from(self.has_group) + 1);
        if partition.is_some_and(|cell| cell.parse::<u32>().is_ok()) { Line::Broken } else { Line::Other }
    }
}

#[cfg(test)]
mod tests {
    use super::super::input;
    use super::*;

    const HEADER: &str = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n";

    fn read(text: &str, wanted: Option<&str>) -> Result<String, String> {
        let found = parse(&input(text), wanted).map_err(|error| error.message)?;
        let offsets: Vec<_> = found.offsets.iter().map(|(at, offset)| format!("{at}={offset}")).collect();
        Ok(format!("{}: {}", found.group.unwrap_or_default(), offsets.join(" ")))
    }

    #[test]
    fn the_layout_of_each_release_is_read() {
        for text in [
            "GROUP, TOPIC, PARTITION, CURRENT OFFSET, LOG END OFFSET, LAG, OWNER\n\
             shop, carts, 0, 0, 9, 9, a_/h\nshop, carts, 1, 71, 80, 9, a_/h\nshop, carts, 2, unknown, 4, unknown, a_/h",
            "GROUP  TOPIC  PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG  OWNER\n\
             shop carts 0 0 9 9 a_/h\nshop carts 1 71 80 9 a_/h\nshop carts 2 unknown 4 unknown a_/h\n",
            "Note: old consumers are left out.\n\nConsumer group 'shop' has no active members.\n\n\
             TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n\
             carts 1 71 80 9 - - -\ncarts 0 0 9 9 - - -\ncarts 2 - 4 - - - -\n- - - - - idle /h idle\n",
            "\u{feff}> GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\r\n\
             > shop\tcarts 0 - 0 9 9 a /h a\r\n> shop carts 1 5 71 80 9 a /h a\r\n> shop - - - - - - idle /h idle\r\n",
        ] {
            assert_eq!(read(text, None).as_deref(), Ok("shop: carts-0=0 carts-1=71"), "{text}");
        }
    }

    #[test]
    fn one_of_several_groups_must_be_picked() {
        let text = format!("{HEADER}my app 2 carts 0 5 9 4 - - -\n\n{HEADER}other carts 0 6 9 3 - - -\n");
        assert!(read(&text, None).unwrap_err().contains("several groups"));
        assert_eq!(read(&text, Some("my app 2")).as_deref(), Ok("my app 2: carts-0=5"));
        assert!(read(&text, Some("third")).unwrap_err().contains("does not describe"));
    }

    #[test]
    fn a_row_that_could_be_misread_is_refused() {
        for row in ["shop carts 1 12", "shop carts 1 1,234 2000 766 - - -", "shop carts 0 6 9 3 - - -"] {
            let error = read(&format!("{HEADER}shop carts 0 5 9 4 - - -\n{row}"), None).unwrap_err();
            assert!(error.starts_with("file:3: "), "{error}");
        }
        let skipped = parse(&input(&format!("{HEADER}shop carts 0 5 9 4 - - -\nshop car")), None).unwrap();
        assert_eq!(skipped.warnings, ["file:3: this line is not a row, and was skipped"]);
    }

    #[test]
    fn output_without_offsets_says_why() {
        for (text, why) in [
            ("Warning: Consumer group 'shop' is rebalancing.\n".to_owned(), "the group is rebalancing"),
            (format!("{HEADER}shop carts 0 - 9 - a /h a"), "committed nothing"),
            (HEADER.to_owned(), "no rows"),
            ("GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS".to_owned(), "no table"),
        ] {
            assert!(read(&text, None).unwrap_err().contains(why), "{text}");
        }
    }
}
