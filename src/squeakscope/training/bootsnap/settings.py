"""The settings of BootSnap's training, and the published ones."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from squeakscope.classification.bootsnap.images import View
from squeakscope.core.schemes import Species
from squeakscope.core.settings import Settings

Resampling = Literal["none", "bootstrap", "under-sampling", "smoteenn"]
EnsembleName = Literal["last", "mean3", "xgb3", "xgb5"]

SNAPSHOTS_USED: dict[EnsembleName, int] = {"last": 1, "mean3": 3, "xgb3": 3, "xgb5": 5}


class BootsnapTraining(Settings):
    low_hz: float | None = Field(None, gt=0, description="The lowest filter. By default from the calls.")
    midpoint_hz: float | None = Field(
        None, gt=0, description="Where filters crowd. By default from the calls."
    )
    high_hz: float | None = Field(None, gt=0, description="The highest filter. By default from the calls.")
    length_s: float | None = Field(
        None, ge=0.02, le=60, description="The time that an image spans. By default from the calls."
    )
    resampling: Resampling = Field("bootstrap", description="How rare and common types are evened out.")
    quota: int | None = Field(
        None, ge=1, le=100_000, description="Examples of a type after resampling. By default from the calls."
    )
    replicates: int = Field(1, ge=1, le=20, description="Networks a fold, each on its own resampling.")
    folds: int | None = Field(
        None, ge=1, le=20, description="Folds that vote: by default 5, or 1 for simulated calls."
    )
    ensemble: EnsembleName = Field("last", description="How a network's snapshots are combined.")
    snapshots: int | None = Field(
        None, ge=1, le=20, description="Cosine cycles. By default as many as the ensemble uses."
    )
    epochs: int | None = Field(
        None, ge=1, le=1000, description="Epochs a cycle. By default 10 in all, or enough for 500 batches."
    )
    batch: int = Field(32, ge=4, le=1024, description="Images a step.")
    optimizer: Literal["adamw", "sgd"] = Field("adamw", description="SGD has momentum 0.9.")
    learning_rate: float = Field(0.004, gt=0, le=1, description="The rate at which each cycle starts.")
    weight_decay: float = Field(0.05, ge=0, le=1, description="The optimizer's decay of the kernels.")
    time_shift: float = Field(
        0.05, ge=0, le=0.5, description="Images move by up to this share of their length."
    )
    frequency_shift: float = Field(0.03, ge=0, le=0.5, description="And by this share of their height.")
    start_from: Path | None = Field(
        None, description="A BootSnap model whose weights and view to start from."
    )
    species: Species = Field("mouse", description="Whose calls to simulate, if there is no table.")
    simulated_calls: int = Field(
        2400, ge=10, le=15_000, description="Calls to simulate for each type, on average."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cycles < (used := SNAPSHOTS_USED[self.ensemble]):
            raise ValueError(
                f"the ensemble {self.ensemble} needs {used} snapshots or more, not {self.cycles}"
            )
        return self

    @property
    def cycles(self) -> int:
        return self.snapshots or SNAPSHOTS_USED[self.ensemble]

    @property
    def view_values(self) -> dict[str, float]:
        """The parts of the view that are set."""
        return self.model_dump(include=set(View.model_fields), exclude_none=True)


PAPER: dict[str, Any] = View().model_dump() | {
    "quota": 1000,
    "replicates": 10,
    "folds": 8,
    "snapshots": 5,
    "epochs": 40,
    "optimizer": "sgd",
    "learning_rate": 0.01,
    "weight_decay": 2e-4,
    "time_shift": 0.1,
    "frequency_shift": 0.1,
}
