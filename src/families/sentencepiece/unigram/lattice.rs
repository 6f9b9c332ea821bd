//! The Viterbi search, with the library's arithmetic to the last bit.

use super::{Edge, RECENTRE_AT, Ties, Unigram};
use crate::families::sentencepiece::pieces::UNKNOWN;
use crate::parts::Code;

/// The best path so far that ends after some character: its total, and its last piece.
#[derive(Clone, Copy)]
struct Path {
    total: f32,
    id: u32,
    chars: u32,
}

#[derive(Default)]
pub struct Lattice {
    codes: Vec<Code>,
    paths: Vec<Path>,
}

pub struct Found {
    pub total: f32,
    /// The smallest difference between two rival paths, if it was asked for.
    pub margin: f32,
    pub chars: usize,
}

impl Lattice {
    /// Appends the best ids for `text`, given the `total` of what came before it.
    pub fn search<const MARGIN: bool>(&mut self, model: &Unigram, text: &str, total: f32, ids: &mut Vec<u32>) -> Found {
        self.codes.clear();
        self.codes.extend(text.chars().map(|c| model.trie.code(c)));
        let chars = self.codes.len();
        self.paths.clear();
        self.paths.resize(chars + 1, Path { total: f32::NEG_INFINITY, id: UNKNOWN, chars: 1 });
        self.paths[0].total = total;

        let margin = match model.ties {
            Ties::Single => self.fill::<MARGIN>(model, |total, edge, rival| {
                let total = total + edge.score;
                (total, total > rival)
            }),
            Ties::Double => self.fill::<MARGIN>(model, |total, edge, rival| {
                let total = match model.scores.get(edge.id as usize) {
                    Some(score) => f64::from(total) + score,
                    None => f64::from(total + edge.score),
                };
                (total as f32, total > f64::from(rival))
            }),
        };

        let (first, mut end) = (ids.len(), chars);
        while end > 0 {
            ids.push(self.paths[end].id);
            end -= self.paths[end].chars as usize;
        }
        ids[first..].reverse();
        Found { total: self.paths[chars].total, margin, chars }
    }

    /// Finds the best path to each character. `extend` adds an edge to a total, and says whether
    /// the sum beats a rival's; on a tie the longer last piece stays.
    #[inline]
    fn fill<const MARGIN: bool>(&mut self, model: &Unigram, extend: impl Fn(f32, Edge, f32) -> (f32, bool)) -> f32 {
        let mut margin = f32::INFINITY;
        for start in 0..self.codes.len() {
            let (codes, paths) = (&self.codes[start..], &mut self.paths[start..]);
            if paths[0].total.abs() > RECENTRE_AT && model.ties == Ties::Single {
                let centre = paths[0].total;
                paths.iter_mut().take(model.longest_piece + 1).for_each(|path| path.total -= centre);
            }
            let so_far = paths[0].total;
            let mut offer = |edge: Edge, chars: u32, rival: &mut Path| {
                let (total, wins) = extend(so_far, edge, rival.total);
                if MARGIN {
                    let gap = (total - rival.total).abs();
                    margin = if gap < margin { gap } else { margin };
                }
                *rival = std::hint::select_unpredictable(wins, Path { total, id: edge.id, chars }, *rival);
            };

            let first = model.trie.step(model.trie.root(), codes[0]);
            let unknown = Edge { id: UNKNOWN, score: model.unknown_score };
            offer(first.and_then(|(_, edge)| edge).unwrap_or(unknown), 1, &mut paths[1]);
            let Some((mut node, _)) = first else { continue };
            for ((chars, &code), rival) in (2..).zip(&codes[1..]).zip(&mut paths[2..]) {
                let Some((child, edge)) = model.trie.step(node, code) else { break };
                if let Some(edge) = edge {
                    offer(edge, chars, rival);
                }
                node = child;
            }
        }
        margin
    }
}
