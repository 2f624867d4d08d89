//! Serde over the tree. The type that is wanted decides how a scalar is read, so `0.10` keeps its zero.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::StrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::{Node, Value, same_word};
use crate::base::error::{InputError, Place, Problem};

#[derive(Debug, thiserror::Error)]
#[error("{what}")]
pub struct Error {
    what: String,
    hint: Option<String>,
    place: Option<Place>,
}

impl Error {
    /// The innermost node that an error passes gives it its place.
    fn within(mut self, node: &Node) -> Self {
        self.place.get_or_insert_with(|| node.place.clone());
        self
    }

    pub(super) fn into_input_error(self, root: &Node) -> InputError {
        let error = self.place.as_ref().unwrap_or(&root.place).error(self.what);
        self.hint.into_iter().fold(error, InputError::hint)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { what: problem.what, hint: Some(problem.hint), place: None }
    }
}

impl de::Error for Error {
    fn custom<T: Display>(what: T) -> Self {
        Self { what: what.to_string(), hint: None, place: None }
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = if found == Unexpected::Seq { "a list".to_owned() } else { format!("a {found}") };
        Self::custom(format!("expected {}, but found {found}", expected.to_string().replace("a string", "one value")))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Problem::unknown("word", word, known).into()
    }

    fn unknown_field(word: &str, known: &'static [&'static str]) -> Self {
        Problem::unknown("key", word, known).into()
    }

    fn missing_field(key: &'static str) -> Self {
        Problem::new(format!("the key `{key}` is missing"), format!("add `{key}:` here")).into()
    }

    fn duplicate_field(key: &'static str) -> Self {
        Problem::new(format!("duplicate key `{key}`"), "keep one").into()
    }
}

impl Node {
    fn mismatch(&self, expected: impl Display) -> Error {
        let found = match &self.value {
            _ if self.is_null() => "nothing".to_owned(),
            Value::Scalar { text, .. } => format!("`{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        <Error as de::Error>::custom(format!("expected {expected}, but found {found}")).within(self)
    }

    fn give<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self).map_err(|error| error.within(self))
    }

    /// Gives a key or a keyword in the spelling that the type has for it.
    fn give_word<'de, S: DeserializeSeed<'de>>(&self, seed: S, words: &[&str]) -> Result<S::Value, Error> {
        match words.iter().find(|word| self.is_word(word)) {
            Some(word) => seed.deserialize(StrDeserializer::<Error>::new(word)).map_err(|error| error.within(self)),
            None => self.give(seed),
        }
    }

    fn nothing(&self) -> Node {
        Node { place: self.place.clone(), value: Value::Scalar { text: "".into(), plain: true } }
    }
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let text = self.text().unwrap_or_default().trim().replace('_', "");
            match text.parse::<$type>() {
                Ok(number) => visitor.$visit(number),
                Err(_) if text.parse::<i128>().is_ok() => {
                    Err(self.mismatch(format!("a number from {} to {}", <$type>::MIN, <$type>::MAX)))
                }
                Err(_) => Err(self.mismatch("a whole number")),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Error;

    /// Where no type decides, a plain scalar is a number only if that loses nothing of its text.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            _ if self.is_null() => visitor.visit_unit(),
            Value::Scalar { text, plain: false } => visitor.visit_str(text),
            Value::Scalar { text, .. } => match (text.to_lowercase().parse(), text.parse::<i64>(), text.parse::<f64>())
            {
                (Ok(truth), ..) => visitor.visit_bool(truth),
                (_, Ok(whole), _) if whole.to_string() == **text => visitor.visit_i64(whole),
                (.., Ok(real)) if real.is_finite() && format!("{real:?}") == **text => visitor.visit_f64(real),
                _ => visitor.visit_str(text),
            },
            Value::List(items) => visitor.visit_seq(Items(items.iter())),
            Value::Map(entries) => visitor.visit_map(Entries { entries, keys: &[] }),
        }
    }

    whole_numbers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64
    );

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let number = self.text().and_then(|text| text.parse().ok()).filter(|number: &f64| number.is_finite());
        visitor.visit_f64(number.ok_or_else(|| self.mismatch("a number"))?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text().unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(self.mismatch("true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(text) => visitor.visit_str(text),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let [(key, value)] = self.entries()
            && let Some(word) = key.text().filter(|_| value.is_null())
        {
            let hint = format!("quote it, as \"{{{word}}}\"");
            return Err(Problem::new(format!("YAML reads `{{{word}}}` as a map"), hint).into());
        }
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(word) if name == WORD_OR => visitor.visit_str(word),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Items(self.items().iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.is_null() || matches!(self.value, Value::Map(_)) {
            return visitor.visit_map(Entries { entries: self.entries(), keys });
        }
        let hint =
            format!("write it as `{{ {}: ... }}`, with a space after the colon", keys.first().unwrap_or(&"name"));
        Err(Error { hint: Some(hint), ..self.mismatch("a map") })
    }

    /// A bare word, or a map with one key.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let kind = name.to_lowercase();
        let (word, content) = match (&self.value, self.entries()) {
            (Value::Scalar { .. }, _) => (self, Cow::Owned(self.nothing())),
            (_, [(word, content)]) => (word, Cow::Borrowed(content)),
            (_, [_, (second, _), ..]) => {
                let what = format!("`{}` is a second key in one {kind}", second.text().unwrap_or_default());
                let problem = Problem::new(what, format!("indent it further, or begin another {kind} with `-`"));
                return Err(Error::from(problem).within(second));
            }
            _ => return Err(self.mismatch(format!("a {kind}"))),
        };
        let text = word.text().unwrap_or_default();
        if !words.iter().any(|known| same_word(known, text)) {
            return Err(Error::from(Problem::unknown(&kind, text, words)).within(word));
        }
        visitor.visit_enum(Choice { word, words, content })
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf unit unit_struct tuple tuple_struct ignored_any }
}

struct Items<'a>(std::slice::Iter<'a, Node>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.0.next().map(|item| item.give(seed)).transpose()
    }
}

struct Entries<'a> {
    entries: &'a [(Node, Node)],
    keys: &'static [&'static str],
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.entries.first().map(|(key, _)| key.give_word(seed, self.keys)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (_, value) = self.entries.split_off_first().expect("serde asks for a key before its value");
        value.give(seed)
    }
}

struct Choice<'a> {
    word: &'a Node,
    words: &'static [&'static str],
    content: Cow<'a, Node>,
}

impl<'de> de::EnumAccess<'de> for Choice<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((self.word.give_word(seed, self.words)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Choice<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        if self.content.is_null() { Ok(()) } else { Err(self.content.mismatch("the word alone")) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.content.give(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.content.as_ref().deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        self.content.as_ref().deserialize_struct("", keys, visitor)
    }
}

const WORD_OR: &str = "WordOr";

/// An entry that is written as a map, or as one word which stands for its main key.
#[derive(Clone, Debug)]
pub struct WordOr<T>(pub T);

impl<'de, T: Deserialize<'de> + From<String>> Deserialize<'de> for WordOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + From<String>> Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a word or a map")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<T, E> {
                Ok(word.to_owned().into())
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, map: D) -> Result<T, D::Error> {
                T::deserialize(map)
            }
        }

        deserializer.deserialize_newtype_struct(WORD_OR, Either(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for WordOr<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("WordOr{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "string" }, generator.subschema_for::<T>()] })
    }
}
