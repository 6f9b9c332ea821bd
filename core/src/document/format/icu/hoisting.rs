//! Moves the text around a choice into each of its branches, so that each is whole sentences.
//!
//! `You have {n, plural, one {# mail} other {# mails}}.` becomes
//! `{n, plural, one {You have # mail.} other {You have # mails.}}`.

use super::parser::{Choice, Node};
use crate::document::escape::Escape;
use crate::document::offset_map::Rewritten;

/// Each choice multiplies the sentences. Beyond these limits, its branches are translated as they stand.
const MAX_VARIANTS: usize = 256;
const MAX_BYTES: usize = 1 << 20;

/// A node, with the choice that it is a direct part of.
type Part<'n> = (&'n Node, Option<&'n Choice>);

/// `None` if there is nothing to move, or it cannot be done.
pub fn hoist(source: &str, message: &[Node]) -> Option<Rewritten> {
    let mut hoister = Hoister { source, hoisted: Rewritten::default(), variants: 1 };
    let parts: Vec<Part> =
        has_text_beside_choice(source, message).then(|| message.iter().map(|node| (node, None)).collect())?;
    hoister.write(&parts, None).map(|()| hoister.hoisted)
}

fn has_text_beside_choice(source: &str, message: &[Node]) -> bool {
    let parts =
        message.iter().filter(|node| !matches!(node, Node::Text(text) if source[text.clone()].trim().is_empty()));
    let is_alone = parts.count() == 1;
    message.iter().any(|node| match node {
        Node::Choice(choice) => !is_alone || choice.branches.iter().any(|(_, it)| has_text_beside_choice(source, it)),
        _ => false,
    })
}

struct Hoister<'s> {
    source: &'s str,
    hoisted: Rewritten,
    variants: usize,
}

impl Hoister<'_> {
    /// Writes `parts` as a branch of `within`.
    fn write<'n>(&mut self, parts: &[Part<'n>], within: Option<&'n Choice>) -> Option<()> {
        let first = parts.iter().enumerate().find_map(|(at, (node, _))| match node {
            Node::Choice(choice) => Some((at, choice)),
            _ => None,
        });
        let Some((at, choice)) = first else { return parts.iter().try_for_each(|&part| self.leaf(part, within)) };
        // A choice of one branch counts too, since it deepens the recursion.
        self.variants += choice.branches.len();
        (self.variants <= MAX_VARIANTS).then_some(())?;
        for (head, branch) in &choice.branches {
            self.hoisted.copy(self.source, head.clone());
            let own = Vec::from_iter(branch.iter().map(|node| (node, Some(choice))));
            self.write(&[&parts[..at], &own, &parts[at + 1..]].concat(), Some(choice))?;
        }
        self.hoisted.copy(self.source, choice.tail.clone());
        Some(())
    }

    fn leaf(&mut self, (node, owner): Part, within: Option<&Choice>) -> Option<()> {
        let escape = if within.is_some_and(|it| it.is_plural) { Escape::IcuPlural } else { Escape::Icu };
        let escaped = |text: &str| {
            let mut escaped = String::new();
            escape.push_text(text, None, &mut escaped);
            escaped
        };
        let (range, form) = match node {
            Node::Text(range) => (range, Some(escaped(&self.source[range.clone()]))),
            Node::Quoted(range, text) => (range, Some(escaped(text))),
            Node::Number(range) if owner.zip(within).is_some_and(|(a, b)| std::ptr::eq(a, b)) => (range, None),
            // In another choice `#` would be that one's number, and an offset can be spelled in no other way.
            Node::Number(range) => {
                let name = &self.source[owner.filter(|it| !it.has_offset)?.name.clone()];
                (range, Some(format!("{{{name}, number}}")))
            }
            Node::Argument(range) => (range, None),
            Node::Choice(_) => unreachable!("the caller has taken them out"),
        };
        match form.filter(|form| *form != self.source[range.clone()]) {
            Some(form) => drop(self.hoisted.write(range.clone(), &form)),
            None => self.hoisted.copy(self.source, range.clone()),
        }
        (self.hoisted.text.len() <= MAX_BYTES).then_some(())
    }
}
