// A whole visit, from consent to the completion code.

import { study } from "./dom.js";
import { begin, clock, forget, memory, recall, save } from "./memory.js";
import { Stopped, consents, offerReload, pause, read, tell, thank } from "./pages.js";
import { Refusal, ask, sendOutbox } from "./server.js";
import { draw } from "./slides.js";
import { StepRun, flow } from "./step.js";

const LOAD_AHEAD = 3;
const MOST_UNSENT = 2; // Timed trials go on meanwhile, so that the network does not set their pace.
const LONG_WAIT_MS = 1000;
const loaded = new Map();

function learn(facts) {
  Object.assign(study, facts);
  Object.assign(document.documentElement, { lang: study.language, dir: study.right_to_left ? "rtl" : "ltr" });
}

async function fetchStep(number) {
  const step = await ask(`steps/${number}`);
  try {
    await Promise.all(step.slides?.map(async (slide, at) => (slide.node = await draw(slide, `steps/${number}/${at}`))) ?? []);
  } catch (error) {
    if (error.status === 410) return { kind: "nothing" };
    throw error;
  }
  return step;
}

async function load(number) {
  loaded.delete(number - 1);
  for (let coming = number; coming < Math.min(number + LOAD_AHEAD, study.steps); coming += 1) {
    if (!loaded.has(coming)) loaded.set(coming, fetchStep(coming));
  }
  return loaded.get(number);
}

async function runStep(number, step) {
  const run = new StepRun(number, step);
  memory.outbox.push({ step: number, report: await run.run() });
  memory.work = null;
  save();
  const sent = sendOutbox();
  if (step.slides.at(-1).form || run.isSkipped() || memory.outbox.length > MOST_UNSENT) await sent;
  if (run.isSkipped()) loaded.clear(); // The server now leaves out whatever else would have shown that picture.
  flow.needsLeadIn ||= step.kind === "form";
}

async function runSteps(first) {
  for (let number = first; number < study.steps; number += 1) {
    const askedAt = performance.now();
    const step = await load(number);
    flow.needsLeadIn ||= step.kind === "page" || performance.now() - askedAt > LONG_WAIT_MS;
    if (flow.needsLeadIn) flow.dueMs = null;
    if (step.kind === "page") {
      const start_ms = clock();
      await read(step);
      if ("wait_ms" in step) flow.pauses.push({ start_ms, end_ms: clock(), reason: "break" });
    } else if (step.kind !== "nothing") {
      await runStep(number, step);
    }
  }
}

// False if this browser has no rater that the server knows.
async function comesBack() {
  try {
    await sendOutbox();
    learn(await ask("rater"));
    return true;
  } catch (error) {
    if (error.status !== 403) throw error;
    forget();
    location.reload();
    return false;
  }
}

async function goOn() {
  const leftAt = memory.savedAt;
  save(); // Any other tab gives way.
  if (!(await comesBack())) return false;
  if (memory.work?.step >= study.next && memory.work.shown.length) {
    load(memory.work.step);
    flow.pauses.push(await pause("reload", leftAt));
    study.next = memory.work.step;
  } else if (study.instructions) {
    await read(study.instructions);
  }
  return true;
}

async function join() {
  if (study.is_full) return tell(study.text.study_closed);
  if (!(await consents())) return thank(study.text.declined);
  begin();
  learn(await ask(`rater${location.search}`, {}));
  return true;
}

async function visit() {
  const manikins = ask("manikins");
  learn(await ask(`study${location.search}`));
  recall(study.platform_id, () => location.replace(`${location.pathname}${location.search}#elsewhere`));
  try {
    if (!(await (memory.token ? goOn() : join()))) return;
    study.manikins = await manikins;
    await runSteps(study.next);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
  }
  await sendOutbox();
  const ending = await ask("end", {});
  if (study.pilot) forget(); // A reload starts another try.
  thank(ending.complete ? study.text.finished : study.text.stopped, ending);
}

async function giveWay() {
  history.replaceState(null, "", `${location.pathname}${location.search}`);
  learn(await ask(`study${location.search}`));
  tell(study.text.begun_elsewhere);
}

async function fail(error) {
  if (!study.text) return document.querySelector("main").replaceChildren(error.message);
  if (error instanceof Refusal && (error.status === 403 || error.status === 409)) {
    forget();
    return tell(study.text[error.message] ?? study.text.stopped);
  }
  // What the server has refused would be refused again. The step is run anew.
  if (error instanceof Refusal && error.status !== 404) Object.assign(memory, { work: null, outbox: [] });
  if (memory.token) save();
  await offerReload(error.message);
  location.reload();
}

addEventListener("hashchange", () => location.hash === "#elsewhere" && location.reload());
addEventListener("unhandledrejection", (event) => fail(event.reason), { once: true });
if (location.hash === "#elsewhere") giveWay();
else visit();
