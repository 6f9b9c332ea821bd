//! Transformers' tokenizer classes: what each does beyond what its files say.

use crate::load::packages::sentencepiece::Convention;
use crate::model::{Direction, Role};

#[derive(Clone, Copy)]
pub struct Class {
    /// Less their `Tokenizer` and `Fast`, with spaces between.
    names: &'static str,
    /// The model types that imply the class.
    model_types: &'static str,
    /// The Python tokenizer, which reads the files that the model was trained with.
    pub python: Option<Python>,
    /// The fast tokenizer, which reads `tokenizer.json`.
    pub fast: Option<Fast>,
    /// The default tokens, in the order of [`ROLES`]. A dash is none.
    tokens: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Python {
    SentencePiece(Convention),
    Bert,
    Japanese,
}

/// Which arguments a fast tokenizer writes into the steps that it has read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fast {
    Generic,
    Bert,
    /// As BERT's normalizer, but with a template of its own.
    Mpnet,
    Gpt2,
    Qwen2,
    Roberta,
    /// As RoBERTa's steps, but with a template of its own.
    Blenderbot,
    Bloom,
    Cohere,
    GptNeox,
    Gemma,
    Llama,
    T5,
    XlmRoberta,
    Xlnet,
}

/// The keys that name a token, in the order in which Transformers adds those that a vocabulary lacks.
pub const ROLES: [(&str, Role); 7] = [
    ("bos_token", Role::Bos),
    ("eos_token", Role::Eos),
    ("unk_token", Role::Unk),
    ("sep_token", Role::Sep),
    ("pad_token", Role::Pad),
    ("cls_token", Role::Cls),
    ("mask_token", Role::Mask),
];

/// Their text passes through a word segmenter, Moses or a language that no `tokenizer.json` holds.
const UNMATCHED: &str = "Bartpho Bertweet BioGpt BlenderbotSmall CTRL Cpm FSMT Flaubert GPTSw3 PLBart Phobert \
    RoFormer SeamlessM4T XLM";
const UNMATCHED_TYPES: &str = "biogpt blenderbot-small cpm ctrl flaubert fsmt gpt-sw3 plbart roformer seamless_m4t \
    seamless_m4t_v2 xlm";

const BERT: &str = "- - [UNK] [SEP] [PAD] [CLS] [MASK]";
const FAIRSEQ: &str = "<s> </s> <unk> </s> <pad> <s> <mask>";
const GPT2: &str = "<|endoftext|> <|endoftext|> <|endoftext|>";

/// A class that is not listed, and `PreTrainedTokenizerFast`.
pub const GENERIC: Class = fast("", "", Fast::Generic, "");

/// For `vocab.json` with `merges.txt` and no config.
pub const BYTE_LEVEL: Class = fast("", "", Fast::Gpt2, "");

static CLASSES: &[Class] = &[
    Class { fast: None, ..pieces("Marian", "marian", Convention::Marian, "- </s> <unk> - <pad>") },
    Class { fast: None, ..pieces("M2M100", "m2m_100", Convention::M2m100, "<s> </s> <unk> </s> <pad>") },
    pieces("Nllb", "nllb-moe", Convention::Nllb, FAIRSEQ),
    pieces("MBart50", "", Convention::Mbart50, "- </s> <unk> </s> <pad> <s> <mask>"),
    pieces("MBart", "mbart", Convention::Mbart, FAIRSEQ),
    Class {
        fast: Some(Fast::XlmRoberta),
        ..pieces("XLMRoberta", "xlm-roberta xlm-roberta-xl", Convention::XlmRoberta, FAIRSEQ)
    },
    Class { fast: Some(Fast::T5), ..pieces("T5 MT5", "t5 mt5 umt5 longt5", Convention::T5, "- </s> <unk> - <pad>") },
    Class {
        fast: Some(Fast::Llama),
        ..pieces(
            "Llama",
            "llama llama4 llava ministral mistral mistral3 mixtral phi3",
            Convention::Llama,
            "<s> </s> <unk>",
        )
    },
    Class {
        python: Some(Python::Bert),
        ..fast("Bert DistilBert Electra MobileBert", "bert distilbert electra mobilebert", Fast::Bert, BERT)
    },
    Class { python: Some(Python::Japanese), fast: None, ..fast("BertJapanese", "bert-japanese", Fast::Generic, BERT) },
    fast(
        "ConvBert DPRContextEncoder DPRQuestionEncoder LayoutLM Lxmert Realm RetriBert SqueezeBert",
        "blip chinese_clip convbert dpr ernie layoutlm lxmert megatron-bert nezha squeezebert vilt",
        Fast::Bert,
        BERT,
    ),
    fast("MPNet", "mpnet", Fast::Mpnet, "<s> </s> [UNK] </s> <pad> <s> <mask>"),
    fast("GPT2 CodeGen", "codegen gpt2 gpt_bigcode gpt_neo gptj opt phi starcoder2", Fast::Gpt2, GPT2),
    fast("Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", Fast::Qwen2, "- <|endoftext|> <|endoftext|> - <|endoftext|>"),
    fast("Roberta Bart LED Longformer Mvp", "bart data2vec-text led longformer mvp roberta", Fast::Roberta, FAIRSEQ),
    fast("Blenderbot", "blenderbot", Fast::Blenderbot, FAIRSEQ),
    fast("Bloom", "bloom", Fast::Bloom, "<s> </s> <unk> - <pad>"),
    fast("Cohere", "aya_vision cohere cohere2", Fast::Cohere, "<BOS_TOKEN> <|END_OF_TURN_TOKEN|> <UNK>"),
    fast("GPTNeoX", "gpt_neox mamba mamba2 mpt olmo olmo2 olmoe rwkv stablelm", Fast::GptNeox, GPT2),
    fast("Gemma", "gemma gemma2 gemma3 gemma3_text gemma3n t5gemma", Fast::Gemma, "<bos> <eos> <unk> - <pad>"),
    fast("CodeLlama", "code_llama", Fast::Gemma, "<s> </s> <unk>"),
    fast("XLNet", "xlnet", Fast::Xlnet, "<s> </s> <unk> <sep> <pad> <cls> <mask>"),
];

const fn fast(names: &'static str, model_types: &'static str, fast: Fast, tokens: &'static str) -> Class {
    Class { names, model_types, python: None, fast: Some(fast), tokens }
}

const fn pieces(names: &'static str, model_types: &'static str, convention: Convention, tokens: &'static str) -> Class {
    Class { python: Some(Python::SentencePiece(convention)), ..fast(names, model_types, Fast::Generic, tokens) }
}

impl Class {
    /// `None` for a class whose tokens tokend cannot match.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::find(name.trim_end_matches("Fast").trim_end_matches("Tokenizer"), UNMATCHED, |class| class.names)
    }

    /// `None` for a model whose tokens tokend cannot match.
    pub fn of_model(model_type: &str) -> Option<&'static Self> {
        Self::find(model_type, UNMATCHED_TYPES, |class| class.model_types)
    }

    fn find(name: &str, unmatched: &str, list: fn(&Self) -> &str) -> Option<&'static Self> {
        let has = |list: &str| list.split_whitespace().any(|known| known == name);
        (!has(unmatched)).then(|| CLASSES.iter().find(|class| has(list(class))).unwrap_or(&GENERIC))
    }

    /// The class that has this Python tokenizer, for a package that names none. It has no default tokens.
    pub fn inferred(python: Python) -> Self {
        let fast = CLASSES.iter().find(|class| class.python == Some(python)).and_then(|class| class.fast);
        Self { python: Some(python), fast, ..GENERIC }
    }

    pub fn default_token(&self, index: usize) -> Option<&'static str> {
        self.tokens.split_whitespace().nth(index).filter(|token| *token != "-")
    }
}

impl Fast {
    pub fn padding_side(self) -> Option<Direction> {
        matches!(self, Self::Cohere | Self::Gemma | Self::Llama | Self::Xlnet).then_some(Direction::Left)
    }
}
