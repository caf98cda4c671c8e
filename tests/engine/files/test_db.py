import pyarrow as pa
import pytest

from relmark.engine import (
    Database,
    InputError,
    database_text,
    ground,
    infer,
    parse_database,
    parse_program,
    read_database,
    write_database,
)

from ..naive import chances

PROGRAM = parse_program("Cue(c, w)\nScore(c)\nOk(c)\n1 Cue(c, w) => Ok(c)\n2 Score(c) => Ok(c)")


def test_writing_then_reading_keeps_the_marginals(tmp_path):
    words = ["plain", 'a "b", (c)', "x // y", "http://z", "/*", "\\", "", " ", "Zürich", "---"]
    facts = {
        "Cue": pa.table([[0] * 9 + [1], words], ["c", "w"]),
        "Score": pa.table([[0, 1, 2], [-4.5, 1.0, 1e-7]], ["c", "value"]),
        "Ok": pa.table([[3], [False]], ["c", "value"]),
    }
    database = Database(facts, {"Ok": pa.table([[0, 1, 3]], ["c"])})
    write_database(tmp_path / "e.db", [database, database], PROGRAM)
    first, second = read_database(tmp_path / "e.db", PROGRAM)
    assert first.facts["Cue"]["w"].to_pylist() == words
    before, after = (infer(ground(PROGRAM, each, "Ok", "Cue")).by_text() for each in (database, second))
    assert before == after and sorted(after) == ["Ok(0)", "Ok(1)", "Ok(3)"]


def test_constants_are_printed_as_they_were_written():
    found = chances(
        'P(t)\nt = {"Declared"}\n0 P("InRule")',
        '\ufeffP( "Ann" ) // x\r\n/* y */ ! P(bob)\r\nt = {3}\nP(Ann)',
        "P",
    )
    assert found == {'P("Ann")': 1, "P(bob)": 0, "P(3)": 0.5, 'P("Declared")': 0.5, 'P("InRule")': 0.5}


def test_an_empty_file_is_one_empty_database():
    assert parse_database("// nothing\n---\n", PROGRAM) == [Database()]


def test_all_faults_come_at_once():
    with pytest.raises(InputError) as caught:
        parse_database(
            "Ok(A)\nOK(A)\n  Cue(A)\nCue(A, “b”)\n1e999 Score(A)\n!Ok(A)\n#include x", PROGRAM, "e.db"
        )
    expected = {
        2: "Did you mean Ok?",
        3: "takes 2 arguments",
        4: "straight",
        5: "finite",
        6: "on line 1",
        7: "#include",
    }
    assert sorted(fault.location.line for fault in caught.value.faults) == list(expected)
    assert all(expected[fault.location.line] in str(fault) for fault in caught.value.faults)


def test_a_constant_is_spelt_alike_in_a_domain_and_in_an_atom():
    program, text = parse_program("Smokes(person)"), 'person = {ann, "Bo"}\nSmokes(ann)\nSmokes("Bo")\n'
    assert database_text(parse_database(text, program)[0], program) == text
