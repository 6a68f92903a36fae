//! What a test means for one column: the type that the server would give its constant, and whether bytes decide it.

use heapscan::expr::{Cases, Comparison, Encoding, TextRules};
use heapscan::types::Type;

use super::{Condition, Literal, Test};
use crate::failure::{Failure, Result, usage};
use crate::table::{Collation, Constant, Field, Place, Table};
use crate::types::built_in::{BOOL, FLOAT4, FLOAT8, INT2, INT4, INT8, NUMERIC, OID, TEXT, VARCHAR};
use crate::types::{Kind, Names};

/// Words that are values in SQL, and so no bare strings.
const VALUE_WORDS: [&str; 5] = ["current_", "localtime", "session_user", "system_user", "user"];

#[derive(Clone)]
pub(super) struct Subject<'t> {
    table: &'t Table,
    field: Field,
    collation: Collation,
}

fn asks_order(comparison: Comparison) -> bool {
    comparison != Comparison::Equal && comparison != Comparison::NotEqual
}

impl<'t> Subject<'t> {
    pub(super) fn new(table: &'t Table, place: Place) -> Self {
        let collation = if let Place::Column(column) = place { table.columns[column].collation } else { Collation::C };
        Self { table, field: table.field(place), collation }
    }

    pub(super) fn collate_by_bytes(&mut self) {
        self.collation = Collation::C;
    }

    fn library_type(&self) -> Type {
        Type::of_oid(self.field.data_type.oid)
    }

    fn is_text(&self) -> bool {
        matches!(self.library_type(), Type::Text | Type::Bpchar | Type::Name)
    }

    fn refusal(&self, what: &str) -> Failure {
        usage!(
            "{what} of {} depends on its collation, which only a server has; add COLLATE \"C\" to go by bytes",
            self.field.spelled()
        )
    }

    pub(super) fn null_test(&self, is_null: bool) -> Condition {
        match (self.field.place, &self.field.data_type.kind) {
            (Place::Column(column), Kind::Composite(_)) => {
                Condition::Members { column, data_type: self.field.data_type.clone(), are_null: is_null }
            }
            (Place::Column(column), _) => Condition::Column(column, Test::IsNull).negated_if(!is_null),
            _ => Condition::All(Vec::new()).negated_if(is_null),
        }
    }

    /// A boolean column that stands alone.
    pub(super) fn as_flag(&self) -> Option<Condition> {
        let truth = Literal { text: "true".to_owned(), is_quoted: true, cast: None };
        (self.field.data_type.oid == BOOL).then(|| self.compare(Comparison::Equal, &truth).ok())?
    }

    pub(super) fn is_among(&self, mut items: Vec<Literal>) -> Result<Condition> {
        // The server gives a list of several constants one type with the column, and real wins over numeric.
        if items.len() > 1 && self.field.data_type.oid == FLOAT4 {
            items.iter_mut().filter(|item| !item.is_null()).for_each(|item| item.is_quoted = true);
        }
        items.iter().map(|item| self.compare(Comparison::Equal, item)).collect::<Result<_>>().map(Condition::Any)
    }

    pub(super) fn compare(&self, comparison: Comparison, literal: &Literal) -> Result<Condition> {
        self.check(literal)?;
        let Place::Column(column) = self.field.place else {
            return Ok(Condition::System(self.field.place, comparison, self.system_value(literal)?));
        };
        let data_type = &self.field.data_type;
        if let Kind::Enum { labels, order } = &data_type.kind {
            return self.compare_labels(column, comparison, literal, labels, order);
        }
        if self.is_text() && self.collation == Collation::Nondeterministic {
            return Err(self.refusal("equality"));
        }
        if self.is_text() && self.collation == Collation::Deterministic && asks_order(comparison) {
            return Err(self.refusal("the order"));
        }
        // A bare number has a type of its own, to which the column is widened.
        let is_number = !literal.is_quoted && literal.cast.is_none();
        let oid = match data_type.oid {
            INT2 | INT4 | INT8 if is_number && literal.text.parse::<i64>().is_ok() => INT8,
            INT2 | INT4 | INT8 if is_number => NUMERIC,
            FLOAT4 if is_number => FLOAT8,
            own => own,
        };
        let constant = literal.value(oid, data_type, self.table.encoding)?.filter(|_| !self.field.is_text);
        let constant =
            constant.ok_or_else(|| usage!("a column of type {} can only be tested for NULL", data_type.name))?;
        let (column_type, constant_type) = (self.library_type(), Type::of_oid(oid));
        Ok(Condition::Column(column, Test::Compare { column_type, comparison, constant_type, constant }))
    }

    /// Refuses a constant that SQL would take for something else.
    fn check(&self, literal: &Literal) -> Result<()> {
        let (text, data_type) = (&literal.text, &self.field.data_type);
        if literal.is_null() {
            return Err(usage!("NULL is no constant here; use IS NULL, or 'NULL' for the word"));
        }
        if let Some(cast) = &literal.cast {
            let is_alike = cast.name == data_type.name || (cast.name == "text" && data_type.oid == VARCHAR);
            // Any other cast could round the constant, cut it short, or change the comparison.
            if !is_alike || cast.is_array || !cast.numbers.is_empty() {
                return Err(usage!(
                    "{} is of type {}, so leave out the cast to {}",
                    self.field.spelled(),
                    data_type.name,
                    cast.name
                ));
            }
        }
        if literal.is_quoted {
            return Ok(());
        }
        let folded = text.to_ascii_lowercase();
        if self.table.find(&folded).is_some() && folded != "true" && folded != "false" {
            return Err(usage!(
                "{text} is a column, and only constants are compared with; a string takes single quotes"
            ));
        }
        // Where no column has a name, a bare word can be no misspelt one.
        let is_word = text.chars().all(|letter| letter.is_alphanumeric() || "_-.@".contains(letter))
            && !VALUE_WORDS.iter().any(|&word| folded == word || (word != "user" && folded.starts_with(word)));
        let may_be_bare = (is_word && self.table.names().next().is_none()) || text.starts_with("\\x");
        let is_string =
            self.is_text() || self.library_type() == Type::Bytea || matches!(data_type.kind, Kind::Enum { .. });
        if is_string && !may_be_bare {
            return Err(usage!("there is no column {text}; a string takes single quotes"));
        }
        Ok(())
    }

    fn system_value(&self, literal: &Literal) -> Result<u64> {
        let text = literal.text.trim();
        if self.field.place != Place::Ctid {
            return text.parse::<u32>().map(u64::from).map_err(|_| literal.invalid("xid", "write a number"));
        }
        let pair = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')?.split_once(','));
        let place =
            |(block, line): (&str, &str)| Some((block.trim().parse::<u32>().ok()?, line.trim().parse::<u16>().ok()?));
        let (block, line) = pair.and_then(place).ok_or_else(|| literal.invalid("tid", "write it like '(0,1)'"))?;
        Ok(u64::from(block) << 16 | u64::from(line))
    }

    /// An order becomes a list of the labels that pass.
    fn compare_labels(
        &self,
        column: usize,
        comparison: Comparison,
        literal: &Literal,
        labels: &Names,
        order: &[u32],
    ) -> Result<Condition> {
        let text = self.table.encoding.encode(&literal.text).ok();
        let rank = order.iter().position(|oid| labels.get(oid) == text.as_ref());
        let rank = rank.ok_or_else(|| literal.invalid(&self.field.data_type.name, "it is none of its labels"))?;
        let (listed, is_negated) = match comparison {
            Comparison::Equal | Comparison::NotEqual => (&order[rank..=rank], comparison == Comparison::NotEqual),
            Comparison::LessOrEqual | Comparison::Greater => (&order[..=rank], comparison == Comparison::Greater),
            Comparison::GreaterOrEqual | Comparison::Less => (&order[rank..], comparison == Comparison::Less),
        };
        let is_label = |&oid: &u32| {
            let (ty, constant) = (Type::of_oid(OID), Constant::Word(oid as i32 as u64));
            Condition::Column(
                column,
                Test::Compare { column_type: ty, comparison: Comparison::Equal, constant_type: ty, constant },
            )
        };
        Ok(Condition::Any(listed.iter().map(is_label).collect()).negated_if(is_negated))
    }

    pub(super) fn like(&self, pattern: &Literal, escape: Option<char>, folds: bool) -> Result<Condition> {
        let (Place::Column(column), Type::Text | Type::Bpchar) = (self.field.place, self.library_type()) else {
            return Err(usage!("LIKE takes a column of text, varchar or char(n)"));
        };
        let encoding = self.table.encoding;
        if encoding != crate::encoding::Encoding::UTF8 && !encoding.is_single_byte() {
            return Err(usage!(
                "LIKE needs UTF-8 or an encoding of single bytes, and the database has {}",
                encoding.name()
            ));
        }
        if !pattern.is_quoted || pattern.cast.as_ref().is_some_and(|cast| cast.name != "text" || cast.is_array) {
            return Err(usage!("put the pattern {} in single quotes, without a cast", pattern.text));
        }
        if self.collation == Collation::Nondeterministic || (folds && self.collation != Collation::C) {
            return Err(self.refusal(if folds { "the case" } else { "equality" }));
        }
        let pattern = Literal { text: with_backslashes(&pattern.text, escape)?, is_quoted: true, cast: None };
        let Some(Constant::Bytes(pattern)) = pattern.value(TEXT, &self.field.data_type, encoding)? else {
            unreachable!("a text is bytes")
        };
        let encoding = if encoding.is_single_byte() { Encoding::SingleByte } else { Encoding::Utf8 };
        let rules = TextRules { encoding, cases: Cases::Ascii };
        Ok(Condition::Column(column, Test::Like { column_type: self.library_type(), pattern, rules, folds }))
    }
}

/// The library's escape is the backslash.
fn with_backslashes(pattern: &str, escape: Option<char>) -> Result<String> {
    let mut letters = pattern.chars();
    let mut rewritten = String::new();
    while let Some(mut letter) = letters.next() {
        let is_escape = Some(letter) == escape;
        if is_escape || letter == '\\' {
            rewritten.push('\\');
        }
        if is_escape {
            letter = letters.next().ok_or_else(|| usage!("a pattern must not end in a backslash or another escape"))?;
        }
        rewritten.push(letter);
    }
    Ok(rewritten)
}
