"""Training of the Faster R-CNN, on simulated scenes or on a laboratory's boxes."""

import torch
from numpy.random import Generator
from pydantic import Field

from squeakscope.detection.frcnn import TYPES, read_frcnn
from squeakscope.dsp.levels import DESCRIPTION
from squeakscope.io.models import Model
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.excerpts import excerpt_source
from squeakscope.training.frcnn.crops import Picture, draw_crop
from squeakscope.training.frcnn.loss import batch_loss
from squeakscope.training.frcnn.network import FasterRcnn
from squeakscope.training.frcnn.weights import export_networks, import_networks
from squeakscope.training.rounds import Rounds, RoundSettings, StepLoss
from squeakscope.training.torch_tools import seeded

# Steps take these (crops, rows, columns) in turn: small crops are cheap, and large ones look like windows.
_BATCH_SHAPES = ((6, 96, 128), (4, 128, 160), (8, 96, 96), (3, 224, 128), (4, 80, 256))
_ROUND_EXCERPTS = 28


class FrcnnTraining(RoundSettings):
    SCRATCH_STEPS, FINE_TUNING_STEPS, ROUND_STEPS = 6000, 600, 100

    slide_chance: float = Field(0.2, ge=0, le=1, description="The chance that a box is slid in time.")


def train_frcnn(job: TrainingJob, settings: FrcnnTraining) -> Model:
    source = excerpt_source(job)
    with seeded(job.seed):
        network = FasterRcnn()
    parent = read_frcnn(settings.start_from) if settings.fine_tunes(job) else None
    if parent:
        import_networks(network, parent)

    def start_round(rng: Generator, steps: int) -> StepLoss:
        pictures = [Picture.of(source.draw(rng)) for _ in range(min(_ROUND_EXCERPTS, steps))]

        def step_loss(step: int) -> torch.Tensor:
            count, rows, columns = _BATCH_SHAPES[step % len(_BATCH_SHAPES)]
            crops = [draw_crop(pictures, rows, columns, settings.slide_chance, rng) for _ in range(count)]
            return batch_loss(network, crops, rng)

        return step_loss

    rounds = Rounds(job, settings, parent)
    rounds.train(network, "Training the Faster R-CNN", start_round)
    typed = job.calls is None or bool(job.calls["label"].isin(TYPES).any())
    about = {"front_end": DESCRIPTION, "types": list(TYPES) if typed else [], **rounds.about(source)}
    return Model("detector", "frcnn", about, export_networks(network))


METHOD = Trainer(
    run=train_frcnn,
    settings=FrcnnTraining,
    summary="A Faster R-CNN trained with AdamW and sliding-box augmentation, after MoUSE (Kania et al. 2024).",
    presets={"paper": {"learning_rate": 0.005, "warmup_steps": 300, "from_scratch": True}},
)
