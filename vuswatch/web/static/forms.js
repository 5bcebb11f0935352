// Sends forms without leaving the page, so that a refusal costs nothing that was typed or chosen. See forms.py.

const STALE = 409;
const UNCONFIRMED = 428;
const isSending = () => document.body.ariaBusy === "true";
const setSending = (sending) => (document.body.ariaBusy = String(sending));

function showRefusal(words) {
  for (const earlier of document.querySelectorAll(".notice.pinned")) earlier.remove();
  const notice = Object.assign(document.createElement("p"), { className: "notice bad pinned lines", textContent: words });
  notice.setAttribute("role", "alert");
  document.querySelector("main").prepend(notice);
}

function ask(question, yes) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true }));
}

function wasEdited(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

// Shows the page as it now stands. Only the fields that she edited are carried over, so the rest show a colleague's change.
async function refresh(form) {
  const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const twin = [...fresh.forms].find((other) => other.getAttribute("action") === form.getAttribute("action"));
  if (!twin) return false;
  document.dispatchEvent(new Event("refreshing"));
  for (const field of [...form.elements].filter(wasEdited)) {
    const same = (other) => other.name === field.name && (field.type !== "checkbox" || other.value === field.value);
    [...twin.elements].find(same)?.replaceWith(field);
  }
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

// Gives whether the page is being left.
async function send(form, button) {
  const body = new FormData(form, button);
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const post = () => fetch(address, { method: "POST", body, headers: { "X-In-Place": "1" } });
  let reply = await post();
  if (reply.status === UNCONFIRMED) {
    if (!(await ask(await reply.text(), button.textContent))) return false;
    body.set("confirmed", "true");
    reply = await post();
  }
  if (reply.ok) {
    form.dispatchEvent(new Event("accepted", { bubbles: true }));
    location.assign(reply.headers.get("Location"));
    return true;
  }
  const lines = [await reply.text()];
  if (reply.status === STALE) {
    lines.push((await refresh(form)) ? "The page now shows this." : "Reload the page to see this.");
    // The note is hidden if its rows have left the list.
    const note = document.querySelector("textarea[name=note]");
    if (body.get("note") && !note?.offsetParent) lines.push(`You had typed: ${body.get("note")}`);
  }
  showRefusal(lines.join("\n"));
  return false;
}

document.addEventListener("submit", async (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (isSending()) return;
  setSending(true);
  try {
    setSending(await send(event.target, event.submitter));
  } catch {
    setSending(false);
    showRefusal("The server did not answer. Try again: a form that it did receive won't take effect twice.");
  }
});

// The second half of a double click can land on the next page, or in a dialog, on a button that she never saw.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
});

window.addEventListener("pageshow", () => {
  setSending(false);
  document.querySelector("#secret, [role=status]:not(.pinned)")?.scrollIntoView({ block: "center" });
});
