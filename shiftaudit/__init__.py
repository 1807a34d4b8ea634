"""Shows where a model fails when its average looks fine."""

from importlib import import_module
from typing import TYPE_CHECKING

from shiftaudit.version import __version__ as __version__

# Each name loads on first use, since importing the numerical libraries is most of a small run.
_HOMES = {
    "groups": "api.commands.groups",
    "compare": "api.commands.compare",
    "slices": "api.commands.slices",
    "logo": "api.commands.logo",
    "corrupt": "api.commands.corrupt",
    "shift": "api.commands.shift",
    "estimate": "api.commands.estimate",
    "ood": "api.commands.ood",
    "drift": "api.commands.drift",
    "backtest": "api.commands.backtest",
    "train": "api.commands.train",
    "check": "api.commands.check",
    "report": "api.commands.report",
    "InputError": "runtime.errors",
    "Report": "api.report",
    "load_model": "models.saved",
    "TrainedModel": "models.trained",
    "LogoSplitter": "api.splitter",
    "RobustClassifier": "models.robust.estimators",
    "RobustRegressor": "models.robust.estimators",
    "jtt_weights": "models.robust.methods.jtt",
    "swad_window": "models.robust.averaging",
}

if TYPE_CHECKING:
    from shiftaudit.api.commands.backtest import backtest as backtest
    from shiftaudit.api.commands.check import check as check
    from shiftaudit.api.commands.compare import compare as compare
    from shiftaudit.api.commands.corrupt import corrupt as corrupt
    from shiftaudit.api.commands.drift import drift as drift
    from shiftaudit.api.commands.estimate import estimate as estimate
    from shiftaudit.api.commands.groups import groups as groups
    from shiftaudit.api.commands.logo import logo as logo
    from shiftaudit.api.commands.ood import ood as ood
    from shiftaudit.api.commands.report import report as report
    from shiftaudit.api.commands.shift import shift as shift
    from shiftaudit.api.commands.slices import slices as slices
    from shiftaudit.api.commands.train import train as train
    from shiftaudit.api.report import Report as Report
    from shiftaudit.api.splitter import LogoSplitter as LogoSplitter
    from shiftaudit.models.robust.averaging import swad_window as swad_window
    from shiftaudit.models.robust.estimators import RobustClassifier as RobustClassifier
    from shiftaudit.models.robust.estimators import RobustRegressor as RobustRegressor
    from shiftaudit.models.robust.methods.jtt import jtt_weights as jtt_weights
    from shiftaudit.models.saved import load_model as load_model
    from shiftaudit.models.trained import TrainedModel as TrainedModel
    from shiftaudit.runtime.errors import InputError as InputError
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'shiftaudit' has no attribute {name!r}")
        return getattr(import_module(f"shiftaudit.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
