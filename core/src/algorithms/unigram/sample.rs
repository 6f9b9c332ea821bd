//! Samples a segmentation, as likely as its probability to the power `alpha`.

use super::Unigram;
use super::lattice::Lattice;
use crate::algorithms::sampler::Sampler;

/// The best cuts are listed for at most this much text at a time, which bounds their memory.
const MAX_NBEST_BYTES: usize = 2048;

/// A cut of the text up to some character: its score, its last piece, and which of the cuts before
/// that piece it goes on from.
#[derive(Clone, Copy, Default)]
struct Cut {
    score: f64,
    id: u32,
    chars: u32,
    before: u32,
}

impl Unigram {
    /// Appends the ids of one of all cuts of `text`, or of the `best` few.
    pub fn sample(&self, mut text: &str, alpha: f64, best: Option<usize>, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        let Some(best) = best else { return self.sample_any(text, alpha, sampler, ids) };
        while !text.is_empty() {
            let end = text.floor_char_boundary(MAX_NBEST_BYTES);
            let space = text[..end].rfind(' ').filter(|&space| space > 0 && end < text.len());
            let part;
            (part, text) = text.split_at(space.unwrap_or(end));
            self.sample_best(part, alpha, best, sampler, ids);
        }
    }

    /// Each character keeps the weight of all cuts up to it, and one of their last pieces, drawn by weight.
    fn sample_any(&self, text: &str, alpha: f64, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        let mut cuts = vec![Cut { score: f64::NEG_INFINITY, ..Cut::default() }; text.chars().count() + 1];
        cuts[0].score = 0.0;
        Lattice::default().for_each_piece(self, text, |start, chars, edge| {
            let score = cuts[start].score + alpha * f64::from(edge.score());
            offer(&mut cuts[start + chars as usize], Cut { score, id: edge.id, chars, before: 0 }, sampler);
        });
        trace(cuts.len() - 1, cuts[cuts.len() - 1], |end, _| cuts[end], ids);
    }

    fn sample_best(&self, text: &str, alpha: f64, best: usize, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        let mut cuts = vec![Vec::new(); text.chars().count() + 1];
        cuts[0].push(Cut::default());
        Lattice::default().for_each_piece(self, text, |start, chars, edge| {
            let [earlier, here] = cuts.get_disjoint_mut([start, start + chars as usize]).expect("no piece is empty");
            here.extend(earlier.iter().zip(0..).map(|(cut, before): (&Cut, _)| Cut {
                score: cut.score + f64::from(edge.score()),
                id: edge.id,
                chars,
                before,
            }));
            here.sort_by(|a, b| b.score.total_cmp(&a.score));
            here.truncate(best);
        });
        let mut drawn = Cut { score: f64::NEG_INFINITY, ..Cut::default() };
        cuts[cuts.len() - 1]
            .iter()
            .for_each(|&cut| offer(&mut drawn, Cut { score: alpha * cut.score, ..cut }, sampler));
        trace(cuts.len() - 1, drawn, |end, before| cuts[end][before as usize], ids);
    }
}

/// Adds the weight of `new`, a logarithm, to `held`, and replaces it with the chance of its share.
fn offer(held: &mut Cut, new: Cut, sampler: &mut Sampler) {
    let sum = held.score.max(new.score) + (-(held.score - new.score).abs()).exp().ln_1p();
    if sampler.uniform() < (new.score - sum).exp() {
        *held = new;
    }
    held.score = sum;
}

/// Appends the ids of `cut`, which ends at `end`.
fn trace(mut end: usize, mut cut: Cut, earlier: impl Fn(usize, u32) -> Cut, ids: &mut Vec<u32>) {
    let first = ids.len();
    while end > 0 {
        ids.push(cut.id);
        end -= cut.chars as usize;
        cut = earlier(end, cut.before);
    }
    ids[first..].reverse();
}
