// Notices what changes a page. With the other scripts here, it runs in each frame before the page's own,
// as the body of one function. Pages replace globals and array methods freely, so the globals are
// captured here, and the methods that old libraries rewrite (map, filter, find, from) are never used.

const { Map, Set, WeakMap, WeakSet, Promise, MutationObserver, Event, DataTransfer, File } = window;
const { Uint8Array, WritableStream, performance, scheduler, navigation, getComputedStyle, atob } = window;
const { setTimeout, setInterval, requestAnimationFrame, parent } = window;
const { addEventListener } = EventTarget.prototype;
const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { stringify } = JSON;
const { now } = Date;

const SHORT_TIMER = 2000;
const CHAIN_LINKS = 4;
const POLL_DELAY = 100;
const CHANGES = `input change reset scroll resize load error toggle focusin focusout mouseover mouseout click
  keyup hashchange transitionrun transitionend transitioncancel animationstart animationend`.split(/\s+/);
const CLICK = 1,
  HOVER = 2,
  KEYS = 4,
  SCROLL = 8;
const HANDLERS = new Map([["scroll", SCROLL]]);
for (const type of ["click", "mousedown", "mouseup", "pointerdown"]) HANDLERS.set(type, CLICK);
for (const type of ["mouseover", "mouseenter", "pointerover", "pointerenter"]) HANDLERS.set(type, HOVER);
for (const type of ["keydown", "keypress", "keyup", "beforeinput", "textInput"]) HANDLERS.set(type, KEYS);

function agentOf(frame) {
  try {
    return frame[AGENT];
  } catch {
    return undefined; // another origin
  }
}

// One for all the frames that can script each other.
const shared = agentOf(parent)?.shared ?? { timer: null, guard: null, covers: [] };
const handlers = new WeakMap();
const shadows = new WeakMap();
const timers = new Map();
const polls = new Map(); // delay -> how many such timers have fired since the last action
const observer = new MutationObserver(touch);
let watched = null; // the root element that the listeners were added for
let dirty = true;
let awaited = false; // nothing has been reported since the last snapshot
let actedAt = 0;

const nothing = () => {};
const nextTask = () => scheduler.postTask(nothing).catch(nothing); // refused where scripts are forbidden

function wake() {
  if (awaited) window[REPORT]("");
  awaited = false;
}

function blameTimer() {
  const timer = shared.timer;
  if (!timer || timer.blamed || !timer.counts) return;
  timer.blamed = true;
  window[REPORT](`${timer.began}`);
}

function touch() {
  dirty = true;
  blameTimer();
  wake();
}

function observe(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  for (const type of CHANGES) apply(addEventListener, root, [type, touch, true]);
}

// Called again whenever it matters, because document.open() drops every listener.
function watch() {
  if (watched === document.documentElement) return;
  watched = document.documentElement;
  observe(document);
  for (const type of ["resize", "hashchange"]) apply(addEventListener, window, [type, touch]);
  for (const type of GUARDED) apply(addEventListener, window, [type, guard, true]);
  listenToPerson();
  apply(addEventListener, window, ["formdata", blameTimer, true]);
  apply(addEventListener, window, ["change", holdFiles, true]);
  if (navigation) apply(addEventListener, navigation, ["navigate", navigating]);
}

// A file that a person picks stays on disk, and would be missing from the request that the gate sees.
async function holdFiles({ isTrusted, target }) {
  if (!isTrusted || !target.files?.length) return;
  const [first] = target.files;
  const held = new DataTransfer();
  for (const file of target.files) held.items.add(new File([await file.arrayBuffer()], file.name, file));
  if (target.files[0] === first) target.files = held.files;
}

function navigating(event) {
  blameTimer();
  if (event.downloadRequest !== null) window[REPORT]("download");
}

function after(owner, name, notice) {
  const original = owner[name];
  owner[name] = function (...given) {
    const result = apply(original, this, given);
    notice(this, given, result);
    return result;
  };
}

after(EventTarget.prototype, "addEventListener", (target = window, given) => {
  const kind = HANDLERS.get(given[0]);
  if (!kind) return;
  handlers.set(target, handlers.get(target) | kind);
  touch();
});
after(IntersectionObserver.prototype, "observe", () => handlers.set(window, handlers.get(window) | SCROLL));
after(Element.prototype, "attachShadow", (host, _, root) => {
  shadows.set(host, root);
  touch();
});
// The network reports a request a moment after it is made, and the page must not look quiet until then.
function requested() {
  const request = { began: now() };
  const done = () => timers.delete(request) && wake();
  blameTimer();
  timers.set(request, request);
  AbortSignal.timeout(250).onabort = done;
  return done;
}

after(XMLHttpRequest.prototype, "send", (request) => {
  if (request.readyState === request.DONE) blameTimer();
  else apply(addEventListener, request, ["loadend", requested()]);
});
after(window, "fetch", async (_, given, answer) => {
  const done = requested();
  answer.then(done, done);
  try {
    // A body that nobody reads never finishes loading.
    await (await answer).clone().body?.pipeTo(new WritableStream());
  } catch {}
});
// The page goes on working with a body after the network has finished with it.
for (const name of ["json", "text", "blob", "arrayBuffer"]) {
  after(Response.prototype, name, (_, given, body) => {
    const done = () => timers.delete(body) && wake();
    timers.set(body, { began: now() });
    body.then(done, done);
  });
}
for (const name of ["clearTimeout", "clearInterval"])
  after(window, name, (_, given) => timers.delete(given[0]) && wake());

for (const [kind, names] of [
  [HTMLInputElement, ["value", "checked"]],
  [HTMLTextAreaElement, ["value"]],
  [HTMLSelectElement, ["value", "selectedIndex"]],
  [HTMLOptionElement, ["selected"]],
]) {
  for (const name of names) {
    const property = getOwnPropertyDescriptor(kind.prototype, name);
    after(property, "set", touch);
    defineProperty(kind.prototype, name, property);
  }
}

// A service worker would send requests out of the gate's sight.
delete Navigator.prototype.serviceWorker;
window.print = nothing;

// Notes a short timer as pending until it first fires.
function tracked(schedule, action, wait, given) {
  watch();
  const cause = shared.timer;
  const timer = { began: cause?.began ?? now(), link: cause ? cause.link + 1 : 1 };
  timer.setsUp = !cause && document.readyState !== "complete"; // it matters even after the next action
  timer.counts = timer.link <= CHAIN_LINKS && !(polls.get(wait) >= CHAIN_LINKS);
  const begin = () => {
    if (observer.takeRecords().length) touch();
    shared.timer = timer;
    if (wait >= POLL_DELAY && !cause) polls.set(wait, (polls.get(wait) ?? 0) + 1);
    // The timer stays to blame through the promises and observers that it sets off.
    scheduler.postTask(() => shared.timer === timer && (shared.timer = null), { priority: "user-blocking" });
    if (timers.delete(id) && (timer.setsUp || timer.began >= actedAt)) wake();
  };
  let fired = false;
  const id = schedule(() => {
    if (!fired) begin();
    fired = true;
    if (typeof action === "function") apply(action, window, given);
    else (0, eval)(`${action}`);
  }, wait);
  if (timer.counts) timers.set(id, timer);
  return id;
}

window.setTimeout = (action, delay, ...given) =>
  +delay > SHORT_TIMER ? setTimeout(action, delay, ...given) : tracked(setTimeout, action, +delay || 0, given);

// Some libraries debounce with an interval that they clear at its first tick. One set at load is a clock.
window.setInterval = (action, delay, ...given) =>
  +delay > SHORT_TIMER || !page?.used
    ? setInterval(action, delay, ...given)
    : tracked(setInterval, action, +delay || 0, given);

function timersPending(since) {
  if (since !== actedAt) polls.clear();
  actedAt = since;
  for (const timer of timers.values()) if (timer.setsUp || timer.began >= since) return true;
  for (const animation of finiteAnimations()) {
    const began = animation.startTime === null ? now() : now() - (performance.now() - animation.startTime);
    if (began >= since - 20) return true; // an animation is dated from the frame before it
  }
  return false;
}

function finiteAnimations() {
  const found = [];
  for (const animation of document.getAnimations()) {
    const ends = animation.effect?.getComputedTiming().endTime < Infinity;
    if (ends && animation.playState === "running") found.push(animation);
  }
  return found;
}
