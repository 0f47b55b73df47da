// The approved capabilities, each with a form that runs it.

import { labelled, listOf, make } from "./dom.js";
import {
  alertLine,
  attempt,
  badge,
  card,
  empty,
  facts,
  folded,
  get,
  go,
  heading,
  link,
  may,
  note,
  postOnce,
  soft,
} from "./ui.js";

// Numbers stay text from the keyboard to the app, so that none is rounded.
const NUMBER = { inputMode: "decimal", pattern: "-?\\d+(\\.\\d+)?", title: "A number, such as -1045.10" };
const FIELDS = {
  integer: { inputMode: "numeric", pattern: "-?\\d+", title: "A whole number" },
  decimal: NUMBER,
  money: { ...NUMBER, placeholder: "0.00" },
  date: { type: "date" },
  file: { type: "file" },
};
const effect = (offer) => (offer.writes ? badge("waiting", "writes") : badge("reads"));
const names = (fields) => Object.keys(fields).join(", ");

export async function cataloguePage([name]) {
  if (name) return capabilityPage(await get(`capabilities/${name}`));
  const { capabilities } = await get("capabilities");
  const cards = capabilities.map((offer) =>
    card(
      make("h2", {}, link(`capabilities/${offer.name}`, offer.name), effect(offer)),
      make("p", {}, offer.description),
      facts([
        ["Takes", names(offer.inputs)],
        ["Gives", names(offer.outputs)],
        ["App", offer.app],
      ]),
    ),
  );
  const oninput = ({ target }) =>
    cards.forEach((each) => (each.hidden = !each.textContent.toLowerCase().includes(target.value.toLowerCase())));
  const search = make("input", { type: "search", ariaLabel: "Find", placeholder: "Find", className: "apart", oninput });
  const none =
    "This key covers no approved capability yet. Teach one with byrote discover or byrote record, and approve it.";
  return [
    heading("Capabilities", cards.length > 1 && search),
    cards.length ? make("div", { className: "cards" }, cards) : empty(none),
  ];
}

function capabilityPage(offer) {
  const outputs = Object.entries(offer.outputs).map(([name, { type, description }]) =>
    make("div", {}, name, " ", soft(type), note(description)),
  );
  const about = card(
    make("h2", {}, "About"),
    make("p", {}, offer.description),
    facts([
      ["App", offer.app],
      ["Version", offer.version],
      ["Gives", outputs.length ? outputs : ""],
      ["May answer", offer.outcomes.join(", ")],
    ]),
    make("p", {}, link(`runs?capability=${offer.name}`, "Its runs")),
  );
  const form = may("call") ? runForm(offer) : empty("Running it needs a key with the scope call.");
  return [heading(offer.name, effect(offer)), make("div", { className: "columns" }, form, about)];
}

function fieldFor({ type, required, sensitive }) {
  if (type === "boolean") return listOf(["", "true", "false"], { required });
  return make("input", { required, autocomplete: "off", type: sensitive ? "password" : "text", ...FIELDS[type] });
}

async function valueOf(field) {
  if (field.type !== "file") return field.value;
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(field.files[0]));
  return { name: field.files[0].name, base64: reader.result.split(",")[1] ?? "" };
}

function runForm(offer) {
  const fields = Object.entries(offer.inputs).map(([name, spec]) => [name, fieldFor(spec), spec]);
  const [tenant, engine] = [listOf(offer.tenants), listOf(["auto", "browser", "direct"])];
  if (offer.tenants.includes("default")) tenant.value = "default";
  const [dryRun, handoff] = [0, 1].map(() => make("input", { type: "checkbox" }));
  const [button, problem] = [make("button", { className: "primary" }, "Run"), alertLine()];

  async function start() {
    const given = fields.filter(([, field]) => field.value);
    const inputs = Object.fromEntries(
      await Promise.all(given.map(async ([name, field]) => [name, await valueOf(field)])),
    );
    const body = {
      inputs,
      tenant: tenant.value,
      engine: engine.value,
      dry_run: dryRun.checked,
      handoff: handoff.checked,
    };
    return go(`runs/${(await postOnce(`capabilities/${offer.name}/runs`, body)).run_id}`);
  }

  const tick = (box, text) => make("label", { className: "tick" }, box, text);
  return make(
    "form",
    { className: "card fields", onsubmit: (event) => (event.preventDefault(), attempt(button, problem, start)) },
    fields.map(([name, field, { type, required, description }]) =>
      labelled(
        make("span", {}, name, " ", soft([type, !required && "optional", description].filter(Boolean).join(" · "))),
        field,
      ),
    ),
    offer.tenants.length > 1 && labelled("Tenant", tenant),
    offer.writes && tick(dryRun, "Dry run: stop short of the write"),
    tick(handoff, "If it gets stuck, wait for a person"),
    folded("More", labelled("Engine", engine)),
    button,
    problem,
  );
}
