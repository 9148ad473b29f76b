import numpy as np
import pytest

from crackcore.bridge.places import in_space, nearest_bridges, sites


def along(*metres):
    return in_space(np.array([(8, 47 + north / 111_200) for north in metres]))


def test_a_long_bridge_is_one_site_and_its_neighbour_another():
    labels = sites(along(0, 150, 300, 450, 900), 200)
    assert (labels == labels[0]).tolist() == [True, True, True, True, False]


@pytest.mark.parametrize("places", [[(179.9999, 0), (-179.9999, 0)], [(0, 89.9999), (180, 89.9999)]])
def test_sites_reach_across_the_date_line_and_the_pole(places):
    assert sites(in_space(np.array(places)), 200).tolist() == [0, 0]


def test_twin_bridges_share_a_site_and_far_frames_follow_it():
    known = {"west": along(0), "east": along(40)}
    assert nearest_bridges(along(0, 30, 180, 330), known, 200) == ["west", "east", "east", "east"]
    assert nearest_bridges(along(5000), known, 200) == []
