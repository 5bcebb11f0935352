// Keyboard shortcuts, bulk selection, and keeping her place in a list. Every page works without this file.

const all = (selector) => [...document.querySelectorAll(selector)];
const boxes = () => all("[data-row] input[type=checkbox]");
const currentRow = () => document.activeElement.closest("[data-row]");

function showSelection() {
  const chosen = boxes().filter((box) => box.checked).length;
  for (const count of all("[data-count]")) count.textContent = `${chosen} selected`;
  for (const every of all("[data-every]")) {
    every.checked = chosen > 0 && chosen === boxes().length;
    every.indeterminate = chosen > 0 && !every.checked;
  }
}

// A place is a row, and the rows above it. If the row has left the list, she is in the gap after the last of those.
let place = null;
let rowAfterGap = 0;
let lastRow = null;
// The box that a key ticked for one decision, which is cleared if she gives that decision up.
let tickedByKey = null;

const variantOf = (row) => row.querySelector("[data-open]")?.pathname.split("/").pop();
const nameOf = (row) => row.querySelector("input[type=checkbox]")?.value ?? variantOf(row);
const focusRow = (row) => (row?.querySelector("[data-open]") ?? row)?.focus();
const keepPlace = (kept) => sessionStorage.setItem("place", JSON.stringify(kept));

function placeNow() {
  const rows = all("tr[data-row]");
  const ticked = rows.filter((row) => row.querySelector(":checked"));
  const row = ticked.includes(lastRow) ? lastRow : ticked.at(-1);
  if (!row) return null;
  const above = rows.slice(0, rows.indexOf(row)).filter((other) => !ticked.includes(other));
  return { path: location.pathname, row: nameOf(row), above: above.map(nameOf) };
}

function resume() {
  const kept = JSON.parse(sessionStorage.getItem("place"));
  if (kept?.path !== location.pathname) return;
  sessionStorage.removeItem("place");
  place = kept;
  const rows = all("tr[data-row]");
  const row = rows.find((each) => [nameOf(each), variantOf(each)].includes(place.row));
  rowAfterGap = rows.findLastIndex((each) => place.above.includes(nameOf(each))) + 1;
  const nearest = row ?? rows[rowAfterGap] ?? rows.at(-1);
  nearest?.scrollIntoView({ block: "center" });
  focusRow(nearest);
  // In a gap no row is current, so that a key pressed twice can't decide on one that she has not looked at.
  if (!row) document.activeElement.blur();
}

function step(by) {
  giveUp();
  const rows = all("[data-row]");
  const from = rows.indexOf(currentRow() ?? lastRowIfPresent());
  const to = from >= 0 ? from + by : rowAfterGap + Math.min(by, 0);
  focusRow(rows[Math.max(Math.min(to, rows.length - 1), 0)]);
}

function lastRowIfPresent() {
  return lastRow?.isConnected ? lastRow : null;
}

function giveUp() {
  if (tickedByKey) tickedByKey.checked = false;
  tickedByKey = null;
  showSelection();
}

// A key acts on the selection or, with none, on the row that has the focus.
function press(key) {
  const control = all("[data-key]").find((element) => element.dataset.key === key);
  if (!control) return false;
  if (control.closest(".bulk") && !boxes().some((box) => box.checked)) {
    const box = currentRow()?.querySelector("input");
    if (!box) return false;
    // With no selection the note was out of sight, so whatever it holds was meant for other rows.
    box.form.elements.note.value = "";
    box.click();
    tickedByKey = box;
  }
  if (control.dataset.first) {
    const field = control.form.elements[control.dataset.first];
    field.dataset.enter = control.value;
    field.focus();
  } else if (control.matches("input")) control.focus();
  else control.click();
  return true;
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  x: () => currentRow()?.querySelector("input")?.click(),
  "?": () => document.getElementById("keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const field = event.target.closest("input:not([type=checkbox]), select, textarea");
  if (!field) {
    if (document.querySelector("dialog[open], [aria-busy=true]")) return;
    if (KEYS[event.key]) KEYS[event.key]();
    else if (event.repeat || !press(event.key)) return;
    event.preventDefault();
  } else if (event.key === "Escape") {
    field.blur();
    if (field.name !== "note") return;
    if (field.dataset.enter) field.value = "";
    delete field.dataset.enter;
    giveUp();
    if (field.closest(".bulk")) focusRow(lastRowIfPresent());
  } else if (event.key === "Enter" && !event.shiftKey && field.dataset.enter) {
    event.preventDefault();
    field.form.querySelector(`button[value=${field.dataset.enter}]`).click();
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.dialog) document.getElementById(button.dataset.dialog).showModal();
  if (button?.dataset.first) {
    // Only this button's field is needed, so the browser can't be told so in advance.
    const field = button.form.elements[button.dataset.first];
    if (!field.value.trim()) {
      event.preventDefault();
      field.dataset.enter = button.value;
      field.setCustomValidity(button.dataset.missing ?? "Fill this in first.");
      field.reportValidity();
      for (const type of ["input", "blur"]) field.addEventListener(type, () => field.setCustomValidity(""), { once: true });
    }
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-every]")) for (const box of boxes()) box.checked = event.target.checked;
  // Once she ticks a box herself, the selection is hers.
  if (event.target.matches("[type=checkbox]")) tickedByKey = null;
  showSelection();
});

// Blank filters are left out, so that the address stays short enough to share.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches(".filters")) return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

document.addEventListener("focusin", () => {
  lastRow = currentRow() ?? lastRow;
});

// After an undo she is in the gap before the rows that came back.
document.addEventListener("accepted", ({ target }) => {
  keepPlace(target.matches("[data-undo]") ? place && { ...place, row: null } : (placeNow() ?? place));
});

document.addEventListener("refreshing", () => keepPlace(placeNow()));

function start() {
  showSelection();
  resume();
  lastRow = currentRow();
  const back = document.querySelector("a[data-variant]");
  if (back) keepPlace({ path: back.pathname, row: back.dataset.variant, above: [back.dataset.above] });
}

document.addEventListener("refreshed", start);
window.addEventListener("pageshow", start);
