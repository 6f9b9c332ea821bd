// Draws what one model made of the text.

import { diff } from "./diff.js";
import { SHOWN_CHARACTERS, element } from "./dom.js";

/** More would make typing slow. The count still covers the whole text. */
const MOST_TOKENS = 2000;
const BLANKS = { " ": "␣", "\n": "↵", "\t": "⇥" };
/** What draws nothing, apart from the joiners and tags inside a word or an emoji. */
const INVISIBLE = /[\p{Z}\p{Cc}]|(?![\u200c\u200d\u{e0020}-\u{e007f}])\p{Cf}|^\p{Cf}$/gu;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const codePoint = (c) => `U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const visible = (text) => text.replace(INVISIBLE, (c) => BLANKS[c] ?? `‹${codePoint(c)}›`);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** `point` is told the span of the token under the pointer or the focus, and nothing when it leaves. */
export function result({ model, text, lang, encodings, texts, layout, decoded, error }, point) {
  const card = (figures, ...body) => {
    const facts = [model.kind !== model.name && model.kind, model.vocab_size && counted(model.vocab_size, "id")];
    const about = element("span", { className: "faint" }, facts.filter(Boolean).join(", "));
    const header = element("header", {}, element("h2", { title: model.description ?? "" }, model.name), about, figures);
    return element("section", { className: "card result", ariaLabel: model.name }, header, body);
  };
  if (error) return card(null, element("p", { className: "error", role: "alert" }, error.message));

  const unknownId = model.special_tokens.unk?.id;
  const count = sum(encodings.map((encoding) => encoding.count));
  const unknown = sum(encodings.map(({ ids = [] }) => ids.filter((id) => id === unknownId).length));
  const cut = sum(encodings.map(({ truncated = 0 }) => truncated));
  const figures = [
    element("span", { className: "count" }, counted(count, "token")),
    layout && element("span", { className: "faint" }, `in ${counted(encodings.length, "segment")}`),
    unknown > 0 && element("span", { className: "alarm" }, `${unknown} unknown`),
    cut > 0 && element("span", { className: "alarm" }, `${cut} cut off`),
  ];

  const [rows, bytes] = [[], new TextEncoder().encode(layout?.source)];
  for (let room = MOST_TOKENS; room > 0 && rows.length < encodings.length; ) {
    const encoding = encodings[rows.length];
    const source = layout ? text.slice(...encoding.span) : text;
    const list = tokens(encoding, room, unknownId, point);
    list.dir = direction(source);
    rows.push(layout ? segment(rows.length, { source, list, texts, layout, bytes, decoded }) : list);
    room -= encoding.count;
  }
  const rest = count > MOST_TOKENS && `The first ${counted(MOST_TOKENS, "token")} are shown.`;
  const prefix = encodings[0]?.target_prefix && `The decoder must start with ${encodings[0].target_prefix.join(" ")}.`;
  const notes = [rest, prefix, unlistedLanguage(model, lang)].map((note) => note && element("p", { className: "faint" }, note));
  return card(figures, rows, notes, roundTrip(text, decoded));
}

/** Moses takes any code, as its reference does, so no error would give a mistyped one away. */
function unlistedLanguage({ kind, languages }, lang) {
  const isUnlisted = kind === "moses" && lang !== undefined && !languages.includes(lang);
  return isUnlisted && `“${lang}” is not among the languages with rules: ${languages.join(", ")}.`;
}

/** The browser's own verdict on a text. It would take a list's from the letters of `[CLS]`. */
function direction(text) {
  return element("p", { dir: "auto" }, text.slice(0, SHOWN_CHARACTERS)).matches(":dir(rtl)") ? "rtl" : "ltr";
}

function tokens({ tokens, ids, offsets, special_tokens_mask: added }, room, unknownId, point) {
  const items = tokens.slice(0, room).map((token, at) => {
    const isUnknown = ids !== undefined && ids[at] === unknownId;
    const [enter, leave] = [() => point(added?.[at] ? undefined : offsets?.[at]), () => point()];
    const properties = {
      className: `token ${isUnknown ? "unknown" : added?.[at] ? "added" : ""}`,
      title: isUnknown ? "Not in the vocabulary" : added?.[at] ? "Added by the model" : "",
      tabIndex: at === 0 ? 0 : -1,
      onpointerenter: enter,
      onfocus: enter,
      onpointerleave: leave,
      onblur: leave,
    };
    const piece = element("bdi", { className: "piece" }, visible(token));
    return element("li", properties, piece, ids && element("small", {}, ids[at]));
  });
  return element("ol", { className: "tokens", ariaLabel: "Tokens; the arrow keys move", onkeydown: move }, items);
}

/** A list is one stop for the tab key, and the arrows move within it. */
function move(event) {
  const { target: from, currentTarget: list } = event;
  const [forward, back] = list.dir === "rtl" ? ["ArrowLeft", "ArrowRight"] : ["ArrowRight", "ArrowLeft"];
  const places = { [forward]: from.nextSibling, [back]: from.previousSibling, Home: list.firstChild, End: list.lastChild };
  const to = places[event.key];
  if (!to) return;
  event.preventDefault();
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

function segment(index, { source, list, texts, layout, bytes, decoded }) {
  // The layout of a document with markup points into the bytes of its source.
  const textOf = (part) => (Array.isArray(part) ? new TextDecoder().decode(bytes.subarray(...part)) : part);
  const note = (className, ...parts) => element("p", { className: `${className} faint` }, parts);
  const quoted = (text) => element("bdi", {}, text);
  const standsFor = ({ stand_in, text }) =>
    stand_in
      ? note("protected", element("code", {}, stand_in), " stands for ", quoted(textOf(text)))
      : note("protected", "The model does not see ", quoted(textOf(text)));
  const title = element("h3", { dir: list.dir }, `${index + 1}. `, quoted(source));
  const seen = note("seen", "The model sees: ", quoted(texts[index]));
  const back = note("back", "It comes back as: ", quoted(decoded.text.slice(...decoded.segments[index].span)));
  return element("div", { className: "segment" }, title, seen, list, back, layout.segments[index].protected?.map(standsFor));
}

function roundTrip(text, { text: decoded, lost = [], empty = [] }) {
  const isSame = decoded === text;
  const isCut = Math.max(text.length, decoded.length) > SHOWN_CHARACTERS;
  const [before, after] = [text, decoded].map((whole) => whole.slice(0, SHOWN_CHARACTERS));
  const marked = ({ kept, removed, added }) => [
    kept,
    removed !== "" && element("del", { title: "In the text, but not decoded" }, visible(removed)),
    added !== "" && element("ins", { title: "Decoded, but not in the text" }, visible(added)),
  ];
  return element(
    "footer",
    {},
    element("h3", {}, isSame ? "Decoded, unchanged" : "Decoded, with changes"),
    element("p", { className: "decoded", dir: "auto" }, isSame ? before : diff(before, after, isCut).map(marked)),
    isCut && element("p", { className: "faint" }, "Only the start is shown."),
    lost.map((span) => element("p", { className: "alarm" }, `${span.text} came back ${counted(span.count, "time")}`)),
    empty.map((index) => element("p", { className: "alarm" }, `Segment ${index + 1} came back empty`)),
  );
}
