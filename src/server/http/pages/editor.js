// The text box, and the mark that shows where a token came from.

import { $, SHOWN_CHARACTERS, element } from "./dom.js";

/** More than the longest emoji sequence. */
const CONTEXT = 64;
const graphemes = new Intl.Segmenter();

/** Marks a span of the text, or nothing, and brings it into view without moving the page. */
export function mark(span) {
  const box = $("textarea");
  const text = box.value;
  if (!span) return $("#mirror").replaceChildren(text.slice(0, SHOWN_CHARACTERS));
  const [start, end] = wholeCharacters(text, span);
  const marked = element("mark", {}, text.slice(start, end));
  $("#mirror").replaceChildren(text.slice(0, start), marked, text.slice(end, Math.max(end + CONTEXT, SHOWN_CHARACTERS)));
  box.scrollTop = 0;
  $("#scroller").scrollTop = marked.offsetTop - $("#scroller").clientHeight / 2;
}

/** A byte, a vowel sign or a part of an emoji has no width of its own. */
function wholeCharacters(text, [start, end]) {
  const from = Math.max(0, start - CONTEXT);
  const around = graphemes.segment(text.slice(from, end + CONTEXT));
  const [first, last] = [start, Math.max(start, end - 1)].map((at) => around.containing(at - from));
  return first && last ? [from + first.index, from + last.index + last.segment.length] : [start, end];
}
