"""A small VisualBERT over a word's recognized labels and the recognizer's visual features."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import VisualBertConfig, VisualBertModel

from inkgrade.reading.decoding.alphabet import BLANK
from inkgrade.reading.line.visual_bert import MAX_WORD_LABELS

_HIDDEN_SIZE, _LAYER_COUNT, _HEAD_COUNT = 96, 2, 4


class WordEmbedder(nn.Module):
    def __init__(self, label_count: int, feature_size: int) -> None:
        super().__init__()
        config = VisualBertConfig(
            vocab_size=label_count,
            visual_embedding_dim=feature_size,
            hidden_size=_HIDDEN_SIZE,
            intermediate_size=2 * _HIDDEN_SIZE,
            num_hidden_layers=_LAYER_COUNT,
            num_attention_heads=_HEAD_COUNT,
            max_position_embeddings=MAX_WORD_LABELS + 1,
            hidden_dropout_prob=0,
            attention_probs_dropout_prob=0,
            initializer_range=0.06,
            pad_token_id=None,
        )
        self.bert = VisualBertModel(config, add_pooling_layer=False)
        self.pool = nn.Sequential(nn.Linear(_HIDDEN_SIZE, 2 * _HIDDEN_SIZE), nn.GELU())
        self.vector_head = nn.Linear(2 * _HIDDEN_SIZE, _HIDDEN_SIZE)
        self.match_head = nn.Linear(2 * _HIDDEN_SIZE, 2)

    def forward(self, labels: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return unit vectors, and the probability that each word's `labels` match its `features`.

        All-zero rows of `features` are masked out.
        """
        vectors, match_logits = self.embed_words(labels, features)
        return vectors, match_logits.softmax(-1)[:, 1]

    def embed_words(self, labels: Tensor, features: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return unit vectors and match logits. With `features` None, embed the text alone."""
        positions = torch.arange(labels.shape[1], device=labels.device)
        text_mask = ((labels != BLANK) | (positions == 0)).long()
        visual_inputs, mask = {}, text_mask
        if features is not None:
            visual_mask = (features.abs().sum(-1) > 0).long()
            visual_inputs = {
                # Unscaled features would dominate the position embeddings that are added to them.
                "visual_embeds": features / self.bert.config.visual_embedding_dim**0.5,
                "visual_attention_mask": visual_mask,
                # Each row of features has the position of its label.
                "image_text_alignment": positions[None, 1:, None].expand(labels.shape[0], -1, -1),
            }
            mask = torch.cat([text_mask, visual_mask], 1)
        tokens = self.bert(labels, attention_mask=text_mask, **visual_inputs).last_hidden_state
        pooled = (self.pool(tokens) * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return normalize(self.vector_head(pooled).float()), self.match_head(pooled).float()
