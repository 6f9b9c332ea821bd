//! Sums links between tokens into links between words.

use std::ops::Range;

use super::spelling::Spelling;
use super::words::Words;

/// Attention is normalized by source and by target this often, so that no word takes everyone's.
const NORMALIZATIONS: usize = 3;

/// For each target word, its weight for each source word. `columns` and `rows` have the words of each token.
pub fn attention_links(
    matrix: &[Vec<f32>],
    words: [&Words; 2],
    [columns, rows]: [&[Range<usize>]; 2],
) -> Vec<Vec<(u32, f32)>> {
    let [sources, targets] =
        words.map(|words| Vec::from_iter(words.spans.iter().map(|it| Spelling::new(&words.text[it.range()]))));
    // No word is without a link, so that every sum is above zero.
    let (mut weights, mut by_word) = (vec![vec![1e-4; sources.len()]; targets.len()], vec![0.0; sources.len()]);
    for (row, own) in matrix.iter().zip(rows) {
        by_word.fill(0.0);
        let scale = row.iter().copied().fold(1.0, f32::max);
        for (weight, words) in row.iter().zip(columns) {
            by_word[words.clone()]
                .iter_mut()
                .for_each(|sum| *sum += weight / scale / (words.len() * own.len().max(1)) as f32);
        }
        weights[own.clone()]
            .iter_mut()
            .for_each(|sums| sums.iter_mut().zip(&by_word).for_each(|(sum, weight)| *sum += weight));
    }
    for (row, target) in weights.iter_mut().zip(&targets) {
        row.iter_mut().zip(&sources).for_each(|(weight, source)| *weight *= source.affinity(target));
    }
    for _ in 0..NORMALIZATIONS {
        by_word.fill(0.0);
        weights.iter().for_each(|row| by_word.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight));
        for row in &mut weights {
            row.iter_mut().zip(&by_word).for_each(|(weight, sum)| *weight /= sum);
            let sum: f32 = row.iter().sum();
            row.iter_mut().for_each(|weight| *weight /= sum);
        }
    }
    weights.into_iter().map(|row| (0..).zip(row).collect()).collect()
}

/// An aligner has weighed spelling and position already, so its links are taken as they are.
pub fn pair_links(pairs: &[[usize; 2]], targets: usize, [columns, rows]: [&[Range<usize>]; 2]) -> Vec<Vec<(u32, f32)>> {
    let mut links = vec![Vec::new(); targets];
    for (sources, own) in pairs.iter().filter_map(|&[source, target]| columns.get(source).zip(rows.get(target))) {
        // A token such as `l'` has its letters first.
        let source = sources.clone().next().map(|source| (source as u32, 1.0));
        links[own.clone()].iter_mut().for_each(|links| links.extend(source));
    }
    links.iter_mut().for_each(|links| links.sort_by_key(|&(source, _)| source));
    links
}

/// Gives each link the share of the weight that it and those before it have.
pub fn accumulated(mut links: Vec<(u32, f32)>) -> Vec<(u32, f32)> {
    let (total, mut sum): (f32, _) = (links.iter().map(|(_, weight)| weight).sum(), 0.0);
    for (_, weight) in &mut links {
        sum += *weight;
        *weight = sum / total;
    }
    links
}
