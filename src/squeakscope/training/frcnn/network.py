"""The Faster R-CNN in two parts, one for each ONNX network of its model file."""

import torch
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck, ResNet

from squeakscope.detection.frcnn import TYPES
from squeakscope.detection.frcnn.geometry import ANCHORS, PLACE_FEATURES, ROI_SIZE

CHANNELS = 512
_HEAD_WIDTH = 256
_RARE_LOGIT = -4.0


class Proposer(nn.Module):
    """ResNet-50 cut after its second stage, and the region proposal network."""

    def __init__(self) -> None:
        super().__init__()
        resnet = ResNet(Bottleneck, [3, 4, 1, 1], zero_init_residual=True)
        stem = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
        self.backbone = nn.Sequential(
            stem, resnet.bn1, resnet.relu, resnet.maxpool, resnet.layer1, resnet.layer2
        )
        self.hidden = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.output = nn.Linear(CHANNELS, ANCHORS * 5)
        nn.init.normal_(self.output.weight, std=0.01)
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[::5], _RARE_LOGIT)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Features as images × rows × columns × 512, and each anchor's logit and four deltas."""
        features = self.backbone(images).permute(0, 2, 3, 1)
        return features, self.score_all(features)

    def score_all(self, features: Tensor) -> Tensor:
        hidden = self.hidden(features.permute(0, 3, 1, 2)).relu().permute(0, 2, 3, 1)
        return self.output(hidden).reshape(*features.shape[:3], ANCHORS, 5)

    def score_cells(self, features: Tensor, cells: Tensor) -> Tensor:
        """`score_all` at some cells, counted through the batch. The loss needs gradients for few of them."""
        image, row, column = torch.unravel_index(cells, features.shape[:3])
        padded = nn.functional.pad(features, (0, 0, 1, 1, 1, 1))
        height, width = padded.shape[1:3]
        steps = torch.arange(3, device=cells.device)
        taps = ((image * height + row) * width + column)[:, None, None] + steps[:, None] * width + steps
        patches = padded.flatten(0, 2).index_select(0, taps.flatten()).reshape(len(cells), -1)
        kernel = self.hidden.weight.permute(0, 2, 3, 1).flatten(1)
        hidden = nn.functional.linear(patches, kernel, self.hidden.bias).relu()
        return self.output(hidden).reshape(-1, ANCHORS, 5)


class Head(nn.Module):
    """RoIAlign and two dense layers. Each region gets a logit for being a call, four deltas and type logits."""

    def __init__(self) -> None:
        super().__init__()
        self.pooled = nn.Linear(CHANNELS * ROI_SIZE**2, _HEAD_WIDTH)
        self.place = nn.Linear(PLACE_FEATURES, _HEAD_WIDTH, bias=False)
        self.hidden = nn.Linear(_HEAD_WIDTH, _HEAD_WIDTH)
        self.output = nn.Linear(_HEAD_WIDTH, 5 + len(TYPES))
        nn.init.normal_(self.output.weight, std=0.005)
        nn.init.zeros_(self.output.bias)

    def forward(self, features: Tensor, rows: Tensor, columns: Tensor, places: Tensor) -> Tensor:
        """`rows`, `columns` and `places` are those of `geometry`, as images × regions × the rest."""
        first = (self.pooled(align_regions(features, rows, columns).flatten(2)) + self.place(places)).relu()
        return self.output(self.hidden(first).relu())


def align_regions(features: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """RoIAlign, as images × regions × 7 × 7 × channels."""
    images, height, width, channels = features.shape
    cells = (rows[:, :, :, None, :, None] * columns[:, :, None, :, None, :]).reshape(
        images, -1, height * width
    )
    return (cells @ features.flatten(1, 2)).reshape(images, -1, ROI_SIZE, ROI_SIZE, channels)


class FasterRcnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.proposer = Proposer()
        self.head = Head()
