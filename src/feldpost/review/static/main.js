// Starts the page, and keeps it in step with the server.

import { ask } from "./api.js";
import "./bars.js";
import "./commands.js";
import { $ } from "./dom.js";
import "./panels.js";
import { catchUp, open } from "./paging.js";
import { state, update } from "./store.js";
import { needsThemes } from "./themes.js";
import { viewAt } from "./views.js";

const POLL_MILLISECONDS = { busy: 300, calm: 1000 };
let behind = false; // the server has news that the cards in sight do not show yet

async function route() {
  const view = viewAt(location.hash);
  $("words").value = view.words;
  state.view = view;
  if (state.notice?.wrong) state.notice = null;
  await (needsThemes() ? update({ pages: [], report: null, large: false, loading: false }) : open(view));
}

async function poll() {
  const server = await ask(`state?known=${state.overview ? state.server.version : ""}`).catch(() => null);
  if (!server) return update({ offline: true });
  if (state.server && state.server.projectKey !== server.projectKey) return location.reload();
  const [wasOpen, wasOffline, welcomed] = [Boolean(state.overview), state.offline, needsThemes()];
  Object.assign(state, { server, offline: false, overview: server.overview ?? state.overview });
  if (!wasOpen || welcomed !== needsThemes() || (wasOffline && state.failure)) return route();
  update();
  behind ||= Boolean(server.overview);
  if (behind && !state.loading && !state.failure && !welcomed) {
    await catchUp();
    behind = false;
  }
  return null;
}

async function keepPolling() {
  await poll().catch(() => {}); // The next round tries again.
  const busy = !state.offline && !(state.server?.fresh && state.server.allRead);
  setTimeout(keepPolling, POLL_MILLISECONDS[busy ? "busy" : "calm"]);
}

addEventListener("hashchange", route);
addEventListener("resize", () => update());
keepPolling();
