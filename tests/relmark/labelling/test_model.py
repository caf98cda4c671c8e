import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import relmark
from relmark import InputError, Inputs
from relmark.job.plan import RelationPlan
from relmark.neural import PREDICATES
from relmark.training.weights import WeightLearning

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def trained(example):
    relmark.train(example, "model")
    return Inputs(example.corpus, parses=example.parses)


def test_a_saved_model_labels_as_the_one_in_memory(example):
    trained = relmark.train(example, "model")
    later = Inputs(example.corpus, parses=example.parses)
    assert relmark.label(later, model="model").rows() == relmark.label(later, model=trained.model).rows()
    assert trained.scores.micro.f1 > 80


def test_a_saved_model_quotes_no_phrase_of_just_one_pair(here, row):
    said = ["founded"] * 3 + ["secretly poisoned", "was blackmailed by", "met"]
    verdicts = [
        row(f"[P{n}] {s} {{Q{n}}}.", relation="founded_by", correct=n < 3) for n, s in enumerate(said)
    ]
    verdicts.append(row("Later, [P3] secretly poisoned {Q3}.", relation="founded_by", correct=False))
    kb = [(f"P{n}", "founded_by", f"Q{n}") for n in range(len(said))]
    rules = ["default", here("r.mln", '0 Phrase(c, "HEAD met TAIL") => Label(c, +r)')]
    relmark.train(Inputs(verdicts, kb=kb, labels=verdicts, rules=rules, parser="none", neural=False), "model")
    saved = b"".join(file.read_bytes() for file in Path("model").iterdir())
    assert b"HEAD founded TAIL" in saved and b'"HEAD met TAIL") => Label(c, "founded_by")' in saved
    assert b"secretly poisoned" not in saved and b"blackmailed by" not in saved


def test_cross_validation_does_not_see_its_own_answers(here, row):
    kb = here("kb.tsv", "head\trelation\ttail\n" + "".join(f"P{i}\tr\tQ{i}\n" for i in range(40)))
    # Only a word of the pair's own tells the answer, and every sentence of the pair has it.
    verdicts = [
        row(f"[P{i}] word{i} {{Q{i}}} {n}", relation="r", correct=i % 2 == 0)
        for i in range(40)
        for n in range(6)
    ]
    rules = here("r.mln", "0 WordBetween(c, +w) => Label(c, r)")
    scores = relmark.train(
        Inputs(verdicts, kb=kb, labels=verdicts, rules=rules, parser="none", neural=False)
    ).scores
    assert (scores.micro.gold, scores.micro.hits) == (120, 0)


def test_an_edited_rule_takes_effect_and_is_never_overwritten(example, trained):
    rules = Path("model/rules.mln")
    rules.write_text(edited := rules.read_text() + "-100 Label(c, r)\n")
    accepted = [row for row in relmark.label(trained, model="model").rows() if row["relation"] != "NA"]
    assert {row["probability"] for row in accepted} == {1}  # just those that verdicts have settled
    with pytest.raises(InputError, match="has been edited"):
        relmark.train(example, "model")
    assert rules.read_text() == edited


def test_training_again_keeps_the_users_other_files(example, trained, here):
    here("model/notes.txt", "mine")
    relmark.train(replace(example, labels=None), "model")
    assert Path("model/notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="not a model"):
        relmark.train(example, "example")


def test_a_save_killed_between_its_renames_leaves_the_old_model(trained):
    before = relmark.label(trained, model="model").rows()
    Path("model").rename(".model.previous")
    assert relmark.label(trained, model="model").rows() == before


def test_a_model_never_runs_with_another_parser(trained):
    with pytest.raises(InputError, match="trained with the parser `stored`"):
        relmark.label(replace(trained, parses=None, parser="none"), model="model")


def test_a_model_takes_a_new_knowledge_base_with_new_relations(example, here):
    relmark.train(replace(example, parser="none", parses=None), "model")
    kb = here("kb.tsv", "head\trelation\ttail\nIda\tmarried_to\tOlle\n")
    assert (
        relmark.label(Inputs(["Ida married Olle."], kb=kb), model="model").rows()[0]["relation"]
        == "married_to"
    )


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("kb.json", '{"triples": [', "damaged"),
        ("model.json", '{"format": 3}', "format 3"),
        ("model.json", "[]", "manifest"),
    ],
)
def test_damage_is_named(trained, file, content, message):
    Path("model", file).write_text(content)
    with pytest.raises(InputError, match=message):
        relmark.label(trained, model="model")


def test_a_models_own_python_is_never_run(example, here):
    code = "import relmark\nopen('ran', 'w').close()\n"
    code += "@relmark.predicate\ndef long_text(c) -> bool:\n    return len(c.text) > 80\n"
    inputs = replace(
        example, predicates=[here("mine.py", code)], rules=here("r.mln", "1 LongText(c) => Label(c, r)")
    )
    relmark.train(inputs, "model")
    shutil.copy("mine.py", "model/predicates.py")
    Path("ran").unlink()
    later = Inputs(example.corpus, parses=example.parses)
    with pytest.raises(InputError, match="nothing provides the predicate LongText"):
        relmark.label(later, model="model")
    assert not Path("ran").exists()
    assert relmark.label(replace(later, predicates=["mine.py"]), model="model").summary.labelled


@pytest.mark.parametrize("name", sorted(path.parent.name for path in STORED.glob("*/model.json")))
def test_a_stored_model_of_each_format_still_gives_its_labels(name):
    expected = [json.loads(line) for line in (STORED / f"{name}.labels.jsonl").read_text().splitlines()]
    found = relmark.label(Inputs(STORED / "corpus.txt"), model=STORED / name).rows()
    assert [row["relation"] for row in found] == [row["relation"] for row in expected]
    # A CPU without int8 instructions computes in full precision, which may bring a label into doubt.
    worst, *rest = sorted(
        (abs(a["probability"] - b["probability"]) for a, b in zip(found, expected, strict=True)), reverse=True
    )
    assert (worst < 0.25 and max(rest) < 0.1) if "neural" in name else worst <= 1e-4


def test_a_stored_student_still_finds_its_facts():
    name = "neural-model-with-student-2"
    expected = map(json.loads, (STORED / f"{name}.facts.jsonl").read_text().splitlines())
    found = relmark.extract(Inputs(STORED / "corpus.txt"), model=STORED / name).rows()
    assert [(r["h"], r["relation"], r["t"], pytest.approx(r["probability"], abs=0.05)) for r in expected] == [
        (r["h"], r["relation"], r["t"], r["probability"]) for r in found
    ]


def test_an_examples_label_is_not_proposed_to_learning_for_being_true(row):
    """The classifier never proposes c. Learning from the examples of c would teach that low scores win."""
    examples = [row(f"[A{i}] met {{B{i}}}", relation="abc"[i % 2 * 2]) for i in range(20)]
    examples.append(row("[A] met {B}", relation="b"))

    class Classifier(relmark.EvidenceSource):
        name, about, predicates = "classifier", "both", [PREDICATES["Classifier"]]

        def compute(self, batch):
            rows = [(row, *fact) for row in range(len(batch)) for fact in (("a", 6.0), ("b", 4.0))]
            return {"Classifier": dict(zip("xyz", zip(*rows, strict=True), strict=True))}

    lesson = relmark.LiveProject(Inputs(examples, labels=examples, parser="none", rules="neural")).lesson
    plan = replace(lesson.plan, relations=dict.fromkeys("abc", RelationPlan()), examples=0)
    learning = WeightLearning(replace(lesson, plan=plan), [Classifier()], {})
    assert {rule.name: rule.weight for rule in learning.program().rules}["classifier"] > 0.99
    micro = learning.cross_validate(0.5).scores.micro
    assert (micro.gold, micro.predicted, micro.hits) == (21, 21, 10)


def test_a_model_of_format_1_can_be_saved_again(here):
    relmark.Model.load(STORED / "neural-model-1").save("again")
    first, second = (
        relmark.label(Inputs(STORED / "corpus.txt"), model=m) for m in (STORED / "neural-model-1", "again")
    )
    assert first.rows() == second.rows()


def test_a_stored_project_with_its_copies_of_the_packs_gives_its_labels(here, cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    with contextlib.chdir("project-1"):
        assert "0 errors, 0 warnings" in cli("check").stdout
        cli("label")
    found, expected = (
        Path(name).read_text().splitlines() for name in ("project-1/labels.jsonl", "project-1.labels.jsonl")
    )
    for now, then in zip(map(json.loads, found), map(json.loads, expected), strict=True):
        ends = {end: {key: now[end][key] for key in then[end]} for end in "ht"}
        assert {key: (now | ends)[key] for key in then} == then  # later releases may add fields
