// The review screen. The server renders each card. This module sends changes serially and replaces the card.
import { addBoxListener } from "./boxes.js";
import { fetchJson, setAlertText } from "./request.js";
import * as ticks from "./ticks.js";

const getElement = (id) => document.getElementById(id);
const root = getElement("review");
const dialog = getElement("dialog");
const { url, savedMessage, undoneMessage, unsavedMessage, ignoredMessage } = root.dataset;

const TEXT_FIELD_IDS = ["transcript", "comment"];
const AUTOSAVE_DELAY_MS = 1500;
const POLL_INTERVAL_MS = 700;
const DECIMAL_POINT_TIMEOUT_MS = 500; // a digit is submitted after this long, unless a decimal point continues it
const TYPING_PAUSE_MS = 1000; // after an ignored key, keys are ignored until a pause of this length
const IMAGE_TIMEOUT_MS = 3000;
const MAX_SKIPPED_IDS = 500;

let taskQueue = Promise.resolve();
let isNavigating = false; // a queued task will show another card
let skippedIds = [];
let autosaveTimer, pollTimer;
let pendingDigit = null; // the button and timer of a digit that is not submitted yet
let hasStartedTyping = false; // a text field was focused during the current navigation
let ignoreKeysUntil = 0; // on the clock of performance.now()
let lastTick = null; // set while the last key was a digit that ticked an item
let answerShownAt = -Infinity; // on the same clock
const visitedIds = [];

const getCurrentAnswer = () => getElement("answer")?.dataset ?? {};
const getUnsavedFields = () => TEXT_FIELD_IDS.map(getElement).filter((field) => field && field.value !== field.defaultValue);
const isByBooklet = () => getElement("order").value === "booklet";
const setError = (text) => setAlertText(getElement("error"), text);

function setStatus(text) {
  getElement("saved").textContent = text;
}

function buildParameters(values) {
  const { booklet = 0, question = "" } = getCurrentAnswer();
  return new URLSearchParams({ question, booklet: isByBooklet() ? booklet : "", skip: skippedIds, ...values });
}

const sendGet = (path, values) => fetchJson(`${url}/${path}?${buildParameters(values)}`);
const sendPost = (path, values) => fetchJson(`${url}/${path}`, buildParameters(values));

function changeAnswer(path, values) {
  const { id, version } = getCurrentAnswer();
  return sendPost(`${id}/${path}`, { version, ...values });
}

/** Tasks run in order, each after unsaved text is saved, so that each sends the answer's latest version. */
function enqueueTask(task) {
  clearTimeout(autosaveTimer);
  taskQueue = taskQueue.then(saveTextFields).then(task).catch(handleError);
  return taskQueue;
}

/** Further navigation is ignored until `task` ends: a second mark would go to an answer not yet displayed. */
function enqueueNavigation(task) {
  if (isNavigating) return taskQueue;
  isNavigating = true;
  hasStartedTyping = false;
  cancelPendingDigit();
  return enqueueTask(task).finally(() => (isNavigating = false));
}

async function handleError(error) {
  let message = error.message;
  // Reloading the card removes the focused field, so the rest of the sentence would become shortcuts.
  if (document.activeElement.matches("textarea")) ignoreKeysUntil = performance.now() + TYPING_PAUSE_MS;
  if (error.status === 409 || error.status === 404) {
    for (const field of getUnsavedFields()) message += `\n${unsavedMessage} ${field.value}`;
    await sendGet("card", error.status === 409 ? { answer: getCurrentAnswer().id } : {}).then(({ card }) => replaceCard(parseHtml(card)), () => {});
  }
  dialog.close();
  setStatus("");
  setError(message);
  scrollTo(0, 0);
}

async function saveTextFields() {
  for (const field of getUnsavedFields()) {
    const savedText = field.value;
    refreshCard(await changeAnswer(field.id, { text: savedText }));
    const currentText = field.value;
    field.defaultValue = savedText;
    if (field.value !== currentText) field.value = currentText;
    setError("");
    setStatus(`✓ ${savedMessage}`);
  }
}

/** Update the displayed answer. Its text fields are not replaced, because the grader may be typing in one. */
function refreshCard({ card }) {
  const updatedCard = parseHtml(card);
  for (const element of updatedCard.querySelectorAll("[data-live]")) {
    if (!getElement(element.id).contains(document.activeElement)) getElement(element.id).replaceWith(element);
  }
  getCurrentAnswer().version = updatedCard.dataset.version;
  updateTicks();
}

function parseHtml(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
}

async function loadCard(values, addToHistory = true) {
  await showCard(await sendGet("card", values), addToHistory);
}

/** Show a response's card once its ink can be displayed. Stay on this answer if the grader began to type in it. */
async function showCard({ card }, addToHistory = true) {
  const element = parseHtml(card);
  const images = [...element.querySelectorAll("img:not([loading])")].map(({ src }) => Object.assign(new Image(), { src }));
  const timeout = new Promise((resolve) => setTimeout(resolve, IMAGE_TIMEOUT_MS));
  await Promise.race([Promise.allSettled(images.map((image) => image.decode())), timeout]);
  if (hasStartedTyping) refreshCard(await sendGet("card", { answer: getCurrentAnswer().id }));
  else replaceCard(element, addToHistory);
}

function replaceCard(element, addToHistory = true) {
  const previous = getCurrentAnswer();
  dialog.close();
  setError("");
  getElement("card").replaceChildren(element);
  if (addToHistory && previous.id && previous.id !== getCurrentAnswer().id) visitedIds.push(previous.id);
  if (previous.id !== getCurrentAnswer().id) answerShownAt = performance.now();
  if (previous.question !== getCurrentAnswer().question) getElement("answer")?.classList.add("new-question");
  scrollTo(0, 0);
  initializeCard();
}

function initializeCard() {
  lastTick = null;
  updateTicks();
  getElement("card").firstElementChild.focus({ preventScroll: true });
  const { booklet = 0, question = "" } = getCurrentAnswer();
  history.replaceState(null, "", `?${new URLSearchParams(isByBooklet() ? { booklet } : { question })}`);
  // Prefetch only after the visible images have loaded, because the server is slow to decode a new page.
  const prefetchElements = [...document.querySelectorAll(".prefetch")];
  const visibleImages = [...document.querySelectorAll("#answer img:not([loading])")];
  Promise.allSettled(visibleImages.map((image) => image.decode())).then(() => {
    for (const element of prefetchElements) new Image().src = element.value;
  });
  clearTimeout(pollTimer);
  if (getElement("done")?.hasAttribute("data-working")) {
    pollTimer = setTimeout(() => enqueueNavigation(() => loadCard()), POLL_INTERVAL_MS);
  }
}

function scrollToAnswer() {
  const pages = dialog.querySelector(".full-pages");
  const outline = pages?.querySelector(".current") ?? pages?.querySelector(".unassigned");
  if (!outline) return;
  pages.scrollTop += outline.getBoundingClientRect().top - pages.getBoundingClientRect().top - pages.clientHeight / 4;
}

function showDialog(html) {
  dialog.innerHTML = html;
  dialog.showModal();
  scrollToAnswer();
}

function loadDialog(path) {
  enqueueNavigation(async () => {
    const response = await sendGet(`${getCurrentAnswer().id}/${path}`);
    if (!hasStartedTyping) showDialog(response.dialog);
  });
}

function submitChange(path, values) {
  enqueueNavigation(async () => showCard(await changeAnswer(path, values)));
}

function submitMark(marks) {
  const selectedAnswers = dialog.open && [...dialog.querySelectorAll(":checked")].map((input) => input.dataset);
  enqueueNavigation(async () => {
    const answers = selectedAnswers || [getCurrentAnswer()];
    const response = await sendPost("mark", {
      marks,
      id: answers.map((answer) => answer.id),
      version: answers.map((answer) => answer.version),
    });
    await showCard(response);
    setStatus(`✓ ${savedMessage}: ${response.saved}`);
  });
}

/** The server computes the mark for the ticks, both to display it and to give it. */
function updateTicks() {
  ticks.renderTicks();
  if (!ticks.hasEditedTicks()) return;
  const getQuery = () => `${url}/${getCurrentAnswer().id}/ticks?${new URLSearchParams(ticks.getTickParameters())}`;
  const query = getQuery();
  getElement("ticked-marks").textContent = "…";
  // A failure is reported when the mark is submitted.
  fetchJson(query).then(({ marks }) => query === getQuery() && (getElement("ticked-marks").textContent = marks), () => {});
}

function submitTicks() {
  const values = ticks.getTickParameters();
  enqueueNavigation(async () => {
    const response = await changeAnswer("ticks", values);
    await showCard(response);
    setStatus(`✓ ${savedMessage}: ${response.saved}`);
  });
}

function submitRubric(form) {
  const body = new URLSearchParams([...buildParameters(), ...new FormData(form)]);
  enqueueNavigation(async () => {
    try {
      const response = await fetchJson(`${url}/${getCurrentAnswer().id}/rubric`, body);
      await showCard(response);
      setStatus(`✓ ${response.saved}`);
    } catch (error) {
      if (!form.isConnected || [404, 409].includes(error.status)) throw error;
      setAlertText(getElement("rubric-error"), error.message); // the form keeps what was typed
    }
  });
}

function appendComment({ comment }) {
  const field = getElement("comment");
  dialog.close();
  if (field.readOnly || field.value.split("\n").includes(comment)) return;
  field.value = `${field.value.trimEnd()}\n${comment}`.trimStart();
  enqueueTask();
}

function submitBox(page, [left, top, right, bottom]) {
  submitChange("box", { page, left, top, right, bottom });
}

// By the data-action attribute of a button. Each receives the button's dataset.
const actions = {
  showPages: () => loadDialog("pages"),
  showGroup: () => loadDialog("group"),
  previewWording: () => loadDialog("wording"),
  editRubric: () => loadDialog("rubric"),
  showComments: () => loadDialog("comments"),
  toggleTicking: ticks.toggleKeyboardMode,
  submitTicks,
  appendComment,
  showHelp: () => showDialog(getElement("help").innerHTML),
  closeDialog: () => dialog.close(),
  acceptWording: () => submitChange("wording", { text: getElement("wording").textContent }),
  revertTranscript: () => submitChange("transcript"),
  removeBoxes: () => submitChange("box"),
  assignUnassignedRegion: ({ page, box }) => submitBox(page, box.split(",")),
  undoChange: () =>
    enqueueNavigation(async () => {
      const response = await sendPost("undo", { answer: getCurrentAnswer().id ?? "" });
      ticks.resetTicks();
      await showCard(response, false);
      if (visitedIds.at(-1) === getCurrentAnswer().id) visitedIds.pop();
      setStatus(response.saved || undoneMessage);
    }),
  showPreviousAnswer: () => enqueueNavigation(() => visitedIds.length && loadCard({ answer: visitedIds.pop() }, false)),
  skipAnswer: () =>
    enqueueNavigation(() => {
      if (getCurrentAnswer().id) skippedIds = [...skippedIds, getCurrentAnswer().id].slice(-MAX_SKIPPED_IDS);
      return loadCard();
    }),
  reviewSkipped: () =>
    enqueueNavigation(() => {
      skippedIds = [];
      return loadCard();
    }),
  toggleNames: () =>
    enqueueNavigation(() => {
      const visibility = document.cookie.includes("names=hidden") ? "shown" : "hidden";
      document.cookie = `names=${visibility}; path=/; max-age=31536000; samesite=lax`;
      location.search += `&answer=${getCurrentAnswer().id ?? ""}`;
    }),
};

root.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-marks], button[data-action]");
  if (event.target === dialog) dialog.close();
  // The second click of a double click would apply to the next answer.
  if (!button || event.detail > 1) return;
  if (button.dataset.marks) submitMark(button.dataset.marks);
  else actions[button.dataset.action](button.dataset);
});

root.addEventListener("change", ({ target }) => {
  if (!target.matches("#rubric input")) return;
  cancelPendingDigit();
  ticks.recordTicks();
  updateTicks();
});

root.addEventListener("submit", (event) => {
  if (event.target.id === "rubric-form") {
    event.preventDefault();
    submitRubric(event.target);
  }
  if (event.target.id !== "custom-mark") return;
  event.preventDefault();
  focusAnswer();
  submitMark(event.target.marks.value);
});

root.addEventListener("focusin", ({ target }) => {
  if (!TEXT_FIELD_IDS.includes(target.id)) return;
  submitPendingDigit();
  hasStartedTyping = isNavigating;
});

root.addEventListener("input", ({ target }) => {
  if (!TEXT_FIELD_IDS.includes(target.id)) return;
  setStatus("");
  clearTimeout(autosaveTimer);
  autosaveTimer = setTimeout(enqueueTask, AUTOSAVE_DELAY_MS);
});

getElement("order").addEventListener("change", ({ target }) => {
  const { question } = target.selectedOptions[0].dataset;
  if (question) target.value = "";
  enqueueNavigation(() => loadCard(question ? { question } : {}));
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  if (dialog.contains(pendingDigit?.button ?? null)) cancelPendingDigit();
  dialog.replaceChildren();
});
addBoxListener(root, submitBox);
addEventListener("beforeunload", (event) => {
  if (!getUnsavedFields().length && !pendingDigit) return;
  submitPendingDigit();
  enqueueTask();
  event.preventDefault();
});

function setCustomMark(text) {
  const field = getElement("custom-mark")?.marks;
  if (!field) return;
  field.focus();
  field.value = text;
}

function focusAnswer() {
  getElement("answer").focus({ preventScroll: true });
}

/** The answer stays displayed while a decimal point may follow, so that "1.5" is one mark for one answer. */
function deferDigit(button) {
  button.classList.add("pending");
  pendingDigit = { button, timer: setTimeout(submitPendingDigit, DECIMAL_POINT_TIMEOUT_MS) };
}

/** Return the button of the pending digit, if there was one. */
function cancelPendingDigit() {
  const { button, timer } = pendingDigit ?? {};
  pendingDigit = null;
  clearTimeout(timer);
  button?.classList.remove("pending");
  return button;
}

function submitPendingDigit() {
  const button = cancelPendingDigit();
  if (button && !button.matches(":disabled")) submitMark(button.dataset.marks);
}

/** Ignore the keys that follow too: they were typed without looking at the answer that appears meanwhile. */
function ignoreKey() {
  ignoreKeysUntil = performance.now() + TYPING_PAUSE_MS;
  setStatus(ignoredMessage);
}

/** A key that is pressed within the reaction time was meant for the previous answer. */
const isAnswerUnseen = () => performance.now() - answerShownAt < Number(root.dataset.reactionTimeMs);

/** Return the shortcut name of a key event. On a non-Latin layout, use the physical key. */
function getShortcutName({ key, code }) {
  const physicalKey = code === "Period" ? "." : /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  return /^[ -~]+$/.test(key) || !physicalKey ? (key.length > 1 ? key : key.toUpperCase()) : physicalKey;
}

function findShortcutButton(key) {
  const containers = dialog.open ? [dialog] : [getElement("card"), getElement("toolbar")];
  const buttons = containers.flatMap((container) => [...container.querySelectorAll("[data-key]:not([data-key=Enter][hidden])")]);
  return buttons.find((button) => button.dataset.key === key);
}

function handleFieldKey(key, { target, shiftKey }) {
  const isTextField = target.matches("textarea");
  if (isTextField ? key !== "Escape" && (key !== "Enter" || shiftKey) : key !== "Escape" && key !== "Z") return false;
  if (!isTextField) target.value = "";
  focusAnswer();
  if (isNavigating) enqueueTask();
  else if (getUnsavedFields().length) enqueueNavigation();
  return true;
}

function handleKeyAfterDigit(key) {
  if (key === "." || key === ",") {
    const { dataset } = cancelPendingDigit();
    if (dialog.open) ignoreKey(); // a dialog has no field for other marks
    else setCustomMark(`${dataset.key}.`);
  } else if (["Z", "Escape", "Backspace"].includes(key)) cancelPendingDigit();
  else {
    submitPendingDigit();
    return key === "Enter";
  }
  return true;
}

/** A decimal point shows that the digit before it began a mark, so that "1.5" is one mark here too. */
function handleTickKey(key, previousTick) {
  if (/^\d$/.test(key)) {
    const checkbox = ticks.findCheckbox(key);
    lastTick = { digits: (previousTick?.digits ?? "") + key, checkboxes: [...(previousTick?.checkboxes ?? []), checkbox], wasEdited: previousTick?.wasEdited ?? ticks.hasEditedTicks() };
    checkbox?.click();
    return;
  }
  for (const checkbox of previousTick?.checkboxes ?? []) checkbox?.click();
  if (previousTick && !previousTick.wasEdited) ticks.resetTicks();
  setCustomMark(`${previousTick?.digits ?? ""}.`);
}

/** Return whether the key was consumed. */
function handleShortcut(key, { repeat }) {
  const button = findShortcutButton(key);
  const isNumeric = /^[\d.]$/.test(key);
  const fields = { F: getElement("transcript"), C: getElement("comment"), M: getElement("custom-mark")?.marks };
  const field = !dialog.open && fields[key];
  if (!button && key.length > 1 && !(pendingDigit && ["Enter", "Escape", "Backspace"].includes(key))) return false;
  if (repeat) return Boolean(button); // auto-repeat would mark undisplayed answers
  const previousTick = lastTick;
  lastTick = null;
  if (performance.now() < ignoreKeysUntil) ignoreKey();
  else if (pendingDigit && handleKeyAfterDigit(key)) return true;
  else if (field && !(isNavigating && key === "M")) {
    field.focus();
    field.selectionStart = field.value.length;
  } else if (isNavigating || (isAnswerUnseen() && (isNumeric || key === "Enter" || button?.dataset.marks))) ignoreKey();
  else if ((isNumeric || key === ",") && !dialog.open && ticks.isTickingByKeys()) handleTickKey(key, previousTick);
  else if (button?.dataset.marks && isNumeric) deferDigit(button);
  else if (button) button.click();
  else if (isNumeric && !dialog.open) setCustomMark(key);
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target } = event;
  const key = getShortcutName(event);
  if (target.matches("select, #rubric-form *") || (key === "Enter" && target.matches("a, button, summary"))) return;
  const handleKey = target.matches("textarea, #custom-mark input") ? handleFieldKey : handleShortcut;
  if (handleKey(key, event)) event.preventDefault();
});

initializeCard();
