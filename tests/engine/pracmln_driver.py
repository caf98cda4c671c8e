"""Runs in pracmln's own environment: a JSON list of jobs on standard input, their results to a file."""

import json
import sys
from pathlib import Path
from unittest import mock

# pracmln imports its editor, and so Tk, which many Pythons lack.
widgets = {name: type(name, (), {}) for name in ("Frame", "Listbox", "Text", "Toplevel")}
tk = mock.MagicMock(__all__=list(widgets), **widgets)
sys.modules |= {
    f"tkinter{part}": tk for part in ("", ".constants", ".filedialog", ".messagebox", ".simpledialog", ".ttk")
}

from pracmln import MLN  # noqa: E402
from pracmln.mln.base import parse_mln  # noqa: E402
from pracmln.mln.database import parse_db  # noqa: E402
from pracmln.mln.inference.exact import EnumerationAsk  # noqa: E402
from pracmln.mln.methods import LearningMethods  # noqa: E402


def run(job):
    mln = parse_mln(job["rules"], mln=MLN(grammar=job.get("grammar", "PRACGrammar"), logic="FirstOrderLogic"))
    databases = parse_db(mln, job["evidence"])
    if "learn" in job:
        learned = mln.learn(databases, LearningMethods.clazz(job["learn"]), verbose=False, **job["options"])
        return [float(weight) for weight in learned.weights]
    mrf = mln.ground(databases[0])
    return EnumerationAsk(mrf, job["query"], cw_preds=job["closed_world"], verbose=False).run().results


Path(sys.argv[1]).write_text(json.dumps([run(job) for job in json.load(sys.stdin)]))
