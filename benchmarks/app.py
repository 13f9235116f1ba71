"""How quickly the app answers, in Chromium, on one simulated hour at 384 kHz with 20,000 calls.

It needs 2.8 GB of temporary disk space. Times are by the clock, from the user's input until the frame that
shows its result has been drawn or the save confirmed, so other work on the computer lengthens them.
"""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile
from playwright.sync_api import sync_playwright

from benchmarks.common import print_table
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.pipeline.runner import Source, analyse_recordings
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.study import Study
from tests.app.driving import CHROMIUM, WINDOW, drag, point, running_app, spectrogram, visit

RATE, STRETCH_S, REPEATS, CALLS = 384_000, 30, 120, 20_000

# `timed(what)` resolves to the milliseconds from the last input to the next picture, save or full gallery.
STOPWATCH = """
let input = 0;
for (const kind of ["keydown", "pointerdown", "pointerup", "wheel"]) {
  addEventListener(kind, (event) => {
    if (kind !== "pointerup" || !event.target.closest(".overview")) input = event.timeStamp;
  }, { capture: true, passive: true });
}
const ENDS = {
  save: () => document.querySelector(".saving").textContent === "Saved",
  gallery: () => document.querySelectorAll(".call-card canvas[aria-busy=false]").length === 200
    && document.querySelector(".call-card") !== window.oldCard,
};
window.timed = (what) => new Promise((resolve) => {
  const armed = performance.now();
  const stop = () => resolve(performance.now() - input);
  if (what === "picture") {
    addEventListener("pictured", () => input >= armed && setTimeout(stop));
    return;
  }
  window.oldCard = document.querySelector(".call-card");
  let pending = what === "gallery";
  const observer = new MutationObserver(() => {
    if (!ENDS[what]()) pending = true;
    else if (pending) {
      observer.disconnect();
      if (what === "save") stop();
      else requestAnimationFrame(() => setTimeout(stop));
    }
  });
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
});
"""


def make_study(folder):
    """Half a minute is simulated and analysed; its sound and its calls are then repeated."""
    settings = SceneSettings(duration_s=STRETCH_S, sample_rate=RATE, voice="mouse", calls_per_s=8)
    recording = simulate_scene(settings, 0).recording
    with local_workers(1) as workers:
        (result,) = analyse_recordings([Source(recording)], build_recipe(method="threshold"), workers)
    samples = (recording.samples[0].clip(-1, 1) * 32767).astype(np.int16)
    with soundfile.SoundFile(folder / "hour.wav", "w", RATE, 1, "PCM_16") as file:
        for _ in range(REPEATS):
            file.write(samples)
    assert len(result.calls) * REPEATS >= CALLS, len(result.calls)
    rows = np.linspace(0, len(result.calls) * REPEATS - 1, CALLS).astype(int)
    repeats, originals = np.divmod(rows, len(result.calls))
    calls = result.calls.iloc[originals].reset_index(drop=True).assign(status="kept")
    calls[["start_s", "end_s"]] += STRETCH_S * repeats[:, None]
    contours = [
        replace(result.contours[row], time_s=result.contours[row].time_s + STRETCH_S * repeat)
        for repeat, row in zip(repeats, originals, strict=True)
    ]
    study = Study.create(folder / "study", audio_folder=folder)
    study.store_result(
        "hour.wav", replace(result, calls=calls, contours=contours, duration_s=STRETCH_S * REPEATS)
    )
    return study


def measure(page, study):
    """Milliseconds for each kind of action."""
    random = np.random.default_rng(0)

    def timed(what, action):
        page.evaluate("what => { window.timing = timed(what); }", what)
        action()
        elapsed = page.evaluate("timing")
        page.wait_for_timeout(120)  # As fast as a practised reviewer.
        return elapsed

    def press(what, key):
        return timed(what, lambda: page.keyboard.press(key))

    def jump():
        return timed("picture", lambda: page.mouse.click(random.uniform(130, 1340), strip["y"] + 20))

    def zoom(direction):
        page.mouse.move(random.uniform(130, 1340), 250)
        return timed("picture", lambda: page.mouse.wheel(0, 200 * direction))

    def move():
        page.keyboard.press("e")
        page.wait_for_timeout(150)
        start_s, end_s = map(float, spectrogram(page).get_attribute("data-view").split(",")[:2])
        call = study.calls("hour.wav", start_s=(start_s + end_s) / 2, end_s=(start_s + end_s) / 2).iloc[0]
        x, y = point(page, (call.start_s + call.end_s) / 2, (call.low_hz + call.high_hz) / 2)
        return timed("save", lambda: drag(page, (x, y), (x + 7, y)))

    times = {"First picture, from the click on Review": [timed("picture", lambda: visit(page, "Review"))]}
    strip = page.locator(".overview").bounding_box()
    # This begins while the hour is still being read for the first time.
    # From 1 s out to the whole hour, in to 5 ms and back, jumping to an unseen place at every zoom.
    sweep = [1] * 14 + [-1] * 23 + [1] * 9
    moves = [(zoom(direction), jump()) for direction in sweep]
    times["Zoom"] = [one for one, _ in moves]
    times["Pan to an unseen place"] = [one for _, one in moves]
    page.keyboard.press("w")
    page.wait_for_timeout(300)
    page.locator(".viewer .notice").wait_for(state="hidden", timeout=300_000)
    page.keyboard.press("e")
    times["Next call"] = [press("picture", "e") for _ in range(100)]
    times["Accept or type a call, saved"] = [press("save", key) for key in "a3" * 30]
    times["Move a box, measured and saved"] = [move() for _ in range(20)]
    times["200 thumbnails"] = [timed("gallery", lambda: visit(page, "Gallery"))]
    times["200 thumbnails"] += [timed("gallery", page.get_by_label("Next page").click) for _ in range(5)]
    return times


def main():
    with tempfile.TemporaryDirectory() as scratch:
        study = make_study(Path(scratch))
        with running_app(scratch, study.folder) as (process, address), sync_playwright() as playwright:
            server, sizes, done = psutil.Process(process.pid), [], threading.Event()

            def watch_memory():
                while not done.wait(0.05):
                    sizes.append(server.memory_info().rss)

            threading.Thread(target=watch_memory, daemon=True).start()
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport=WINDOW)
            page.add_init_script(STOPWATCH)
            page.goto(address)
            page.get_by_text("hour.wav").wait_for()
            page.wait_for_timeout(2000)  # A glance at the study's page.
            times = measure(page, study)
            done.set()
    rows = [
        {"Action": name, "Times": len(ms), "Median ms": round(np.median(ms))}
        | {"95th percentile ms": round(pd.Series(ms).quantile(0.95)), "Slowest ms": round(max(ms))}
        for name, ms in times.items()
    ]
    print_table("One hour at 384 kHz with 20,000 calls (simulated)", rows)
    print(
        f"\nThe server's peak memory was {max(sizes) / 1e6:.0f} MB. Load average: {psutil.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    main()
