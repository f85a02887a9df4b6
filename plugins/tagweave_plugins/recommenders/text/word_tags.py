"""WordTags (Landia et al. 2012)."""

import attrs

import tagweave as tw
from tagweave_plugins.shared.terms import WeighsTerms, word_tags


@attrs.frozen(eq=False)
class WordTagsModel:
    tfidf: tw.TfIdfModel
    word_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return self.tfidf.vectors(queries) @ self.word_tags


@attrs.frozen(kw_only=True)
class WordTags(WeighsTerms):
    """The tags that have gone with the words of this text, weighted by Tf-Idf."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> WordTagsModel:
        documents = self.documents(context)
        return WordTagsModel(documents.tfidf, word_tags(documents, data))
