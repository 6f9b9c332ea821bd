//! Finds the model for a pair of languages, and the pairs that two models reach together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use tokend_core::model::Coverage;
use tokend_core::text::language::Tag;
use utoipa::ToSchema;

use super::Models;
use super::entry::Entry;

/// Most pairs have this on one side, and are best with it.
const FIRST_PIVOT: &str = "en";

/// A pair of languages that the server's models translate between. It has either `model` or `via`.
#[derive(Serialize, ToSchema)]
#[schema(as = LanguagePair)]
pub struct Pair {
    source: Languages,
    target: Languages,
    /// The model that translates this pair directly.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    model: Option<String>,
    /// The pivot language to translate into first, if no model translates this pair directly.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    via: Option<String>,
}

/// A language's shortest BCP 47 tag, or for a multilingual model a list of them.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum Languages {
    One(String),
    Many(Vec<String>),
}

impl Models {
    /// A model that works comes first, then a bilingual one, then the closest in script and region.
    pub fn for_pair(&self, source: &str, target: &str) -> Option<&Arc<Entry>> {
        let (source, target) = (Tag::parse(source), Tag::parse(target));
        let rank = |entry: &Entry| {
            let coverage = entry.coverage();
            let fit = (coverage.source.fit(&source)?, coverage.target.fit(&target)?);
            Some((entry.error().is_none(), coverage.is_bilingual(), fit))
        };
        // The first name among equals.
        let ranked = self.entries().filter_map(|entry| Some((rank(entry)?, entry)));
        ranked.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, entry)| entry)
    }

    /// A language that one model translates `source` into, and another into `target`.
    pub fn pivot(&self, source: &str, target: &str) -> Option<String> {
        let (source, target, all) = (Tag::parse(source), Tag::parse(target), self.coverages());
        let first: BTreeSet<_> =
            all.iter().filter(|it| it.source.fit(&source).is_some()).flat_map(|it| &it.target.names).collect();
        let second = all.iter().filter(|it| it.target.fit(&target).is_some()).flat_map(|it| &it.source.names);
        second.filter(|via| first.contains(via)).min_by_key(|via| (*via != FIRST_PIVOT, *via)).cloned()
    }

    /// Each model's languages, and then the other pairs that two bilingual models reach.
    pub fn pairs(&self) -> Vec<Pair> {
        let all = self.coverages();
        let mut targets: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for coverage in all.iter().filter(|it| it.is_bilingual()) {
            targets.entry(&coverage.source.names[0]).or_default().insert(&coverage.target.names[0]);
        }
        let mut pivots = BTreeMap::new();
        for (&source, direct) in &targets {
            let has = |names: &[String], name: &str| names.iter().any(|it| it == name);
            let own = Vec::from_iter(all.iter().filter(|it| has(&it.source.names, source)));
            for &via in direct.get(FIRST_PIVOT).into_iter().chain(direct) {
                let reached = targets.get(via).into_iter().flatten();
                for &target in
                    reached.filter(|&&target| target != source && !own.iter().any(|it| has(&it.target.names, target)))
                {
                    pivots.entry((source, target)).or_insert(via);
                }
            }
        }
        let pivoted = pivots.into_iter().map(|((source, target), via)| Pair {
            source: Languages::One(source.into()),
            target: Languages::One(target.into()),
            model: None,
            via: Some(via.into()),
        });
        self.working().filter_map(|entry| Pair::of(entry)).chain(pivoted).collect()
    }

    fn working(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries().filter(|entry| entry.error().is_none())
    }

    fn coverages(&self) -> Vec<Arc<Coverage>> {
        self.working().map(|entry| entry.coverage()).collect()
    }
}

impl Pair {
    fn of(entry: &Entry) -> Option<Self> {
        let coverage = entry.coverage();
        let languages = |names: &[String]| match names {
            [] => None,
            [only] if coverage.is_bilingual() => Some(Languages::One(only.clone())),
            _ => Some(Languages::Many(names.into())),
        };
        let (source, target) = (languages(&coverage.source.names)?, languages(&coverage.target.names)?);
        Some(Self { source, target, model: Some(entry.definition.name.clone()), via: None })
    }
}
