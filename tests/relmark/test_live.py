from pathlib import Path

import pytest

import relmark
from relmark import InputError, LiveProject

VETO = '#fixweight\n-20 Match(c, "died") => Label(c, r)\n'


@pytest.mark.parametrize("file", ["rules/mine.mln", "unsaved.mln"])
def test_rule_text_from_memory_labels_as_the_file_would_and_writes_nothing(project, here, file):
    live, saved = LiveProject(project), Path("rules/mine.mln").read_text()
    before = live.label().rows()
    live.set_rules(file, VETO[:-9])
    with pytest.raises(InputError, match=f"{file}:2"):
        live.label()
    live.set_rules(file, VETO)
    drafted = live.label().rows()
    live.set_rules(file, None)
    assert live.label().rows() == before != drafted
    assert (Path("rules/mine.mln").read_text(), Path("unsaved.mln").exists()) == (saved, False)
    here("rules/mine.mln", VETO)
    assert relmark.label(project).rows() == drafted


def test_verdicts_from_memory_count_as_those_of_a_file_and_overrule_them(project, here):
    live = LiveProject(project)
    settled = next(row for row in live.label().rows() if row["relation"] != "NA" and row["probability"] == 1)
    live.add_verdicts([settled | {"correct": False}])
    rows = live.label().rows()
    assert settled not in rows
    here("verdicts.jsonl", [settled | {"correct": False, "reviewed": True}])
    assert relmark.label(project).rows() == rows


def test_a_rule_edit_keeps_the_candidates_and_a_data_edit_does_not(project, here):
    live = LiveProject(project)
    live.label()
    shard = live.whole()
    assert not live.refresh()
    here("rules/mine.mln", VETO)
    assert live.refresh()
    assert live.label().rows() == relmark.label(project).rows()
    assert live.whole() is shard
    here("example/corpus.txt", Path("example/corpus.txt").read_text().partition("\n")[0])
    assert live.refresh()
    assert live.label().summary.rows == 1
