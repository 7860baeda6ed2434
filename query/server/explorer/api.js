import { askForToken, token } from "./token.js";

/** The server's own words for why it turned a request down. */
export class Refusal extends Error {
  /** @param {{error: string, code?: string, line?: number, column?: number}} answer */
  constructor(answer) {
    super(answer.error);
    this.answer = answer;
  }
}

/**
 * @param {string} path Relative, since the server may be mounted under a prefix.
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
export async function post(path, body, signal) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.status === 401) {
    await askForToken();
    return post(path, body, signal);
  }
  if (response.ok) return response;
  throw new Refusal(await response.json().catch(() => ({ error: `The server answered ${response.status}.` })));
}

/** @type {(question: string, body: object, signal?: AbortSignal) => Promise<any>} */
export const ask = async (question, body, signal) => (await post(`explorer/${question}`, body, signal)).json();

/**
 * Yields each line of an answer as it arrives.
 * @param {string} question
 * @param {object} body
 * @param {AbortSignal} signal
 */
export async function* stream(question, body, signal) {
  const response = await post(`explorer/${question}`, body, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader?.read().catch(() => undefined); // The caller knows whether the last line has come.
  let rest = "";
  for (let chunk = await read(); chunk?.value; chunk = await read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.map((text) => JSON.parse(text))) {
      signal.throwIfAborted();
      if (line.error) throw new Refusal(line);
      yield line;
    }
  }
}
