// The phone's screen. Photos are queued, and sent in order until the computer confirms each one.
// A photo's `state` is "queued", "stored", "rejected" (the computer cannot decode it) or "removing".
import { openPhotoStore } from "./photo_store.js";
import { setAlertText } from "./request.js";

const RETRY_DELAY_MS = 2000;
const REQUEST_TIMEOUT_MS = 120_000;
const THUMBNAIL_WIDTH = 144;

const getElement = (id) => document.getElementById(id);
const { examId, maxPhotoBytes, offlineMessage, tooLargeMessage } = getElement("scanner").dataset;
const store = openPhotoStore(examId);
const items = new Map(); // photo -> list item
let photos = await store.listPhotos(); // in order of `number`
let current = JSON.parse(localStorage.getItem(examId)) ?? createSeries(0);
let isSending = false;

/** A series is one student's photos. `lastNumber` continues across series, and so orders the queue. */
function createSeries(lastNumber) {
  const series = [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return { series, student: "", lastNumber };
}

function updateSeries(changes) {
  current = { ...current, ...changes };
  localStorage.setItem(examId, JSON.stringify(current));
}

const isPending = (photo) => photo.state === "queued" || photo.state === "removing";
const listSeries = (series) => photos.filter((photo) => photo.series === series && photo.state !== "removing");

async function updatePhoto(photo, changes) {
  await store.savePhoto(Object.assign(photo, changes));
  renderScreen();
}

async function discardPhoto(photo) {
  photos = photos.filter((other) => other !== photo);
  await store.deletePhoto(photo);
}

async function createThumbnail(file) {
  const bitmap = await createImageBitmap(file, { resizeWidth: THUMBNAIL_WIDTH });
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  canvas.drawImage(bitmap, 0, 0);
  return canvas.getImageData(0, 0, bitmap.width, bitmap.height);
}

/** Queue the file of `input`, as a new page or in the position of the photo `replaced`. */
async function addPhoto(input, replaced) {
  const [file] = input.files;
  input.value = "";
  if (!file) return;
  if (file.size > maxPhotoBytes - 10_000) return setAlertText(getElement("connection"), tooLargeMessage);
  updateSeries({ lastNumber: current.lastNumber + 1 });
  const { series, student } = replaced ?? current;
  const position = replaced?.position ?? Math.max(0, ...listSeries(series).map((photo) => photo.position)) + 1;
  // A rejected photo was never stored, so its own predecessor is the one to replace.
  const replaces = replaced?.state === "rejected" ? replaced.replaces : replaced?.number;
  const photo = { number: current.lastNumber, series, student, position, replaces, file, state: "queued", problems: [] };
  photos.push(photo);
  await updatePhoto(photo, {});
  if (replaced) await discardPhoto(replaced);
  sendPhotos();
  photo.thumbnail = await createThumbnail(file).catch(() => null);
  if (photos.includes(photo)) await updatePhoto(photo, {});
  items.get(photo)?.scrollIntoView({ block: "nearest" });
}

function removePhoto(photo) {
  updatePhoto(photo, { state: "removing", problems: [] }).then(sendPhotos);
}

/** Throws if the request is to be retried. */
async function sendPhoto(photo) {
  const isRemoval = photo.state === "removing";
  const body = new FormData();
  if (!isRemoval) {
    body.append("photo", photo.file);
    body.append("student", photo.student);
    body.append("replaces", photo.replaces ?? "");
  }
  const number = isRemoval && photo.wasRejected && photo.replaces ? photo.replaces : photo.number;
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
  let response, result;
  try {
    const options = isRemoval ? { method: "DELETE" } : { method: "PUT", body };
    response = await fetch(`/photos/${photo.series}/${number}`, { ...options, signal: controller.signal });
    result = await response.json();
  } catch {
    throw new Error(offlineMessage);
  } finally {
    clearTimeout(timer);
  }
  if (!response.ok && response.status !== 422) throw new Error(result.error);
  if (isRemoval) return discardPhoto(photo);
  const problems = result.problems ?? [result.error];
  await updatePhoto(photo, { state: response.ok ? "stored" : "rejected", wasRejected: !response.ok, problems, file: null });
  if (problems.length) {
    navigator.vibrate?.(300);
    items.get(photo)?.scrollIntoView({ block: "nearest" });
  }
}

async function sendPhotos() {
  if (isSending) return;
  isSending = true;
  for (let photo; (photo = photos.find(isPending)); ) {
    try {
      await sendPhoto(photo);
      setAlertText(getElement("connection"), "");
    } catch (error) {
      setAlertText(getElement("connection"), error.message);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
    renderScreen();
  }
  isSending = false;
}

function createItem(photo) {
  const item = getElement("photo-template").content.firstElementChild.cloneNode(true);
  item.querySelector("input").onchange = ({ target }) => addPhoto(target, photo);
  item.querySelector("[data-action=keep]").onclick = () => updatePhoto(photo, { problems: [] });
  item.querySelector("[data-action=remove]").onclick = () => removePhoto(photo);
  item.querySelector("[data-field=position]").textContent = photo.position;
  item.querySelector("[data-field=student]").textContent = photo.student;
  items.set(photo, item);
  return item;
}

function renderItem(photo) {
  const item = items.get(photo) ?? createItem(photo);
  const hasProblems = photo.problems.length > 0;
  item.classList.toggle("has-problems", hasProblems);
  setAlertText(item.querySelector("[data-field=problems]"), photo.problems.join(" "));
  for (const tag of item.querySelectorAll("[data-state]")) tag.hidden = tag.dataset.state !== photo.state;
  item.querySelector(".row").hidden = photo.state === "queued";
  item.querySelector("[data-action=keep]").hidden = !hasProblems || photo.state === "rejected";
  if (photo.thumbnail) {
    const { width, height } = photo.thumbnail;
    Object.assign(item.querySelector("canvas"), { width, height }).getContext("2d").putImageData(photo.thumbnail, 0, 0);
  }
  return item;
}

/** An earlier student's photo stays on the screen while it is unsent or has a problem. */
function renderScreen() {
  const isFinished = (photo) => photo.series !== current.series && photo.state === "stored" && !photo.problems.length;
  photos.filter(isFinished).forEach(discardPhoto);
  const earlierSeries = new Set(photos.map((photo) => photo.series).filter((series) => series !== current.series));
  const visible = [...earlierSeries, current.series].flatMap((series) => listSeries(series).sort((a, b) => a.position - b.position));
  for (const photo of items.keys()) if (!visible.includes(photo)) items.delete(photo);
  getElement("photos").replaceChildren(...visible.map(renderItem));
  const pendingCount = photos.filter(isPending).length;
  getElement("unsent").hidden = !pendingCount;
  getElement("unsent").lastElementChild.textContent = pendingCount;
  const hasPhotos = listSeries(current.series).length > 0;
  getElement("student").disabled = hasPhotos; // the first photo names the booklet
  getElement("next-student").disabled = !hasPhotos;
}

getElement("camera").addEventListener("change", ({ target }) => addPhoto(target));
getElement("student").addEventListener("input", ({ target }) => updateSeries({ student: target.value }));
getElement("next-student").addEventListener("click", () => {
  updateSeries(createSeries(current.lastNumber));
  getElement("student").value = "";
  renderScreen();
  scrollTo(0, 0);
});
addEventListener("beforeunload", (event) => photos.some(isPending) && event.preventDefault());

getElement("student").value = current.student;
getElement("camera").disabled = false;
renderScreen();
sendPhotos();
