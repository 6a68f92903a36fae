//! Reads the words, names and strings of SQL from text that a person has typed.

use crate::failure::{Result, usage};

/// What is left of the text. Copy it to go back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'t> {
    rest: &'t str,
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '$' || (!letter.is_ascii() && !is_space(letter))
}

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// From inside a comment. Comments nest.
fn after_comment(mut rest: &str) -> Option<&str> {
    let mut depth = 1;
    while depth > 0 {
        let at = rest.as_bytes().windows(2).position(|pair| pair == b"/*" || pair == b"*/")?;
        depth += if rest[at..].starts_with('/') { 1 } else { -1 };
        rest = &rest[at + 2..];
    }
    Some(rest)
}

impl<'t> Cursor<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { rest: text }
    }

    /// After any spaces and comments.
    pub(crate) fn rest(&mut self) -> &'t str {
        loop {
            self.rest = self.rest.trim_start_matches(is_space);
            if let Some(comment) = self.rest.strip_prefix("--") {
                self.rest = comment.trim_start_matches(|letter| letter != '\n' && letter != '\r');
            } else if let Some(after) = self.rest.strip_prefix("/*").and_then(after_comment) {
                self.rest = after;
            } else {
                return self.rest;
            }
        }
    }

    pub(crate) fn is_at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub(crate) fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub(crate) fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        let length = self.rest().find(|letter| !belongs(letter)).unwrap_or(self.rest.len());
        self.take(length)
    }

    /// Letters in any case.
    pub(crate) fn skip(&mut self, symbol: &str) -> bool {
        let is_next = self.rest().get(..symbol.len()).is_some_and(|front| front.eq_ignore_ascii_case(symbol));
        is_next && !self.take(symbol.len()).is_empty()
    }

    /// Steps over all of these words, or none.
    pub(crate) fn skip_words(&mut self, words: &str) -> bool {
        let mut ahead = *self;
        let are_next = words.split(' ').all(|word| ahead.take_while(is_in_word).eq_ignore_ascii_case(word));
        if are_next {
            *self = ahead;
        }
        are_next
    }

    /// A name, folded to lower case unless it is in double quotes.
    pub(crate) fn name(&mut self) -> Result<Option<String>> {
        self.refuse_typographic_quote()?;
        let name = if self.skip("U&\"") {
            unescape_unicode(&self.quoted('"')?)?
        } else if self.skip("\"") {
            self.quoted('"')?
        } else if self.rest().starts_with(|first: char| first.is_ascii_digit() || first == '$') {
            String::new()
        } else {
            self.take_while(is_in_word).to_ascii_lowercase()
        };
        Ok(Some(name).filter(|name| !name.is_empty()))
    }

    /// A string constant in any of its forms.
    pub(crate) fn string(&mut self) -> Result<Option<String>> {
        self.refuse_typographic_quote()?;
        let string = if self.skip("'") {
            self.quoted('\'')?
        } else if self.skip("U&'") {
            unescape_unicode(&self.quoted('\'')?)?
        } else if self.skip("E'") {
            self.escaped()?
        } else if self.skip("$$") {
            let length = self.rest.find("$$").ok_or_else(|| usage!("the closing $$ is missing"))?;
            self.take(length + 2)[..length].to_owned()
        } else {
            return Ok(None);
        };
        Ok(Some(string))
    }

    fn refuse_typographic_quote(&mut self) -> Result<()> {
        match self.rest().chars().next() {
            Some(quote @ ('‘' | '’' | '‚' | '“' | '”' | '„' | '`')) => {
                Err(usage!("{quote} is no quote of SQL's; a string takes ', and a name \""))
            }
            _ => Ok(()),
        }
    }

    /// From after the opening quote. Two quotes within stand for one.
    fn quoted(&mut self, quote: char) -> Result<String> {
        let start = self.rest;
        let mut contents = String::new();
        loop {
            let (part, rest) =
                self.rest.split_once(quote).ok_or_else(|| usage!("the closing quote is missing in {quote}{start}"))?;
            contents.push_str(part);
            self.rest = rest;
            if !rest.starts_with(quote) {
                return Ok(contents);
            }
            contents.push_str(self.take(1));
        }
    }

    fn escaped(&mut self) -> Result<String> {
        let start = self.rest;
        let unclosed = || usage!("the closing quote is missing in E'{start}");
        let mut letters = start.chars();
        let mut contents = String::new();
        loop {
            contents.push(match letters.next().ok_or_else(unclosed)? {
                '\'' if letters.as_str().starts_with('\'') => letters.next().ok_or_else(unclosed)?,
                '\'' => break,
                '\\' => match letters.next().ok_or_else(unclosed)? {
                    'b' => '\x08',
                    'f' => '\x0c',
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    code @ ('0'..='7' | 'u' | 'U' | 'v' | 'x') => {
                        return Err(usage!("\\{code} is not taken in E'...'; type the character, or write U&'\\0041'"));
                    }
                    other => other,
                },
                other => other,
            });
        }
        self.rest = letters.as_str();
        Ok(contents)
    }
}

fn unescape_unicode(text: &str) -> Result<String> {
    let mut contents = String::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        contents.push_str(plain);
        if let Some(after) = escape.strip_prefix('\\') {
            contents.push('\\');
            rest = after;
            continue;
        }
        let split = escape.strip_prefix('+').map_or(escape.split_at_checked(4), |long| long.split_at_checked(6));
        let code = |(digits, after)| Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after));
        let (letter, after) = split.and_then(code).ok_or_else(|| usage!("{text} has a bad Unicode escape"))?;
        contents.push(letter);
        rest = after;
    }
    Ok(contents + rest)
}
