"""The default recommender."""

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.learned import FEWEST_POSTS, LARGE, Learned

# A fixed hybrid's members, with their weights.
_FIXED = {"recency": 1, "popular(k=50)": 0.5, "resource_tags": 2, "cooccurring": 0.5}
_FIXED_FOR_TEXT = {"content_knn": 2, "tag_match": 2}
# Character n-grams cost ten times what words do, and add less the more posts there are.
_MOST_POSTS_FOR_NGRAMS = 20_000
# No query looks at more posts of its user or resource, so the heaviest are answered quickly too.
_LAST_POSTS = 5_000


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
            return context.fit(Learned(self.members(data), folds=4 if len(data) > LARGE else 8))
        weights = _FIXED | (_FIXED_FOR_TEXT if data.has_text else {})
        if self.semantic and data.has_text:
            weights |= {"semantic": 2}
        return context.fit(tw.Hybrid(list(weights), weights=weights.values()))

    def members(self, data: tw.Folksonomy) -> list[str]:
        """The specs of the members for this data."""
        many_users = np.count_nonzero(tw.row_lengths(data.user_posts)) > 1
        shared_resources = np.mean(tw.row_lengths(data.resource_posts)[data.resource] > 1) > 0.02
        titles, descriptions = (data.content.has([name]).any() for name in ("title", "description"))
        urls = any(data.content.texts(["url"]))
        ngrams = (titles or urls) and len(data) <= _MOST_POSTS_FOR_NGRAMS
        semantic = self.semantic and (titles or descriptions)
        heaviest = max(np.bincount(data.user).max(), np.bincount(data.resource).max())
        last = _LAST_POSTS if heaviest > _LAST_POSTS else None
        suited = {
            "popular(k=50)": True,
            "cooccurring": True,
            f"recency({last=})": data.has_times,
            "user_tags": many_users,
            "resource_tags": shared_resources,
            f"user_knn({last=})": shared_resources,
            f"topic_knn({last=})": shared_resources,
            "lookalikes": shared_resources,
            "linear": data.has_text,
            "content_knn": data.has_text,
            "tag_match": data.has_text,
            f"content_knn(among=own, {last=})": data.has_text and many_users,
            "content_knn(fields=url)": urls,
            "linear(fields=title)": titles and descriptions,
            "tag_match(fields=title)": titles and descriptions,
            "linear(fields=[title, url], analyzer=ngrams, tags_per_word=32)": ngrams,
            "semantic(by=posts)": semantic,
            "semantic(by=names)": semantic,
            "semantic(by=regression)": semantic,
            "semantic(by=words)": semantic,
            "semantic(by=words, fields=title)": semantic and titles and descriptions,
        }
        return [spec for spec, suits in suited.items() if suits]
