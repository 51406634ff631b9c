// The computer's pairing screen: shows the photo count, and hides the code when its token expires.
import { fetchJson } from "./request.js";

async function pollStatus(url) {
  const status = await fetchJson(url).catch(() => null);
  if (status && !status.is_active) return location.reload();
  if (status) {
    document.getElementById("code").hidden = !status.is_token_valid;
    document.getElementById("connected").hidden = !status.is_connected;
    document.querySelector("#connected strong").textContent = status.photo_count;
  }
  setTimeout(pollStatus, 1000, url);
}
const section = document.getElementById("pairing");
if (section) pollStatus(section.dataset.url);
