"""Training squeaknet: afresh on simulated scenes, or fine-tuned on a laboratory's marks or review."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.errors import SettingsError
from squeakscope.core.settings import Settings
from squeakscope.core.wording import counted
from squeakscope.detection.squeaknet.network import Network, load_model
from squeakscope.dsp.drawing import FRONT_END
from squeakscope.io.models import Model, audio_record
from squeakscope.pipeline.executors import local_workers
from squeakscope.training import Trainer, TrainingJob, torch_tools
from squeakscope.training.squeaknet import export, linking, marked_audio, scoring
from squeakscope.training.squeaknet.fitting import fit, gather
from squeakscope.training.squeaknet.frames import Frames, Marked
from squeakscope.training.squeaknet.material import EARLY, LATE, simulated
from squeakscope.training.squeaknet.network import Squeaknet
from squeakscope.training.squeaknet.real_shapes import trace_clip

_TYPICAL_FRAMES, _SCORED_STRETCHES = 20_000, 8


class SqueaknetTraining(Settings):
    rounds: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Each adds new material. By default 320 afresh, and 3 to fine-tune.",
    )
    steps: int = Field(200, ge=1, le=1000, description="Steps in a round.")
    learning_rate: float | None = Field(
        None, gt=0, le=1, description="The peak. By default 0.003 afresh, and 0.0005 to fine-tune."
    )
    start_from: Path | None = Field(None, description="A model to go on from; with a table, the shipped one.")
    clips: str | None = Field(
        None,
        description="A pattern naming clear, tightly cut rat calls, whose shapes the simulator is to use.",
    )
    clips_source: str = Field(
        "", description="Where those clips come from, and their licence, for the record."
    )


def train(job: TrainingJob, settings: SqueaknetTraining) -> Model:
    learnt, left_out = ([], []) if job.calls is None else marked_audio.split_stretches(job)
    paths = sorted(map(Path, glob.glob(settings.clips))) if settings.clips else []  # noqa: PTH207
    if settings.clips and not paths:
        raise SettingsError(f"clips = {settings.clips!r}: no file matches. Check the pattern.")
    shapes = [parts for path in paths if (parts := trace_clip(path, job.sample_rate))]
    earlier = None if job.calls is None and settings.start_from is None else load_model(settings.start_from)
    rounds = settings.rounds or (3 if earlier else 320)
    peak_rate = settings.learning_rate or (0.0005 if earlier else 0.003)

    def sources(rng: Generator, is_late: bool = True) -> list[Iterator[Marked]]:
        scenes = simulated(rng, shapes, LATE if is_late else EARLY)
        return [scenes, *([marked_audio.endlessly(rng, learnt)] if learnt else [])]

    with torch_tools.seeded(job.seed):
        network = Squeaknet()
    if earlier:
        if "score_weights" not in earlier.arrays:
            raise SettingsError(
                f"start_from = {settings.start_from}: a detector from version 0.1.0 still runs, but cannot be trained "
                "further. Leave start_from out, and give the table that it learnt from as well."
            )
        torch_tools.load_arrays(network, {name: earlier.arrays[name] for name in network.state_dict()})
    checkpoint = torch_tools.Checkpoint.of(job, settings)
    fit(
        network,
        sources,
        rounds=rounds,
        steps=settings.steps,
        peak_rate=peak_rate,
        seed=job.seed,
        checkpoint=checkpoint,
        progress=job.progress,
    )

    job.progress("Checking the network", 0, 1)
    rng = np.random.default_rng([job.seed, 2])
    onnx = export.to_onnx(network, Frames.join([gather(source, _TYPICAL_FRAMES) for source in sources(rng)]))
    trained = replace(Network.of(earlier or load_model(None)), drawing=onnx)
    if not earlier:
        trained = _with_own_decisions(trained, job, rounds)
    marked = dict.fromkeys(Path(stretch.recording.name) for stretch in learnt)
    training = {
        "seed": job.seed,
        "steps": rounds * settings.steps,
        "learning_rate": peak_rate,
        "real_audio": [audio_record(path) for path in (*paths, *marked)],
        "clips_source": settings.clips_source,
        "started_from": earlier.about["training"] if earlier else None,
    }
    about = {"front_end": FRONT_END, "training": training}
    if earlier and learnt:
        calling = [stretch for stretch in learnt if len(stretch.calls)]
        examples = [stretch.marked() for stretch in calling[:: len(calling) // _SCORED_STRETCHES + 1]]
        trained = scoring.as_sure_as(Network.of(earlier), trained, examples)
        about |= _before_and_after(Network.of(earlier), trained, left_out)
    arrays = (
        torch_tools.state_to_arrays(network)
        | trained.linker.arrays()
        | {"score_weights": trained.score_weights}
    )
    return Model("detector", "squeaknet", about, {"network": onnx}, arrays)


def _with_own_decisions(network: Network, job: TrainingJob, rounds: int) -> Network:
    """With a linker and score weights that are fitted to what it draws. Each round of training earns a few scenes."""

    def judged(task: str, judge: Callable[[Generator], list[tuple[Floats, Bools]]], stream: int) -> list[Any]:
        found = []
        with local_workers() as workers:
            rngs = (np.random.default_rng([job.seed, stream, number]) for number in range(rounds))
            for done, more in enumerate(workers.map(judge, rngs)):
                job.progress(task, done, rounds)
                found += more
        return found

    pairs = judged("Learning to part voices", partial(linking.judged_pairs, network), 3)
    network = replace(network, linker=linking.fit_linker(pairs, job.seed) or network.linker)
    sounds = judged("Calibrating scores", partial(scoring.judged_sounds, network), 4)
    return replace(network, score_weights=scoring.fit_score_weights(sounds))


def _before_and_after(
    before: Network, after: Network, left_out: list[marked_audio.Stretch]
) -> dict[str, Any]:
    if not left_out:
        return {
            "summary": "There was too little marked audio to leave any out, so the new detector is unchecked."
        }
    scores = {"before": marked_audio.score(before, left_out), "after": marked_audio.score(after, left_out)}
    seconds = sum(stretch.span.end_s - stretch.span.start_s for stretch in left_out)
    calls = sum(len(stretch.calls) for stretch in left_out)
    lines = [
        f"On {seconds:.0f} s of audio with {counted(calls, 'marked call')}, which it did not learn from:"
    ]
    lines += [
        f"  {when}: {score['missed']} missed, {score['false']} false, F1 {score['f1']:.3f}"
        for when, score in scores.items()
    ]
    return {"validation": scores | {"seconds": seconds, "calls": calls}, "summary": "\n".join(lines)}


METHOD = Trainer(
    run=train,
    settings=SqueaknetTraining,
    summary="Trains squeaknet on simulated scenes, or fine-tunes it on marked or reviewed recordings mixed with them.",
)
