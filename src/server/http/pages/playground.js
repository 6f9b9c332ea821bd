// The playground: reads the controls, asks the server, and shows the answers to the latest input.

import { $, SHOWN_CHARACTERS } from "./dom.js";
import { mark } from "./editor.js";
import { result } from "./result.js";
import { Locked, Outage, ask, credentials } from "./server.js";
import { curl, python, pythonPackage } from "./snippets.js";
import { link, restore, save, saved } from "./state.js";

const FIELDS = ["tokens", "ids", "offsets", "special_tokens_mask"];
const TYPING_PAUSE_MS = 60;
const POLLING_PAUSE_MS = 2000;
/** What the names of the controls start with, for the first model and the one beside it. */
const COLUMNS = ["", "other_"];

const form = $("#controls");
const controls = form.elements;
let models = new Map();
/** The list as it was last drawn. Empty while the results are stale, so that the next one draws them again. */
let listing = "";
/** It is restored once there are models to choose. */
let pending = saved();
let latest = new AbortController();

function notify(message) {
  Object.assign($("#notice"), { textContent: message, hidden: !message });
}

function markStale(error) {
  listing = "";
  notify(error.message + ($("#results").hasChildNodes() ? " The results below are out of date." : ""));
  $("#results").classList.add("stale");
  if (error instanceof Locked && $("#unlock").hidden) {
    $("#unlock").hidden = false;
    $("#unlock").elements.key.focus();
  }
}

async function loadModels() {
  const listed = await ask("v1/models").then((answer) => answer.models, markStale);
  if (!listed || listing === JSON.stringify(listed)) return;
  listing = JSON.stringify(listed);
  models = new Map(listed.map((model) => [model.name, model]));
  const wasLocked = $("#unlock").contains(document.activeElement);
  $("#unlock").hidden = true;
  form.hidden = $("#call").hidden = $("#results").hidden = !listed.length;
  if (!listed.length) return notify("This server has no models.");
  offer(controls.model, [], (listed.find(({ state }) => state === "ready") ?? listed[0]).name);
  offer(controls.other_model, [new Option("nothing", "")], "");
  if (pending) restore(form, pending);
  if (pending || wasLocked) controls.text.focus();
  pending = null;
  update();
}

/** Follows the server's reloads and outages, unless it waits for a key. */
async function poll() {
  if ($("#unlock").hidden && (pending || !document.hidden)) await loadModels();
  setTimeout(poll, POLLING_PAUSE_MS);
}

/** Lists the models in `select`, and keeps its choice. */
function offer(select, first, otherwise) {
  const chosen = models.has(select.value) ? select.value : otherwise;
  const option = ({ name, state }) => new Option(["ready", "unloaded"].includes(state) ? name : `${name} (${state})`, name);
  select.replaceChildren(...first, ...Array.from(models.values(), option));
  select.value = chosen;
}

const modelOf = (column) => models.get(controls[`${column}model`].value);

/** The call that the controls describe, without the options that have their default. */
function describeCall(column, model = modelOf(column)) {
  const isDocument = controls.mode.value === "document";
  const fields = FIELDS.filter((field) => model.fields?.includes(field));
  const body = { model: model.name, text: controls.text.value.toWellFormed(), fields };
  for (const name of ["lang", "target_lang"]) {
    if (controls[column + name].value.trim()) body[name] = controls[column + name].value.trim();
  }
  if (controls.side.value !== "source") body.side = controls.side.value;
  if (isDocument && controls.format.value !== "text") body.format = controls.format.value;
  if (controls.max_length.value) body.max_length = controls.max_length.valueAsNumber;
  for (const { name, checked, defaultChecked } of [controls.add_special_tokens, controls.parse_special_tokens]) {
    if (checked !== defaultChecked) body[name] = checked;
  }
  return { method: "POST", path: isDocument ? "v1/documents/encode" : "v1/encode", body, needsKey: credentials.key !== "" };
}

/** A lazy model tells its fields only once a request has loaded it. */
async function loaded(model, signal) {
  if (model.state !== "unloaded") return model;
  await ask("v1/batch/encode", { model: model.name, texts: [], fields: [] }, signal);
  return ask(`v1/models/${encodeURIComponent(model.name)}`, undefined, signal);
}

async function encodeAndDecode(column, signal) {
  const model = await loaded(modelOf(column), signal);
  const { path, body } = describeCall(column, model);
  const { text, lang, target_lang, side = "source" } = body;
  const withTexts = controls.mode.value === "document" || undefined;
  const answer = await ask(path, { ...body, offset_unit: "utf16", with_texts: withTexts }, signal);
  const { segments, texts, layout } = answer;
  const key = body.fields.includes("ids") ? "ids" : "tokens";
  const own = (encoding) => encoding[key].filter((_, at) => !encoding.special_tokens_mask?.[at] || body.parse_special_tokens);
  const back = { model: model.name, [key]: segments?.map(own) ?? own(answer), lang, side, offset_unit: "utf16" };
  // Nothing is translated here, so a source comes back in its own language.
  if (side === "target") back.target_lang = target_lang;
  if (layout) back.layout = side === "target" ? layout : { ...layout, target: undefined, target_lang: undefined };
  const decoded = await ask(path.replace("encode", "decode"), back, signal);
  return { model, text, lang, encodings: segments ?? [answer], texts, layout, decoded };
}

async function update() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const columns = COLUMNS.filter(modelOf);
  $("#results").ariaBusy = true;
  $("#other-languages").hidden = columns.length < 2;
  $("#format").hidden = controls.mode.value !== "document";
  for (const column of columns) {
    $(`#${column}codes`).replaceChildren(...(modelOf(column).languages ?? []).map((code) => new Option(code)));
  }
  mark();
  showCall();
  save(form);
  await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  if (signal.aborted) return;
  const outcomeOf = (column) => encodeAndDecode(column, signal).catch((error) => ({ model: modelOf(column), error }));
  const outcomes = await Promise.all(columns.map(outcomeOf));
  if (signal.aborted) return;
  const outage = outcomes.find(({ error }) => error instanceof Outage || error instanceof Locked);
  if (outage) markStale(outage.error);
  else draw(outcomes);
  $("#results").ariaBusy = false;
}

function draw(outcomes) {
  const tokens = () => Array.from(document.querySelectorAll(".token"));
  const focused = tokens().indexOf(document.activeElement);
  notify("");
  $("#results").classList.remove("stale");
  $("#results").replaceChildren(...outcomes.map((outcome) => result(outcome, mark)));
  if (focused >= 0) (tokens()[focused] ?? controls.text).focus();
}

const snippet = () => ({ curl, python, pythonPackage })[$("[name=client]:checked").value](describeCall(""));

function showCall() {
  const code = snippet();
  $("#snippet").textContent = code.length > SHOWN_CHARACTERS ? `${code.slice(0, SHOWN_CHARACTERS)} …` : code;
  for (const button of [$("#copy"), $("#link")]) button.textContent = button.value;
}

function copyOnClick(button, contents) {
  // Browsers give the clipboard only to HTTPS and localhost.
  button.hidden = !isSecureContext;
  button.onclick = async () => {
    const copied = navigator.clipboard.writeText(contents());
    button.textContent = await copied.then(() => "Copied", () => "The browser refused to copy");
  };
}

form.oninput = update;
form.onsubmit = (event) => event.preventDefault();
$("#call").oninput = showCall;
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  credentials.key = event.target.elements.key.value.trim();
  loadModels();
};
onhashchange = () => {
  [pending, listing] = [saved(), ""];
  loadModels();
};
copyOnClick($("#copy"), snippet);
copyOnClick($("#link"), () => link(form));
poll();
