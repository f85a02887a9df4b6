import attrs

import tagweave as tw


def test_a_warm_up_is_small_and_says_nothing(synthetic, fresh_registry, caplog):
    sizes = []

    @attrs.frozen
    class Fussy:
        def fit(self, data, context):
            sizes.append(len(data))
            tw.notice("these are very few posts")
            raise ValueError("too few")

    tw.warm_up(Fussy(), synthetic)
    tw.notice("afterwards")
    assert sizes == [100]
    assert caplog.messages == ["afterwards"]
