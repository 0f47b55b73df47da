// One handoff: its state, its commands, and the questions that a headless browser cannot put itself.

import { $, WRITES, labelled, listOf, make, renderList, singleClicks, term } from "./dom.js";
import { client, pause, storedKey } from "./http.js";
import { liveScreen } from "./screen.js";

// A run's own console has a token in its link. The service has the key that its operator signed in with.
const query = new URLSearchParams(location.search);
const [token, id] = [query.get("token"), query.get("handoff") ?? "1"];
const api = client(token ?? storedKey.get());
const ALL = token ? "api/handoffs" : "../v1/handoffs";
const THIS = `${ALL}/${encodeURIComponent(id)}`;
const LEASE = `lease ${token} ${id}`;
const STAY_EVERY = 8000; // milliseconds
const TYPES = ["string", "money", "integer", "decimal", "date", "boolean", "table"];
const TITLES = { replay: "Why it stopped", discovery: "Why teaching stopped", recording: "Show the task once" };

let state = { size: [1280, 900], dialog: [] };
let stayedAt = 0;
const unsent = []; // the first is on its way
let asked = ""; // the question that was last put
const lease = () => sessionStorage.getItem(LEASE) ?? "";
const isOpen = () => ["waiting", "operator"].includes(state.state);
const isPressed = (button) => button.ariaPressed === "true";

// One at a time, so that they arrive in order. A move that has been overtaken is dropped.
async function send(command) {
  if (!["move", "up"].includes(command.do)) $("problem").textContent = "";
  const last = unsent.length > 1 && unsent.at(-1);
  if (last.do === "wheel" && command.do === "wheel") command.by = command.by.map((by, axis) => by + last.by[axis]);
  if (last.do === command.do && ["move", "wheel"].includes(last.do)) unsent.pop();
  if (unsent.push(command) > 1) return;
  for (; unsent.length; unsent.shift()) await perform(unsent[0]).then(answered, refused);
}

const perform = (command) => api.json(THIS, { body: { ...command, lease: lease() } });

function answered(answer) {
  if (answer.screen) renderText(answer.screen.nodes);
  if (!answer.lease) return;
  sessionStorage.setItem(LEASE, answer.lease);
  render(state);
}

function refused(error) {
  if (error.code !== "WRITE_REFUSED") $("problem").textContent = error.message;
  if (!error.status || error.code === "ENDED") unsent.length = 1; // they were meant for a screen now unknown
}

const show = liveScreen({
  picture: $("picture"),
  keys: $("keys"),
  send: (command) => state.yours && send(command),
  size: () => state.size,
  leave: () => $("resume").focus(),
});

async function follow() {
  while (!state.ending) {
    try {
      for await (const event of api.events(`${THIS}/live`)) receive(event);
    } catch (error) {
      if (error.status === 401 && !token) return location.replace(`./#/handoffs/${id}`);
      if (error.status === 404 && !token && !state.state) return location.replace(`./#/runs/${id}`);
      if (error.status && isOpen()) render({ ...state, state: "resumed", turn: "" });
      if (error.status && !state.state) $("message").textContent = error.message;
      if (error.status || isOpen())
        $("status").textContent = error.status ? "Not open" : "Connection lost. Trying again";
      await pause(1000);
    }
  }
}

// The line's own heartbeat keeps control, since timers slow down in a hidden tab.
function receive({ state: now, frame }) {
  if (now) render(now);
  if (frame) show(frame);
  if (!state.yours || Date.now() - stayedAt < STAY_EVERY) return;
  stayedAt = Date.now();
  perform({ do: "stay" }).catch(() => {});
}

function statusText() {
  if (state.state === "operator") return state.yours ? "You have control" : `${state.holder} has control`;
  const resumed = state.kind === "recording" ? "Saved" : state.ending ? "Finished" : "Running again";
  return { waiting: "Waiting for a person", resumed, aborted: "Aborted", expired: "Timed out" }[state.state];
}

function render(now) {
  const yours = Boolean(now.turn) && lease().startsWith(now.turn);
  const gained = yours && !state.yours;
  const logged = now.audit.length !== state.audit?.length;
  state = { ...now, yours };
  $("screen").style.aspectRatio = state.size.join("/");
  document.body.dataset.state = state.state;
  document.title = `${statusText()} · ${state.capability}`;
  const minutes = Math.ceil(state.seconds_left / 60);
  const texts = {
    capability: state.capability,
    status: statusText(),
    title: state.ending ? "How it ended" : TITLES[state.kind],
    message: state.ending || state.message,
    url: state.url,
    run: `Run ${state.run_id}`,
    resume: state.kind === "recording" ? "Save" : "Resume",
    left: isOpen() ? `It stops if nobody acts for ${minutes} min.` : "",
    hint: state.yours
      ? "Click and type as usual. Shift+Escape moves the keyboard out of the screen."
      : isOpen()
        ? "This is the run's own session, live. Take over to work it."
        : "",
  };
  for (const [name, text] of Object.entries(texts)) if ($(name).textContent !== text) $(name).textContent = text;
  const facts = [
    [state.step ? `Step ${state.step}` : "Goal", state.expected],
    ["Seen", state.message.includes(state.seen) ? "" : state.seen],
    ...Object.entries(state.inputs),
    ["Outputs", state.outputs.join(", ")],
    ["Write", WRITES[state.write]],
  ];
  renderList(
    $("facts"),
    facts.filter(([, text]) => text),
    term,
  );
  renderList($("audit"), state.audit, (line) => make("li", {}, line));
  renderList($("chips"), state.yours ? state.placeholders : [], (value) =>
    make("button", { title: "Type it into the field in use", onclick: () => act({ do: "fill", value }) }, value),
  );
  $("take").hidden = !isOpen() || state.yours;
  $("yours").hidden = !state.yours;
  $("write").hidden = state.write !== "uncertain";
  for (const name of ["keys", "point", "as-text"]) $(name).disabled = !state.yours;
  if (logged) $("deeds").scrollTop = $("deeds").scrollHeight;
  if (gained) $("keys").focus();
  putQuestion();
}

function act(command) {
  send(command);
  $("keys").focus();
}

// `buttons` maps each label to what it does, the usual one first. `dismissed` is for Escape.
function ask(title, body, buttons, dismissed = () => {}) {
  $("ask-title").textContent = title;
  $("ask-body").replaceChildren(...body);
  const made = Object.entries(buttons).map(([label, onclick]) => make("button", { onclick }, label));
  made[0].className = "primary";
  $("ask-buttons").replaceChildren(...made);
  $("ask").oncancel = dismissed;
  if (!$("ask").open) $("ask").showModal();
  ($("ask").querySelector("input, select") ?? made[0]).focus();
}

const Cancel = () => {};

function putQuestion() {
  const question = state.yours
    ? JSON.stringify([state.asking?.number, state.dialog, state.dialog.length && state.audit.length])
    : "";
  if (question === asked) return;
  asked = question;
  const { about, ...asking } = (state.yours && state.asking) || {};
  if (about === "problem") $("problem").textContent = asking.message;
  if (about === "effect") askEffect(asking);
  else if (state.yours && state.dialog.length) askDialog(state.dialog);
  else if (about === "choice") askChoice(asking);
  else if (about === "pointed") askMeaning(asking);
  else $("ask").close();
}

function askDialog([said, ...controls]) {
  const ref = (name) => controls.find((control) => control.name === name)?.ref;
  const reply = ref("Reply") && make("input");
  const decline = () => send({ do: "click", ref: ref("Cancel") });
  const accept = () => {
    if (reply) send({ do: "fill", ref: ref("Reply"), value: reply.value });
    send({ do: "click", ref: ref("OK") });
  };
  const body = [reply ? labelled(said.name, reply) : make("p", {}, said.name)];
  ask("The app asks", body, { OK: accept, Cancel: decline }, decline);
}

function askEffect({ name, message, again }) {
  const back = () => state.dialog.length && setTimeout(askDialog, 0, state.dialog);
  const buttons = { Cancel: back, "It changes no record": () => send({ ...again, effect: "read" }) };
  if (state.kind === "replay") buttons["Send the write, once"] = () => send({ ...again, effect: "write" });
  const more = state.kind === "replay" ? "" : " To teach a write, start again with --allow-writes.";
  ask(`Does “${name}” change a record?`, [make("p", {}, `${message} Nothing has been sent.${more}`)], buttons, back);
}

function askChoice({ do: verb, ref, name, options, chosen }) {
  if (!options.length) return void ($("problem").textContent = "A file must be one of the task's inputs.");
  const list = listOf(options, { size: Math.min(10, Math.max(2, options.length)), value: chosen });
  list.value = chosen;
  const Choose = () => list.selectedIndex >= 0 && send({ do: verb, ref, value: options[list.selectedIndex] });
  list.ondblclick = list.onkeydown = (event) => {
    if (event.key && event.key !== "Enter") return;
    event.preventDefault();
    $("ask-buttons").firstChild.click();
  };
  ask("Choose an option", [labelled(name, list)], { Choose, Cancel });
}

function askMeaning({ ref, text }) {
  setPointing(false);
  const replay = state.kind === "replay";
  const name = replay ? listOf(state.wanted) : make("input", { placeholder: "such as balance" });
  const [type, code] = [listOf(TYPES), make("input", { placeholder: "such as ON_HOLD" })];
  const body = [make("p", {}, `“${text}”`), labelled("Output", name)];
  const buttons = { "It is an output": () => send({ do: "read", ref, value: name.value, type: type.value }) };
  if (replay) buttons["It is the app's answer"] = () => send({ do: "outcome", ref, value: code.value });
  else buttons["It marks a notice"] = () => send({ do: "mark", ref });
  body.push(replay ? labelled("Or, to end the run with it, an outcome code", code) : labelled("Type", type));
  ask("What is this?", body, { ...buttons, Cancel });
}

function setPointing(on) {
  $("point").ariaPressed = on;
  document.body.classList.toggle("pointing", on);
  send({ do: "point", value: on ? "on" : "off" });
}

function useNode({ ref, role, name, value, options }) {
  if (isPressed($("point"))) askMeaning({ ref, text: value || name });
  else if (options) askChoice({ do: "select", ref, name, options, chosen: value });
  else if (role !== "textbox") send({ do: "click", ref });
  else {
    const field = make("input");
    ask("Type", [labelled(name, field)], { Type: () => send({ do: "fill", ref, value: field.value }), Cancel });
  }
}

function renderText(nodes) {
  const focused = $("text").contains(document.activeElement);
  renderList(
    $("text"),
    nodes.filter((node) => node.name),
    (node) => {
      const plain = /text$|cell|head|img/.test(node.role);
      const label = node.name + (node.value === null ? "" : `: ${node.value}`);
      return make("button", { className: plain ? "plain" : "", title: node.role, onclick: () => useNode(node) }, label);
    },
  );
  if (focused && !$("text").contains(document.activeElement)) $("text").firstChild?.focus();
}

async function listOthers() {
  const { handoffs } = await api.json(ALL).catch(() => ({ handoffs: [] }));
  const others = handoffs.filter((other) => other.id !== id && other.state === "waiting");
  const link = (other) => `?${new URLSearchParams({ handoff: other.id, ...(token && { token }) })}`;
  const again = !isOpen() && others.find((other) => other.run_id === state.run_id);
  if (again) location.replace(link(again));
  renderList(
    $("others"),
    others.map((other) => [other.capability, link(other)]),
    ([name, href]) => make("a", { href }, `${name} is waiting`),
  );
}

if (!token) [$("home").href, $("run").href] = ["./#/inbox", `./#/runs/${id}`];
$("name").hidden = !token; // the service names the key
$("name").value = localStorage.getItem("name") ?? "";
$("take").onsubmit = (event) => {
  event.preventDefault();
  localStorage.setItem("name", $("name").value);
  send({ do: "take", value: $("name").value });
};
$("note").onsubmit = (event) => {
  event.preventDefault();
  send({ do: "note", value: event.target[0].value });
  event.target.reset();
};
for (const button of document.querySelectorAll("[data-do]")) button.onclick = () => send({ do: button.dataset.do });
$("resume").onclick = () => unsent.some((command) => command.do === "resume") || send({ do: "resume" });
singleClicks($("yours"));
$("point").onclick = () => setPointing(!isPressed($("point")));
$("as-text").onclick = () => {
  const on = !isPressed($("as-text"));
  $("as-text").ariaPressed = $("screen").hidden = on;
  $("text").hidden = !on;
  if (on) send({ do: "observe" });
};
follow();
setInterval(listOthers, 1000);
