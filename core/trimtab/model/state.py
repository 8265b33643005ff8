"""A fitted pipeline as dicts, arrays and estimators, so that no class of the core is in a file.

The keys are the field names of `Fitted`, its stages and its encoding. They are part of the file
format: a field may be added with a default, and one that is renamed must be translated here.
"""

from typing import Any

from trimtab.runner.calibration import Calibrator
from trimtab.runner.encoding import Encoding
from trimtab.runner.fitted import Fitted
from trimtab.runner.stages import Imputation, Reduction, Scaling

STAGES: dict[str, Any] = {"scaling": Scaling, "imputation": Imputation, "reduction": Reduction}


def to_state(fitted: Fitted) -> dict[str, Any]:
    names = {stage: name for name, stage in STAGES.items()}
    return vars(fitted) | {
        "stages": [[names[type(stage)], vars(stage)] for stage in fitted.stages],
        "encoding": vars(fitted.encoding),
        "calibrator": fitted.calibrator and vars(fitted.calibrator),
        "settings": {},  # the card has them as text
    }


def from_state(state: dict[str, Any]) -> Fitted:
    rebuilt: dict[str, Any] = {
        "stages": [STAGES[name](**fields) for name, fields in state["stages"]],
        "encoding": Encoding(**state["encoding"]),
        "calibrator": state["calibrator"] and Calibrator(**state["calibrator"]),
    }
    return Fitted(**state | rebuilt)
