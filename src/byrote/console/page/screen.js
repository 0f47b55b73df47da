// The live picture, and the mouse and keyboard over it.

const MOVE_EVERY = 30; // milliseconds
const LINE = 40; // pixels
const NOT_SENT = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock|Dead|Process|Unidentified|ContextMenu)$/;

export function liveScreen({ picture, keys, send, size, leave }) {
  let movedAt = 0;
  let resting = 0;

  function place(event) {
    const box = keys.getBoundingClientRect();
    const [width, height] = size();
    return {
      x: ((event.clientX - box.left) * width) / box.width,
      y: ((event.clientY - box.top) * height) / box.height,
    };
  }

  keys.addEventListener("mousemove", (event) => {
    const move = () => ((movedAt = Date.now()), send({ do: "move", ...place(event) }));
    clearTimeout(resting);
    if (Date.now() - movedAt >= MOVE_EVERY) move();
    else resting = setTimeout(move, MOVE_EVERY);
  });
  for (const what of ["down", "up"]) {
    keys.addEventListener(`mouse${what}`, (event) => {
      clearTimeout(resting);
      if (event.button === 0) send({ do: what, clicks: Math.min(event.detail || 1, 3), ...place(event) });
    });
  }
  keys.addEventListener("wheel", (event) => {
    event.preventDefault();
    const scale = event.deltaMode ? LINE : 1;
    send({ do: "wheel", by: [event.deltaX * scale, event.deltaY * scale], ...place(event) });
  });

  keys.addEventListener("keydown", (event) => {
    const { key, shiftKey, altKey } = event;
    const control = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (event.isComposing || NOT_SENT.test(key) || (control && key === "v")) return;
    if (key.length <= 2 && !control && !/^([ -~]|F\d)$/.test(key)) return; // it arrives below, as text
    event.preventDefault();
    if (shiftKey && key === "Escape") return leave();
    const named = key.length > 1;
    const held = [control && "Control", altKey && named && "Alt", shiftKey && named && "Shift"];
    send({ do: "key", value: [...held.filter(Boolean), key].join("+") });
  });
  // What was pasted, composed or typed on another layout.
  for (const type of ["input", "compositionend"]) {
    keys.addEventListener(type, (event) => {
      if (event.isComposing || !keys.value) return;
      send({ do: "paste", value: keys.value });
      keys.value = "";
    });
  }

  return function show(base64) {
    picture.src = `data:image/jpeg;base64,${base64}`;
  };
}
