// The state of the rubric's checkboxes, which must survive each replacement of the card's content.
let isKeyboardMode = false; // digits tick items instead of giving marks
let edited = null; // the answer whose ticks the grader has changed, and the state of each wording

const getRubric = () => document.getElementById("rubric");
const getAnswerId = () => document.getElementById("answer")?.dataset.id;
const listCheckboxes = () => [...(getRubric()?.querySelectorAll("input:enabled") ?? [])];

export const isTickingByKeys = () => isKeyboardMode && listCheckboxes().length > 0;
export const hasEditedTicks = () => edited !== null && listCheckboxes().length > 0;

/** The keys 1 to 9 and then 0 stand for the first ten items. */
export const findCheckbox = (digit) => listCheckboxes()[(Number(digit) + 9) % 10];

export function getTickParameters() {
  const ticked = listCheckboxes().filter((input) => input.checked).map((input) => input.value);
  return { ticked, rubric_version: getRubric()?.dataset.version };
}

export function toggleKeyboardMode() {
  isKeyboardMode = !isKeyboardMode;
  if (!isKeyboardMode) resetTicks();
  renderTicks();
}

export function recordTicks() {
  edited = { answerId: getAnswerId(), states: new Map(listCheckboxes().map((input) => [input.dataset.wording, input.checked])) };
  renderTicks();
}

export function resetTicks() {
  edited = null;
  for (const input of listCheckboxes()) input.checked = input.defaultChecked;
  const total = document.getElementById("ticked-marks");
  if (total) total.textContent = total.dataset.initial;
  renderTicks();
}

/** Apply the state to the displayed card. While ticks apply, Enter gives their mark and not the proposal. */
export function renderTicks() {
  if (edited?.answerId !== getAnswerId()) edited = null;
  for (const input of listCheckboxes()) input.checked = edited?.states.get(input.dataset.wording) ?? input.checked;
  const tickButton = document.getElementById("give-ticks");
  if (!tickButton) return;
  const usesTicks = hasEditedTicks() || (isTickingByKeys() && tickButton.hasAttribute("data-has-default"));
  for (const button of document.querySelectorAll("#marks [data-marks][data-key=Enter]")) button.hidden = usesTicks;
  tickButton.hidden = !usesTicks;
  if (usesTicks) tickButton.dataset.key = "Enter";
  else delete tickButton.dataset.key;
  getRubric().querySelector("[data-action=toggleTicking]").setAttribute("aria-pressed", isTickingByKeys());
  document.getElementById("answer").classList.toggle("ticking", isTickingByKeys());
}
