// All that waits for a person.

import { make } from "./dom.js";
import { inputsOf, takeOver } from "./runs.js";
import {
  action,
  alertLine,
  badge,
  confirmed,
  download,
  empty,
  folded,
  heading,
  link,
  note,
  post,
  row,
  session,
  soft,
  update,
  watch,
  when,
} from "./ui.js";

// The most pressing first: a handoff holds a session open, and a doubt blocks its write.
const KINDS = {
  handoffs: ["Stuck runs", handoff],
  uncertain: ["Uncertain writes", doubt],
  approvals: ["Writes to approve", approval],
  drafts: ["Drafts", draft],
};
export const sizeOf = (inbox) => Object.keys(KINDS).reduce((sum, kind) => sum + inbox[kind].length, 0);

export async function inboxPage() {
  const none = empty("Nothing is waiting for you.");
  const told = make("span", { className: "soft", role: "status" });
  const title = heading("Inbox", told);
  const lists = Object.values(KINDS).map(() => make("div", { className: "stack" }));
  const sections = Object.values(KINDS).map(([name], n) =>
    make("section", { className: "stack" }, make("h2", {}, name), lists[n]),
  );

  const problem = await watch("inbox", (inbox) => {
    inbox.approvals.reverse(); // so that a new one moves no other
    inbox.handoffs = inbox.handoffs.map(({ id, capability, tenant, code, message, inputs, state, holder }) => ({
      id,
      capability,
      tenant,
      code,
      message,
      inputs,
      holder: state === "operator" && holder,
    }));
    Object.entries(KINDS).forEach(([kind, [, build]], n) => {
      update(lists[n], inbox[kind], (item) => build(item, done));
      sections[n].hidden = !inbox[kind].length;
    });
    none.hidden = sizeOf(inbox) > 0;
    session.counted(inbox);
  });

  async function done(...text) {
    told.replaceChildren(...text);
    title.firstChild.focus({ preventScroll: true });
    await problem.refresh();
  }
  return [title, problem, none, sections];
}

function item(title, body, buttons, problem) {
  const about = make("div", {}, make("h3", {}, title), body, problem);
  return make("article", { className: "card item" }, about, row(buttons));
}

function handoff({ id, capability, tenant, code, message, inputs, holder }) {
  const title = [
    link(`runs/${id}`, capability),
    holder ? badge("running", `${holder} has control`) : badge("waiting", code),
    soft(`on ${tenant}`),
  ];
  return item(title, [make("p", {}, message), inputsOf(inputs)], takeOver(id));
}

function doubt({ run_id: id, capability, since, run }, done) {
  const problem = alertLine();
  const about = () => (run ? inputsOf(run.inputs) : note(`Run ${id}, made by hand or outside the service.`));
  const finding = (label, made, effect) =>
    action(label, "", problem, async () => {
      if (!(await confirmed(`${capability}: ${label.toLowerCase()}?`, [about(), note(effect)], label))) return;
      await post(`runs/${id}/resolve`, { made });
      await done(`Settled ${capability}.`);
    });
  const title = [run ? link(`runs/${id}`, capability) : capability, soft(run && `on ${run.tenant} · `, when(since))];
  const buttons = [
    finding("It was made", true, "It will not be sent again."),
    finding("It was not made", false, "It can then be run again. If it was made after all, that writes twice."),
  ];
  return item(
    title,
    [
      make("p", {}, run?.error?.message.split(" Look in the app")[0]),
      about(),
      note("Look in the app, then say what you found."),
    ],
    buttons,
    problem,
  );
}

function approval({ run_id: id, capability, tenant, caller, where, inputs, since }, done) {
  const [problem, isOwn] = [alertLine(), caller === session.me.name];
  const about = () => [note(`On ${tenant}, at ${where}`), inputsOf(inputs)];
  const answer = (label, style, verb, past) =>
    action(label, style, problem, async () => {
      if (!(await confirmed(`${label} ${capability} for ${caller}?`, about(), label))) return;
      await post(`runs/${id}/${verb}`);
      await done(`${past} `, link(`runs/${id}`, capability), ".");
    });
  const buttons = [
    answer("Deny", "danger", "deny", "Denied"),
    !isOwn && answer("Approve", "primary", "approve", "Approved"),
  ];
  const title = [link(`runs/${id}`, capability), soft(`asked by ${caller} · `, when(since))];
  return item(title, [about(), isOwn && note("This key asked for it, so another must approve it.")], buttons, problem);
}

const text = (...lines) => make("pre", {}, lines);

function changes(diff) {
  const hunks = diff
    .split(/^(?=@@)/m)
    .slice(1)
    .filter((hunk) => /^[+-](?!version: )/m.test(hunk));
  const lines = hunks.flatMap((hunk) => hunk.split(/^/m));
  return lines.length > 0 && text(lines.map((line) => make({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line)));
}

function draft(
  { capability, version, digest, in_force: inForce, writes, review, diff, yaml, profile, obstacle },
  done,
) {
  const [problem, name] = [alertLine(), `${capability} v${version}`];
  const approve = action("Approve", "primary", problem, async () => {
    const shown = [note("Every new run will use it."), changes(diff) || text(review)];
    if (!(await confirmed(`Approve ${name}?`, shown, "Approve"))) return;
    await post(`drafts/${capability}/approve`, { digest });
    await done(`Approved ${name}.`);
  });
  const body = [
    changes(diff),
    Object.assign(folded("Its steps", text(review)), { open: !inForce }),
    folded("Its app's profile, which is approved with it", text(profile)),
    note(obstacle),
  ];
  const title = [
    name,
    writes && badge("waiting", "writes"),
    soft(inForce ? `v${inForce} runs meanwhile` : "No version runs until it is approved"),
  ];
  const save = make("button", { onclick: () => download(`v${version}.yaml`, new Blob([yaml])) }, "Download YAML");
  return item(title, body, [save, !obstacle && approve], problem);
}
