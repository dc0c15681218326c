"""A node postprocessor for LlamaIndex."""

from typing import Any

try:
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore, QueryBundle
except ModuleNotFoundError as error:
    raise ImportError("SummaryPostprocessor needs LlamaIndex: pip install llama-index-core") from error

from rl_summ.integrations.compressing import Compressing


class SummaryPostprocessor(Compressing, BaseNodePostprocessor):
    """Keeps the sentences that answer the query.

    A node keeps its id, score, metadata and relationships. It gains `summary_sentences`, with offsets into its original
    text, which neither the language model nor the embedding model is shown.
    """

    @classmethod
    def class_name(cls) -> str:
        return "SummaryPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        passages = [(each.node.get_content(MetadataMode.NONE), _shown(each.node)) for each in nodes]
        shortened = []
        for at, text, added in self._compress(passages, query_bundle.query_str if query_bundle else None):
            node = nodes[at].node.model_copy(deep=True)  # A retriever may hand out the nodes that it stores.
            node.set_content(text)
            node.metadata |= added
            node.excluded_llm_metadata_keys += added
            node.excluded_embed_metadata_keys += added
            shortened.append(NodeWithScore(node=node, score=nodes[at].score))
        return shortened


def _shown(node: BaseNode) -> dict[str, Any]:
    """A title may be printed in the text, which the language model reads."""
    return {key: value for key, value in node.metadata.items() if key not in node.excluded_llm_metadata_keys}
