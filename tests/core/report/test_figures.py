import math

from trimtab.report.sections.figures import spaced_ticks


def test_crowded_ticks_give_way_to_the_first_listed():
    sizes = [12, *range(1, 12), 14, 17, 21]
    ticks = spaced_ticks({size: math.log(size) for size in sizes})
    assert sorted(map(int, ticks.values())) == [1, 2, 3, 5, 8, 12, 21]


def test_a_lone_value_has_its_tick():
    assert spaced_ticks({3: 1.0}) == {1.0: "3"}
