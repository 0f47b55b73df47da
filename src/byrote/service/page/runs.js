// The list of runs, one run as it happens, and its walkthrough.

import { WRITES, make, renderList } from "./dom.js";
import { pause } from "./http.js";
import {
  OPEN,
  action,
  address,
  alertLine,
  anyOf,
  api,
  badge,
  card,
  cells,
  confirmed,
  download,
  duration,
  empty,
  exact,
  facts,
  filters,
  get,
  heading,
  link,
  may,
  note,
  pager,
  post,
  row,
  session,
  soft,
  table,
  update,
  watch,
  when,
} from "./ui.js";

const STATUSES = [...OPEN, "success", "outcome", "failure", "uncertain"];
const MOST_ROWS = 500;
const NEEDS = { approval: "needs approval", handoff: "needs a person" };
const statusOf = (run) => badge(run.status, NEEDS[run.waiting_for]);
export const inputsOf = (inputs) => facts(Object.entries(inputs).map(([name, value]) => [name, exact(value)]));
export const takeOver = (id) =>
  make("a", { href: `handoff.html?handoff=${id}`, className: "button primary" }, "Open the session");

export function runsPage([id, part], query) {
  return part === "walkthrough" ? walkthroughPage(id) : id ? runPage(id) : listPage(query);
}

async function listPage(query) {
  const { capabilities } = await get("capabilities");
  const [body, pages] = [make("tbody"), make("nav", { className: "row", ariaLabel: "More runs" })];
  const list = table(["Started", "Capability", "Status", "Inputs", "Tenant", "Caller", "Took"], body);
  const none = empty(query.size ? "No run matches." : "Nothing has run yet. Start one from Capabilities.");
  const problem = await watch(`runs?${query}`, ({ runs, next }) => {
    update(body, runs, (run) =>
      cells(
        link(`runs/${run.run_id}`, when(run.created_at)),
        [run.capability, run.dry_run && soft(" dry run")],
        [statusOf(run), " ", run.status !== "uncertain" && soft((run.error ?? run.outcome)?.code)],
        make("div", { className: "brief" }, Object.values(run.inputs).join(", ")),
        run.tenant,
        run.caller,
        run.ms ? duration(run.ms) : "",
      ),
    );
    renderList(pages, [next], () => pager("runs", query, next));
    [list.hidden, none.hidden] = [!runs.length, runs.length > 0];
  });
  const lists = {
    Capability: anyOf(capabilities.map((offer) => offer.name)),
    Tenant: anyOf(capabilities.flatMap((offer) => offer.tenants)),
    Status: anyOf(STATUSES),
  };
  return [heading("Runs", filters("runs", query, lists)), problem, list, none, pages];
}

async function runPage(id) {
  const [{ signal }, first] = [session, await get(`runs/${id}`)];
  const [status, buttons, summary] = [make("span", { role: "status" }), row(), make("div", { className: "stack" })];
  const [phases, problem, line] = [make("ol", { className: "phases" }), alertLine(), alertLine()];
  const cancel = action("Cancel run", "danger", problem, async () => {
    const body = note("A write that has left is seen through, and the result tells what happened.");
    if (await confirmed("Cancel this run?", body, "Cancel run")) await post(`runs/${id}/cancel`);
  });

  function show(run) {
    const mayCancel = OPEN.includes(run.status) && (may("operate") || run.caller === session.me.name);
    status.replaceChildren(statusOf(run));
    renderList(buttons, [[run.status, run.waiting_for]], () =>
      [
        run.waiting_for === "handoff" && may("operate") && takeOver(id),
        run.waiting_for === "approval" && may("approve") && link("inbox", "Answer in the inbox"),
        run.status === "uncertain" && may("operate") && link("inbox", "Settle it in the inbox"),
        (run.steps.length > 0 || run.engine !== "none" || run.waiting_for === "handoff") &&
          link(`runs/${id}/walkthrough`, "Walkthrough"),
        mayCancel && cancel,
      ].filter(Boolean),
    );
    renderList(summary, [run], () => summaryOf(run, problem).filter(Boolean));
  }

  async function follow() {
    while (!signal.aborted) {
      try {
        const headers = { "Last-Event-ID": phases.children.length };
        for await (const { phase, result } of api().events(address(`runs/${id}/events`), { signal, headers })) {
          line.textContent = "";
          if (result) return show(result);
          if (phase) phases.append(phaseItem(phase, first));
          if (phase && phase.phase !== "step" && OPEN.includes(first.status)) show(await get(`runs/${id}`));
        }
      } catch (error) {
        line.textContent = error.status ? error.message : "The connection was lost. Trying again.";
      }
      await pause(1000);
    }
  }

  show(first);
  follow();
  buttons.classList.add("apart");
  const progress = card(make("h2", {}, "Progress"), phases, line);
  return [
    heading(first.capability, status, buttons),
    problem,
    make("div", { className: "columns" }, summary, progress),
  ];
}

function phaseItem({ phase, step, text, at }, run) {
  const name = step ? `Step ${step}` : phase[0].toUpperCase() + phase.slice(1);
  return make(
    "li",
    {},
    soft(name),
    make("span", {}, text),
    soft(duration(Math.max(0, new Date(at) - new Date(run.created_at)))),
  );
}

function summaryOf(run, problem) {
  const [ending, outputs] = [run.error ?? run.outcome, Object.entries(run.outputs)];
  const titled = (title, ...parts) => card(make("h2", {}, title), parts);
  const drift = run.steps
    .filter((step) => step.drift.length)
    .map((step) => `Step ${step.step} has changed: ${step.drift.join(", ")}.`);
  const remarks = [...run.recoveries.filter(({ kind }) => kind !== "waited").map(({ message }) => message), ...drift];
  const verdict =
    ending && titled([ending.code, ending.step && soft(`at step ${ending.step}`)], make("p", {}, ending.message));
  verdict?.classList.add("verdict", run.status);
  return [
    verdict,
    outputs.length > 0 &&
      titled(
        "Outputs",
        make(
          "dl",
          {},
          outputs.map(([name, value]) => [make("dt", {}, name), outputOf(run, name, value, problem)]),
        ),
      ),
    Object.keys(run.inputs).length > 0 && titled("Inputs", inputsOf(run.inputs)),
    remarks.length > 0 &&
      titled(
        "On the way",
        remarks.map((text) => make("p", {}, text)),
      ),
    titled(
      "Details",
      facts([
        ...run.writes.map(({ step, effect }) => [`Write, step ${step}`, WRITES[effect]]),
        ["Dry run", run.dry_run && "Nothing was written"],
        ["Started", when(run.created_at)],
        ["Caller", run.caller],
        ["Approved by", run.approved_by],
        ["Tenant", run.tenant],
        ["Version", run.version],
        ["Engine", run.engine !== "none" && run.engine],
        ["Callback", run.callback],
        ["Run", run.run_id],
      ]),
    ),
  ];
}

function outputOf(run, name, value, problem) {
  const path = `runs/${run.run_id}/files/${name}`;
  if (value === `/v1/${path}`) {
    const save = async () => {
      const response = await api().request(address(path));
      download(decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]), await response.blob());
    };
    return make("dd", {}, action("Download", "", problem, save));
  }
  if (!Array.isArray(value)) return make("dd", {}, value === null ? soft("blank") : exact(value));
  if (!value.length) return make("dd", {}, soft("no rows"));
  const rows = value
    .slice(0, MOST_ROWS)
    .map((each) => cells(...Object.keys(value[0]).map((key) => String(each[key] ?? ""))));
  const more =
    value.length > MOST_ROWS && note(`The first ${MOST_ROWS} of ${value.length} rows. The API gives them all.`);
  return make("dd", { className: "wide" }, table(Object.keys(value[0]), make("tbody", {}, rows)), more);
}

// The server has escaped every value in it, and the frame runs no script.
async function walkthroughPage(id) {
  const html = await (await api().request(address(`runs/${id}/walkthrough`))).text();
  const onload = ({ target }) => (target.contentDocument.documentElement.innerHTML = html);
  const save = () => download(`${id}.html`, new Blob([html]));
  const buttons = make(
    "div",
    { className: "row apart" },
    link(`runs/${id}`, "Back to the run"),
    make("button", { onclick: save }, "Download"),
  );
  return [
    heading("Walkthrough", buttons),
    make("iframe", { sandbox: "allow-same-origin", src: "frame", title: "Walkthrough", onload }),
  ];
}
