// Keyboard shortcuts and bulk selection. Every page works without this file.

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

function step(by) {
  const rows = all("[data-row]");
  const row = rows[Math.max(rows.indexOf(currentRow()) + by, 0)];
  (row?.querySelector("[data-open]") ?? row)?.focus();
}

// A key acts on the selection or, with none, on the row that has the focus.
function press(key) {
  const control = all("[data-key]").find((element) => element.dataset.key === key);
  if (!control) return false;
  if (control.closest(".bulk") && !boxes().some((box) => box.checked)) {
    const box = currentRow()?.querySelector("input");
    if (!box) return false;
    box.click();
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
    if (document.querySelector("dialog[open]")) return;
    if (KEYS[event.key]) KEYS[event.key]();
    else if (!press(event.key)) return;
    event.preventDefault();
  } else if (event.key === "Escape") {
    if (field.name === "note") delete field.dataset.enter;
    field.blur();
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
  showSelection();
});

// Blank filters are left out, so that the address stays short enough to share.
document.querySelector("form.filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

window.addEventListener("pageshow", showSelection);
