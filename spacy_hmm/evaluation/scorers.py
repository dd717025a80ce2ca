"""The measures that `evaluate_checker` shares with the component's scorer."""

from ..pipeline.checker.scorer import area_under_curve as area_under_curve
from ..pipeline.checker.scorer import confusion as confusion
from ..pipeline.checker.scorer import pair_accuracy as pair_accuracy
from ..pipeline.checker.scorer import threshold_for_false_alarms as threshold_for_false_alarms
