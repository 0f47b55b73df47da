// Automations, what became of their firings, and firing one by hand.

import { labelled, make, renderList, singleClicks } from "./dom.js";
import {
  alertLine,
  attempt,
  badge,
  card,
  cells,
  empty,
  exact,
  facts,
  get,
  heading,
  link,
  may,
  note,
  pager,
  postOnce,
  soft,
  table,
  update,
  watch,
  when,
} from "./ui.js";

const triggerOf = ({ trigger, cron, time_zone: zone, scheme }) =>
  trigger === "cron"
    ? [exact(cron), soft(` ${zone}`)]
    : trigger === "webhook"
      ? ["Webhook", soft(` ${scheme}`)]
      : trigger && "By hand";
const stateOf = ({ error, enabled }) => (error ? badge("failure", "broken") : !enabled && badge("off"));
const taskOf = ({ capability, prompt }) =>
  capability ? link(`capabilities/${capability}`, capability) : prompt && "The agent";

export async function automationsPage([name], query) {
  if (name) return automationPage(await get(`automations/${name}`), query);
  const body = make("tbody");
  const list = table(["Name", "Trigger", "Runs", "Next", "Last"], body);
  const none = empty("There are no automations. Each is a file, automations/NAME.yaml, beside the capabilities.");
  const problem = await watch("automations", ({ automations }) => {
    update(body, automations, (each) =>
      cells(
        [link(`automations/${each.name}`, each.name), " ", stateOf(each), note(each.description)],
        triggerOf(each),
        taskOf(each),
        when(each.next_at),
        each.last && [badge(each.last.status), " ", soft(when(each.last.created_at))],
      ),
    );
    [list.hidden, none.hidden] = [!automations.length, automations.length > 0];
  });
  const { commit, branch, error } = await get("sync");
  const source = commit && soft(`From git: ${branch} at ${commit.slice(0, 10)}`);
  return [
    heading("Automations", source),
    alertLine(error && `The last pull changed nothing. ${error.message}`),
    problem,
    list,
    none,
  ];
}

async function automationPage(automation, query) {
  const path = `automations/${automation.name}`;
  const [body, pages] = [make("tbody"), make("nav", { className: "row", ariaLabel: "More firings" })];
  const [list, none] = [
    table(["Fired", "By", "Status", "What came of it", "Runs"], body),
    empty("It has not fired yet."),
  ];
  const problem = await watch(`${path}/firings?${query}`, ({ firings, next }) => {
    update(body, firings, firingRow);
    renderList(pages, [next], () => pager(path, query, next));
    [list.hidden, none.hidden] = [!firings.length, firings.length > 0];
  });
  const about = card(
    make("h2", {}, "About"),
    make("p", {}, automation.description),
    alertLine(automation.error),
    facts([
      ["Trigger", triggerOf(automation)],
      ["Address", automation.hook && exact(new URL(`..${automation.hook}`, location).href)],
      ["Next", when(automation.next_at)],
      ["Runs", taskOf(automation)],
      ["Prompt", automation.prompt],
      ["Tools", automation.tools?.join(", ")],
      ["Tenant", automation.tenant],
    ]),
  );
  const form =
    may("call") && automation.enabled && !automation.error && dispatchForm(automation, path, problem.refresh);
  const top = make("div", { className: "columns" }, about, form);
  return [heading(automation.name, stateOf(automation)), top, make("h2", {}, "Firings"), problem, list, none, pages];
}

function firingRow({ created_at: at, trigger, by, status, error, answer, changes, notice, runs }) {
  const changed = Object.entries(changes).map(([key, { before, after }]) =>
    make("p", {}, `${key}: `, exact(before ?? "none"), " → ", exact(after ?? "none")),
  );
  return cells(
    when(at),
    by ?? trigger,
    badge(status),
    [make("p", {}, error?.message ?? answer), changed, note(notice && `Notice ${notice}`)],
    runs.map((id, n) => [link(`runs/${id}`, runs.length > 1 ? `Run ${n + 1}` : "Run"), " "]),
  );
}

function dispatchForm({ trigger }, path, refresh) {
  const event = make("textarea", { rows: trigger === "cron" ? 1 : 3, placeholder: "{}", spellcheck: false });
  const [button, problem] = [make("button", { className: "primary" }, "Fire now"), alertLine()];
  singleClicks(button); // the first may be answered already

  async function fire() {
    const text = event.value.trim() || "{}";
    try {
      JSON.parse(text); // only to check it: it is sent as typed, so that no number is rounded
    } catch {
      throw new Error('The event is not JSON. Give one object, such as {"id": "1003"}, or nothing.');
    }
    await postOnce(`${path}/firings`, `{"event": ${text}}`);
    await refresh();
  }
  const onsubmit = (submit) => (submit.preventDefault(), attempt(button, problem, fire));
  return make(
    "form",
    { className: "card fields", onsubmit },
    labelled(make("span", {}, "Event ", soft("JSON · optional")), event),
    button,
    problem,
  );
}
