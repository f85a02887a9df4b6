import attrs

import tagweave as tw


@attrs.frozen
class Sublinear:
    """Tags joined to users and to resources by log(1 + count), so that repeats count for less."""

    def weigh(self, data: tw.Folksonomy, context: tw.Context) -> tw.Edges:
        users, resources = data.user_tags.log1p(), data.resource_tags.log1p()
        return tw.Edges({("user", "tag"): users, ("resource", "tag"): resources})
