"""`deap-mlgen duel`."""

import argparse

from ..._common.learners import NAMED_LEARNERS
from ...generator import SETTINGS
from .._benchmark_command import add_shared_flags, make, read_learner, read_score
from .._setting_flags import read_setting_flags

_CHOSEN = ("shape", "n_faces", "inputs_per_label", "uncertainty")
_SETTINGS = {name: each for name, each in SETTINGS.items() if name != "conditional"} | {
    "fit": SETTINGS["fit"]._replace(default="population"),
    **{
        name: SETTINGS[name]._replace(default=None, help=f"{SETTINGS[name].help} (default: the search chooses)")
        for name in _CHOSEN
    },
}

SUMMARY = "make a benchmark on which one learner beats another by as much as can be found"


def add_flags(parser: argparse.ArgumentParser) -> None:
    learners = f"{', '.join(NAMED_LEARNERS)}; or module:function, which returns an estimator"
    parser.add_argument("winner", metavar="WINNER", help=learners)
    parser.add_argument("loser", metavar="LOSER", help="the same")
    parser.add_argument("--score", default="micro_f1", help="a score's name, or module:function (default: micro_f1)")
    add_shared_flags(parser, _SETTINGS, one_word=["noise", "shape"], inputs=False)


def run(arguments: argparse.Namespace) -> int:
    request = {role: read_learner(getattr(arguments, role)) for role in ("winner", "loser")}
    request |= {"score": read_score(arguments.score), **read_setting_flags(arguments, _SETTINGS)}
    return make("deap_mlgen.challenges:duel", request, arguments)
