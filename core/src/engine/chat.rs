//! Encodes messages, so that only what their template writes becomes special tokens.

use super::encoding::Columns;
use crate::model::chat::{Chat, ChatTemplates, Prompt};
use crate::model::{Result, Scratch, SegmentOptions};

pub(super) fn encode(
    templates: &ChatTemplates,
    chat: &Chat,
    columns: &mut Columns,
    scratch: &mut Scratch,
) -> Result<()> {
    let Columns { pipeline, plan, tokens, .. } = columns;
    let Prompt { text, special, spells_others } = templates.render(chat, pipeline, !plan.parse_special_tokens)?;
    let (first, options) = (tokens.len(), SegmentOptions { parse_special_tokens: true, ..plan.segment_options() });
    if !spells_others {
        pipeline.encode(&text, options, scratch, tokens)?;
    }
    // Normalizing may have made a special token of some other text.
    let found = || tokens.ids[first..].iter().filter(|&&id| pipeline.special_tokens.is_marker(id)).count();
    if spells_others
        || (!plan.parse_special_tokens && pipeline.special_tokens.has_normalized() && found() > special.len())
    {
        tokens.truncate(first);
        let ends = special.iter().flat_map(|span| [(span.start as usize, false), (span.end as usize, true)]);
        let (mut start, mut words) = (0, 0);
        for (end, parse_special_tokens) in ends.chain([(text.len(), false)]) {
            let (row, options) =
                (tokens.len(), SegmentOptions { parse_special_tokens, follows_token: start > 0, ..options });
            pipeline.encode(&text[start..end], options, scratch, tokens)?;
            (words, start) = (tokens.positions.relocate(row, start, words), end);
        }
    }
    tokens.positions.convert(first, &text, plan.offset_unit);
    Ok(())
}
