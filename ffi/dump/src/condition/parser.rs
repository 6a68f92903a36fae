//! The grammar of conditions.

use heapscan::expr::Comparison;

use super::subject::Subject;
use super::{Condition, Literal, MOST_DEPTH, MOST_TESTS};
use crate::cursor::Cursor;
use crate::failure::{Failure, Result, usage};
use crate::table::{Place, Table};

/// Each with what it becomes when its sides are swapped.
const OPERATORS: [(&str, Comparison, Comparison); 7] = [
    ("=", Comparison::Equal, Comparison::Equal),
    ("<>", Comparison::NotEqual, Comparison::NotEqual),
    ("!=", Comparison::NotEqual, Comparison::NotEqual),
    ("<", Comparison::Less, Comparison::Greater),
    ("<=", Comparison::LessOrEqual, Comparison::GreaterOrEqual),
    (">", Comparison::Greater, Comparison::Less),
    (">=", Comparison::GreaterOrEqual, Comparison::LessOrEqual),
];

struct Parser<'t> {
    cursor: Cursor<'t>,
    table: &'t Table,
    depth: usize,
    literals: usize,
}

impl Condition {
    /// All of these must hold. `None` if there is none.
    pub(crate) fn parse(texts: &[String], table: &Table) -> Result<Option<Self>> {
        let parse = |text| Parser { cursor: Cursor::new(text), table, depth: 0, literals: 0 }.whole();
        let parts = texts.iter().map(|text| parse(text)).collect::<Result<_>>();
        let all = Self::All(parts.map_err(|failure| failure.within("--where"))?);
        let mut places = Vec::new();
        all.list_places(&mut places);
        if places.len() > MOST_TESTS {
            return Err(too_many().within("--where"));
        }
        Ok(Some(all).filter(|_| !texts.is_empty()))
    }
}

fn too_many() -> Failure {
    usage!("it has more than {MOST_TESTS} tests")
}

impl<'t> Parser<'t> {
    fn whole(mut self) -> Result<Condition> {
        self.cursor.skip_words("WHERE");
        let condition = self.any()?;
        self.cursor.skip(";");
        if self.cursor.is_at_end() { Ok(condition) } else { Err(self.unexpected("AND, OR or the end")) }
    }

    fn unexpected(&mut self, wanted: &str) -> Failure {
        match self.cursor.rest() {
            "" => usage!("it ends where it needs {wanted}"),
            rest if rest.starts_with(|first| "+-*/%^|&#@~?:[".contains(first)) => {
                usage!("expressions are not taken, only a column compared with a constant: {rest}")
            }
            rest => usage!("it needs {wanted} at: {rest}; a string takes single quotes"),
        }
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.cursor.skip(symbol) { Ok(()) } else { Err(self.unexpected(&format!("\"{symbol}\""))) }
    }

    fn joined(&mut self, keyword: &str, part: fn(&mut Self) -> Result<Condition>) -> Result<Vec<Condition>> {
        let mut parts = vec![part(self)?];
        while self.cursor.skip_words(keyword) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn any(&mut self) -> Result<Condition> {
        self.joined("OR", |parser| parser.joined("AND", Self::factor).map(Condition::All)).map(Condition::Any)
    }

    fn factor(&mut self) -> Result<Condition> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(usage!("it is nested more than {MOST_DEPTH} deep"));
        }
        let factor = if self.cursor.skip_words("NOT") {
            self.factor()?.negated_if(true)
        } else {
            let tested = self.primary()?;
            self.truth_test(tested)
        };
        self.depth -= 1;
        Ok(factor)
    }

    fn truth_test(&mut self, tested: Condition) -> Condition {
        for (word, truth) in [("TRUE", Some(true)), ("FALSE", Some(false)), ("UNKNOWN", None)] {
            for (start, is_negated) in [("IS", false), ("IS NOT", true)] {
                if self.cursor.skip_words(&format!("{start} {word}")) {
                    return Condition::Is(Box::new(tested), truth).negated_if(is_negated);
                }
            }
        }
        tested
    }

    fn primary(&mut self) -> Result<Condition> {
        for (word, truth) in [("TRUE", true), ("FALSE", false)] {
            if self.cursor.skip_words(word) {
                return Ok(Condition::All(Vec::new()).negated_if(!truth));
            }
        }
        if self.starts_with_constant() {
            return self.mirrored();
        }
        if let Some(place) = self.column_in_parentheses() {
            return self.test(place);
        }
        if self.cursor.skip("(") {
            let inner = self.any()?;
            return self.expect(")").map(|()| inner);
        }
        let place = self.table.parse_place(&mut self.cursor)?;
        let place = place.ok_or_else(|| self.unexpected("a column"))?;
        self.test(place)
    }

    fn column_in_parentheses(&mut self) -> Option<Place> {
        let mut ahead = self.cursor;
        let place = ahead.skip("(").then(|| self.table.parse_place(&mut ahead).ok()).flatten()??;
        ahead.skip(")").then(|| self.cursor = ahead)?;
        Some(place)
    }

    /// In a file `3 < 5` could be read both ways, so a constant comes first only where it is plainly one.
    fn starts_with_constant(&mut self) -> bool {
        let mut ahead = self.cursor;
        let start = ahead.take_while(|letter| letter.is_ascii_digit() || "+-.".contains(letter));
        let is_column = self.table.has_numbers && start.bytes().all(|byte| byte.is_ascii_digit());
        self.cursor.rest().starts_with('\'') || !(start.is_empty() || is_column)
    }

    fn operator(&mut self) -> Result<Option<(Comparison, Comparison)>> {
        let symbol = self.cursor.take_while(|letter| "<>=!".contains(letter));
        match OPERATORS.iter().find(|operator| operator.0 == symbol) {
            Some(&(_, comparison, mirrored)) => Ok(Some((comparison, mirrored))),
            None if symbol.is_empty() => Ok(None),
            None => Err(usage!("unknown operator {symbol}; use =, <>, !=, <, <=, > or >=")),
        }
    }

    fn literal(&mut self, subject: &mut Subject<'_>) -> Result<Literal> {
        self.literals += 1;
        if self.literals > MOST_TESTS {
            return Err(too_many());
        }
        let literal = Literal::parse(&mut self.cursor)?;
        self.collation(subject)?;
        Ok(literal)
    }

    fn collation(&mut self, subject: &mut Subject<'_>) -> Result<()> {
        if !self.cursor.skip_words("COLLATE") {
            return Ok(());
        }
        match self.cursor.name()?.as_deref() {
            Some("C" | "POSIX") => subject.collate_by_bytes(),
            _ => return Err(usage!("the only collation that can be named is \"C\"")),
        }
        Ok(())
    }

    fn mirrored(&mut self) -> Result<Condition> {
        let literal = Literal::parse(&mut self.cursor)?;
        let operator = self.operator()?;
        let (_, comparison) = operator.ok_or_else(|| self.unexpected("an operator"))?;
        let place = self.table.parse_place(&mut self.cursor)?;
        let mut subject = Subject::new(self.table, place.ok_or_else(|| usage!("one side must be a column"))?);
        self.collation(&mut subject)?;
        subject.compare(comparison, &literal)
    }

    fn test(&mut self, place: Place) -> Result<Condition> {
        let subject = &mut Subject::new(self.table, place);
        self.collation(subject)?;
        if let Some((comparison, _)) = self.operator()? {
            let literal = self.literal(subject)?;
            return subject.compare(comparison, &literal);
        }
        for (words, is_null) in [("IS NULL", true), ("ISNULL", true), ("IS NOT NULL", false), ("NOTNULL", false)] {
            if self.cursor.skip_words(words) {
                return Ok(subject.null_test(is_null));
            }
        }
        for (words, is_distinct) in [("IS DISTINCT FROM", true), ("IS NOT DISTINCT FROM", false)] {
            if self.cursor.skip_words(words) {
                let literal = self.literal(subject)?;
                let is_equal = subject.compare(Comparison::Equal, &literal)?;
                return Ok(Condition::Is(Box::new(is_equal), Some(true)).negated_if(is_distinct));
            }
        }
        let is_negated = self.cursor.skip_words("NOT");
        let test = if self.cursor.skip_words("IN") {
            self.list(subject)?
        } else if self.cursor.skip_words("BETWEEN") {
            self.range(subject)?
        } else if self.cursor.skip_words("LIKE") {
            self.like(subject, false)?
        } else if self.cursor.skip_words("ILIKE") {
            self.like(subject, true)?
        } else {
            let flag = subject.as_flag().filter(|_| !is_negated);
            flag.ok_or_else(|| self.unexpected("an operator, IS [NOT] NULL, IN, BETWEEN or LIKE"))?
        };
        Ok(test.negated_if(is_negated))
    }

    fn list(&mut self, subject: &mut Subject<'_>) -> Result<Condition> {
        self.expect("(")?;
        let mut items = vec![self.literal(subject)?];
        while self.cursor.skip(",") {
            items.push(self.literal(subject)?);
        }
        self.expect(")")?;
        subject.is_among(items)
    }

    fn range(&mut self, subject: &mut Subject<'_>) -> Result<Condition> {
        // A collation that one bound names is for its own comparison alone.
        let bound = |parser: &mut Self, comparison| {
            let mut subject = subject.clone();
            let literal = parser.literal(&mut subject)?;
            subject.compare(comparison, &literal)
        };
        let low = bound(self, Comparison::GreaterOrEqual)?;
        if !self.cursor.skip_words("AND") {
            return Err(self.unexpected("AND"));
        }
        Ok(Condition::All(vec![low, bound(self, Comparison::LessOrEqual)?]))
    }

    fn like(&mut self, subject: &mut Subject<'_>, folds: bool) -> Result<Condition> {
        let pattern = self.literal(subject)?;
        let escape = if self.cursor.skip_words("ESCAPE") { self.cursor.string()? } else { Some("\\".to_owned()) };
        let escape = escape.filter(|escape| escape.chars().count() <= 1);
        subject.like(
            &pattern,
            escape.ok_or_else(|| usage!("ESCAPE takes one character in quotes"))?.chars().next(),
            folds,
        )
    }
}
