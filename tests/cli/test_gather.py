import json

import pytest

from ascend_viewer.cli import main


def arguments(table="4000", indices="100,100", table_type="FLOAT", extra=""):
    operands = ["--table", table, "--table-type", table_type, "--indices", indices]
    return ["gather", *operands, "--index-type", "INT64", *extra.split()]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("V1", 17200, 81920, "floor", True)),
        ({"extra": "--output 10000"}, ("V1", 136000, 136000, None, True)),
        ({"extra": "--tile-length 20000"}, ("V1", 256000, 136192, "ceiling", True)),
        (
            {"table": "1024,12288", "table_type": "dt_float16", "extra": "--axis -2"},
            ("V1", 172032, 136192, "ceiling", False),
        ),
        (
            {"table": "s0", "indices": "s1,s2"},
            ("V1", "4*s0 + 12*s2", "Min(136192, Max(81920, 4*s0 + 12*s2))", None, True),
        ),
        ({"table": "30000", "extra": "--chip Ascend950PR"}, ("V2", 141056, 141056, None, True)),
        ({"table": "2*s0", "extra": "--set s0=15000"}, ("V1", 121200, 121200, None, True)),
        ({"table": "s0", "extra": "--set s0=1..64"}, ("V1", "4*s0 + 1200", 81920, "floor", True)),
        ({"extra": "--chip 310P"}, (None, None, None, None, False)),
    ],
)
def test_json(capsys, given, expected):
    assert main([*arguments(**given), "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert tuple(document[key] for key in ("formula", "need", "size", "bound", "fused")) == expected
    assert document["reason"]


def test_text_leads_with_the_range_of_sizes(capsys):
    assert main(arguments()) == 0
    output = capsys.readouterr().out
    assert output.startswith("80 to 132.8 KiB, 42 to 69 % of the Unified Buffer")
    assert "81,920 to 136,000 bytes" in output and "from 1 to 10,000" in output
    assert "floor up to 5,493, and at the ceiling from 10,016" in output


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"table": ""}, "scalar"),
        ({"table": "4,-1"}, "negative"),
        ({"table": "__import__('os')"}, "neither"),
        ({"table_type": "INT4"}, "narrower than a byte"),
        ({"table_type": "REAL"}, "FLOAT16"),
        ({"extra": "--axis 1"}, "-1 to 0"),
        ({"extra": "--chip 911"}, "910B"),
    ],
)
def test_wrong_usage(capsys, given, cause):
    assert main(arguments(**given)) == 2
    assert cause in capsys.readouterr().err
