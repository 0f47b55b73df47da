// While a person has control, their clicks, choices and command keys are held back and reported, and
// Python performs them under the policy. Typing reaches a field directly, once Python has admitted it.

const ATTENDED = [...GUARDED, ...words("dblclick auxclick drop focusin input change mouseover")];
const MOVING_KEYS = /^(Tab|Shift|Control|Alt|AltGraph|Meta|CapsLock|Page\w+|Home|End|Arrow\w+)$/;
const EDITING_KEYS = /^(.|Backspace|Delete|Insert|Dead|Process|Unidentified)$/u;
const DRAWS_LISTS = !navigator.userAgent.includes("Headless");
const TRAIL = 40;

const early = new Map(); // field -> what was typed before it was admitted
const trail = []; // the elements that the pointer has passed over
let admitted = null;
let chosenBefore = -1;

const opensSomething = (field) => field.matches("[role=combobox], [aria-haspopup]");
const takesText = (element) =>
  element.isContentEditable ||
  (/^(input|textarea)$/.test(element.localName) &&
    !(VALUE_IS_WRITTEN.has(element.type) || isFileInput(element) || element.readOnly));
const textOf = (field) => (field.isContentEditable ? field.innerText.replace(/\n$/, "") : field.value);

const textNear = ({ clientX, clientY }) =>
  squeeze(document.caretRangeFromPoint(clientX, clientY)?.startContainer.data ?? "");

function handleFor(element) {
  if (!handles.has(element)) handles.set(element, ++handleCount);
  return handles.get(element);
}

function tell(kind, element, value = "") {
  if (page?.root !== document.documentElement) refresh("");
  const path = [];
  for (let node = element; node; node = above(node))
    if (node.nodeType === 1) path.push(handleFor(node.control ?? node));
  const about = `"document":"${page.token}","path":[${path}],"trail":[${trail}]`;
  window[REPORT](`{"kind":"${kind}",${about},"value":${stringify(value)}}`);
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onPointer(event, element) {
  const list = element.closest("select");
  const scrollbar = element.clientWidth > 0 && event.offsetX >= element.clientWidth && !list;
  if (shared.pointing) {
    if (event.type === "pointerup") tell("point", element, textNear(event));
    return swallow(event);
  }
  if (scrollbar || (takesText(element) && !opensSomething(element))) return;
  if (list && event.type === "pointerdown") chosenBefore = list.selectedIndex;
  if (list && (DRAWS_LISTS || list.multiple || list.size > 1)) return;
  if (list && event.type === "pointerup") tell("list", list);
  else if (!list && event.type === "click" && event.detail < 2) tell("click", element, textNear(event));
  swallow(event);
}

function onKey(event, element) {
  const { key, ctrlKey, altKey, metaKey } = event;
  const field = takesText(element);
  const list = element.localName === "select";
  const chord = (ctrlKey || metaKey || altKey) && !event.getModifierState("AltGraph");
  const edits = EDITING_KEYS.test(key) && (chord ? /^([acvxyz]|\w\w+)$/i.test(key) : field || list);
  const newLine = key === "Enter" && !chord && field && element.localName !== "input";
  const ticks = element.type === "radio" && key.startsWith("Arrow");
  if (list && event.type === "keydown") chosenBefore = element.selectedIndex;
  if (!ticks && (MOVING_KEYS.test(key) || edits || newLine)) {
    if (field && edits) onTyping(element);
    return;
  }
  swallow(event);
  if (event.type !== "keydown" || event.repeat) return;
  const held = `${ctrlKey ? "Control+" : ""}${altKey ? "Alt+" : ""}${metaKey ? "Meta+" : ""}`;
  if (list && key === "Enter") tell("list", element);
  else if (!held && !field && (key === " " || (key === "Enter" && !isToggle(element)))) tell("click", element);
  else tell("press", element, held + (event.shiftKey && key.length > 1 ? "Shift+" : "") + key);
}

function onTyping(field) {
  if (field === admitted) tell("typed", field, textOf(field));
  else if (!early.has(field)) (early.set(field, ""), tell("typing", field));
}

function onEntry(event, element) {
  if (element.localName === "select") {
    event.stopImmediatePropagation();
    if (event.type !== "change") return;
    const labels = labelLines(element.selectedOptions);
    if (!element.multiple) element.selectedIndex = chosenBefore;
    tell("select", element, labels);
  } else if (takesText(element) && (element === admitted || PICKED.has(element.type))) onTyping(element);
}

function attendTo(event) {
  if (!shared.attended || shared.guard || !event.isTrusted) return;
  const { type } = event;
  const element = event.composedPath()[0];
  if (element.nodeType !== 1) return;
  if (type === "mouseover") trail.push(handleFor(element)) > TRAIL && trail.shift();
  else if (type === "focusin") takesText(element) && tell("focus", element);
  else if (type === "input" || type === "change") onEntry(event, element);
  else if (type.startsWith("key")) onKey(event, element);
  else if (type === "drop") swallow(event);
  else if (type !== "beforeinput") onPointer(event, element);
  else if (element !== admitted) {
    onTyping(element);
    early.set(element, early.get(element) + (event.data ?? ""));
    swallow(event);
  }
}

function listenToPerson() {
  if (shared.attended) for (const type of ATTENDED) apply(addEventListener, window, [type, attendTo, true]);
}

// Lets typing into one field, or into none, beginning with what was typed while it waited.
actions.admit = (field, allowed) => {
  const text = early.get(field);
  early.delete(field);
  admitted = allowed ? field : null;
  if (allowed && text) {
    const focused = document.activeElement;
    field.focus();
    document.execCommand("insertText", false, text);
    focused?.focus();
  }
  return stringify(textOf(field));
};
agent.admit = (token, handle, allowed) =>
  reached.get(token)?.perform("admit", token, handle, allowed) ?? refuse("STALE");
agent.attend = (attended, pointing) => {
  shared.attended = attended;
  shared.pointing = pointing;
  listenToPerson();
};
