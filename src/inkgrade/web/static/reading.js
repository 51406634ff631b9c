// Highlights the focused line on the page image, and saves corrections as they are typed.
import { fetchJson, setAlertText } from "./request.js";

const RETRY_DELAY_MS = 3000;

const form = document.getElementById("reading");
const downloadForm = document.getElementById("download");
const errorAlert = document.getElementById("error");
const status = document.getElementById("saved");
const { savedMessage, savingMessage, unsavedMessage, conflictMessage } = form.dataset;

const lineFields = [...form.querySelectorAll("textarea")];
const storedTexts = new Map(lineFields.map((field) => [field, field.defaultValue])); // as the server last had them
const conflictingFields = new Set(); // saved again only after Enter
let saveQueue = Promise.resolve();
let retryTimer;

const getUnsavedFields = () => lineFields.filter((field) => field.value !== storedTexts.get(field));

/** Unsaved text survives a reload, and a detour through the sign-in form. */
function storeDrafts() {
  const drafts = getUnsavedFields().map((field) => [field.name, field.value, storedTexts.get(field)]);
  sessionStorage.setItem(form.action, JSON.stringify(drafts));
}

function restoreDrafts() {
  for (const [name, text, previousText] of JSON.parse(sessionStorage.getItem(form.action) ?? "[]")) {
    const field = form.elements[name];
    // If the stored text is a prefix, it is this tab's last save, whose response the reload cancelled.
    if (!text.startsWith(field.value)) storedTexts.set(field, previousText);
    field.value = field.previousElementSibling.textContent = text;
  }
  if (getUnsavedFields().length) enqueueSave();
}

async function saveLines() {
  const sentLines = getUnsavedFields().filter((field) => !conflictingFields.has(field)).map((field) => [field, field.value]);
  if (!sentLines.length) return;
  const body = sentLines.flatMap(([field, text]) => [[field.name, text], [`previous-${field.name}`, storedTexts.get(field)]]);
  const { conflicts } = await fetchJson(form.action, new URLSearchParams(body));
  for (const [field, text] of sentLines) {
    storedTexts.set(field, conflicts[field.name] ?? text);
    if (field.name in conflicts) conflictingFields.add(field);
  }
}

function showSaveState(error) {
  const unsavedFields = getUnsavedFields();
  const conflicts = unsavedFields.filter((field) => conflictingFields.has(field));
  const problems = error ? [error.message] : conflicts.map((field) => `${conflictMessage} ${storedTexts.get(field)}`);
  for (const field of lineFields) field.ariaInvalid = problems.length && unsavedFields.includes(field) ? "true" : null;
  setAlertText(errorAlert, problems.join("\n"));
  status.textContent = problems.length ? unsavedMessage : unsavedFields.length ? savingMessage : `✓ ${savedMessage}`;
  // After a conflict the draft keeps its outdated previous text, so that a reload shows the conflict again.
  if (!conflicts.length) storeDrafts();
  clearTimeout(retryTimer);
  if (error) retryTimer = setTimeout(enqueueSave, RETRY_DELAY_MS);
}

function enqueueSave() {
  saveQueue = saveQueue.then(saveLines).then(() => showSaveState(), showSaveState);
  return saveQueue;
}

/** On a narrow screen the page image is out of view, so the line's ink is shown above its field. */
function showLineImage(field) {
  const item = field.closest("li");
  const pageImage = field.closest("section").querySelector("img");
  const [left, top, right, bottom] = item.dataset.box.split(" ").map(Number);
  const lineImage = document.getElementById("line-image");
  const margin = (bottom - top) / 8;
  lineImage.setAttribute("viewBox", [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin].join(" "));
  lineImage.firstElementChild.setAttribute("href", pageImage.src);
  for (const name of ["width", "height"]) lineImage.firstElementChild.setAttribute(name, pageImage.getAttribute(name));
  item.prepend(lineImage);
}

form.addEventListener("focusin", ({ target }) => {
  form.querySelector(".current")?.classList.remove("current");
  form.querySelector(`[data-line="${target.name}"]`)?.classList.add("current");
  if (target.matches("textarea")) showLineImage(target);
});

form.addEventListener("click", ({ target }) => form.elements[target.closest("[data-line]")?.dataset.line]?.focus());

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
  event.preventDefault();
  conflictingFields.delete(event.target);
  enqueueSave();
  lineFields[lineFields.indexOf(event.target) + 1]?.focus();
});

form.addEventListener("input", ({ target }) => {
  target.previousElementSibling.textContent = target.value;
  status.textContent = savingMessage;
  enqueueSave();
  storeDrafts();
});

// The download is built from the stored text, so an older tab cannot bring back lines that were corrected since.
downloadForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (getUnsavedFields().length) await enqueueSave();
  if (!getUnsavedFields().length) downloadForm.submit();
});

addEventListener("beforeunload", (event) => getUnsavedFields().length && event.preventDefault());
restoreDrafts();
