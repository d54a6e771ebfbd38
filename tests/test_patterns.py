import re

from tests.patterns import patterns, superlinear


def test_the_check_tells_a_quadratic_pattern_from_a_linear_one():
    assert superlinear(re.compile(r"/\*.*?\*/"), True)
    assert not superlinear(re.compile(r"/\*.*?(?:\*/|$)"), True)


def test_no_pattern_in_the_source_takes_quadratic_time():
    found = list(patterns())

    assert len(found) > 100
    assert [(where, text) for where, *pattern in found if (text := superlinear(*pattern, 600, 4))] == []
