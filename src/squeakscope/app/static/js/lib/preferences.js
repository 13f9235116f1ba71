// How this browser shows and plays sound. Nothing here changes a result.

const KEY = "squeakscope-preferences-1";
const DEFAULTS = {
  palette: "ember",
  darkDb: 0,
  brightDb: 32,
  contours: true,
  playback: "slow-10",
  tuningHz: null,
};

export const preferences = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY)) };
export const preferenceEvents = new EventTarget();

export function prefer(changes = DEFAULTS) {
  Object.assign(preferences, changes);
  localStorage.setItem(KEY, JSON.stringify(preferences));
  preferenceEvents.dispatchEvent(new Event("change"));
}
