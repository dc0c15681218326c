"""A document compressor for LangChain."""

from collections.abc import Sequence

try:
    from langchain_core.callbacks import Callbacks
    from langchain_core.documents import BaseDocumentCompressor, Document
except ModuleNotFoundError as error:
    raise ImportError("SummaryCompressor needs LangChain: pip install langchain-core") from error

from rl_summ.integrations.compressing import Compressing


class SummaryCompressor(Compressing, BaseDocumentCompressor):
    """Keeps the sentences that answer the query.

    A document keeps its id and metadata, and gains `summary_sentences`, with offsets into its original content.
    """

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> list[Document]:
        return [
            documents[at].model_copy(update={"page_content": text, "metadata": documents[at].metadata | added})
            for at, text, added in self._compress([(each.page_content, each.metadata) for each in documents], query)
        ]
