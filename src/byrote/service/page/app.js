// Signing in, and which page an address shows.

import { automationsPage } from "./automations.js";
import { cataloguePage } from "./catalogue.js";
import { $, labelled, make, renderList } from "./dom.js";
import { storedKey } from "./http.js";
import { inboxPage, sizeOf } from "./inbox.js";
import { runsPage } from "./runs.js";
import { trendsPage } from "./trends.js";
import { alertLine, attempt, card, exact, get, heading, link, may, note, session } from "./ui.js";

// Each with the scopes of which it needs one.
const PAGES = {
  capabilities: ["Capabilities", cataloguePage],
  runs: ["Runs", runsPage],
  inbox: ["Inbox", inboxPage, "approve", "operate"],
  automations: ["Automations", automationsPage, "operate"],
  trends: ["Trends", trendsPage, "operate"],
};
const COUNT_EVERY = 10_000; // milliseconds
const inboxSize = make("span", { className: "count" });
const isOffered = (name) => PAGES[name].length === 2 || may(...PAGES[name].slice(2));
let leaving = new AbortController();

function signInPage() {
  const key = make("input", { type: "password", name: "key", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const [problem, button] = [alertLine(session.refusal), make("button", { className: "primary" }, "Sign in")];
  const onsubmit = (event) => {
    event.preventDefault();
    storedKey.set(key.value.trim());
    attempt(button, problem, show);
  };
  const advice = note(
    exact("byrote serve"),
    " shows the first, and ",
    exact("byrote keys add"),
    " makes more. Only this tab keeps it.",
  );
  const fields = [labelled("API key", key), button, problem, advice];
  return make("form", { className: "card fields sign-in", onsubmit }, heading("Sign in"), fields);
}

async function pageAt([name, ...parts], query) {
  if (!storedKey.get()) return signInPage();
  session.me ??= await get("me");
  if (name === "handoffs") return location.replace(`handoff.html?${new URLSearchParams({ handoff: parts[0] })}`);
  if (!Object.hasOwn(PAGES, name)) throw new Error("There is no such page.");
  return PAGES[name][1](parts, query);
}

function failed(error) {
  const again = make("button", { onclick: show }, "Try again");
  return [heading("This page cannot be shown"), card(alertLine(error.message), make("p", {}, again))];
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const parts = (path || "capabilities").split("/").map(encodeURIComponent);
  session.signal = signal;
  const content = await pageAt(parts, new URLSearchParams(query)).catch(failed);
  if (signal.aborted) return;

  const [field, { me }] = [document.activeElement.name, session];
  $("view").replaceChildren(make("div", {}, content));
  renderList($("pages"), me ? Object.keys(PAGES).filter(isOffered) : [], (name) =>
    link(name, PAGES[name][0], name === "inbox" && inboxSize),
  );
  for (const each of $("pages").children) each.ariaCurrent = each.hash === `#/${parts[0]}` ? "page" : null;
  $("who").textContent = me ? `${me.name} · ${me.scopes.join(", ")}` : "";
  $("sign-out").hidden = !me;
  const title = $("view").querySelector("h1");
  document.title = `${title?.textContent ?? "Handoff"} · byrote`;
  ([...$("view").querySelectorAll("[name]")].find(({ name }) => name === (me ? field : "key")) ?? title)?.focus();
  if (parts[0] !== "inbox") count();
}

function count() {
  if (may("approve", "operate") && !document.hidden) get("inbox").then(session.counted, () => {});
}

session.counted = (inbox) => (inboxSize.textContent = sizeOf(inbox) || "");
session.end = (refusal) => {
  storedKey.set(null);
  Object.assign(session, { me: null, refusal });
  show();
};
$("sign-out").onclick = () => session.end();
addEventListener("hashchange", show);
setInterval(count, COUNT_EVERY);
show();
