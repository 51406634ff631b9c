/** Fetch JSON from `url`, by POST if there is a `body`. An error response is thrown with its `status`. */
export async function fetchJson(url, body) {
  let response, json;
  try {
    const method = body ? "POST" : "GET";
    response = await fetch(url, { method, body, headers: { Accept: "application/json" } });
    json = await response.json();
  } catch {
    throw new Error(document.body.dataset.offlineMessage);
  }
  if (!response.ok) throw Object.assign(new Error(json.error), { status: response.status });
  return json;
}

/** Show `text` in `element`, or hide the element if `text` is empty. */
export function setAlertText(element, text) {
  element.textContent = text;
  element.hidden = !text;
}
