import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.shared.language import iso_code, language_named, language_of


@pytest.mark.parametrize(
    ("language", "title"),
    [
        ("english", "How to keep a sourdough starter alive while you are away"),
        ("german", "Wie man einen Sauerteig im Urlaub am Leben hält und wieder auffrischt"),
        ("finnish", "Kivikauden asuinpaikkojen kaivaukset ja löydöt Pohjois-Suomessa"),
        ("japanese", "JavaScriptの新しい書き方についての記事"),
        ("english", "1234 5678"),
        ("english", ""),
    ],
)
def test_the_language_of_a_collection(language, title):
    assert language_of(tw.read([post("ann", n, "a", title=title) for n in range(3)])) == language


def test_a_language_is_given_by_its_name_or_its_code():
    assert language_named("Finnish") == language_named("fi") == "finnish"
    assert iso_code("finnish") == "fi"
    assert iso_code(language_named("sw")) == "sw"
    with pytest.raises(ValueError, match="finnish"):
        language_named("finish")
