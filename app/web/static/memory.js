// What the browser keeps from consent on, so that a reload loses nothing.

// `work` is the step under way, and `outbox` holds the reports that the server has not yet acknowledged.
export const memory = { token: "", origin: 0, savedAt: 0, work: null, outbox: [] };
let key = "";
let isOwner = true;

function storage(use) {
  try {
    return isOwner ? use(localStorage) : null;
  } catch {
    return null; // Some private windows have none. All then works but a reload.
  }
}

export function recall(platformId, onOtherTab) {
  key = `foveal ${location.pathname} ${platformId.toLowerCase()}`;
  Object.assign(memory, JSON.parse(storage((kept) => kept.getItem(key)) ?? "{}"));
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    isOwner = false;
    onOtherTab();
  });
}

export function begin() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  memory.token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  memory.origin = performance.timeOrigin + performance.now();
  save();
}

export function save() {
  memory.savedAt = clock();
  storage((kept) => kept.setItem(key, JSON.stringify(memory)));
}

export function forget() {
  Object.assign(memory, { token: "", work: null, outbox: [] });
  storage((kept) => kept.removeItem(key));
}

// Milliseconds since consent, across reloads.
export function clock(stamp = performance.now()) {
  return performance.timeOrigin - memory.origin + stamp;
}
