// The service worker. The build puts BUILD in front of it: { version, core, later }, the last two being files.
//
// The page comes from the network whenever that answers, so an update shows at the next load. Everything under
// assets/ has a hash in its name, so a copy is never stale. A new worker takes over, and drops the old copy, only
// when no tab still uses the old one.
/* global BUILD */
const PATIENCE_MS = 4000;
const { scope } = self.registration;
const PREFIX = `chalklm ${scope} `; // one origin can hold several sites
const CACHE = PREFIX + BUILD.version;
const MATCH = { ignoreVary: true };

async function copy(files) {
  const cache = await caches.open(CACHE);
  for (const file of files) {
    if (await cache.match(file, MATCH)) continue;
    const hashed = file.startsWith("assets/");
    const earlier = hashed && (await caches.match(file, MATCH));
    if (earlier) await cache.put(file, earlier);
    else await cache.add(new Request(file, { cache: hashed ? "force-cache" : "no-cache" }));
  }
}

async function dropOldCopies() {
  for (const name of await caches.keys()) if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
}

async function asset(request, file) {
  const kept = await caches.match(file, MATCH);
  if (kept) return kept;
  const response = await fetch(request);
  if (response.ok && BUILD.later.includes(file)) {
    const spare = response.clone();
    caches.open(CACHE).then((cache) => cache.put(file, spare).catch(() => {}));
  }
  return response;
}

async function freshOrKept(request, file) {
  const kept = await caches.match(file, { ...MATCH, cacheName: CACHE });
  const fresh = fetch(request, { cache: "no-cache" });
  if (!kept) return fresh;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => null), late]);
  return response && response.status < 500 ? response : kept;
}

addEventListener("install", (event) => event.waitUntil(copy(BUILD.core)));
addEventListener("activate", (event) => event.waitUntil(dropOldCopies().then(() => self.clients.claim())));
addEventListener("message", (event) => event.waitUntil(copy(BUILD.later)));
addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const file = request.url
    .slice(scope.length)
    .replace(/[?#].*/, "")
    .replace(/^(index\.html)?$/, "./")
    .replace(/^help\/$/, "help/index.html");
  if (file.startsWith("assets/")) event.respondWith(asset(request, file));
  else if (BUILD.core.includes(file) || BUILD.later.includes(file)) event.respondWith(freshOrKept(request, file));
});
