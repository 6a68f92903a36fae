//! Names as SQL spells them.

use std::fmt::Write;

/// The words that need quotes as a name, by the version from which they do.
const KEYWORDS: [(u32, &str); 3] = [
    (15, OLD_KEYWORDS),
    (16, "json_array json_arrayagg json_object json_objectagg system_user"),
    (17, "json json_exists json_query json_scalar json_serialize json_table json_value merge_action"),
];
const OLD_KEYWORDS: &str = "all analyse analyze and any array as asc asymmetric authorization between bigint binary bit \
    boolean both case cast char character check coalesce collate collation column concurrently \
    constraint create cross current_catalog current_date current_role current_schema \
    current_time current_timestamp current_user dec decimal default deferrable desc distinct do \
    else end except exists extract false fetch float for foreign freeze from full grant greatest \
    group grouping having ilike in initially inner inout int integer intersect interval into is \
    isnull join lateral leading least left like limit localtime localtimestamp national natural \
    nchar none normalize not notnull null nullif numeric offset on only or order out outer \
    overlaps overlay placing position precision primary real references returning right row \
    select session_user setof similar smallint some substring symmetric table tablesample then \
    time timestamp to trailing treat trim true union unique user using values varchar variadic \
    verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest \
    xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable";

pub(crate) const NEWEST_VERSION: u32 = 18;

pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
}

/// As a server of this version prints it.
pub(crate) fn quote(name: &str, version: u32) -> String {
    let is_among = |&(since, words): &(u32, &str)| since <= version && words.split(' ').any(|word| word == name);
    if is_plain(name) && !KEYWORDS.iter().any(is_among) {
        return name.to_owned();
    }
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// For a list, a message or a script: it stays on its line, and does nothing to a terminal.
pub(crate) fn spell(name: &str) -> String {
    let quoted = quote(name, NEWEST_VERSION);
    if name.contains(char::is_control) { with_escapes(&quoted) } else { quoted }
}

pub(crate) fn spell_all<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    names.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// A string constant, likewise.
pub(crate) fn spell_string(text: &str) -> String {
    let quoted = format!("'{}'", text.replace('\'', "''"));
    if text.contains(char::is_control) { with_escapes(&quoted) } else { quoted }
}

fn with_escapes(quoted: &str) -> String {
    format!("U&{}", escape_controls(&quoted.replace('\\', "\\\\")))
}

pub(crate) fn escape_controls(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if letter.is_control() {
            let _ = write!(escaped, "\\{:04X}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}
