"""The edge weightings of Landia et al. 2012. All but the first are reconstructions."""

import attrs

import tagweave as tw
from tagweave_plugins.shared.terms import WeighsTerms, word_tags


@attrs.frozen
class Cooccurrence:
    """Users, resources and tags, joined by the number of tag assignments that they share."""

    def weigh(self, data: tw.Folksonomy, context: tw.Context) -> tw.Edges:
        return _tripartite(data, data.per_user_and_resource(data.post_sizes))


@attrs.frozen
class Adapted:
    """Like cooccurrence, but a post joins its user and its resource with weight 1."""

    def weigh(self, data: tw.Folksonomy, context: tw.Context) -> tw.Edges:
        return _tripartite(data, data.user_resources)


def _tripartite(data: tw.Folksonomy, user_resources: tw.Matrix) -> tw.Edges:
    return tw.Edges(
        {
            ("user", "resource"): user_resources,
            ("user", "tag"): data.user_tags,
            ("resource", "tag"): data.resource_tags,
        }
    )


@attrs.frozen
class PostNodes:
    """A node for each post, joined to its user, its resource and, sharing weight 1, its tags.

    A tag scores the sum of the weights of its posts.
    """

    def weigh(self, data: tw.Folksonomy, context: tw.Context) -> tw.Edges:
        blocks = {
            ("user", "post"): data.user_posts,
            ("resource", "post"): data.resource_posts,
            ("post", "tag"): tw.shares(data.post_tags),
        }
        return tw.Edges(blocks, readout=("post", data.post_tags))


@attrs.frozen(kw_only=True)
class Content(WeighsTerms):
    """Users, words and tags: each resource is replaced by the words of its text."""

    def weigh(self, data: tw.Folksonomy, context: tw.Context) -> tw.Edges:
        documents = self.documents(context)
        blocks = {
            ("user", "word"): data.user_resources @ documents.resource_words,
            ("user", "tag"): data.user_tags,
            ("tag", "word"): word_tags(documents, data).T,
        }
        return tw.Edges(blocks, item=tw.ByWords(documents.tfidf))
