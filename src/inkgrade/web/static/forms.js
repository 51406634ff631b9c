// Shared by every screen: uploads, progress polling, and the warning about unsaved forms.
import { fetchJson, setAlertText } from "./request.js";

const { maxUploadBytes, tooLargeMessage, uploadingMessage } = document.body.dataset;
const pendingUploads = new WeakMap(); // form -> [field name, files]

function showToast(text, className = "") {
  document.querySelector(".toast")?.remove();
  const toast = Object.assign(document.createElement("p"), { className: `alert toast ${className}`, textContent: text });
  toast.role = "status";
  document.body.append(toast);
}

/** `files` are [file, path] pairs. The path is sent because its directories may name the students. */
function uploadFiles(form, fieldName, files) {
  if (!files.length || !form.reportValidity()) return;
  if (files.reduce((sum, [file]) => sum + file.size, 0) > maxUploadBytes) return showToast(tooLargeMessage, "error");
  pendingUploads.set(form, [fieldName, files]);
  form.requestSubmit();
}

async function* walkEntry(entry) {
  if (entry.isFile) {
    yield [await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath];
    return;
  }
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) yield* walkEntry(child);
  }
}

for (const input of document.querySelectorAll("[data-auto-submit]")) {
  // Validate before the camera opens, so that an invalid form does not discard a photograph.
  input.addEventListener("click", (event) => input.form.reportValidity() || event.preventDefault());
  input.addEventListener("change", () => {
    const files = [...input.files].map((file) => [file, file.webkitRelativePath || file.name]);
    uploadFiles(input.form, input.name, files);
  });
}

for (const form of document.querySelectorAll("[data-drop]")) {
  form.addEventListener("dragover", () => form.classList.add("drag-over"));
  form.addEventListener("dragleave", () => form.classList.remove("drag-over"));
  form.addEventListener("drop", async ({ dataTransfer }) => {
    form.classList.remove("drag-over");
    const items = [...dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const files = [];
    for (const [entry, file] of items) {
      if (entry?.isDirectory) for await (const pair of walkEntry(entry)) files.push(pair);
      else if (file) files.push([file, file.name]);
    }
    uploadFiles(form, form.dataset.drop, files);
  });
}
// By default, the browser navigates to a file that is dropped outside a drop zone.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

addEventListener("formdata", ({ target, formData }) => {
  if (!pendingUploads.has(target)) return;
  const [fieldName, files] = pendingUploads.get(target);
  formData.delete(fieldName);
  for (const [file, path] of files) formData.append(fieldName, file, path);
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post" || "download" in form.dataset) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  delete form.dataset.changed;
  if (pendingUploads.has(form)) showToast(uploadingMessage);
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("input", ({ target }) => {
  target.closest("[data-live]")?.setAttribute("data-edited", ""); // a refresh would discard the input
  if (target.form && "confirmUnload" in target.form.dataset) target.form.dataset.changed = "";
});
addEventListener("beforeunload", (event) => document.querySelector("[data-changed]") && event.preventDefault());

async function pollProgress(banner) {
  const state = await fetchJson(banner.dataset.url).catch(() => null);
  if (!state) return setTimeout(pollProgress, 3000, banner);
  setAlertText(document.getElementById("problems"), state.problems.join(" "));
  banner.hidden = !state.stage || !(state.total || "refresh" in banner.dataset);
  if (state.stage) {
    const [label, progressBar] = banner.children;
    label.textContent = state.total ? `${state.stage}: ${state.done} / ${state.total}` : state.stage;
    if (state.total) progressBar.value = state.done / state.total;
    setTimeout(pollProgress, 500, banner);
  } else if (state.working) {
    setTimeout(pollProgress, 2000, banner);
  } else if ("refresh" in banner.dataset && !document.querySelector("[aria-busy]")) {
    // Replace only the [data-live] elements: a reload would cancel an open file picker.
    const updated = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    for (const element of updated.querySelectorAll("[data-live]")) {
      const outdated = document.getElementById(element.id);
      if (outdated && !("edited" in outdated.dataset)) outdated.replaceWith(element);
    }
    // Work can be pending before the background thread has started it.
    if (updated.querySelector("#progress[data-refresh]")) setTimeout(pollProgress, 2000, banner);
  }
}
const progressBanner = document.getElementById("progress");
if (progressBanner) pollProgress(progressBanner);
