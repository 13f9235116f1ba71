"""Gradient-boosted trees over the snapshots' outputs, stored as ONNX so that they run without XGBoost."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import import_extra

# The paper gives no settings for its trees. These are XGBoost's defaults of that time.
_ROUNDS = 100
_PARAMETERS = {"max_depth": 3, "eta": 0.1}


def fit_trees(chances: Floats, targets: Ints) -> Any:
    """An XGBoost booster from images × snapshots × types, with every type weighing the same."""
    xgboost = import_extra("xgboost", "train")
    counts = np.bincount(targets)
    weights = len(targets) / np.count_nonzero(counts) / counts[targets]
    examples = xgboost.DMatrix(chances.reshape(len(chances), -1), targets, weight=weights)
    # One base score for all types cancels in the softmax, so the trees alone hold the model.
    shape = {"objective": "multi:softprob", "num_class": chances.shape[2], "base_score": 0.5}
    return xgboost.train(_PARAMETERS | shape, examples, _ROUNDS)


def export_trees(booster: Any) -> bytes:
    """An ONNX graph from the flattened `chances` to the probability of each type."""
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    lists: dict[str, list[Any]] = defaultdict(list)
    for number, (tree, target) in enumerate(zip(stored["trees"], stored["tree_info"], strict=True)):
        # A leaf keeps its value where a branch keeps its threshold.
        for node, value in enumerate(map(float, tree["split_conditions"])):
            left, right = tree["left_children"][node], tree["right_children"][node]
            fields = {
                "nodes_treeids": number,
                "nodes_nodeids": node,
                "nodes_modes": "LEAF" if left < 0 else "BRANCH_LT",
                "nodes_featureids": tree["split_indices"][node],
                "nodes_values": value,
                "nodes_truenodeids": max(left, 0),
                "nodes_falsenodeids": max(right, 0),
            }
            if left < 0:
                fields |= {"target_treeids": number, "target_nodeids": node}
                fields |= {"target_ids": target, "target_weights": value}
            for name, field in fields.items():
                lists[name].append(field)
    type_count = max(stored["tree_info"]) + 1
    nodes = [
        helper.make_node(
            "TreeEnsembleRegressor",
            ["chances"],
            ["logits"],
            domain="ai.onnx.ml",
            n_targets=type_count,
            **lists,
        ),
        helper.make_node("Softmax", ["logits"], ["combined"], axis=1),
    ]
    source, result = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["images", width])]
        for name, width in (("chances", booster.num_features()), ("combined", type_count))
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    graph = helper.make_graph(nodes, "boosted snapshots", source, result)
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
