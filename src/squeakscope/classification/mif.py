"""Type calls by their most informative features (Kar et al. 2022)."""

from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.classification.listening import ListenerSettings, strongest_types
from squeakscope.perception.saved import read_listener


class MifSettings(ListenerSettings):
    min_score: float = Field(
        0,
        ge=0,
        lt=1,
        description="A call is unsure unless more than this share of a type's weight is detected.",
    )


def type_by_features(batch: CallBatch, settings: MifSettings) -> Labels:
    """The type whose features are most fully present. The score is the share of its weight detected."""
    labels, shares = strongest_types(batch, read_listener(str(settings.model), "mif"), settings.min_score)
    return Labels(labels, shares.clip(0, 1), "own")


METHOD = Classifier(
    run=type_by_features,
    settings=MifSettings,
    summary="Calls were typed by the most informative features of their cochleagrams (Kar et al. 2022).",
)
