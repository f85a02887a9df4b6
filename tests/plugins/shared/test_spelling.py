import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagweave_plugins.shared.spelling import NearCopies, near_copy_groups

ALIKE = """
    blog=Blogs library=libraries movie=movies box=boxes cache=caches bus=buses virus=viruses
    class=classes database=databases hero=heroes api=APIs menu=menus child=children cd=cds
    web_design=web-design webdesign=Web.Design web_services=webservice node.js=nodejs
    systems_programming=system-programming café=cafe women's=womens
    colour=colors organise=organize visualisation=visualization centre=center catalogue=catalog
    travelling=traveling python=pyhton python=pyton javascript=javascirpt programming=programing
    lens=lenses separate=seperate web2.0=web_2_0 haskell=haksell
"""
DIFFERENT = """
    c=c++ c=c# c++=c# python2=python3 angular=angular2 1.1=11 new=news http=https cs=css io=ios
    iceland=ireland austria=australia gambia=zambia contact=contract mysql=mssql scala=scalaz
    graphql=graphml java=javascript plan=plane us=use four=for !=? ハン=パン react=preact
    mathematica=mathematics wikimedia=wikipedia RDF=RDFS 9/11=911 blue=blues tag12345=tag12354
"""


@pytest.mark.parametrize("pair", ALIKE.split())
def test_near_copies(pair):
    one, other = pair.split("=")
    assert NearCopies(["unrelated", one]).of(other) == NearCopies(["x", other]).of(one) == [1]


@pytest.mark.parametrize("pair", DIFFERENT.split())
def test_different_tags(pair):
    assert near_copy_groups(pair.split("=")) == []


def test_another_language_has_its_own_endings():
    assert near_copy_groups(["kirkko", "kirkossa"], "finnish") == [[0, 1]]
    assert near_copy_groups(["kirkko", "kirkossa"]) == []


def test_groups():
    tags = ["blogs", "rust", "web design", "Blog", "webdesign", "web-designs"]
    assert near_copy_groups(tags) == [[0, 3], [2, 4, 5]]
    assert near_copy_groups([]) == []


@given(st.lists(st.text("abes-_ É1+", min_size=1, max_size=9), max_size=12))
def test_every_tag_copies_itself_and_copying_is_mutual(tags):
    index = NearCopies(tags)
    for place, tag in enumerate(tags):
        assert place in index.of(tag)
        assert all(place in index.of(tags[other]) for other in index.of(tag))
