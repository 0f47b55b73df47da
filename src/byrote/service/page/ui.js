// What the service's pages share: the API, and the parts that they are made of.

import { labelled, make, singleClicks, term } from "./dom.js";
import { client, pause, storedKey } from "./http.js";

const LOOK_EVERY = 2000; // milliseconds
export const OPEN = ["queued", "running", "waiting"];

// `me` has the key's name and rights. `signal` aborts when the page is left. app.js adds `end` and `counted`.
export const session = { me: null, signal: null, refusal: "" };
export const may = (...scopes) => scopes.some((scope) => session.me?.scopes.includes(scope));
export const api = () => client(storedKey.get());
export const address = (path) => `../v1/${path}`;

export async function get(path, options) {
  try {
    return await api().json(address(path), options);
  } catch (error) {
    if (error.status === 401) session.end("This key is not valid. It may have been rotated or revoked.");
    throw error;
  }
}

export const post = (path, body = {}) => get(path, { body });

// Until one is known to have started, every try bears the same idempotency key, even after a reload.
export async function postOnce(path, body) {
  const name = `unanswered ${path}`;
  sessionStorage[name] ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    const answer = await get(path, { body, headers: { "Idempotency-Key": sessionStorage[name] } });
    delete sessionStorage[name];
    return answer;
  } catch (error) {
    if (!error.status || error.status >= 500)
      error.message += " It may have started. Trying again starts no second one.";
    if (error.code === "KEY_REUSED") {
      delete sessionStorage[name];
      error.message = "Your earlier try did start, with other values. Look at what it did before you go on.";
    }
    throw error;
  }
}

export const soft = (...text) => make("span", { className: "soft" }, text);
export const note = (...text) => make("p", { className: "soft" }, text);
export const link = (path, ...text) => make("a", { href: `#/${path}` }, text);
export const badge = (tone, text = tone) => make("span", { className: `status ${tone}` }, text);
export const card = (...parts) => make("section", { className: "card" }, parts);
export const row = (...parts) => make("div", { className: "row" }, parts);
export const empty = (text) => make("p", { className: "card empty" }, text);
export const facts = (pairs) => make("dl", {}, pairs.filter(([, value]) => value || value === 0).map(term));
export const alertLine = (text) => make("p", { className: "problem", role: "alert" }, text);
export const folded = (title, ...parts) => make("details", {}, make("summary", {}, title), parts);
export const heading = (title, ...beside) =>
  make("div", { className: "heading" }, make("h1", { tabIndex: -1 }, title), beside);
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const when = (time, style = { dateStyle: "medium", timeStyle: "medium" }) =>
  time && make("time", { dateTime: time, title: time }, new Date(time).toLocaleString([], style));

// Nothing in a value can hide, or reorder what is around it.
export const exact = (value) =>
  make(
    "code",
    {},
    String(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`),
  );

export function table(headings, body) {
  const head = make(
    "tr",
    {},
    headings.map((text) => make("th", { scope: "col" }, text)),
  );
  return make("div", { className: "sheet" }, make("table", {}, make("thead", {}, head), body));
}
export const cells = (...values) =>
  make(
    "tr",
    {},
    values.map((value) => make("td", {}, value)),
  );

// Lists that put their choice in the address. An option is a text, or a value and its text.
export function filters(page, query, lists) {
  const onchange = ({ currentTarget }) =>
    (location.hash = `#/${page}?${new URLSearchParams([...new FormData(currentTarget)].filter(([, value]) => value))}`);
  const fields = Object.entries(lists).map(([label, options]) => {
    const name = label.toLowerCase();
    const pairs = options.map((option) => [option, option].flat());
    if (query.get(name) && !pairs.some(([value]) => value === query.get(name)))
      pairs.push([query.get(name), query.get(name)]);
    const made = pairs.map(([value, text]) => new Option(text, value, false, value === query.get(name)));
    return labelled(label, make("select", { name }, made));
  });
  return make("form", { className: "filters", onchange }, fields);
}
export const anyOf = (names) => [["", "All"], ...new Set(names)];

export function pager(page, query, next) {
  const at = (before) =>
    `${page}?${new URLSearchParams([...query].filter(([name]) => name !== "before").concat(before))}`;
  return [query.has("before") && link(at([]), "Newest"), next && link(at([["before", next]]), "Older")].filter(Boolean);
}

// Items that are unchanged keep their elements, and so the focus and whatever is unfolded.
export function update(element, items, build) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const child of [...element.children]) if (!wanted.has(child.shown)) child.remove();
  [...wanted].forEach(([shown, item], index) => {
    const here = element.children[index] ?? null;
    if (here?.shown === shown) return;
    const made = [...element.children].find((child) => child.shown === shown) ?? build(item);
    element.insertBefore(Object.assign(made, { shown }), here);
  });
}

// Shows what is at `path`, now and for as long as the page is open. Returns the line for later trouble.
export async function watch(path, show) {
  const [{ signal }, problem] = [session, alertLine()];
  const look = async () => show(await get(path, { signal }));
  problem.refresh = () =>
    look().then(
      () => (problem.textContent = ""),
      (error) => (problem.textContent = `${error.message} What is shown may be out of date.`),
    );
  await look();
  (async () => {
    while ((await pause(LOOK_EVERY), !signal.aborted)) if (!document.hidden) await problem.refresh();
  })();
  return problem;
}

// A button does one thing at a time, and its failure is told beside it. It keeps the focus meanwhile.
export async function attempt(button, problem, work) {
  if (button.ariaDisabled) return;
  [button.ariaDisabled, problem.textContent] = ["true", ""];
  try {
    if ((await work()) === LEFT) return;
  } catch (error) {
    problem.textContent = error.message;
  }
  button.ariaDisabled = null;
}

const LEFT = Symbol();
export const go = (path) => ((location.hash = `#/${path}`), LEFT);

export function action(label, className, problem, work) {
  const button = make("button", { className, onclick: () => attempt(button, problem, work) }, label);
  return button;
}

// A list may move under the pointer, so whatever cannot be undone is shown again first.
export function confirmed(title, body, yes) {
  const buttons = row(
    make("button", { autofocus: true }, "Back"),
    make("button", { value: "yes", className: "primary" }, yes),
  );
  const form = make("form", { method: "dialog", className: "fields" }, make("h2", {}, title), body, buttons);
  const dialog = document.body.appendChild(make("dialog", { ariaLabel: title }, form));
  singleClicks(form); // or the click that opened it could answer it
  dialog.showModal();
  session.signal.addEventListener("abort", () => dialog.close());
  return new Promise((resolve) => (dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue === "yes"))));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}
