import attrs

import tagweave as tw


@attrs.frozen(eq=False)
class AgreementModel:
    user_shares: tw.Matrix
    resource_shares: tw.Matrix
    alone: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        user = queries.users @ self.user_shares
        resource = queries.resources @ self.resource_shares
        return (user * resource).sqrt() + self.alone * (user + resource)


@attrs.frozen(kw_only=True)
class Agreement:
    """The tags on which the user's habits and the resource's history agree.

    A tag scores the geometric mean of its two shares, and `alone` times their sum.
    """

    alone: float = attrs.field(default=0.5, validator=attrs.validators.ge(0))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> AgreementModel:
        return AgreementModel(tw.shares(data.user_tags), tw.shares(data.resource_tags), self.alone)
