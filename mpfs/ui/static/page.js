// The server makes all markup. This adds searching as one types, selection and the keys.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const here = () => location.pathname + location.search;
const search = one("#search");
const asked = new WeakMap();

/** Put a part of a view into an element, unless a later one has been asked for meanwhile. */
async function load(element, address, options) {
  asked.get(element)?.abort();
  const request = new AbortController();
  asked.set(element, request);
  element.ariaBusy = "true";
  try {
    const response = await fetch(address, { ...options, signal: request.signal });
    const part = new DOMParser().parseFromString(await response.text(), "text/html");
    element.replaceChildren(...(one("main", part) ?? part.body).childNodes);
    showTimes(element);
    one("#lost").hidden = true;
  } catch {
    if (request.signal.aborted) return;
    one("#lost").hidden = false;
  }
  element.ariaBusy = null;
  countQueue();
}

function countQueue() {
  for (const count of all("[data-count]")) {
    const part = document.getElementById(count.dataset.count);
    if (part) count.textContent = all("[data-item]", part).length + Number(part.dataset.more);
  }
}

/** Settle an item of the queue in place, since checking the vault again may take seconds. */
async function settle(form, button) {
  const card = form.closest("[data-item]");
  const body = new URLSearchParams(new FormData(form, button));
  const at = all("[data-item]").indexOf(card);
  const said = document.createElement("div");
  body.set("back", "/said");
  card.inert = true;
  await load(said, form.getAttribute("action"), { method: "POST", body });
  card.inert = false;
  one("#said").replaceChildren(said);
  if (!one("[role=status]", said)) return card.focus();
  card.remove();
  if (["delete", "reject", "private"].includes(button.value)) {
    for (const other of all("[data-refs]")) {
      if (JSON.parse(other.dataset.refs).includes(body.get("ref"))) other.remove();
    }
  }
  countQueue();
  const left = all("[data-item]");
  (left[at] ?? left.at(-1))?.focus();
}

function showTimes(within) {
  for (const time of all("time", within)) {
    const at = new Date(time.dateTime);
    const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const form = { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
    if (!isNaN(at)) time.textContent = at.toLocaleString(undefined, form);
  }
}

const showResults = () => load(one("#results"), "/results" + location.search);

function searchAgain() {
  const address = new URL(location);
  const typed = new FormData(search);
  for (const name of ["q", "meaning", "page"]) {
    if (typed.get(name)) address.searchParams.set(name, typed.get(name));
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  showResults();
}

async function browse(link) {
  history.pushState(null, "", link.href);
  await showResults();
  const facet = link.dataset.browse;
  if (facet) all("[data-browse]").find((it) => it.dataset.browse === facet)?.focus();
  else scrollTo(0, 0);
}

function select(changed) {
  const boxes = all(".row input");
  const every = one("[name=every]");
  if (changed.id === "all" || changed === every) {
    for (const box of boxes) box.checked = changed.checked;
  }
  const ticked = boxes.filter((box) => box.checked).length;
  if (every && ticked < boxes.length) every.checked = false;
  one("#all").checked = ticked === boxes.length;
  one("#all").indeterminate = ticked > 0 && ticked < boxes.length;
  const number = every?.checked ? Number(every.dataset.total) : ticked;
  one("#selected").textContent = `${number.toLocaleString("en")} selected`;
}

function step(by) {
  const items = all("[data-item]");
  const at = items.indexOf(document.activeElement.closest("[data-item]"));
  const item = items[Math.max(at + by, 0)];
  (item?.matches(".row") ? one("a", item) : item)?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    return target.closest("[data-editor], [data-into]")?.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const button = all("[data-key]").find((it) => it.dataset.key === key);
  if (key === "Escape") {
    if (isTyping) target.blur();
    else for (const box of all(".row input:checked")) box.click();
    return;
  }
  if (key === "ArrowDown" && target.type === "search") step(1);
  else if (isTyping) return;
  else if (key === "j" || (key === "ArrowDown" && target.closest(".row"))) step(1);
  else if (key === "k" || (key === "ArrowUp" && target.closest(".row"))) step(-1);
  else if (key === "x") target.closest(".row")?.querySelector("input")?.click();
  else if (key === "/") button ? button.select() : location.assign("/#q");
  else if (button?.matches("select")) button.focus();
  else if (button) button.click();
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[data-browse]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    browse(link);
  }
  if (target.id === "filters") target.ariaExpanded = String(target.ariaExpanded !== "true");
  if (target.matches("[data-dismiss]")) target.closest(".toast").remove();
});

let typing;
let isUnsaved = Boolean(one("[data-editor] [role=alert]"));
document.addEventListener("input", ({ target }) => {
  if (target.form === search && search) {
    clearTimeout(typing);
    typing = setTimeout(searchAgain, 120);
  }
  if (target.matches(".list [type=checkbox]")) select(target);
  if (target.closest("[data-editor]")) isUnsaved = true;
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form === search) {
    event.preventDefault();
    searchAgain();
  } else if (form.dataset.into) {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(form));
    load(document.getElementById(form.dataset.into), "/try", { method: "POST", body });
  } else if (form.closest("#queue")) {
    event.preventDefault();
    settle(form, event.submitter);
  } else {
    isUnsaved = false;
    form.ariaBusy = "true";
    for (const field of all("[data-here]", form)) field.value = here();
    sessionStorage.setItem("place", JSON.stringify({ view: location.pathname, scrollY }));
  }
});

addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

addEventListener("popstate", () => {
  if (!search) return;
  const query = new URLSearchParams(location.search);
  search.elements.q.value = query.get("q") ?? "";
  search.elements.meaning.checked = query.has("meaning");
  showResults();
});

// The token is in a cookie by now, and a message is for once.
const address = new URL(location);
for (const name of ["token", "done"]) address.searchParams.delete(name);
history.replaceState(null, "", address);

// After a button, carry on where it was pressed.
const place = JSON.parse(sessionStorage.getItem("place"));
sessionStorage.removeItem("place");
if (place?.view === location.pathname && one("form.toast")) scrollTo(0, place.scrollY);

showTimes(document);
countQueue();
for (const element of all("[data-load]")) load(element, element.dataset.load);
