// Talking to the server. A request is tried until it is answered, so a lost connection only makes the rater wait.

import { sleep, study } from "./dom.js";
import { memory, save } from "./memory.js";

const PATIENCE_MS = 60_000;
let failing = 0;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function countFailing(change) {
  failing += change;
  const notice = document.querySelector("#connection");
  notice.textContent = study.text?.reconnecting ?? "…";
  notice.hidden = !failing;
}

async function attempt(path, body, read) {
  const posting = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const headers = { "X-Rater": memory.token, "Content-Type": "application/json" };
  try {
    const response = await fetch(path, { headers, signal: AbortSignal.timeout(PATIENCE_MS), ...posting });
    if (response.ok) return { value: await response[read]() };
    const passing = response.status === 429 || response.status >= 500;
    return passing ? null : { refusal: new Refusal(response.status, await response.text()) };
  } catch {
    return null;
  }
}

export async function ask(path, body, read = "json") {
  let answer = await attempt(path, body, read);
  if (!answer) {
    countFailing(1);
    for (let waitMs = 250; !answer; waitMs = Math.min(2 * waitMs, 4000)) {
      await sleep(waitMs * (0.5 + Math.random()));
      answer = await attempt(path, body, read);
    }
    countFailing(-1);
  }
  if (answer.refusal) throw answer.refusal;
  return answer.value;
}

let sending = Promise.resolve();

// Reports go out in order. Each stays in the outbox until the server has it on its disk.
export function sendOutbox() {
  sending = sending.then(async () => {
    while (memory.outbox.length) {
      const { step, report } = memory.outbox[0];
      await ask(`steps/${step}`, report);
      memory.outbox.shift();
      save();
    }
  });
  return sending;
}
