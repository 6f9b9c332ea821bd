//! Learns a file's special tokens, and its frames by watching it add them.

use tokenizers::{Encoding, ModelWrapper, Token, Tokenizer};

use crate::model::{Frame, Framing, Role, Specials};
use crate::parts::Vocabulary;

/// The format gives tokens no roles, so they are known by their usual names.
const NAMES: [(Role, &[&str]); 7] = [
    (Role::Unk, &["<unk>", "[UNK]"]),
    (Role::Pad, &["<pad>", "[PAD]"]),
    (Role::Bos, &["<s>", "<bos>"]),
    (Role::Eos, &["</s>", "<eos>", "<|endoftext|>"]),
    (Role::Cls, &["<cls>", "[CLS]"]),
    (Role::Sep, &["<sep>", "[SEP]"]),
    (Role::Mask, &["<mask>", "[MASK]"]),
];

/// Ids that stand for a text and its pair.
const TEXT: u32 = u32::MAX;
const PAIR: u32 = u32::MAX - 1;

pub fn of(
    library: &Tokenizer,
    vocabulary: &Vocabulary,
    pad_token: Option<&str>,
    stored_pad: Option<&str>,
) -> Result<Specials, String> {
    let id = |token: &str| vocabulary.find(token);
    if let Some(missing) = pad_token.filter(|token| id(token).is_none()) {
        return Err(format!("no token is `{missing}`; set `pad_token`"));
    }
    let unk_token = match library.get_model() {
        ModelWrapper::BPE(model) => model.unk_token.as_deref(),
        ModelWrapper::WordPiece(model) => Some(model.unk_token.as_str()),
        ModelWrapper::WordLevel(model) => Some(model.unk_token.as_str()),
        ModelWrapper::Unigram(_) => None,
    };
    let roles = NAMES.into_iter().filter_map(|(role, names)| {
        let named = match role {
            Role::Unk => unk_token,
            Role::Pad => pad_token.or(stored_pad),
            _ => None,
        };
        let usual = names.iter().copied().filter(|name| library.get_added_vocabulary().is_special_token(name));
        Some((role, named.into_iter().chain(usual).find_map(id)?))
    });
    Specials::new(vocabulary, roles.collect(), [], framing(library, vocabulary)?).map_err(|error| error.to_string())
}

fn framing(library: &Tokenizer, vocabulary: &Vocabulary) -> Result<Framing, String> {
    let stand_in = |id, type_id| Encoding::from_tokens(vec![Token::new(id, "x".into(), (0, 1))], type_id);
    let framed = |pair| library.post_process(stand_in(TEXT, 0), pair, true).map_err(|error| error.to_string());
    let (alone, paired) = (framed(None)?, framed(Some(stand_in(PAIR, 1)))?);

    // An id that the vocabulary lacks counts as one, which spoils the order.
    let is_stand_in = |id: &u32| *id as usize >= vocabulary.len();
    let parts = |framed: &Encoding, order: &[u32]| {
        let is_in_order = framed.get_ids().iter().filter(|id| is_stand_in(id)).eq(order);
        is_in_order.then(|| framed.get_ids().split(is_stand_in).map(<[u32]>::to_vec).collect::<Vec<_>>())
    };
    let (Some(Ok([before, after])), Some(Ok([opening, mut between, closing]))) =
        (parts(&alone, &[TEXT]).map(<[_; 2]>::try_from), parts(&paired, &[TEXT, PAIR]).map(<[_; 3]>::try_from))
    else {
        return Err("its post-processor must give a text once, then its pair once, and add only known tokens".into());
    };

    let types = &paired.get_type_ids()[opening.len() + 1..][..=between.len()];
    let pair_opening = between.split_off(types[..between.len()].iter().take_while(|&&type_id| type_id == 0).count());
    Ok(Framing {
        alone: Frame { before, after },
        paired: [Frame { before: opening, after: between }, Frame { before: pair_opening, after: closing }],
        pair_type: types[types.len() - 1].min(1),
    })
}
