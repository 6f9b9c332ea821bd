//! A model's chat templates, rendered as Transformers' `apply_chat_template` renders them.
//!
//! A template comes with a model and is not trusted. Its fuel bounds its time, its memory and its output.

mod escape;
mod functions;
mod openai;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use minijinja::{Environment, ErrorKind, Value};

use super::error::{Result, TokenizeError};
use super::pipeline::Pipeline;
use crate::text::Span;
use escape::{Escaper, SpecialTexts};

pub const DEFAULT_TEMPLATE: &str = "default";
const TOOLS_TEMPLATE: &str = "tool_use";
/// One fuel pays for an instruction, or for 64 bytes.
const FUEL: u64 = 200_000;
const FUEL_PER_BYTE: u64 = 4;
const MAX_FUEL: u64 = 2_000_000;
const MAX_RECURSION: usize = 64;

#[derive(Default)]
pub struct ChatTemplates {
    /// By name.
    pub sources: BTreeMap<String, String>,
    /// Compiled on first use, so that a model with a broken template still encodes texts.
    compiled: OnceLock<Result<Environment<'static>, String>>,
    special_texts: OnceLock<SpecialTexts>,
}

/// A conversation. Its lists and objects are JSON.
#[derive(Clone, Copy, Default)]
pub struct Chat<'a> {
    pub messages: &'a str,
    pub tools: Option<&'a str>,
    /// Further variables for the template.
    pub variables: Option<&'a str>,
    pub add_generation_prompt: bool,
    pub template: Option<&'a str>,
    /// Whether the messages are as OpenAI's API has them, which is not quite as templates do.
    pub is_openai: bool,
}

pub struct Prompt {
    pub text: String,
    /// The special tokens that the template wrote.
    pub special: Vec<Span>,
    /// Whether the conversation may spell further ones, which are to stay text.
    pub spells_others: bool,
}

impl Chat<'_> {
    pub fn bytes(&self) -> usize {
        self.messages.len() + self.tools.map_or(0, str::len) + self.variables.map_or(0, str::len)
    }
}

impl ChatTemplates {
    pub fn new(sources: BTreeMap<String, String>) -> Self {
        Self { sources, ..Self::default() }
    }

    /// If it `escapes`, the special tokens that `chat` spells are told apart from the template's.
    pub fn render(&self, chat: &Chat, pipeline: &Pipeline, escapes: bool) -> Result<Prompt> {
        let name = self.choose(chat)?;
        let mut environment =
            self.compiled.get_or_init(|| self.compile()).clone().map_err(TokenizeError::ChatTemplate)?;
        environment.set_fuel(Some(MAX_FUEL.min(FUEL + FUEL_PER_BYTE * chat.bytes() as u64)));
        let given = given_variables(chat).map_err(TokenizeError::ChatTemplate)?;
        let escaper = Escaper::new(self.special_texts.get_or_init(|| SpecialTexts::of(pipeline)), &given, escapes)?;
        let roles = pipeline
            .special_tokens
            .roles()
            .iter()
            .filter_map(|&(role, id)| Some((role.key().into(), pipeline.vocabulary()?.token(id).into())));
        let variables =
            Value::from_pairs(roles.chain(given.iter().map(|(key, value)| (key.clone(), escaper.escape(value)))));
        let rendered = environment.get_template(name).and_then(|template| template.render(variables));
        rendered.map(|text| escaper.finish(text)).map_err(|error| {
            TokenizeError::ChatTemplate(match error.kind() {
                ErrorKind::OutOfFuel => {
                    "it ran too long or wrote too much; send fewer messages, or fix the template".into()
                }
                _ => error.to_string(),
            })
        })
    }

    fn choose<'a>(&self, chat: &Chat<'a>) -> Result<&'a str> {
        let for_tools = Some(TOOLS_TEMPLATE).filter(|name| chat.tools.is_some() && self.sources.contains_key(*name));
        match chat.template.or(for_tools).unwrap_or(DEFAULT_TEMPLATE) {
            name if self.sources.contains_key(name) => Ok(name),
            _ if self.sources.is_empty() => Err(TokenizeError::NoChatTemplate),
            _ => {
                let names = Vec::from_iter(self.sources.keys().map(String::as_str)).join(", ");
                Err(TokenizeError::ChatTemplate(format!(
                    "this model has no template of that name; set `chat_template` to one of these: {names}"
                )))
            }
        }
    }

    fn compile(&self) -> Result<Environment<'static>, String> {
        let mut environment = functions::environment();
        environment.set_recursion_limit(MAX_RECURSION);
        for (name, source) in &self.sources {
            environment
                .add_template_owned(name.clone(), functions::in_plain_jinja(source))
                .map_err(|it| it.to_string())?;
        }
        Ok(environment)
    }
}

fn given_variables(chat: &Chat) -> Result<Vec<(Value, Value)>, String> {
    let parse = |key: &str, json: Option<&str>| {
        serde_json::from_str::<Value>(json.unwrap_or("null")).map_err(|error| format!("`{key}`: {error}"))
    };
    let messages = parse("messages", Some(chat.messages))?;
    let own = [
        ("messages", if chat.is_openai { openai::convert(&messages) } else { messages }),
        ("tools", parse("tools", chat.tools)?),
        ("add_generation_prompt", chat.add_generation_prompt.into()),
    ];
    let others = entries(&parse("chat_template_kwargs", chat.variables)?);
    let defaults = [("documents".into(), Value::from(()))];
    Ok(defaults.into_iter().chain(others).chain(own.map(|(key, value)| (key.into(), value))).collect())
}

/// The keys and values of a map, in order. Anything else has none.
fn entries(map: &Value) -> Vec<(Value, Value)> {
    let object = map.as_object().filter(|_| map.kind() == minijinja::value::ValueKind::Map);
    object.and_then(|object| object.try_iter_pairs()).into_iter().flatten().collect()
}
