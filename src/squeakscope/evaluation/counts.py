"""Precision, recall and F scores from counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """Hits, false detections and misses. A ratio whose denominator is empty is 0."""

    true_positives: int
    false_positives: int
    false_negatives: int

    @property
    def marked(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def detected(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.detected, 1)

    @property
    def recall(self) -> float:
        """BootSnap's true positive rate."""
        return self.true_positives / max(self.marked, 1)

    @property
    def false_positive_rate(self) -> float:
        """False detections among all detections, as in BootSnap's figure 4."""
        return self.false_positives / max(self.detected, 1)

    @property
    def f1(self) -> float:
        return self.f_beta(1)

    def f_beta(self, beta: float) -> float:
        """The F score that counts recall `beta` times as much as precision."""
        total = beta**2 * self.marked + self.detected
        return (1 + beta**2) * self.true_positives / total if total else 0.0
