//! A database's encoding. Within the program, names and constants are UTF-8.

use std::borrow::Cow;

use encoding_rs as web;

use crate::failure::{Result, failed};

const SQL_ASCII: u32 = 0;
const UTF8: u32 = 6;
const FIRST_SINGLE_BYTE: u32 = 8;
const LONGEST_NAME: usize = 63;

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

    fn table(self) -> Option<&'static web::Encoding> {
        KNOWN.get(self.0 as usize)?.1
    }

    /// The characters that the web's table has in places where the server's has others: the web's, and the server's.
    fn differences(self) -> &'static [(char, char)] {
        match self.name() {
            "KOI8U" => &[('ў', '╝'), ('Ў', '╬')],
            "EUC_CN" => &[('·', '・'), ('—', '―')],
            _ => &[],
        }
    }

    /// The web reads these two as Windows' encodings, which have letters where they have control characters.
    fn is_control(self, code: u32) -> bool {
        matches!(self.name(), "LATIN1" | "LATIN5") && (0x80..0xa0).contains(&code)
    }

    pub(crate) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        let refusal = || failed!("the text cannot be converted from {} to UTF-8", self.name());
        if self.passes_as_utf8() || bytes.is_ascii() {
            return str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| refusal());
        }
        let decoded = self.table().and_then(|table| table.decode_without_bom_handling_and_without_replacement(bytes));
        let (decoded, differences) = (decoded.ok_or_else(refusal)?, self.differences());
        let mend = |(letter, &byte): (char, &u8)| match differences.iter().find(|pair| pair.0 == letter) {
            Some(pair) => pair.1,
            None if byte >= 0x80 && self.is_control(byte.into()) => byte.into(),
            None => letter,
        };
        Ok(decoded.chars().zip(bytes).map(mend).collect())
    }

    /// For a name, which must not keep a table from being read.
    pub(crate) fn decode_lossy(self, bytes: &[u8]) -> String {
        self.decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into_owned()
    }

    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>> {
        let encoded = match self.table() {
            Some(table) => {
                let to_web = |letter| self.differences().iter().find(|pair| pair.1 == letter).map_or(letter, |p| p.0);
                table.encode(&text.chars().map(to_web).collect::<String>()).0.into_owned()
            }
            None => text.as_bytes().to_vec(),
        };
        // A letter that the encoding lacks comes back as something else. A lossy name has lost its bytes.
        let is_lossy = self.0 != UTF8 && text.contains(char::REPLACEMENT_CHARACTER);
        if is_lossy || !self.decode(&encoded).is_ok_and(|decoded| decoded == text) {
            return Err(failed!("\"{text}\" cannot be written in the database's encoding, {}", self.name()));
        }
        Ok(encoded)
    }

    /// The server cuts a long name short, but not in the middle of a character.
    pub(crate) fn clip(self, name: &str) -> String {
        let mut name: String = name.chars().take(LONGEST_NAME).collect();
        while self.encode(&name).is_ok_and(|bytes| bytes.len() > LONGEST_NAME) {
            name.pop();
        }
        name
    }
}
