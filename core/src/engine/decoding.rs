//! Decodes one list under a plan: whole, or only what its newest tokens add.

use super::decoded_offsets;
use super::input::ListBuffers;
use super::plan::DecodePlan;
use super::token_list::List;
use crate::model::{Encoded, Pipeline, Result, Scratch};
use crate::text::{Span, common_prefix_len};

/// Transformers' `clean_up_tokenization_spaces`: each of these loses its spaces, in this order.
const SPACED: [&str; 10] = [" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"];
/// What one of them, or several that run into each other, can be spelled with before its end.
const UNFINISHED: &str = " 'nvr";

/// The result for one list, and the buffers that the next one uses again.
#[derive(Default)]
pub struct Decoded {
    pub text: String,
    pub offsets: Vec<Span>,
    shown: String,
    part: ListBuffers,
}

impl Decoded {
    #[inline]
    pub fn set(
        &mut self,
        pipeline: &Pipeline,
        plan: &DecodePlan,
        encoded: Encoded,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Self { text, offsets, shown, part } = self;
        let is_streamed = plan.is_partial || plan.stream_from > 0;
        if !(is_streamed || plan.has_ignored_ids || plan.cleans_up_spaces || plan.offsets.is_some()) {
            text.clear();
            return pipeline.decode(encoded, plan.join_options(), scratch, text);
        }
        if let (Encoded::Ids(ids), false) = (encoded, plan.has_ignored_ids) {
            pipeline.check_id(ids.iter().copied().max().unwrap_or(0).into())?;
        }
        let mut list = List { pipeline, encoded, options: plan.join_options(), scratch, part };
        let decode = |list: &mut List, count, is_partial, text: &mut String| {
            list.decode(count, is_partial, text)
                .map(|()| plan.cleans_up_spaces.then(|| clean_up_spaces(text, is_partial)))
        };
        decode(&mut list, encoded.count(), plan.is_partial, text)?;
        if let Some(unit) = plan.offsets {
            decoded_offsets::find(&mut list, text, offsets)?;
            unit.convert(text, offsets);
        }
        if plan.stream_from > 0 {
            decode(&mut list, plan.stream_from.min(encoded.count()), true, shown)?;
            text.drain(..common_prefix_len(shown, text));
        }
        Ok(())
    }
}

fn clean_up_spaces(text: &mut String, is_partial: bool) {
    if is_partial {
        let settled = text.trim_end_matches(|c| UNFINISHED.contains(c)).len();
        text.truncate(text[settled..].find(' ').map_or(text.len(), |space| settled + space));
    }
    for spaced in SPACED {
        if text.contains(spaced) {
            *text = text.replace(spaced, spaced.trim());
        }
    }
}
