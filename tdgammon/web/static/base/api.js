// Talking to the server, which holds all the rules.

export class ServerError extends Error {
  name = "ServerError";

  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} options @returns {Promise<any>} */
export async function request(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => null);
  options.signal?.throwIfAborted();
  if (!response) throw new ServerError("The server has stopped. All is saved: start tdgammon web again.", 0);
  const answer = await response.json().catch(() => ({ error: `The server failed, with status ${response.status}` }));
  options.signal?.throwIfAborted();
  if (!response.ok) throw new ServerError(answer.error, response.status);
  return answer;
}

/** @param {string} path @param {AbortSignal} [signal] */
export const get = (path, signal) => request(path, { signal });

/** @param {string} path @param {object} [body] @param {AbortSignal} [signal] */
export const post = (path, body = {}, signal = undefined) =>
  request(path, { method: "POST", body: JSON.stringify(body), signal });

/** @param {string} path */
export const remove = (path) => request(path, { method: "DELETE", keepalive: true });

/** @param {number} milliseconds @param {AbortSignal} [signal] */
export async function sleep(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}

/**
 * Ask again after a wait, and keep asking while the server is away.
 * @param {string} path @param {number} milliseconds @param {AbortSignal} signal
 */
export async function poll(path, milliseconds, signal) {
  for (;;) {
    await sleep(milliseconds, signal);
    try {
      return await get(path, signal);
    } catch (error) {
      if (!(error instanceof ServerError) || error.status) throw error;
    }
  }
}

/**
 * Wraps work of which only the latest result matters. Calls made while it runs become one more run.
 * @param {() => Promise<void>} work
 */
export function latest(work) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
