// The playground: reads the controls, asks the server, and shows the answers to the latest input.

import { $, element } from "./dom.js";
import { result } from "./result.js";
import { curl, python } from "./snippets.js";

const FIELDS = ["tokens", "ids", "offsets", "special_tokens_mask"];
const TYPING_PAUSE_MS = 60;
const LOADING_PAUSE_MS = 1000;

const controls = $("#controls").elements;
let key = "";
let models = new Map();
let latest = new AbortController();

async function ask(path, body, signal) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401) {
    $("#unlock").hidden = false;
    throw new Error(key ? "The server does not know this key." : "This server needs an API key.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

function notify(message) {
  Object.assign($("#notice"), { textContent: message, hidden: !message });
}

async function loadModels() {
  let listed;
  try {
    listed = (await ask("v1/models")).models;
  } catch (error) {
    notify(error.message);
    return $("#unlock").elements.key.focus();
  }
  notify(listed.length ? "" : "This server has no models.");
  if (!listed.length) return;
  models = new Map(listed.map((model) => [model.name, model]));
  offer(controls.model, [], (listed.find(({ state }) => state === "ready") ?? listed[0]).name);
  offer(controls.other, [new Option("nothing", "")], "");
  $("#unlock").hidden = true;
  $("#controls").hidden = $("#call").hidden = false;
  if (document.activeElement === document.body || $("#unlock").contains(document.activeElement)) controls.text.focus();
  if (listed.some(({ state }) => state === "loading")) setTimeout(loadModels, LOADING_PAUSE_MS);
  update();
}

/** Lists the models in `select`, and keeps its choice. */
function offer(select, first, otherwise) {
  const chosen = models.has(select.value) ? select.value : otherwise;
  const option = ({ name, state }) => new Option(state === "ready" ? name : `${name} (${state})`, name);
  select.replaceChildren(...first, ...Array.from(models.values(), option));
  select.value = chosen;
}

/** The call that the controls describe, without the options that have their default. */
function describeCall(model) {
  const isDocument = controls.mode.value === "document";
  const fields = FIELDS.filter((field) => model.fields?.includes(field));
  const body = { model: model.name, text: controls.text.value.toWellFormed(), fields };
  for (const { name, value } of [controls.lang, controls.target_lang]) {
    if (value.trim()) body[name] = value.trim();
  }
  if (controls.max_length.value) body.max_length = controls.max_length.valueAsNumber;
  for (const { name, checked, defaultChecked } of [controls.add_special_tokens, controls.parse_special_tokens]) {
    if (checked !== defaultChecked) body[name] = checked;
  }
  return { method: "POST", path: isDocument ? "v1/documents/encode" : "v1/encode", body, needsKey: key !== "" };
}

async function encodeAndDecode(model, signal) {
  const { path, body } = describeCall(model);
  const answer = await ask(path, { ...body, offset_unit: "utf16" }, signal);
  const { segments, layout } = answer;
  const column = body.fields.includes("ids") ? "ids" : "tokens";
  const encoded = segments ? segments.map((segment) => segment[column]) : answer[column];
  // These are the source's tokens, which a translation model would otherwise read as the target's.
  const back = { model: model.name, [column]: encoded, layout, lang: body.lang, side: "source" };
  const decoded = await ask(path.replace("encode", "decode"), back, signal);
  return { model, text: body.text, lang: body.lang, encodings: segments ?? [answer], layout, decoded };
}

async function update() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const chosen = [controls.model, controls.other].flatMap(({ value }) => models.get(value) ?? []);
  $("#results").ariaBusy = true;
  const languages = new Set(chosen.flatMap((model) => model.languages ?? []));
  $("#languages").replaceChildren(...Array.from(languages, (code) => new Option(code)));
  mark();
  showCall();
  await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  const outcomes = await Promise.all(
    chosen.map((model) => encodeAndDecode(model, signal).catch((error) => ({ model, error }))),
  );
  if (signal.aborted) return;
  $("#results").replaceChildren(...outcomes.map((outcome) => result(outcome, mark)));
  $("#results").ariaBusy = false;
}

/** Marks a span of the text, and brings it into view without moving the page. */
function mark([start, end] = [0, 0]) {
  const text = controls.text.value;
  if (start === end) return $("#mirror").replaceChildren(text);
  const marked = element("mark", {}, text.slice(start, end));
  $("#mirror").replaceChildren(text.slice(0, start), marked, text.slice(end));
  $("#scroller").scrollTop = marked.offsetTop - $("#scroller").clientHeight / 2;
}

function showCall() {
  const write = { curl, python }[$("[name=client]:checked").value];
  $("#snippet").textContent = write(describeCall(models.get(controls.model.value)));
  $("#copy").textContent = "Copy";
}

$("#controls").oninput = update;
$("#controls").onsubmit = (event) => event.preventDefault();
$("#call").oninput = showCall;
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  key = event.target.elements.key.value.trim();
  loadModels();
};
// Browsers give the clipboard only to HTTPS and localhost.
$("#copy").hidden = !isSecureContext;
$("#copy").onclick = async () => {
  await navigator.clipboard.writeText($("#snippet").textContent);
  $("#copy").textContent = "Copied";
};
loadModels();
