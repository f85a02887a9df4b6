"""The default recommender."""

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.learned import FEWEST_POSTS, Learned

# A fixed hybrid's members, with their weights.
_FIXED = {"recency": 1, "popular": 0.5, "resource_tags": 2, "cooccurring": 0.5}
_FIXED_FOR_TEXT = {"content_knn": 2, "tag_match": 2}
# Character n-grams cost ten times what words do, and add less the more posts there are.
_MOST_POSTS_FOR_NGRAMS = 20_000


@attrs.frozen(kw_only=True)
class Auto:
    """The default: a learned hybrid of the recommenders that suit the data.

    With under 200 posts, or without `learn`, it is a fixed hybrid. `semantic` adds sentence
    embeddings, which need the extra of that name and download a model once.
    """

    semantic: bool = False
    learn: bool = True

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> tw.Scorer:
        if self.learn and len(data) >= FEWEST_POSTS:
            return context.fit(Learned(self.members(data)))
        weights = _FIXED | (_FIXED_FOR_TEXT if data.has_text else {})
        if self.semantic and data.has_text:
            weights |= {"semantic": 2}
        return context.fit(tw.Hybrid(list(weights), weights=weights.values()))

    def members(self, data: tw.Folksonomy) -> list[str]:
        """The specs of the members for this data."""
        many_users = np.count_nonzero(tw.row_lengths(data.user_posts)) > 1
        shared_resources = np.mean(tw.row_lengths(data.resource_posts)[data.resource] > 1) > 0.05
        titles, descriptions = (data.content.has([name]).any() for name in ("title", "description"))
        text = data.has_text
        suited = {
            "popular": True,
            "cooccurring": True,
            "resource_tags": True,
            "user_tags": many_users,
            "recency": data.has_times,
            "recency(association=true)": data.has_times and shared_resources,
            "item_knn": shared_resources,
            "user_knn": shared_resources,
            "linear": text,
            "content_knn": text,
            "content_knn(among=own)": text and many_users,
            "tag_match": text,
            "tag_match(fields=title)": titles,
            "linear(fields=title)": titles,
            "linear(fields=[title, url], analyzer=ngrams, tags_per_word=32)": (
                text and len(data) <= _MOST_POSTS_FOR_NGRAMS
            ),
            "content_knn(fields=url)": text,
        }
        if self.semantic and (titles or descriptions):
            suited |= {f"semantic(by={way})": True for way in ("posts", "names", "regression")}
        return [spec for spec, suits in suited.items() if suits]
