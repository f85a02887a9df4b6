"""Tags from topics (Krestel, Fankhauser and Nejdl 2009), for the resource and for the user."""

import attrs
from attrs.validators import ge, le

import tagweave as tw
from tagweave_plugins.recommenders.topics.gibbs import Topics, UsesTopics


@attrs.frozen(eq=False)
class LdaModel:
    users: Topics
    resources: Topics
    balance: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        user, resource = (
            tw.pick_rows(topics.document_topics, codes) @ topics.topic_tags
            for topics, codes in [(self.users, queries.user), (self.resources, queries.resource)]
        )
        return self.balance * user + (1 - self.balance) * resource


@attrs.frozen(kw_only=True)
class Lda(UsesTopics):
    """The tags of the user's and the resource's topics, by latent Dirichlet allocation.

    Args:
        balance: The user's share of the score; the resource has the rest.
    """

    balance: float = attrs.field(default=0.5, validator=[ge(0), le(1)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> LdaModel:
        users, resources = self.topics_of("users", context), self.topics_of("resources", context)
        return LdaModel(users, resources, self.balance)
