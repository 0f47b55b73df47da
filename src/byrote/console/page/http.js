// Talking to the server. The key goes in a header, and lasts as long as the tab.

export const storedKey = {
  get: () => sessionStorage.getItem("key"),
  set: (key) => (key ? sessionStorage.setItem("key", key) : sessionStorage.removeItem("key")),
};
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const refusal = (message, facts) => Object.assign(new Error(message), facts);

// A long whole number stays text, or it would be shown rounded.
const parsed = (json) =>
  JSON.parse(json, (_, value, read) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? read.source : value));

// Every failure is an Error with a message for a person. `status` is 0 if no answer came.
export function client(key) {
  async function request(url, { body, headers, ...more } = {}) {
    const sent = body && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
    headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...headers };
    const response = await fetch(url, { ...sent, headers, ...more }).catch(() => {
      throw refusal("The server cannot be reached.", { status: 0 });
    });
    if (response.ok) return response;
    const { error, code, detail } = await response.json().catch(() => ({}));
    const { status } = response;
    throw refusal(error?.message ?? detail ?? `The server answered ${status}.`, { status, code: error?.code ?? code });
  }

  async function json(url, options) {
    const response = await request(url, options);
    return response.status === 204 ? null : parsed(await response.text());
  }

  // EventSource cannot send a header. Yields `{}` for a comment.
  async function* events(url, options) {
    const reader = (await request(url, options)).body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      const blocks = (rest + chunk.value).split("\n\n");
      rest = blocks.pop();
      for (const block of blocks) {
        const field = (name) =>
          block
            .split("\n")
            .find((line) => line.startsWith(name))
            ?.slice(name.length);
        yield field("data: ") ? { [field("event: ")]: parsed(field("data: ")) } : {};
      }
    }
  }

  return { request, json, events };
}
