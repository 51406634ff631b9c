// The key editor: adding and removing rows, a group's shared count, the total, and keeping unsaved edits.
import { fetchJson } from "./request.js";

const form = document.getElementById("key");
const list = document.getElementById("questions");
const addButton = document.getElementById("add-question");
const total = document.getElementById("key-total");
const getCell = (row, name) => row?.querySelector(`[name=${name}]`);
const getGroup = (row) => getCell(row, "group").value.trim().toLowerCase().replace(/\s+/g, " ");

const ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii".split(" ");
const LETTER_SERIES = [[..."abcdefghijklmnopqrstuvwxyz"], [..."అఆఇఈఉఊ"], ["ఎ", "బి", "సి", "డి"], "الف ب ج د ه و".split(" ")];
const DIGIT_SETS = ["0123456789", "౦౧౨౩౪౫౬౭౮౯", "۰۱۲۳۴۵۶۷۸۹", "٠١٢٣٤٥٦٧٨٩"];

function incrementNumber(text) {
  const digits = DIGIT_SETS.find((set) => set.includes(text[0])) ?? DIGIT_SETS[0];
  const value = Number([...text].map((digit) => digits.indexOf(digit)).join(""));
  return String(value + 1).replace(/\d/g, (digit) => digits[digit]);
}

/** Return 9 after 8, 8(b) after 8(a), and 8(ii) after 8(i) unless `labels` has 8(h). */
function getNextLabel(label, labels) {
  const [, prefix, last, suffix] = label.match(/^(.*?)(\p{Nd}+|[\p{L}\p{M}]+)([^\p{L}\p{M}\p{Nd}]*)$/u) ?? [];
  if (!last) return "";
  if (/\p{Nd}/u.test(last)) return prefix + incrementNumber(last) + suffix;
  const letter = last.toLowerCase();
  const followsH = labels.some((other) => other.toLowerCase() === `${prefix}h${suffix}`.toLowerCase());
  const series = [...(followsH ? [] : [ROMAN_NUMERALS]), ...LETTER_SERIES].find((names) => names.includes(letter));
  const next = series?.[series.indexOf(letter) + 1];
  return next ? prefix + (letter === last ? next : next.toUpperCase()) + suffix : "";
}

/** The server holds the form, so that a reload or a change of language shows it again. */
async function keepUnsavedKey() {
  const result = await fetchJson(form.dataset.unsavedUrl, new URLSearchParams(new FormData(form)));
  history.replaceState(null, "", form.dataset.unsavedUrl);
  total.textContent = result.total;
  total.classList.toggle("differs", result.differs);
}

// One request at a time, so that an older form never replaces a newer one.
let lastRequest = Promise.resolve();
const queueUnsavedKey = () => (lastRequest = lastRequest.then(keepUnsavedKey).then(() => true, () => false));

addButton.addEventListener("click", () => {
  const lastRow = list.lastElementChild;
  const row = document.getElementById("new-question").content.firstElementChild.cloneNode(true);
  const labels = [...list.children].map((other) => getCell(other, "question").value.trim());
  let label = labels.at(-1) ?? "0";
  do label = getNextLabel(label, labels);
  while (label && labels.includes(label));
  getCell(row, "question").value = label;
  getCell(row, "type").value = getCell(lastRow, "type")?.value ?? "";
  getCell(row, "marks").value = getCell(lastRow, "marks")?.value ?? "1";
  list.append(row);
  getCell(row, "type").focus();
  queueUnsavedKey();
});

list.addEventListener("click", ({ target }) => {
  if (!("remove" in target.dataset)) return;
  form.dataset.changed = "";
  const row = target.closest("li");
  (getCell(row.nextElementSibling, "question") ?? addButton).focus();
  row.remove();
  queueUnsavedKey();
});

list.addEventListener("input", ({ target }) => {
  delete target.dataset.doubt;
  const row = target.closest("li");
  if (!["group", "best"].includes(target.name) || !getGroup(row)) return;
  // The count belongs to the group, so its rows always show the same one.
  const others = [...list.children].filter((other) => other !== row && getGroup(other) === getGroup(row));
  if (target.name === "best") for (const other of others) getCell(other, "best").value = target.value;
  else if (others.length) getCell(row, "best").value = getCell(others[0], "best").value;
});

form.addEventListener("change", queueUnsavedKey);

document.querySelector("button[name=language]").form.addEventListener("submit", async (event) => {
  if (!("changed" in form.dataset)) return;
  event.preventDefault();
  if (!(await queueUnsavedKey())) return;
  delete form.dataset.changed;
  event.target.requestSubmit(event.submitter);
});

(list.querySelector("[aria-invalid]") ?? getCell(list.querySelector(":target"), "answer"))?.focus();
