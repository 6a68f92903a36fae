//! A database's encoding. Within the program, names and constants are UTF-8.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use encoding_rs as web;

use crate::failure::{Result, failed};

const SQL_ASCII: u32 = 0;
const UTF8: u32 = 6;
const FIRST_SINGLE_BYTE: u32 = 8;
const LONGEST_NAME: usize = 63;
/// In EUC, the first bytes of a code of the second set, which has two bytes, and of the third, which has three.
const SECOND_SET: u8 = 0x8e;
const THIRD_SET: u8 = 0x8f;
/// A byte of a name that cannot be converted stands as this private character plus its value.
const FIRST_ESCAPE: u32 = 0x10_ff00;

/// IBM's additions to EUC_JP, from code 8FF3F3 on. Those that an editor might normalize are escaped.
const IBM_LETTERS: &str = "ⅰⅱⅲⅳⅴⅵⅶⅷⅸⅹⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩ＇＂㈱№℡炻仼僴凬匇匤\u{fa0e}咊坙\u{fa0f}\
    \u{fa10}增寬峵嵓\u{fa11}德悅愠敎昻晥\u{fa12}\u{f929}栁\u{fa13}\u{fa14}橫櫢淸\
    淲瀨\u{fa15}\u{fa16}甁皂皞\u{fa17}礰\u{fa18}\u{fa19}\u{fa1a}\u{fa1b}\
    竧\u{fa1c}\u{fa1d}綠緖\u{fa1e}荢\u{fa1f}薰\u{fa20}\u{fa21}蠇\u{fa22}譿\
    賴赶\u{fa23}\u{fa24}\u{fa25}郞\u{fa26}鄕\u{fa27}\u{fa28}閒\u{f9dc}\u{fa29}\
    霻靍靑\u{fa2a}\u{fa2b}\u{fa2c}馞髙魲\u{fa2d}黑";

/// By the server's numbers, with the web's encoding that has the same letters.
static KNOWN: [(&str, Option<&web::Encoding>); 35] = [
    ("SQL_ASCII", None),
    ("EUC_JP", Some(&web::EUC_JP_INIT)),
    ("EUC_CN", Some(&web::GBK_INIT)),
    ("EUC_KR", Some(&web::EUC_KR_INIT)),
    ("EUC_TW", None),
    ("EUC_JIS_2004", None),
    ("UTF8", None),
    ("MULE_INTERNAL", None),
    ("LATIN1", Some(&web::WINDOWS_1252_INIT)),
    ("LATIN2", Some(&web::ISO_8859_2_INIT)),
    ("LATIN3", Some(&web::ISO_8859_3_INIT)),
    ("LATIN4", Some(&web::ISO_8859_4_INIT)),
    ("LATIN5", Some(&web::WINDOWS_1254_INIT)),
    ("LATIN6", Some(&web::ISO_8859_10_INIT)),
    ("LATIN7", Some(&web::ISO_8859_13_INIT)),
    ("LATIN8", Some(&web::ISO_8859_14_INIT)),
    ("LATIN9", Some(&web::ISO_8859_15_INIT)),
    ("LATIN10", Some(&web::ISO_8859_16_INIT)),
    ("WIN1256", Some(&web::WINDOWS_1256_INIT)),
    ("WIN1258", Some(&web::WINDOWS_1258_INIT)),
    ("WIN866", Some(&web::IBM866_INIT)),
    ("WIN874", Some(&web::WINDOWS_874_INIT)),
    ("KOI8R", Some(&web::KOI8_R_INIT)),
    ("WIN1251", Some(&web::WINDOWS_1251_INIT)),
    ("WIN1252", Some(&web::WINDOWS_1252_INIT)),
    ("ISO_8859_5", Some(&web::ISO_8859_5_INIT)),
    ("ISO_8859_6", Some(&web::ISO_8859_6_INIT)),
    ("ISO_8859_7", Some(&web::ISO_8859_7_INIT)),
    ("ISO_8859_8", Some(&web::ISO_8859_8_INIT)),
    ("WIN1250", Some(&web::WINDOWS_1250_INIT)),
    ("WIN1253", Some(&web::WINDOWS_1253_INIT)),
    ("WIN1254", Some(&web::WINDOWS_1254_INIT)),
    ("WIN1255", Some(&web::WINDOWS_1255_INIT)),
    ("WIN1257", Some(&web::WINDOWS_1257_INIT)),
    ("KOI8U", Some(&web::KOI8_U_INIT)),
];

#[derive(Default)]
struct Tables {
    letters: HashMap<Vec<u8>, char>,
    codes: HashMap<char, Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding(pub(crate) u32);

impl Encoding {
    pub(crate) const UTF8: Self = Self(UTF8);

    pub(crate) fn name(self) -> &'static str {
        KNOWN.get(self.0 as usize).map_or("an unknown encoding", |known| known.0)
    }

    pub(crate) fn is_single_byte(self) -> bool {
        self.0 == SQL_ASCII || self.0 >= FIRST_SINGLE_BYTE
    }

    /// SQL_ASCII declares no encoding. The server passes its bytes to a client of UTF-8 if they are valid.
    fn passes_as_utf8(self) -> bool {
        self.0 == UTF8 || self.0 == SQL_ASCII
    }

    /// Its codes beyond ASCII, in the order in which the server prefers them for a letter that has several.
    fn codes(self) -> Vec<Vec<u8>> {
        if self.is_single_byte() {
            return (0x80..=0xff).map(|byte| vec![byte]).collect();
        }
        let is_japanese = self.name() == "EUC_JP";
        let rows = |last: u8| (0xa1..=last).flat_map(|row| (0xa1..=0xfe).map(move |cell| vec![row, cell]));
        // The web has IBM's letters in later rows, where the server has none.
        let first = rows(if is_japanese { 0xf4 } else { 0xfe });
        let second = (0xa1..=0xdf).map(|cell| vec![SECOND_SET, cell]);
        let third = rows(0xf4).map(|code| [&[THIRD_SET], &code[..]].concat());
        first.chain(second.chain(third).filter(|_| is_japanese)).collect()
    }

    /// Where the server's table differs from the web's.
    fn own_letter(self, code: &[u8]) -> Option<char> {
        match (self.name(), code) {
            ("LATIN1" | "LATIN5", &[control @ 0x80..0xa0]) => Some(control.into()),
            ("KOI8U", [0xae]) => Some('╝'),
            ("KOI8U", [0xbe]) => Some('╬'),
            ("EUC_CN", [0xa1, 0xa4]) => Some('・'),
            ("EUC_CN", [0xa1, 0xaa]) => Some('―'),
            ("EUC_KR", [0xa2, 0xe8]) => Some('㉾'),
            ("EUC_JP", [THIRD_SET, 0xa2, 0xc3]) => Some('￤'),
            ("EUC_JP", &[THIRD_SET, 0xf3, cell @ 0xf3..=0xfe]) => IBM_LETTERS.chars().nth(usize::from(cell - 0xf3)),
            ("EUC_JP", &[THIRD_SET, 0xf4, cell]) => IBM_LETTERS.chars().nth(usize::from(cell - 0xa1) + 12),
            _ => None,
        }
    }

    fn tables(self) -> Option<&'static Tables> {
        static TABLES: [OnceLock<Tables>; KNOWN.len()] = [const { OnceLock::new() }; _];
        let web = KNOWN.get(self.0 as usize)?.1?;
        Some(TABLES[self.0 as usize].get_or_init(|| {
            let mut tables = Tables::default();
            for code in self.codes() {
                let from_web = || web.decode_without_bom_handling_and_without_replacement(&code)?.chars().next();
                if let Some(letter) = self.own_letter(&code).or_else(from_web) {
                    tables.codes.entry(letter).or_insert_with(|| code.clone());
                    tables.letters.insert(code, letter);
                }
            }
            tables
        }))
    }

    fn first_letter(self, bytes: &[u8]) -> Option<(char, usize)> {
        let length = match *bytes.first()? {
            ascii @ ..0x80 => return Some((ascii.into(), 1)),
            _ if self.is_single_byte() => 1,
            THIRD_SET => 3,
            _ => 2,
        };
        Some((*self.tables()?.letters.get(bytes.get(..length)?)?, length))
    }

    pub(crate) fn decode(self, mut bytes: &[u8]) -> Result<Cow<'_, str>> {
        let refusal = || failed!("the text cannot be converted from {} to UTF-8", self.name());
        if self.passes_as_utf8() || bytes.is_ascii() {
            return str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| refusal());
        }
        let mut text = String::with_capacity(2 * bytes.len());
        while !bytes.is_empty() {
            let (letter, length) = self.first_letter(bytes).ok_or_else(refusal)?;
            text.push(letter);
            bytes = &bytes[length..];
        }
        Ok(text.into())
    }

    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>> {
        if self.passes_as_utf8() || text.is_ascii() {
            return Ok(text.into());
        }
        let refusal = || failed!("\"{text}\" cannot be written in the database's encoding, {}", self.name());
        let mut bytes = Vec::new();
        for letter in text.chars() {
            if letter.is_ascii() {
                bytes.push(letter as u8);
            } else {
                bytes.extend(self.tables().and_then(|tables| tables.codes.get(&letter)).ok_or_else(refusal)?);
            }
        }
        Ok(bytes)
    }

    /// No name keeps a table from being read, and no two become one: [`Self::encode_names`] gives the bytes back.
    pub(crate) fn decode_name(self, bytes: &[u8]) -> String {
        let is_exact = |name: &Cow<'_, str>| self.encode_names(name).is_ok_and(|encoded| encoded == bytes);
        let escape = |&byte: &u8| char::from_u32(u32::from(byte) + if byte < 0x80 { 0 } else { FIRST_ESCAPE });
        self.decode(bytes).ok().filter(is_exact).map_or_else(|| bytes.iter().filter_map(escape).collect(), Into::into)
    }

    /// For a text with names from the catalogs in it.
    pub(crate) fn encode_names(self, text: &str) -> Result<Vec<u8>> {
        let is_escape = |letter: char| u32::from(letter) >= FIRST_ESCAPE + 0x80;
        let mut bytes = Vec::new();
        for part in text.split_inclusive(is_escape) {
            bytes.extend(self.encode(part.trim_end_matches(is_escape))?);
            bytes.extend(part.chars().next_back().filter(|&last| is_escape(last)).map(|escape| escape as u8));
        }
        Ok(bytes)
    }

    /// The server cuts a long name short, but not in the middle of a character.
    pub(crate) fn clip(self, name: &str) -> String {
        let mut name: String = name.chars().take(LONGEST_NAME).collect();
        while self.encode_names(&name).is_ok_and(|bytes| bytes.len() > LONGEST_NAME) {
            name.pop();
        }
        name
    }
}
